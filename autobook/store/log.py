"""The log: append-only files, one for each process that has written to the book."""

import contextlib
import os
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from autobook.book.records import fresh_id
from autobook.errors import AutobookError, DamagedError
from autobook.go.grid import Grid
from autobook.store.codec import Logged, decode_line
from autobook.store.files import BINARY, is_stray, sync_folder, write_all, write_durably

MAX_LINE_BYTES = 1 << 20
SUFFIX = ".jsonl"
MARK_BYTES = 12
#: Records a transaction: bounds its memory, and how long it keeps others waiting.
BATCH = 5000


class Damage(NamedTuple):
    """A stretch of a log that is not a record."""

    path: Path
    start: int
    end: int
    problem: str
    #: An unfinished last line: being written, or cut off by a crash. It was never committed.
    torn: bool

    def __str__(self) -> str:
        return f"{self.path}: the line at byte {self.start} {self.problem}"


def log_files(folder: Path) -> list[Path]:
    paths = folder.glob(f"*{SUFFIX}")
    return sorted(path for path in paths if not is_stray(path.name) and path.is_file())


def read_log(
    grid: Grid, path: Path, offset: int = 0, *, keep_stderr: bool = True
) -> Iterator[tuple[Logged | Damage, int]]:
    """Each line from `offset` on, with the offset of its end."""
    with path.open("rb") as file:
        file.seek(offset)
        while line := file.readline(MAX_LINE_BYTES):
            start, offset = offset, offset + len(line)
            if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                while not line.endswith(b"\n") and (line := file.readline(MAX_LINE_BYTES)):
                    offset += len(line)
                problem = f"is longer than the limit of {MAX_LINE_BYTES:,} bytes"
                yield Damage(path, start, offset, problem, False), offset
            elif line.strip():
                try:
                    *implied, logged = decode_line(grid, line, keep_stderr=keep_stderr)
                    yield from ((each, start) for each in implied)
                    yield logged, offset
                except DamagedError as error:
                    torn = not line.endswith(b"\n")
                    problem = "is unfinished" if torn else str(error)
                    yield Damage(path, start, offset, problem, torn), offset
                    if torn:
                        return


def scrubbed_lines(grid: Grid, path: Path, *, keep_stderr: bool) -> Iterator[tuple[bytes, bytes]]:
    """Each line as it is, and as it should be. Damage stays as it is."""
    with path.open("rb") as file:
        while line := file.readline(MAX_LINE_BYTES):
            try:
                texts = [each.text for each in decode_line(grid, line, keep_stderr=keep_stderr)]
            except DamagedError:
                texts = [line]
            yield line, line if texts[-1] in line else b"".join(text + b"\n" for text in texts)


class Applied(NamedTuple):
    """How much of one log file the tree or the index holds."""

    end: int = 0
    #: The last few bytes before `end`, to notice a changed file.
    mark: str = ""
    #: None in the state of a format 1 book.
    records: int | None = None

    @classmethod
    def at(cls, log: Path, end: int, records: int) -> "Applied":
        return cls(end, _mark_at(log, end), records)

    def matches(self, log: Path) -> bool:
        return _mark_at(log, self.end) == self.mark


def _mark_at(log: Path, end: int) -> str:
    with log.open("rb") as file:
        file.seek(max(0, end - MARK_BYTES))
        return file.read(min(end, MARK_BYTES)).hex()


class Batch(NamedTuple):
    lines: list[Logged]
    damage: list[Damage]
    applied: Applied


def read_batch(grid: Grid, log: Path, applied: Applied) -> Batch:
    """The next committed lines. DamagedError means that the earlier ones have changed."""
    if not applied.matches(log):
        raise DamagedError(f"{log} has changed")
    lines: list[Logged] = []
    damage: list[Damage] = []
    end = applied.end
    for item, after in read_log(grid, log, end):
        if isinstance(item, Logged):
            lines.append(item)
        elif item.torn:
            break
        else:
            damage.append(item)
        end = after
        if len(lines) == BATCH:
            break
    return Batch(lines, damage, Applied.at(log, end, (applied.records or 0) + len(lines)))


class Appender:
    """A new log file. Its name is unique across machines and copies."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.path = folder / f"{fresh_id()[:16]}{SUFFIX}"
        self._descriptor = self._open(os.O_CREAT | os.O_EXCL)
        sync_folder(folder)
        sync_folder(folder.parent)
        self._size = 0
        self._writing = threading.Lock()
        self._failure: Exception | None = None

    def _open(self, flags: int = 0) -> int:
        return os.open(self.path, os.O_RDWR | os.O_APPEND | BINARY | flags, 0o666)

    def append(self, texts: Iterable[bytes] = ()) -> None:
        """The commit: once this returns, the lines are in the book and survive a power cut."""
        data = b"".join([text + b"\n" for text in texts])
        with self._writing:
            # More lines after half a line would be lost with it.
            if self._failure:
                raise self._failure
            try:
                if data:
                    write_all(self._descriptor, data)
                    os.fsync(self._descriptor)
                    self._size += len(data)
                self._stay_in_place()
            except OSError as error:
                self._failure = OSError(error.errno, error.strerror, str(self.path))
                raise self._failure from None
            except AutobookError as error:
                self._failure = error
                raise

    def _stay_in_place(self) -> None:
        """git and rsync replace a file with a copy. Ours is still open, so it can be put back."""
        ours = os.fstat(self._descriptor)
        if ours.st_size != self._size:
            raise AutobookError(
                f"another program rewrote {self.path} during this run, so some of its records may "
                "be lost; `autobook check` says what is left"
            )
        theirs = b""
        with contextlib.suppress(FileNotFoundError):
            if os.path.samestat(ours, self.path.stat()):
                return
            theirs = self.path.read_bytes()
        with open(self._descriptor, "rb", closefd=False) as file:
            file.seek(0)
            data = file.read()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not data.startswith(theirs):
            write_durably(self.path.with_stem(fresh_id()[:16]), theirs)
        write_durably(self.path, data)
        descriptor, self._descriptor = self._descriptor, self._open()
        os.close(descriptor)

    def close(self) -> None:
        os.close(self._descriptor)
