"""Opening the books that a command line names, with progress on the terminal."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from autobook.reading import books
from autobook.store.reader import Reader
from autobook.terminal.messages import counting, say


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Reader]:
    with counting(f"reading {path}", "steps") as step, books.reading(path, say, step) as reader:
        yield reader
