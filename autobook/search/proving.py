"""Which results are certain."""

from collections.abc import Iterable, Iterator

from autobook.book.records import Proof, fresh_id
from autobook.book.settings import Settings
from autobook.go.grid import Line
from autobook.go.solver import MAX_REACH, QUICK_REACH, Solver
from autobook.search.cursor import Cursor

#: A position earns one more point of solving effort for this many games spent on it.
GAMES_PER_POINT = 4


def _proof(line: Line, winner: int) -> Proof:
    return Proof(fresh_id(), line, winner)


def prove(cursor: Cursor, solver: Solver) -> list[Proof]:
    """New proofs that settle the cursor's position, or none."""
    node, line, position = cursor.node, cursor.line, cursor.game.position
    mover = node.to_move
    if not solver.applies:
        return []
    if any(edge.proof == mover for edge in node.edges.values()):
        return [_proof(line, mover)]
    moves = cursor.legal_moves()
    if all(map(cursor.is_lost, moves)):
        return [_proof(line, 1 - mover)]
    reach = min(MAX_REACH, QUICK_REACH + node.total.all_games // GAMES_PER_POINT)
    if not solver.in_reach(position, reach):
        return []
    winner = solver.winner(position)
    if winner == mover:
        moves = [cursor.canonical(solver.winning_move(position))]
    return [_proof(line, winner), *(_proof((*line, move), winner) for move in moves)]


def false_proofs(settings: Settings, proofs: Iterable[Proof], solver: Solver) -> Iterator[Proof]:
    """Those that neither the solver nor the proofs of their moves bear out."""
    sound: dict[Line, int] = {}
    for proof in sorted(proofs, key=lambda proof: -len(proof.moves)):
        position = settings.position(proof.moves)
        winner: int | None
        if solver.in_reach(position, MAX_REACH):
            winner = solver.winner(position)
        else:
            after = {
                sound.get(settings.canonical((*proof.moves, move)))
                for move in settings.ruleset.legal_moves(position)
            }
            mover = position.to_move
            winner = mover if mover in after else None if None in after else 1 - mover
        if winner == proof.winner:
            sound[settings.canonical(proof.moves)] = winner
        else:
            yield proof
