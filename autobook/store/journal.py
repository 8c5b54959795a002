"""Changing many `stats` files as one step, under the book's lock.

All new contents go to the journal first, in one rename. Whoever takes the lock next and finds a
journal writes it out again. That is harmless to repeat, so no game can count twice.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path

from autobook.errors import DamagedError
from autobook.store.files import make_folder, move, read_bounded, remove, replace

JOURNAL_FILE, SCRATCH_FILE = "journal.json", ".scratch"
MAX_BYTES = 1 << 28
_WRITABLE = re.compile(r"(([A-T]\d\d?|pass)/)*stats|state\.json")


def write_file(book: Path, name: str, text: str) -> None:
    path, scratch = f"{book}/{name}", f"{book}/{SCRATCH_FILE}"
    try:
        replace(path, text.encode(), scratch)
    except FileNotFoundError:
        make_folder(Path(path).parent)
        move(scratch, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def commit(book: Path, files: dict[str, str], tick: Callable[[], None]) -> None:
    """`files` must list children before parents, for readers that take no lock."""
    write_file(book, JOURNAL_FILE, json.dumps(files))
    _write_out(book, files, tick)


def pending(book: Path) -> dict[str, str]:
    """The contents, by name, of a write that was interrupted."""
    journal = book / JOURNAL_FILE
    if not journal.exists():
        return {}
    try:
        files: dict[str, str] = json.loads(read_bounded(journal, MAX_BYTES))
        if not all(_WRITABLE.fullmatch(name) and type(text) is str for name, text in files.items()):
            raise ValueError
    except (ValueError, AttributeError, RecursionError):
        raise DamagedError(f"{journal} is unreadable") from None
    return files


def finish_pending(book: Path, tick: Callable[[], None]) -> None:
    if files := pending(book):
        _write_out(book, files, tick)


def _write_out(book: Path, files: dict[str, str], tick: Callable[[], None]) -> None:
    for name, text in files.items():
        tick()
        write_file(book, name, text)
    remove(book / JOURNAL_FILE)
