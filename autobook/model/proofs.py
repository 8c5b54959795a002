"""Checking the proofs that a book holds."""

from collections.abc import Iterable, Iterator

from autobook.book.records import Proof
from autobook.book.settings import Settings
from autobook.go.position import Key
from autobook.go.solver import MAX_REACH, Solver


def false_proofs(settings: Settings, proofs: Iterable[Proof], solver: Solver) -> Iterator[Proof]:
    """Those that neither the solver nor the proofs of their moves bear out."""
    sound: dict[Key, int] = {}
    for proof in sorted(proofs, key=lambda proof: -len(proof.moves)):
        position = settings.position(proof.moves)
        winner: int | None
        if solver.in_reach(position, MAX_REACH):
            winner = solver.winner(position)
        else:
            after = {
                sound.get(settings.ruleset.play(position, move).key)
                for move in settings.ruleset.legal_moves(position)
            }
            mover = position.to_move
            winner = mover if mover in after else None if None in after else 1 - mover
        if winner == proof.winner:
            sound[position.key] = winner
        else:
            yield proof
