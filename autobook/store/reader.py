"""Reading a book by position. It changes nothing in the book, and takes none of its locks."""

import contextlib
import sqlite3
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

from msgspec import DecodeError

from autobook.book.records import Opinion, Played, Record
from autobook.book.tree import Node, replay
from autobook.errors import DamagedError
from autobook.go.position import Position
from autobook.model.overview import Overview
from autobook.model.stats import PositionStats
from autobook.model.weighting import Weighting
from autobook.progress import tick
from autobook.store import indexing
from autobook.store.folder import Folder
from autobook.store.index import GAME, INDEX_FILE, Index, translated
from autobook.store.log import Damage, read_batch
from autobook.store.state import log_warnings

T = TypeVar("T")

#: While builds run the index is always a moment behind. Up to this many bytes are let pass.
LIVE_LAG = 1 << 18

#: Copying so much of an index costs about what one look-up in the copy saves.
BYTES_A_LOOK_UP = 16_000
LEAST_LOOK_UPS = 1000


class Reader:
    """A `BookReader` over an index. Threads may share it.

    Where the book's index is missing, behind or damaged, it makes a temporary one. One that stays
    busy is a LockError.
    """

    _MODE = "ro"

    def __init__(self, folder: Folder) -> None:
        self.folder, self.settings = folder, folder.settings
        self._lock = threading.RLock()
        self._index = self._open()

    def _open(self) -> Index:
        with contextlib.suppress(DamagedError):
            return self._open_stored()
        return self._replayed()

    def _open_stored(self) -> Index:
        with (
            translated(self.folder.path / INDEX_FILE),
            indexing.closed_on_error(indexing.open_stored(self.folder, self._MODE)) as stored,
        ):
            return self._caught_up(stored)

    def _replayed(self) -> Index:
        with translated(None):
            return indexing.build(self.folder, None)

    def _caught_up(self, stored: Index) -> Index:
        behind, logs = indexing.logs_behind(stored), stored.header.logs
        if sum(behind.values()) < LIVE_LAG and behind and self.folder.has_writers():
            return stored
        grid = self.settings.grid
        # A line that a crash cut short stays in its log for good.
        if all(
            log.name in logs and read_batch(grid, log, logs[log.name]).applied == logs[log.name]
            for log in behind
        ):
            return stored
        with contextlib.closing(stored):
            copy = stored.copy()
        indexing.follow(copy, behind, read_batch)
        return copy

    def _renew(self, broken: Index, fresh: Callable[[], Index]) -> None:
        with self._lock:
            if self._index is broken:
                broken.close()  # First, since Windows cannot replace a file that is open.
                self._index = fresh()

    def _read(self, query: Callable[[Index], T]) -> T:
        index = self._index
        try:
            with self._lock, translated(index.path):
                index = self._index
                if not index.is_replaced:
                    return query(index)
        except DamagedError:
            self._renew(index, self._replayed)
        else:
            self._renew(index, self._open)
        with self._lock, translated(self._index.path):
            return query(self._index)

    def refresh(self) -> None:
        """Positions are always read afresh. This brings the rest up to date with them."""
        if self._index.path is None:
            self._read(lambda i: indexing.follow(i, indexing.logs_behind(i), read_batch))
        self._read(Index.refresh)

    @property
    def weighting(self) -> Weighting:
        return self._index.graph.weighting

    @property
    def overview(self) -> Overview:
        """A running build's threads must use `snapshot` instead."""
        return self._index.graph.overview

    def snapshot(self) -> Overview:
        return self._read(lambda index: index.graph.overview.copy())

    def find(self, position: Position) -> PositionStats:
        return self._read(lambda index: index.graph.figures(position, index.row(position.key)))

    def private_index(self) -> Index:
        """It holds still while a build goes on, and needs no locks. The caller closes it."""
        return self._read(Index.copy)

    def records(self, kind: str | None = None) -> Iterator[Record]:
        """Retired sources' too. Their order differs between copies of a book."""
        after = 0
        while True:
            page, after = self._read(lambda index, after=after: index.page(kind, after))  # type: ignore[misc]
            if not page:
                return
            tick()
            yield from page

    def games(self) -> Iterator[Played]:
        """Those that count."""
        counts = self.weighting.sources.counts
        return (r for r in self.records(GAME) if isinstance(r, Played) and counts(r))

    def opinions(self, kind: str) -> Iterator[Opinion]:
        """Those that count."""
        counts = self.weighting.sources.counts
        return (r for r in self.records(kind) if isinstance(r, Opinion) and counts(r))

    def tree_root(self) -> Node:
        """After a crash, or where only the log was copied, it comes from a replay in memory."""
        stored = Node()
        with contextlib.suppress(DamagedError):
            stored = self.folder.read(())
            if self.folder.has_writers() or stored.total.games == self.overview.games:
                return stored
        *_, (_, root) = replay(self.settings, self.records())
        root.reservations = stored.reservations
        return root

    def warnings(self) -> list[str]:
        """About parts of the log that the figures lack."""
        logs, damage = self.folder.log_folder, self._index.header.damage
        return log_warnings(
            self.folder, [Damage(logs / each[0], *each[1:], False) for each in damage]
        )

    def close(self) -> None:
        with self._lock:
            self._index.close()


class Sweep:
    """A `BookReader` for one thread that reads much of a book.

    It makes a private copy of the index, once that would have paid for itself.
    """

    def __init__(self, book: Reader) -> None:
        self._book = book
        self.settings, self.weighting = book.settings, book.weighting
        self._copy: Index | None = None
        #: A negative count never runs out.
        self._until_copy = -1
        with contextlib.suppress(OSError):
            size = (book.folder.path / INDEX_FILE).stat().st_size
            self._until_copy = LEAST_LOOK_UPS + size // BYTES_A_LOOK_UP

    def find(self, position: Position) -> PositionStats:
        tick()
        if copy := self._copy:
            try:
                return copy.graph.figures(position, copy.row(position.key))
            except (sqlite3.Error, DecodeError, TypeError, DamagedError):
                self.close()  # The book's own reader gets round damage.
        self._until_copy -= 1
        # A build would have to wait for the copying.
        if not self._until_copy and not self._book.folder.has_writers():
            with contextlib.suppress(OSError, DamagedError):
                self._copy = self._book.private_index()
                # Otherwise every look-up would begin and end a transaction of its own.
                self._copy.connection.execute("BEGIN")
        return self._book.find(position)

    def close(self) -> None:
        if self._copy:
            self._copy.close()
        self._copy = None
