"""Adding to a book. Any number of processes may, each with any number of threads."""

import contextlib
import itertools
import socket
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from autobook.book.node import Node
from autobook.book.records import Record, fresh_id
from autobook.book.settings import Settings
from autobook.errors import AutobookError, DamagedError, LockError
from autobook.go.grid import Line
from autobook.store import audit
from autobook.store.creation import book_lock, prepare
from autobook.store.folder import no_progress
from autobook.store.journal import STATE_FILE, mark_at
from autobook.store.locks import Lock
from autobook.store.log import Appender, Damage, log_files, read_log
from autobook.store.transaction import Transaction

T = TypeVar("T")

#: Records a transaction: bounds its memory, and how long it keeps others waiting.
BATCH = 5000
RECOVERY_SECONDS = 30.0


def _boot() -> str:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return ""


class Writer:
    """A record is committed by appending it to our log. The tree only ever follows the log."""

    def __init__(
        self,
        path: Path,
        settings: Settings,
        warn: Callable[[str], None] = lambda _: None,
        tick: Callable[[], None] = no_progress,
    ) -> None:
        self.folder = prepare(path, settings)
        self.folder.settings.require(f"the book {path}", "this command", **settings.as_dict())
        self.settings = settings
        self._lock = book_lock(path)
        self._warn, self._tick = warn, self._lock.pulsing(tick)
        self._log: Appender | None = None
        self._opening_log = threading.Lock()
        with self._lock.held():
            self._slot, self._slot_lock = self._take_slot()
        try:
            self._recover(starting=True)
        except BaseException:
            self._slot_lock.release()
            raise

    def _take_slot(self) -> tuple[str, Lock]:
        for slot in map(str, itertools.count()):
            lock = Lock(self.folder.slot_path(slot))
            if lock.try_acquire():
                break
        return slot, lock

    def _transact(self, change: Callable[[Transaction], T]) -> T:
        with self._lock.held():
            try:
                return self._attempt(change)
            except DamagedError as error:
                if (self.folder.path / "stats").exists():
                    self._warn(f"{error}; checking the tree against the log")
                audit.rebuild(self.folder, self._tick)
                return self._attempt(change)

    def _attempt(self, change: Callable[[Transaction], T]) -> T:
        transaction = Transaction(self.folder, self._tick)
        result = change(transaction)
        transaction.commit()
        return result

    def _catch_up(self, transaction: Transaction, log: Path) -> bool:
        """Apply a batch from the log's unapplied end. True if there may be more."""
        start = end = transaction.state.applied(log.name)
        records: list[Record] = []
        for item, after in itertools.islice(read_log(self.settings.grid, log, start), BATCH):
            if not isinstance(item, Damage):
                records.append(item)
            elif item.torn:
                break
            else:
                raise DamagedError(str(item))
            end = after
        if end > start:
            transaction.add(records)
            transaction.state.advance(log, end)
        return len(records) == BATCH

    def _recover(self, *, starting: bool = False) -> None:
        """Count what dead workers committed, and lift their virtual loss."""
        self._recovered = time.monotonic()
        host, boot = socket.gethostname(), _boot()

        def recover(transaction: Transaction) -> bool:
            root, state = transaction.root, transaction.state
            behind = self._logs_behind(transaction)
            if state.boots.setdefault(host, boot) != boot:
                raise DamagedError(f"{host} has restarted since it last wrote to the book")
            for move, edge in root.edges.items() if starting else ():
                transaction.load((move,), edge)
            live = self.folder.live_flights(root)
            for key in list(root.flights):
                if key not in live or (starting and key.startswith(f"{self._slot} ")):
                    transaction.release(key)
            return any(self._catch_up(transaction, log) for log in behind)

        while self._transact(recover):
            pass

    def _logs_behind(self, transaction: Transaction) -> list[Path]:
        state, logs = transaction.state, log_files(self.folder.log_folder)
        for name in state.logs.keys() - {log.name for log in logs}:
            if state.applied(name):
                raise AutobookError(
                    f"the log {self.folder.log_folder / name} is missing; restore it, or give up "
                    "its games with `autobook check --repair`"
                )
        behind = [log for log in logs if log.stat().st_size != state.applied(log.name)]
        for log in behind:
            # A file that was copied in may repeat records, which only a replay can tell.
            if log.name not in state.logs:
                raise DamagedError(f"{log} is new to {STATE_FILE}")
            if mark_at(log, state.applied(log.name)) != state.logs[log.name][1]:
                raise DamagedError(f"{log} has changed")
        return behind

    def _own_log(self) -> Appender:
        with self._opening_log:
            if self._log is None:
                log = Appender(self.settings.grid, self.folder.log_folder)
                self._transact(lambda transaction: transaction.state.advance(log.path, 0))
                self._log = log
            return self._log

    def read(self, line: Line) -> Node:
        """Takes no lock unless the file is damaged."""
        try:
            return self.folder.read(line)
        except DamagedError:
            path = self._transact(lambda transaction: dict(transaction.along(line)))
            return path.get(line) or Node(self.settings.mover(len(line)))

    def reserve(self, line: Line, found: Iterable[Record] = ()) -> str:
        """Put virtual loss on a canonical line, and return the key that lifts it."""
        if time.monotonic() - self._recovered > RECOVERY_SECONDS:
            self._recover()
        key = f"{self._slot} {fresh_id()[:12]}"
        self._write(list(found), lambda transaction: transaction.reserve(key, line))
        return key

    def add(self, records: Iterable[Record], release: str = "") -> None:
        """Commit the records, count them in the tree, and lift a reservation in the same step."""
        self._write(list(records), lambda transaction: transaction.release(release))

    def _write(self, records: list[Record], also: Callable[[Transaction], None]) -> None:
        log = self._own_log()
        if records:
            log.append(records)

        def change(transaction: Transaction) -> bool:
            also(transaction)
            return self._catch_up(transaction, log.path)

        while self._transact(change):
            pass

    def supersede(self, records: list[Record]) -> None:
        """Commit records that replace known ones, and replay the log to count them properly."""
        log = self._own_log()
        with self._lock.held():
            (self.folder.path / STATE_FILE).unlink(missing_ok=True)
            log.append(records)
            audit.rebuild(self.folder, self._tick)

    def close(self, *, tidy: bool = True) -> None:
        """Leaving lifts our own virtual loss, as a dead worker's."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._slot_lock.release)
            if self._log:
                stack.callback(self._log.close)
            if tidy:
                self._recover(starting=True)

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        # After a stuck lock or a full disk, the next writer tidies up.
        self.close(tidy=not isinstance(error, LockError | OSError))
