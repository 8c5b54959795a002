"""The games of a session, for whoever wants to keep them."""

from collections.abc import Callable
from dataclasses import dataclass

from autobook.engines.board import Board, Turn
from autobook.go.grid import Line


@dataclass(frozen=True)
class SessionGame:
    size: int
    #: None if the controller never gave one.
    komi: float | None
    handicap_stones: Line
    turns: tuple[Turn, ...]
    #: The colours that we were asked to move for: one, unless the engine played itself.
    engine_colours: frozenset[int]
    #: Indexes into `turns`.
    book_plies: tuple[int, ...]
    #: As in SGF, from `cgos-gameover`, our resignation or `final_score` after the game's end.
    result: str | None


class GameWatcher:
    """Hands each game on once, when it is known to be over or its board is cleared."""

    def __init__(self, on_game: Callable[[SessionGame], None] | None) -> None:
        self._on_game = on_game
        self._forget()

    def _forget(self) -> None:
        self._colours: set[int] = set()
        self._book_plies: list[int] = []
        self._komi: float | None = None
        self.result: str | None = None

    def asked(self, colour: int, komi: float | None) -> None:
        """Komi is noted here, since the next game's may come before the board is cleared."""
        self._colours.add(colour)
        self._komi = komi

    def book_moved(self, ply: int) -> None:
        self._book_plies.append(ply)

    def board_changed(self, board: Board | None) -> None:
        """A game that goes on, or is taken back, has no result yet."""
        self.result = None
        if board:
            self._book_plies = [ply for ply in self._book_plies if ply < len(board.turns)]

    def finish(self, board: Board | None) -> None:
        """Left out are games that we only watched, could not follow, or that began set up."""
        if self._on_game and self._colours and board and board.turns and not board.has_setup:
            self._on_game(
                SessionGame(
                    board.grid.size, self._komi, board.stones, tuple(board.turns),
                    frozenset(self._colours), tuple(self._book_plies), self.result,
                )
            )  # fmt: skip
        self._forget()
