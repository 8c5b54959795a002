"""Which results are certain."""

from autobook.book.records import Proof, fresh_id
from autobook.building.cursor import Cursor
from autobook.go.grid import Line
from autobook.go.solver import MAX_REACH, QUICK_REACH, Solver

#: A position earns one more point of solving effort for this many games spent on it.
GAMES_PER_POINT = 4


def _proof(line: Line, winner: int) -> Proof:
    return Proof(fresh_id(), line, winner)


def prove(cursor: Cursor, solver: Solver) -> list[Proof]:
    """New proofs that settle the cursor's position, or none."""
    stats, line, position = cursor.stats, tuple(cursor.game.moves), cursor.game.position
    mover = stats.to_move
    if not solver.applies:
        return []
    if stats.proof is not None:
        # It was proven by another order of moves, which this record joins to it.
        return [_proof(line, stats.proof)]
    if any(stats.after(move).proof == mover for move in stats.edges):
        return [_proof(line, mover)]
    moves = cursor.legal_moves()
    if all(map(cursor.is_lost, moves)):
        return [_proof(line, 1 - mover)]
    reach = min(MAX_REACH, QUICK_REACH + stats.total.all_games // GAMES_PER_POINT)
    if not solver.in_reach(position, reach):
        return []
    winner = solver.winner(position)
    moves = (
        [solver.winning_move(position)] if winner == mover else [*map(cursor.here.actual, moves)]
    )
    return [_proof(line, winner), *(_proof((*line, move), winner) for move in moves)]
