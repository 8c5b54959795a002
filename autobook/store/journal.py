"""Changing many `stats` files as one step, under the book's lock.

All new contents go to the journal first, in one rename. Whoever takes the lock next and finds a
journal writes it out again. That is harmless to repeat, so no game can count twice.
"""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from autobook.errors import DamagedError
from autobook.store.files import read_bounded, replace

#: Raise it when `stats` changes its form or its meaning: older trees are then rebuilt.
TREE_VERSION = 1
STATE_FILE, JOURNAL_FILE, SCRATCH_FILE = "state.json", "journal.json", ".scratch"
MAX_BYTES = 1 << 28
MARK_BYTES = 12
_WRITABLE = re.compile(r"(([A-T]\d\d?|pass)/)*stats|state\.json")


@dataclass
class State:
    """Which part of the log the tree holds."""

    version: int = TREE_VERSION
    records: int = 0
    #: Bytes applied from each log file, and the last few of them, to notice a changed file.
    logs: dict[str, tuple[int, str]] = field(default_factory=dict)
    #: Each host's boot when it last wrote. A reboot may have lost writes that were not synced.
    boots: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, book: Path) -> "State":
        file = book / STATE_FILE
        try:
            state = cls(**json.loads(read_bounded(file, MAX_BYTES)))
            state.logs = {name: (int(end), str(mark)) for name, (end, mark) in state.logs.items()}
            state.boots = dict(state.boots)
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise DamagedError(f"{file} is unreadable") from None
        if state.version != TREE_VERSION:
            raise DamagedError(f"{file} was written by another version of autobook")
        return state

    def encode(self) -> str:
        return json.dumps(vars(self)) + "\n"

    def applied(self, name: str) -> int:
        return self.logs.get(name, (0, ""))[0]

    def advance(self, log: Path, end: int) -> None:
        self.logs[log.name] = end, mark_at(log, end)


def mark_at(log: Path, end: int) -> str:
    with log.open("rb") as file:
        file.seek(max(0, end - MARK_BYTES))
        return file.read(min(end, MARK_BYTES)).hex()


def write_file(book: Path, name: str, text: str) -> None:
    path, scratch = f"{book}/{name}", f"{book}/{SCRATCH_FILE}"
    try:
        replace(path, text.encode(), scratch)
    except FileNotFoundError:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        os.replace(scratch, path)  # noqa: PTH105
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def commit(book: Path, files: dict[str, str], tick: Callable[[], None]) -> None:
    """`files` must list children before parents, for readers that take no lock."""
    write_file(book, JOURNAL_FILE, json.dumps(files))
    _write_out(book, files, tick)


def finish_pending(book: Path, tick: Callable[[], None]) -> None:
    journal = book / JOURNAL_FILE
    if not journal.exists():
        return
    try:
        files = json.loads(read_bounded(journal, MAX_BYTES))
        if not all(_WRITABLE.fullmatch(name) and type(text) is str for name, text in files.items()):
            raise ValueError
    except (ValueError, AttributeError, RecursionError):
        raise DamagedError(f"{journal} is unreadable") from None
    _write_out(book, files, tick)


def _write_out(book: Path, files: dict[str, str], tick: Callable[[], None]) -> None:
    for name, text in files.items():
        tick()
        write_file(book, name, text)
    (book / JOURNAL_FILE).unlink()
