"""Adding to a book. Any number of processes may, each with any number of threads."""

import contextlib
import functools
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from autobook.book.records import Record, fresh_id
from autobook.book.settings import Settings
from autobook.book.tree import Node
from autobook.errors import DamagedError, LockError, RecountError
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.model.graph import PositionGraph
from autobook.progress import logger, tick
from autobook.store import indexing
from autobook.store.check import rebuild
from autobook.store.codec import Logged, encode_record
from autobook.store.creation import book_lock, prepare
from autobook.store.files import remove
from autobook.store.folder import Folder
from autobook.store.index import Index
from autobook.store.locks import Lock, Slot, has_restarted, this_boot
from autobook.store.log import BATCH, Appender, Applied, log_files, read_batch
from autobook.store.reader import Reader
from autobook.store.state import STATE_FILE, Transaction, require_whole_log


class _Keyed(Protocol):
    @property
    def key(self) -> Key: ...


T = TypeVar("T")
Q = TypeVar("Q", bound=_Keyed)

RECOVERY_SECONDS = 30.0


class Follower(Reader):
    """A writer's hold on the book's own index: it keeps it up with the log, and rebuilds it.

    The constructor, `follow` and `sync` need the book's lock.
    """

    _MODE = "rw"

    def __init__(self, folder: Folder, book_lock: Lock) -> None:
        self._book_lock = book_lock
        #: The index and then the tree nearly always want the same lines.
        self.read_batch = functools.lru_cache(maxsize=1)(read_batch)
        super().__init__(folder)

    def _caught_up(self, stored: Index) -> Index:
        indexing.follow(stored, indexing.logs_behind(stored), read_batch)
        return stored

    def _replayed(self) -> Index:
        indexing.rebuild(self.folder)
        return self._open_stored()

    def _renew(self, broken: Index, fresh: Callable[[], Index]) -> None:
        with self._book_lock.held():
            super()._renew(broken, fresh)

    def follow(self, logs: Sequence[Path] | None) -> None:
        """Apply these logs' new lines, or those of all. RecountError if any repeats a game."""

        def catch_up(index: Index) -> bool:
            index.refresh()
            behind = indexing.logs_behind(index) if logs is None else logs
            return indexing.follow(index, behind, self.read_batch)

        if self._read(catch_up):
            raise RecountError("the log repeats records")

    def consult(self, plan: Callable[[PositionGraph], T]) -> T:
        """Run `plan` on the rows that this writer keeps in memory, which is faster than `find`."""
        return self._read(lambda index: plan(index.graph))

    def text(self, record_id: str) -> bytes | None:
        return self.texts([record_id]).get(record_id)

    def texts(self, record_ids: Collection[str]) -> dict[str, bytes]:
        return self._read(lambda index: index.texts(record_ids))

    def sync(self) -> None:
        self._read(lambda index: indexing.mark_writing(index, writing=False))


