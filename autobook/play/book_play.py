"""Choosing each move of a game from the player's book, or else by asking its engine."""

from collections.abc import Sequence
from random import Random

from autobook.book.repertoire import Repertoire
from autobook.engines.player import Engine
from autobook.go.game import Game
from autobook.go.grid import RESIGN
from autobook.play.timekeeping import Timekeeper

#: The engine's own moves just after the book ends show what a book move saves.
TIMED_MOVES = 3


class BookPlay:
    """For one game."""

    def __init__(
        self,
        books: Sequence[Repertoire | None],
        rng: Random,
        timekeeper: Timekeeper,
        *,
        vary: bool,
        charged: int | None = None,
    ) -> None:
        """`books` is Black's, then White's. The `charged` colour searches before each book move."""
        self._books, self._rng, self._vary = books, rng, vary
        self._timekeeper, self._charged = timekeeper, charged
        #: Indexes of the moves that came from a book.
        self.book_moves: list[int] = []
        self.charged_seconds = 0.0
        self._seconds: tuple[list[float], list[float]] = [], []

    def choose(self, player: Engine, game: Game) -> int:
        colour = game.position.to_move
        book = self._books[colour]
        if book and (move := book.reply(game, self._rng, vary=self._vary)) is not None:
            if colour == self._charged:
                self._timekeeper.genmove(player, game)
                self.charged_seconds += player.thought
                if self._timekeeper.ran_out_at(len(game.moves)):
                    return RESIGN
            self.book_moves.append(len(game.moves))
            return move
        move = self._timekeeper.genmove(player, game)
        if len(self._seconds[colour]) < TIMED_MOVES:
            self._seconds[colour].append(player.thought)
        return move

    def opening_seconds(self) -> tuple[float, ...]:
        """Each colour's mean time over its first few searched moves."""
        return tuple(sum(times) / len(times) if times else 0.0 for times in self._seconds)
