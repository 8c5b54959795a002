"""A game being walked down the book: by position for its figures, by line for virtual loss."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from random import Random

from autobook.book.paths import Oriented
from autobook.book.records import Opinion
from autobook.book.tree import Node, TreeReader
from autobook.go.grid import PASS, Line, Symmetry, narrow, preimage
from autobook.go.position import EMPTY
from autobook.model.graph import BookReader


class Cursor:
    """Moves that go in and out are canonical, unless they are called `actual`."""

    def __init__(self, book: BookReader, tree: TreeReader, rng: Random) -> None:
        self.settings, self.weighting, self.rng = book.settings, book.weighting, rng
        self._book, self._tree = book, tree
        self.game = self.settings.game()
        #: The game's moves as the tree names them, and the symmetries that give those names.
        self.line: Line = ()
        self._onto_line: Sequence[Symmetry] = self.settings.symmetries
        self._node = tree.read(())
        self._look()

    def _look(self) -> None:
        self.here = Oriented.of(self.game.position)
        self.stats = self._book.find(self.game.position)

    def actual(self, move: int) -> int:
        """One of the move's mirror images in the game, at random: engines treat them unalike."""
        return preimage(self.rng.choice(self.here.onto), move)

    def advance(self, actual: int) -> None:
        self.game.play(actual)
        move, self._onto_line = narrow(self._onto_line, actual)
        self.line = (*self.line, move)
        depth, node = len(self.line), self._node
        onward = {k: line for k, line in node.reservations.items() if line[:depth] == self.line}
        stored = onward and move in node.children
        self._node = self._tree.read(self.line) if stored else Node(reservations=onward)
        self._look()

    def learn(self, opinion: Opinion) -> None:
        """Use the engine's opinion about this position before the book has it."""
        self.stats = copy(self.stats)
        self.stats.suggest(opinion.kind, self.here.pooled(opinion.weights))

    def is_lost(self, move: int) -> bool:
        return self.stats.after(move).proof == 1 - self.stats.to_move

    def is_open(self, move: int) -> bool:
        """Legal, not banned, and not proven."""
        return (
            self.stats.after(move).proof is None
            and move not in self.weighting.steering.banned(self.here.key)
            and self.game.allows(self.here.actual(move))
        )

    def legal_moves(self) -> list[int]:
        return sorted(
            set(map(self.here.canonical, self.game.rules.legal_moves(self.game.position)))
        )

    def plausible_moves(self) -> Iterator[int]:
        """Every open move, for when nobody suggests any more: away from the edge first."""
        grid, board = self.settings.grid, self.game.position.board
        moves = {self.here.canonical(point) for point in grid.points if board[point] == EMPTY}
        ideal = min(3, (grid.size - 1) // 2)

        def awkwardness(move: int) -> tuple[int, int]:
            # The second key is arbitrary but fixed, so that widening keeps its earlier moves.
            return abs(2 * grid.height(move) - 2 * ideal + 1) // 4, hash((move, self.here.key))

        return filter(self.is_open, [*sorted(moves, key=awkwardness), PASS])

    def in_flight(self) -> Counter[int]:
        depth, onto = len(self.line), self._onto_line[0]
        lines = (line for line in self._node.reservations.values() if len(line) > depth)
        return Counter(self.here.canonical(preimage(onto, line[depth])) for line in lines)
