"""A game in progress: a position with the history that superko needs."""

from collections.abc import Iterable

from autobook.errors import IllegalMoveError
from autobook.go.grid import PASS
from autobook.go.position import Position
from autobook.go.rules import Rules


class Game:
    def __init__(self, rules: Rules, start: Position, moves: Iterable[int] = ()) -> None:
        self.rules = rules
        self.position = start
        self.moves: list[int] = []
        self._boards = {start.board}
        for move in moves:
            self.play(move)

    def _after(self, move: int) -> Position:
        position = self.rules.play(self.position, move)
        if move != PASS and position.board in self._boards:
            raise IllegalMoveError(f"{position.grid.names[move]} repeats a position (superko)")
        return position

    def play(self, move: int) -> None:
        self.position = self._after(move)
        self._boards.add(self.position.board)
        self.moves.append(move)

    def allows(self, move: int) -> bool:
        try:
            self._after(move)
        except IllegalMoveError:
            return False
        return True

    @property
    def finished(self) -> bool:
        return self.rules.finished(self.position)
