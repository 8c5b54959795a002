"""A writer's hold on the book's own index: it keeps it up with the log, and rebuilds it."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from autobook.errors import DamagedError
from autobook.model.graph import PositionGraph
from autobook.store import indexing
from autobook.store.folder import Folder, Tick
from autobook.store.index import Index, translated
from autobook.store.locks import Lock
from autobook.store.log import Applied, Batch
from autobook.store.reader import Reader

T = TypeVar("T")


class Follower(Reader):
    """The constructor and the methods that it adds to `Reader` need the book's lock."""

    def __init__(self, folder: Folder, book_lock: Lock, tick: Tick) -> None:
        self._book_lock = book_lock
        super().__init__(folder, tick)

    def _open(self) -> Index:
        with contextlib.suppress(DamagedError), translated(self._path):
            return self._open_stored("rw")
        return self._replayed()

    def _caught_up(self, stored: Index) -> Index:
        indexing.follow(stored, indexing.logs_behind(stored), self._tick)
        return stored

    def _replayed(self) -> Index:
        indexing.rebuild(self.folder, self._tick)
        with translated(self._path):
            return self._open_stored("rw")

    def _renew(self, broken: Index, *, damaged: bool) -> None:
        with self._book_lock.held():
            super()._renew(broken, damaged=damaged)

    def follow(self, logs: Sequence[Path] | None, read: Callable[[Path, Applied], Batch]) -> bool:
        """Apply these logs' new lines, or those of all. True if any repeated a record."""

        def catch_up(index: Index) -> bool:
            index.refresh()
            behind = indexing.logs_behind(index) if logs is None else logs
            return indexing.follow(index, behind, self._tick, read)

        return self._read(catch_up)

    def consult(self, plan: Callable[[PositionGraph], T]) -> T:
        """Run `plan` on the rows that this writer keeps in memory, which is faster than `find`."""
        return self._read(lambda index: plan(index.graph))

    def sync(self) -> None:
        self._read(lambda index: indexing.mark_writing(index, writing=False))
