"""The positions along a line, and moves between their own and their canonical orientation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from autobook.book.analysis import Weights
from autobook.book.records import best_first
from autobook.book.settings import Settings
from autobook.errors import IllegalMoveError
from autobook.go.grid import Line, Symmetry, preimage
from autobook.go.position import Key, Position


class Oriented(NamedTuple):
    """A position as it lies on some board, and how it maps onto its key."""

    position: Position
    key: Key
    onto: Sequence[Symmetry]

    @classmethod
    def of(cls, position: Position) -> "Oriented":
        return cls(position, *position.canonical())

    def canonical(self, actual: int) -> int:
        onto = self.onto
        return onto[0][actual] if len(onto) == 1 else min([each[actual] for each in onto])

    def symmetric_moves(self, move: int) -> list[int]:
        """Every point of this board that a canonical move stands for, the least first."""
        return sorted({preimage(symmetry, move) for symmetry in self.onto})

    def actual(self, move: int) -> int:
        onto = self.onto
        return preimage(onto[0], move) if len(onto) == 1 else self.symmetric_moves(move)[0]

    def pooled(self, weights: Weights) -> Weights:
        """Canonical moves with their mirror images' weights added, best first."""
        if len(self.onto) == 1:
            onto = self.onto[0]
            pairs = [(-weight, onto[actual]) for actual, weight in weights.items() if weight > 0]
            return {move: -weight for weight, move in sorted(pairs)}
        sums: Weights = {}
        for actual, weight in weights.items():
            move = self.canonical(actual)
            sums[move] = sums.get(move, 0.0) + weight
        return {move: sums[move] for move in best_first(sums) if sums[move] > 0}


def positions_along(settings: Settings, moves: Line) -> Iterator[Oriented]:
    """From the start, within the book's depth. It ends before a position comes a second time."""
    here, play = Oriented.of(settings.start), settings.ruleset.play
    seen = {here.key}
    yield here
    for move in moves[: settings.depth]:
        try:
            position = play(here.position, move)
        except IllegalMoveError:
            return
        here = Oriented(position, *position.canonical())
        if here.key in seen:
            return
        seen.add(here.key)
        yield here
