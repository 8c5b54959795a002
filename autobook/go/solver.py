"""Exact answers for small NoGo endings, found in memory."""

from collections.abc import Callable

from autobook.go.playout import Scratch
from autobook.go.position import Position
from autobook.go.rules import Rules

#: Endings with this many playable points take a fraction of a second, and seconds.
QUICK_REACH, MAX_REACH = 12, 16
MAX_REMEMBERED = 400_000


class Solver:
    """Depth-first search with a table of solved positions, shared between calls.

    `tick` is called often, and may raise to abandon a search.
    """

    def __init__(self, rules: Rules, tick: Callable[[], None] = lambda: None) -> None:
        #: Not in Go, whose results hang on dead stones and on history.
        self.applies = not rules.counted
        self._tick = tick
        self._wins: dict[bytes, bool] = {}

    def in_reach(self, position: Position, reach: int) -> bool:
        if not self.applies:
            return False
        scratch = Scratch(position)
        legal = scratch.legal_in_nogo
        return sum(legal(point, 0) or legal(point, 1) for point in scratch.empty) <= reach

    def winner(self, position: Position) -> int:
        wins = self._search(position) is not None
        return position.to_move if wins else 1 - position.to_move

    def winning_move(self, position: Position) -> int:
        move = self._search(position)
        assert move is not None
        return move

    def _search(self, position: Position) -> int | None:
        if len(self._wins) > MAX_REMEMBERED:
            self._wins = {}
        scratch, mover = Scratch(position), position.to_move
        mine, theirs = (
            [point for point in scratch.empty if scratch.legal_in_nogo(point, colour)]
            for colour in (mover, 1 - mover)
        )
        return self._find_win(scratch, mine, theirs)

    def _find_win(self, scratch: Scratch, mine: list[int], theirs: list[int]) -> int | None:
        """`mine` and `theirs` are the points that the mover and the other side may play."""
        self._tick()
        mover, images, turn = scratch.to_move, scratch.grid.images, bytes([scratch.to_move])
        options = []
        for move in mine:
            child = scratch.copy()
            child.play(move)
            replies = [p for p in theirs if p != move and child.legal_in_nogo(p, 1 - mover)]
            if not replies:
                return move
            left = [p for p in mine if p != move and child.legal_in_nogo(p, mover)]
            options.append((len(replies) - len(left), move, child, replies, left))
        # Trying first the move that most favours our mobility finds cut-offs early.
        options.sort()
        for _, move, child, replies, left in options:
            key = min(images(bytes(child.board))) + turn
            wins = self._wins.get(key)
            if wins is None:
                wins = self._wins[key] = self._find_win(child, replies, left) is None
            if wins:
                return move
        return None
