"""Adding records that the book may hold already, as `import` and `merge` do."""

import contextlib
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
    def __init__(self, writer: Writer, tick: Tick) -> None:
        self._writer, self.tick, self.book = writer, tick, writer.book
        self._batch: dict[str, Logged] = {}
        self._respelled: list[Logged] = []

    def _known(self, record: Record) -> bytes | None:
        self.tick()
        waiting = self._batch.get(record.id)
        return waiting.text if waiting else self.book.text(record.id)

    def _take(self, line: Logged) -> None:
        self._batch[line.record.id] = line
        if len(self._batch) >= BATCH:
            self._flush()

    def knows(self, record: Record) -> bool:
        return self._known(record) is not None

    def offer(self, record: Record) -> bool:
        """True if the record is new to the book."""
        if is_new := not self._known(record):
            self._take(Logged.of(self.book.settings.grid, record))
        return is_new

    def unite(self, line: Logged) -> bool:
        """As `offer`, but a lesser text, which is what a correction has, replaces the known one."""
        known = self._known(line.record)
        if not known or (line.text < known and line.record.id in self._batch):
            self._take(line)
        elif line.text < known:
            self._respelled.append(line)
        return not known

    def _flush(self) -> None:
        batch, self._batch = self._batch, {}
        if batch:
            self._writer.add(batch.values())

    def finish(self) -> None:
        self._flush()
        respelled, self._respelled = self._respelled, []
        if respelled:
            self._writer.supersede(respelled)


@contextlib.contextmanager
def intake(path: Path, settings: Settings, warn: Warn, tick: Tick) -> Iterator[Intake]:
    """One at a time in a book, or two could both find a record new. Builds carry on."""
    lock = Lock(prepare(path, settings).lock_folder / "intake.lock")
    working = lock.pulsing(tick)
    with lock.held(), Writer(path, settings, warn, working) as writer:
        taken = Intake(writer, working)
        yield taken
        taken.finish()