class Writer:
    """A record is committed by appending it to our log. The tree and the index follow the log."""

    def __init__(
        self,
        path: Path,
        settings: Settings,
    ) -> None:
        self.folder = prepare(path, settings)
        self.folder.settings.require(f"the book {path}", "this command", **settings.as_dict())
        self.settings = settings
        self._lock = book_lock(path)
        self._log: Appender | None = None
        self._opening_log = threading.Lock()
        with contextlib.ExitStack() as stack:
            with self._lock.held():
                self._slot = Slot(self.folder.lock_folder)
                stack.callback(self._slot.release)
                self._slot.claim()
                self._slot.remove_dead_claims()
                self.book = Follower(self.folder, self._lock)
                stack.callback(self.book.close)
            self._recover(starting=True)
            self._resources = stack.pop_all()

    def _transact(self, change: Callable[[Transaction], T]) -> T:
        with self._lock.held():
            self._slot.require_claim()
            self.book.read_batch.cache_clear()
            try:
                return self._attempt(change)
            except DamagedError as error:
                require_whole_log(self.folder)
                if (self.folder.path / "stats").exists() and not isinstance(error, RecountError):
                    logger.info(f"{error}; checking the tree against the log")
                rebuild(self.folder)
                return self._attempt(change)

    def _attempt(self, change: Callable[[Transaction], T]) -> T:
        transaction = Transaction(self.folder)
        result = change(transaction)
        transaction.commit()
        return result

    def _catch_up(self, transaction: Transaction, log: Path) -> bool:
        """Count a batch in the tree. True if there may be more."""
        # A file that was copied in may repeat records, which only a replay can tell.
        if log.name not in transaction.state.logs:
            raise DamagedError(f"{log} is new to {STATE_FILE}")
        batch = self.book.read_batch(self.settings.grid, log, transaction.state.applied(log))
        return transaction.add(log, batch)

    def _recover(self, *, starting: bool = False) -> None:
        """Count what stopped workers committed, and lift their virtual loss."""
        self._recovered = time.monotonic()
        if self._log:
            self._log.append()  # This puts the file back, if it was replaced.

        def recover(transaction: Transaction) -> bool:
            root, state = transaction.root, transaction.state
            require_whole_log(self.folder)
            self._slot.remove_dead_claims()
            if self._slot.overlap.exists():
                indexing.rebuild(self.folder)
                remove(self.folder.path / STATE_FILE)
                remove(self._slot.overlap)
                raise DamagedError("a writer on another host was not locked out")
            if has_restarted(state.boots):
                raise DamagedError("this host has restarted since it last wrote to the book")
            state.boots |= this_boot()
            self.book.follow(None)
            for move, count in root.children.items() if starting else ():
                transaction.load((move,), count)
            reserved = root.reservations | root.questions
            live = self.folder.live(reserved)
            for name in reserved:
                if name not in live or (starting and name.startswith(f"{self._slot.name} ")):
                    transaction.release(name)
            logs = log_files(self.folder.log_folder)
            behind = [log for log in logs if log.stat().st_size != state.applied(log).end]
            return any(self._catch_up(transaction, log) for log in behind)

        while self._transact(recover):
            pass

    def _own_log(self) -> Appender:
        with self._opening_log:
            if self._log is None:
                log = Appender(self.folder.log_folder)
                self._resources.callback(log.close)
                self._transact(lambda t: t.state.logs.setdefault(log.path.name, Applied()))
                self._log = log
            return self._log

    def read(self, line: Line) -> Node:
        """Takes no lock unless the file is damaged."""
        try:
            return self.folder.read(line)
        except DamagedError:
            path = self._transact(lambda transaction: dict(transaction.along(line)))
            return path.get(line) or Node()

    def _new_reservation(self) -> str:
        if time.monotonic() - self._recovered > RECOVERY_SECONDS:
            self._recover()
        return f"{self._slot.name} {fresh_id()[:12]}"

    def reserve(self, line: Line, found: Iterable[Record] = ()) -> str:
        """Put virtual loss on a canonical line, and return the name that lifts it."""
        name = self._new_reservation()
        self._write(found, lambda transaction: transaction.reserve(name, line))
        return name

    def reserve_questions(
        self, plan: Callable[[PositionGraph, Collection[Key]], list[Q]]
    ) -> tuple[str, list[Q]]:
        """`plan` is given the positions that other workers are asking about, and chooses ours."""
        name = self._new_reservation()

        def reserve(transaction: Transaction) -> list[Q]:
            taken = {key for keys in transaction.root.questions.values() for key in keys}
            self.book.refresh()
            if questions := self.book.consult(lambda book: plan(book, taken)):
                transaction.reserve_questions(name, [question.key for question in questions])
            return questions

        return name, self._transact(reserve)

    def add(self, records: Iterable[Record | Logged], release: str = "") -> None:
        """Commit the records, count them, and lift a reservation in the same step."""
        self._write(records, lambda transaction: transaction.release(release))

    def _append(self, records: Iterable[Record | Logged]) -> Path:
        log, grid = self._own_log(), self.settings.grid
        log.append(r.text if isinstance(r, Logged) else encode_record(grid, r) for r in records)
        return log.path

    def _write(
        self, records: Iterable[Record | Logged], also: Callable[[Transaction], None]
    ) -> None:
        log = self._append(records)

        def change(transaction: Transaction) -> bool:
            self.book.follow([log])
            also(transaction)
            return self._catch_up(transaction, log)

        while self._transact(change):
            pass

    def supersede(self, lines: list[Logged]) -> None:
        """Commit records that replace known ones, and replay the log to count them properly."""
        self._own_log()  # It must be entered in the state while there is one.
        with self._lock.held():
            remove(self.folder.path / STATE_FILE)
            self._append(lines)
            rebuild(self.folder)
        self.add(())

    def close(self, *, tidy: bool = True) -> None:
        """Leaving lifts our own virtual loss, as a stopped worker's."""
        with self._resources:
            if tidy:
                self._recover(starting=True)
                with self._lock.held():
                    self._slot.release()
                    if not self.folder.has_writers():
                        self.book.sync()

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        # After a stuck lock or a full disk, the next writer tidies up.
        self.close(tidy=not isinstance(error, LockError | OSError))


class Intake:
    """Records wait for a whole batch, which is looked up and written in one step."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self.book = writer, writer.book
        self._batch: dict[str, Logged] = {}
        self._corrections: list[Logged] = []
        #: How many of the written records were new, by kind.
        self.added = Counter[type[Record]]()

    def knows(self, record: Record) -> bool:
        tick()
        return record.id in self._batch or self.book.text(record.id) is not None

    def offer(self, record: Record) -> None:
        """Add it, unless the book has a record with its id."""
        if not self.knows(record):
            self.unite(record)

    def unite(self, record: Record | Logged) -> None:
        """As `offer`, but a lesser text, which is what a correction has, replaces the known one."""
        tick()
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
def intake(path: Path, settings: Settings) -> Iterator[Intake]:
    """One at a time in a book, or two could both find a record new. Builds carry on."""
    lock = Lock(prepare(path, settings).lock_folder / "intake.lock")
    with lock.held(), Writer(path, settings) as writer:
        taken = Intake(writer)
        yield taken
        taken.finish()
