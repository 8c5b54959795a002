"""The book's side of a game: its moves, and a line on what it did or why it did nothing."""

from collections.abc import Callable
from random import Random

from autobook.errors import AutobookError
from autobook.front import gogui
from autobook.front.books import BookSet, Found, Unused
from autobook.front.tracker import Tracker
from autobook.go.grid import COLOUR_NAMES

#: A book that is read during play may fail, and the engine can still play the game.
_UNREADABLE = (AutobookError, OSError)


def _unreadable(error: Exception) -> Unused:
    return Unused(f"cannot read it: {error}")


class BookPlayer:
    def __init__(
        self, books: BookSet, rng: Random, say: Callable[[str], None], *, vary: bool = False
    ) -> None:
        self.rules = books.rules
        self._books, self._rng, self._say, self._vary = books, rng, say, vary
        self._last_reason: str | None = None

    def start_game(self) -> None:
        self._last_reason = None
        for book in self._books.books:
            try:
                book.refresh()
            except _UNREADABLE as error:
                self._say(f"cannot read what is new in {book.name}: {error}")

    def choose(self, tracker: Tracker, colour: int, play: Callable[[str, str], bool]) -> str | None:
        """The book's move, if it has one and `play` accepts it along with the book's name."""
        found, board = self._find(tracker, colour), tracker.board
        try:
            move = self._pick(found) if isinstance(found, Found) else None
        except _UNREADABLE as error:
            found = _unreadable(error)
        if isinstance(found, Unused):
            self.decline(found.reason)
            return None
        assert board
        where = f"move {len(board.turns) + 1} ({COLOUR_NAMES[colour]})"
        if found is None or move is None:
            self._say_once("", f"out of the book at {where}")
            return None
        vertex = board.grid.names[move]
        if not play(vertex, found.source.name):
            self.decline(f"the engine refused its move {vertex}")
            return None
        self._say(f"book {where}: {vertex}, from {found.source.name}")
        self._last_reason = None
        return vertex

    def decline(self, reason: str) -> None:
        self._say_once(reason, f"book unused: {reason}")

    def draw(self, tracker: Tracker, colour: int) -> str:
        found = self._find(tracker, colour)
        if isinstance(found, Unused):
            return f"TEXT Book unused: {found.reason}"
        return gogui.draw(found) if found else "TEXT Out of the book"

    def _find(self, tracker: Tracker, colour: int) -> Found | Unused | None:
        if tracker.board is None:
            return Unused(tracker.doubt)
        try:
            return self._books.find(tracker.board, colour, tracker.komi)
        except _UNREADABLE as error:
            return _unreadable(error)

    def _pick(self, found: Found) -> int | None:
        return found.source.book.reply(found.game, self._rng, vary=self._vary)

    def _say_once(self, reason: str, message: str) -> None:
        if reason != self._last_reason:
            self._say(message)
        self._last_reason = reason
