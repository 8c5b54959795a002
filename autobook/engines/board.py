"""A board as GTP drives it: either colour may move at any time, and moves can be taken back."""

import copy
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from autobook.errors import AutobookError
from autobook.go.game import Game
from autobook.go.grid import BLACK, PASS, WHITE, Line, grid_of
from autobook.go.position import EMPTY, NO_KO, Position, breathes
from autobook.go.rules import Rules


class Turn(NamedTuple):
    colour: int
    move: int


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
        self._begin(self.rules.start(self.grid, stones))
        #: The handicap.
        self.stones = stones
        #: Whether the game began from stones other than a handicap.
        self.has_setup = False

    def _begin(self, start: Position) -> None:
        self._start = start
        self.game = Game(self.rules, start)
        self.turns: list[Turn] = []

    def _require_empty(self) -> None:
        if self.stones or self.has_setup or self.turns:
            raise AutobookError("board not empty")

    def place_handicap(self, names: Iterable[str]) -> None:
        self.set_up([Turn(BLACK, self.grid.parse(name)) for name in names])

    def set_up(self, stones: Sequence[Turn]) -> None:
        """Put stones on an empty board. Black's alone are a handicap."""
        self._require_empty()
        colours = {point: colour for colour, point in stones}
        board = bytes(colours.get(point, EMPTY) for point in self.grid.points)
        if PASS in colours or not all(breathes(board, self.grid, point) for point in colours):
            raise AutobookError("bad vertex list")
        if WHITE in colours.values():
            self._begin(Position.of(self.grid, board, BLACK))
            self.has_setup = True
        else:
            self.clear(tuple(sorted(colours)))

    def game_for(self, colour: int) -> Game:
        """The game, with that colour to move. It is for reading: moves go through `play`."""
        position = self.game.position
        if position.to_move == colour:
            return self.game
        game = copy.copy(self.game)
        game.position = position._replace(to_move=colour, ko=NO_KO)
        return game

    def play(self, colour: int, move: int) -> None:
        game = self.game_for(colour)
        game.play(move)
        self.game = game
        self.turns.append(Turn(colour, move))

    def undo(self) -> Turn:
        if not self.turns:
            raise AutobookError("cannot undo")
        *kept, undone = self.turns
        self._begin(self._start)
        for colour, move in kept:
            self.play(colour, move)
        return undone
