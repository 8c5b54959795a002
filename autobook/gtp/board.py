"""A board as GTP drives it: either colour may move at any time, and moves can be taken back."""

from collections.abc import Iterable

from autobook.errors import AutobookError
from autobook.go.game import Game
from autobook.go.grid import Line, grid_of
from autobook.go.position import NO_KO
from autobook.go.rules import Rules


class Board:
    def __init__(self, rules: Rules, size: int) -> None:
        self.rules, self.grid = rules, grid_of(size)
        self.clear()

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
