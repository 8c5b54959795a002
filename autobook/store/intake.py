"""Adding records that the book may hold already, as `import` and `merge` do."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from autobook.book.records import Record
from autobook.book.settings import Settings
from autobook.store.creation import prepare
from autobook.store.locks import Lock
from autobook.store.writer import BATCH, Writer


class Intake:
    def __init__(self, writer: Writer, tick: Callable[[], None]) -> None:
        self._writer, self.tick = writer, tick
        self.known = writer.folder.contents(tick).records
        self._batch: list[Record] = []
        self._respelled: list[Record] = []

    def offer(self, record: Record) -> bool:
        """True if the record is new to the book."""
        self.tick()
        if record.id in self.known:
            return False
        self.known[record.id] = record
        self._batch.append(record)
        if len(self._batch) >= BATCH:
            self._flush()
        return True

    def unite(self, record: Record) -> bool:
        """As `offer`, and of two spellings of one record keep the same one in any order."""
        if self.offer(record):
            return True
        if self._writer.folder.supersedes(record, self.known[record.id]):
            self.known[record.id] = record
            self._respelled.append(record)
        return False

    def _flush(self) -> None:
        batch, self._batch = self._batch, []
        if batch:
            self._writer.add(batch)

    def finish(self) -> None:
        self._flush()
        if self._respelled:
            self._writer.supersede(self._respelled)


@contextlib.contextmanager
def intake(
    path: Path, settings: Settings, warn: Callable[[str], None], tick: Callable[[], None]
) -> Iterator[Intake]:
    """One at a time in a book, or two could both find a record new. Builds carry on."""
    lock = Lock(prepare(path, settings).lock_folder / "intake.lock")
    working = lock.pulsing(tick)
    with lock.held(), Writer(path, settings, warn, working) as writer:
        taken = Intake(writer, working)
        yield taken
        taken.finish()
