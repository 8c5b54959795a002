"""A game being walked down the tree. The game keeps its own orientation, the tree another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from autobook.book.node import Node
from autobook.book.settings import Settings
from autobook.book.steering import Steering
from autobook.book.tree import TreeReader, child_of
from autobook.go.grid import PASS, Line, Symmetry, narrow, preimage
from autobook.go.position import EMPTY
from autobook.search.advice import Trial


class Cursor:
    """Moves that go in and out are canonical, unless a method says otherwise."""

    def __init__(self, settings: Settings, reader: TreeReader, rng: Random) -> None:
        self.settings, self._reader, self.rng = settings, reader, rng
        self.game = settings.game()
        self.line: Line = ()
        self.node: Node = reader.read(())
        self.steering = Steering(settings, self.node.steering)
        self.trial = Trial.of(self.node.census)
        self._onto: Sequence[Symmetry] = settings.symmetries

    def canonical(self, actual: int) -> int:
        return narrow(self._onto, actual)[0]

    def actual(self, move: int) -> int:
        """One of the move's mirror images in the game, at random: engines treat them unalike."""
        return preimage(self.rng.choice(self._onto), move)

    def advance(self, actual: int) -> None:
        self.game.play(actual)
        move, self._onto = narrow(self._onto, actual)
        self.line = (*self.line, move)
        self.node = child_of(self._reader, self.node, self.line)

    def is_lost(self, move: int) -> bool:
        edge = self.node.edges.get(move)
        return edge is not None and edge.proof == 1 - self.node.to_move

    def is_open(self, move: int) -> bool:
        """Legal, not banned, and not proven."""
        actual = preimage(self._onto[0], move)
        edge = self.node.edges.get(move)
        return (
            (edge is None or edge.proof is None)
            and self.game.allows(actual)
            and not self.steering.is_banned(self.game.position, actual)
        )

    def legal_moves(self) -> list[int]:
        moves = self.game.rules.legal_moves(self.game.position)
        return sorted({self.canonical(move) for move in moves})

    def plausible_moves(self) -> Iterator[int]:
        """Every open move, for when nobody suggests any more: away from the edge first."""
        grid, board = self.settings.grid, self.game.position.board
        moves = {self.canonical(point) for point in grid.points if board[point] == EMPTY}
        ideal = min(3, (grid.size - 1) // 2)

        def awkwardness(move: int) -> tuple[int, int]:
            # The second key is arbitrary but fixed, so that widening keeps its earlier moves.
            return abs(2 * grid.height(move) - 2 * ideal + 1) // 4, hash((move, self.line))

        return filter(self.is_open, [*sorted(moves, key=awkwardness), PASS])

    def in_flight(self) -> Counter[int]:
        depth = len(self.line)
        return Counter(line[depth] for line in self.node.flights.values() if len(line) > depth)
