"""Choosing each move of a game from the player's book, or else by asking its engine."""

from collections.abc import Sequence
from random import Random

from autobook.book.repertoire import Repertoire
from autobook.engines.player import Engine
from autobook.go.game import Game

#: The engine's own moves just after the book ends show what a book move saves.
TIMED_MOVES = 3


class BookPlay:
    """For one game."""

    def __init__(self, books: Sequence[Repertoire | None], rng: Random, *, vary: bool) -> None:
        """`books` is Black's, then White's."""
        self._books, self._rng, self._vary = books, rng, vary
        #: Indexes of the moves that came from a book.
        self.book_moves: list[int] = []
        self._seconds: tuple[list[float], list[float]] = [], []

    def choose(self, player: Engine, game: Game) -> int:
        colour = game.position.to_move
        book = self._books[colour]
        if book and (move := book.reply(game, self._rng, vary=self._vary)) is not None:
            self.book_moves.append(len(game.moves))
            return move
        move = player.genmove(game)
        if len(self._seconds[colour]) < TIMED_MOVES:
            self._seconds[colour].append(player.thought)
        return move

    def opening_seconds(self) -> tuple[float, ...]:
        """Each colour's mean time over its first few searched moves."""
        return tuple(sum(times) / len(times) if times else 0.0 for times in self._seconds)
