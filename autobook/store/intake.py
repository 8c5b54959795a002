"""Adding records that the book may hold already, as `import` and `merge` do."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from autobook.book.records import Record
from autobook.book.settings import Settings
from autobook.errors import Warn
from autobook.store.codec import Logged
from autobook.store.creation import prepare
from autobook.store.folder import Tick
from autobook.store.locks import Lock
from autobook.store.log import BATCH
from autobook.store.writer import Writer


class Intake:
    """Records wait for a whole batch, which is looked up and written in one step."""

    def __init__(self, writer: Writer, tick: Tick) -> None:
        self._writer, self.tick, self.book = writer, tick, writer.book
        self._batch: dict[str, Logged] = {}
        self._corrections: list[Logged] = []
        #: How many of the written records were new, by kind.
        self.added = Counter[type[Record]]()

    def knows(self, record: Record) -> bool:
        self.tick()
        return record.id in self._batch or self.book.text(record.id) is not None

    def offer(self, record: Record) -> None:
        """Add it, unless the book has a record with its id."""
        if not self.knows(record):
            self.unite(record)

    def unite(self, record: Record | Logged) -> None:
        """As `offer`, but a lesser text, which is what a correction has, replaces the known one."""
        self.tick()
        line = record if isinstance(record, Logged) else Logged.of(self.book.settings.grid, record)
        if line.text <= self._batch.get(line.record.id, line).text:
            self._batch[line.record.id] = line
        if len(self._batch) >= BATCH:
            self._flush()

    def _flush(self) -> None:
        batch, self._batch = self._batch, {}
        for record_id, text in self.book.texts(batch).items():
            if (line := batch.pop(record_id)).text < text:
                self._corrections.append(line)
        if batch:
            self._writer.add(batch.values())
            self.added.update(type(line.record) for line in batch.values())

    def finish(self) -> None:
        self._flush()
        corrections, self._corrections = self._corrections, []
        if corrections:
            self._writer.supersede(corrections)


@contextlib.contextmanager
def intake(path: Path, settings: Settings, warn: Warn, tick: Tick) -> Iterator[Intake]:
    """One at a time in a book, or two could both find a record new. Builds carry on."""
    lock = Lock(prepare(path, settings).lock_folder / "intake.lock")
    working = lock.pulsing(tick)
    with lock.held(), Writer(path, settings, warn, working) as writer:
        taken = Intake(writer, working)
        yield taken
        taken.finish()
