"""The log: append-only files, one for each process that has written to the book."""

import os
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from autobook.book.records import Record, fresh_id
from autobook.errors import DamagedError
from autobook.go.grid import Grid
from autobook.store.codec import decode_record, encode_record
from autobook.store.files import is_stray, sync_folder, write_all

MAX_LINE_BYTES = 1 << 20
SUFFIX = ".jsonl"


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


def read_log(grid: Grid, path: Path, offset: int = 0) -> Iterator[tuple[Record | Damage, int]]:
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
                    yield decode_record(grid, line), offset
                except DamagedError as error:
                    torn = not line.endswith(b"\n")
                    problem = "is unfinished" if torn else str(error)
                    yield Damage(path, start, offset, problem, torn), offset
                    if torn:
                        return


class Appender:
    """A new log file. Its name is unique across machines and copies."""

    def __init__(self, grid: Grid, folder: Path) -> None:
        self._grid = grid
        folder.mkdir(exist_ok=True)
        self.path = folder / f"{fresh_id()[:16]}{SUFFIX}"
        self._descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
        sync_folder(folder)
        sync_folder(folder.parent)
        self._writing = threading.Lock()
        self._failure: OSError | None = None

    def append(self, records: Iterable[Record]) -> None:
        """The commit: once this returns, the records survive a power cut."""
        data = b"".join([encode_record(self._grid, record) for record in records])
        with self._writing:
            # More lines after half a line would be lost with it.
            if self._failure:
                raise self._failure
            try:
                write_all(self._descriptor, data)
                os.fsync(self._descriptor)
            except OSError as error:
                self._failure = OSError(error.errno, error.strerror, str(self.path))
                raise self._failure from None

    def close(self) -> None:
        os.close(self._descriptor)
