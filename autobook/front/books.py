"""Choosing among several books, and saying why when none has a move."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple, Protocol

from autobook.book.settings import Settings
from autobook.engines.board import Board
from autobook.errors import AutobookError
from autobook.go.game import Game
from autobook.go.grid import Line


class Book(Protocol):
    @property
    def settings(self) -> Settings: ...

    def reply(self, game: Game, rng: Random, *, vary: bool = False) -> int | None: ...

    def replies(self, game: Game) -> Line: ...


class NamedBook(NamedTuple):
    name: str
    book: Book
    #: Of a BOOKDIR: where it is, and how to take in what has been added to it.
    folder: Path | None = None
    refresh: Callable[[], None] = lambda: None


class Found(NamedTuple):
    source: NamedBook
    game: Game
    #: Best first, and never empty.
    moves: Line


class Unused(NamedTuple):
    """No book suits this game."""

    reason: str


class BookSet:
    def __init__(self, books: Sequence[NamedBook], *, any_komi: bool = False) -> None:
        self.books, self._any_komi = books, any_komi
        self.rules = books[0].book.settings.ruleset
        for name, book, *_ in books:
            if (game := book.settings.ruleset.game) != self.rules.game:
                raise AutobookError(
                    f"{books[0].name} is a {self.rules.game} book, but {name} is a {game} book"
                )

    def find(self, board: Board, colour: int, komi: float | None) -> Found | Unused | None:
        """The first book that suits the game and has the position. None: the book has ended."""
        size = board.grid.size
        books = [each for each in self.books if each.book.settings.size == size]
        if not books:
            sizes = sorted({each.book.settings.size for each in self.books})
            listed = ", ".join(f"{each}x{each}" for each in sizes)
            return Unused(f"the board is {size}x{size}, and the books are for {listed}")
        if komi is not None and self.rules.counted:
            komis = ", ".join(dict.fromkeys(f"{each.book.settings.komi:g}" for each in books))
            books.sort(key=lambda each: abs(each.book.settings.komi - komi))
            books = [each for each in books if self._any_komi or each.book.settings.komi == komi]
            if not books:
                return Unused(
                    f"komi is {komi:g}, and the {size}x{size} books are for {komis}; "
                    "see --komi and --any-komi, or `autobook carry`"
                )
        game = board.game_for(colour)
        # Passes change what a position is worth, and no book line has one.
        if not game.position.passes:
            # The position decides the handicap, since servers may send its stones with `play`.
            for each in books:
                if moves := each.book.replies(game):
                    return Found(each, game, moves)
        handicaps = sorted({each.book.settings.handicap for each in books})
        if board.stones and len(board.stones) not in handicaps:
            listed = ", ".join(map(str, handicaps))
            return Unused(
                f"the handicap is {len(board.stones)}, and the books for this size and komi "
                f"are for {listed}"
            )
        return None


def has_opening(book: Book) -> bool:
    """Whether the book has a first move for either player."""
    start = book.settings.game()
    seconds = (book.settings.game((p,)) for p in book.settings.grid.points if start.allows(p))
    return bool(book.replies(start)) or any(map(book.replies, seconds))
