"""A board as GTP drives it: either colour may move at any time, and moves can be taken back."""

from collections.abc import Iterable
from pathlib import Path

from autobook.errors import AutobookError
from autobook.go.game import Game
from autobook.go.grid import Line, grid_of
from autobook.go.position import NO_KO
from autobook.go.rules import Rules


class Board:
    def __init__(self, rules: Rules, size: int) -> None:
        self.rules, self.grid = rules, grid_of(size)
        self.clear()

    @classmethod
    def load(cls, rules: Rules, words: list[str]) -> tuple["Board", float | None]:
        """The board and komi after `loadsgf FILE [MOVE_NUMBER]`."""
        from autobook.formats.sgf_read import first_game  # Most sessions never need it.

        try:
            with Path(words[0]).open("rb") as file:
                record = first_game(file)
        except OSError:
            raise AutobookError("cannot load file") from None
        board = cls(rules, record.size)
        board.clear(record.stones)
        for colour, move in record.turns[: max(0, int(words[1]) - 1) if words[1:] else None]:
            board.play(colour, move)
        return board, record.komi

    def clear(self, stones: Line = ()) -> None:
        self.stones = stones
        self.game = Game(self.rules, self.rules.start(self.grid, stones))
        self._history: list[tuple[int, int]] = []

    def place_handicap(self, names: Iterable[str]) -> None:
        if self.stones or self._history:
            raise AutobookError("board not empty")
        self.clear(tuple(sorted(map(self.grid.parse, names))))

    def game_for(self, colour: int) -> Game:
        """The game, with that colour to move."""
        position = self.game.position
        if position.to_move != colour:
            self.game.position = position._replace(to_move=colour, ko=NO_KO)
        return self.game

    def play(self, colour: int, move: int) -> None:
        before = self.game.position
        try:
            self.game_for(colour).play(move)
        except AutobookError:
            self.game.position = before
            raise
        self._history.append((colour, move))

    def undo(self) -> None:
        if not self._history:
            raise AutobookError("cannot undo")
        history = self._history[:-1]
        self.clear(self.stones)
        for colour, move in history:
            self.play(colour, move)
