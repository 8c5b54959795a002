"""Opening the books that a command line names, with progress on the terminal."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autobook.book.repertoire import Repertoire
from autobook.model.playing import Chooser
from autobook.reading import books
from autobook.store.reader import Reader
from autobook.terminal.messages import counting, say


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Reader]:
    with counting(f"reading {path}", "steps") as step, books.reading(path, say, step) as reader:
        yield reader


def open_for_play(
    path: Path, wanted: dict[str, Any], *, vary: bool, safety: float
) -> list[Repertoire | Chooser]:
    """A BOOKDIR or a pack stays open, and is looked up move by move."""
    with counting(f"reading {path}", "steps") as step:
        if books.is_fbook(path) or not path.exists():
            return [*books.load_repertoires(path, wanted, say, step)]
        reader = books.open_reader(path, say, step)
    reader.folder.require(wanted)
    return [Chooser(reader, vary=vary, safety=safety)]
