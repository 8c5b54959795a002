"""Reading much of a book at once, from a private copy of its index."""

import contextlib
import sqlite3
from collections.abc import Callable

from msgspec import DecodeError

from autobook.errors import DamagedError
from autobook.go.position import Position
from autobook.model.stats import PositionStats
from autobook.store.index import INDEX_FILE, Index, translated
from autobook.store.reader import Reader

#: Copying so much of an index costs about what one look-up in the copy saves.
BYTES_A_LOOK_UP = 16_000
LEAST_LOOK_UPS = 1000


def private_index(book: Reader) -> Index:
    """It holds still while a build goes on, and needs no locks. The caller closes it."""
    with translated(None), contextlib.ExitStack() as stack:
        copy = stack.enter_context(contextlib.closing(Index(book.folder, None, "rwc")))
        book._read(lambda index: index.connection.backup(copy.connection))
        copy.reload()
        stack.pop_all()
    return copy


class Sweep:
    """A `BookReader` for one thread. It makes the copy once that would have paid for itself."""

    def __init__(self, book: Reader, tick: Callable[[], None]) -> None:
        self._book, self._tick = book, tick
        self.settings, self.weighting = book.settings, book.weighting
        self._copy: Index | None = None
        #: A negative count never runs out.
        self._until_copy = -1
        with contextlib.suppress(OSError):
            size = (book.folder.path / INDEX_FILE).stat().st_size
            self._until_copy = LEAST_LOOK_UPS + size // BYTES_A_LOOK_UP

    def find(self, position: Position) -> PositionStats:
        self._tick()
        if copy := self._copy:
            try:
                return copy.graph.figures(position, copy.row(position.key))
            except (sqlite3.Error, DecodeError, TypeError, DamagedError):
                self.close()  # The book's own reader gets round damage.
        self._until_copy -= 1
        # A build would have to wait for the copying.
        if not self._until_copy and not self._book.folder.has_writers():
            with contextlib.suppress(OSError, DamagedError):
                self._copy = private_index(self._book)
        return self._book.find(position)

    def close(self) -> None:
        if self._copy:
            self._copy.close()
        self._copy = None
