"""A game in progress: a position with the history that superko needs."""

from collections.abc import Iterable

from autobook.errors import IllegalMoveError
from autobook.go.grid import PASS
from autobook.go.position import EMPTY, Position
from autobook.go.rules import Rules


class Game:
    def __init__(self, rules: Rules, start: Position, moves: Iterable[int] = ()) -> None:
        self.rules = rules
        self.position = start
        self.moves: list[int] = []
        self._start = start.board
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

    def allowed_among(self, moves: Iterable[int]) -> list[int]:
        """Like `allows` for each, but most points of an opening need no trial move."""
        board, neighbours = self.position.board, self.position.grid.neighbours
        played, start = set(self.moves), self._start
        captures_allowed, opponent = self.rules.counted, 1 - self.position.to_move
        allowed = []
        for move in moves:
            # A stone with a liberty, on a point never used, is no suicide and repeats nothing.
            if move != PASS and move not in played and start[move] == EMPTY:
                around = [board[point] for point in neighbours[move]]
                if EMPTY in around and (captures_allowed or opponent not in around):
                    allowed.append(move)
                    continue
            if self.allows(move):
                allowed.append(move)
        return allowed

    @property
    def finished(self) -> bool:
        return self.rules.finished(self.position)
