"""Changing the tree of `stats`, and `state.json`, which says how much of the log it holds.

A change reads what it touches, verifies it, and is written back as one step. All new contents go
to the journal first, in one rename. Whoever takes the lock next and finds a journal writes it out
again. That is harmless to repeat, so no game can count twice.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from autobook.book.tree import Count, Node, grow, tree_records
from autobook.errors import AutobookError, DamagedError, RecountError
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.progress import tick
from autobook.store.codec import Logged, encode_node
from autobook.store.files import make_folder, move, read_bounded, remove, replace
from autobook.store.folder import Folder
from autobook.store.log import BATCH, Applied, Batch, Damage, read_log

#: Raise it when `stats` changes its form or its meaning: older trees are then rebuilt.
TREE_VERSION = 2
STATE_FILE = "state.json"
#: Of this file, and of the journal.
MAX_BYTES = 1 << 28
JOURNAL_FILE, SCRATCH_FILE = "journal.json", ".scratch"
_WRITABLE = re.compile(r"(([A-T]\d\d?|pass)/)*stats|state\.json")


class State(msgspec.Struct):
    version: int = TREE_VERSION
    #: Records of games, as the root counts them.
    records: int = 0
    logs: dict[str, Applied] = {}
    #: Each host's boot when it last wrote.
    boots: dict[str, str] = {}

    @classmethod
    def read(cls, folder: Folder) -> "State":
        """Of any version."""
        try:
            return msgspec.json.decode(folder.read_file(STATE_FILE, MAX_BYTES), type=cls)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise DamagedError(f"{folder.path / STATE_FILE} is unreadable") from None

    def encode(self) -> str:
        return msgspec.json.encode(self).decode() + "\n"

    def applied(self, log: Path) -> Applied:
        return self.logs.get(log.name, Applied())


def losses(folder: Folder) -> Iterator[str]:
    """The log files that hold less than the tree has counted from them."""
    try:
        logs = State.read(folder).logs
    except DamagedError:
        return
    for name, applied in logs.items():
        log = folder.log_folder / name
        if applied.end and not log.is_file():
            held = f"{applied.records:,} records" if applied.records else f"{applied.end:,} bytes"
            yield f"the log {log} is missing, with its {held}"
        elif (
            applied.end and (size := log.stat().st_size) != applied.end and not applied.matches(log)
        ):
            # Other line endings change its size, and lose nothing.
            left = sum(isinstance(item, Logged) for item, _ in read_log(folder.settings.grid, log))
            if applied.records is None and size < applied.end:
                yield f"the log {log} has lost {applied.end - size:,} of its {applied.end:,} bytes"
            elif applied.records and left < applied.records:
                gone = f"{applied.records - left:,} of its {applied.records:,} records"
                yield f"the log {log} has lost {gone}"


def require_whole_log(folder: Folder) -> None:
    for loss in losses(folder):
        raise AutobookError(
            f"{loss}; restore it, or give up what is gone with `autobook check --repair`"
        )


def log_warnings(folder: Folder, damage: list[Damage]) -> list[str]:
    """About parts of the log that a reader lacks."""
    found = list(losses(folder))
    if unseen := folder.unseen_damage(damage):
        found.append(f"{unseen[0]}; skipped {len(unseen)} such. Run `autobook check --repair`.")
    return found


def write_file(book: Path, name: str, text: str) -> None:
    path, scratch = f"{book}/{name}", f"{book}/{SCRATCH_FILE}"
    try:
        replace(path, text.encode(), scratch)
    except FileNotFoundError:
        make_folder(Path(path).parent)
        move(scratch, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def pending_write(book: Path) -> dict[str, str]:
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


def _write_out(book: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        tick()
        write_file(book, name, text)
    remove(book / JOURNAL_FILE)


class Transaction:
    """The caller holds the book's lock. DamagedError means that the tree must be rebuilt."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        if files := pending_write(folder.path):
            _write_out(folder.path, files)
        self.state = State.read(folder)
        if self.state.version != TREE_VERSION:
            raise RecountError("the tree was written by another version of autobook")
        self._old_state = self.state.encode()
        self.root = folder.read(())
        if self.root.total.records != self.state.records:
            raise DamagedError(f"{folder.path / 'stats'} is out of date")
        self._nodes: dict[Line, Node] = {(): self.root}
        self._changed: set[Line] = set()

    def load(self, line: Line, expected: Count) -> Node:
        """A parent's copy of its child's count shows up any stale file that we meet."""
        if line not in self._nodes:
            self._nodes[line] = self._folder.read(line)
            if self._nodes[line].total != expected:
                name = self._folder.path / self._folder.stats_name(line)
                raise DamagedError(f"{name} disagrees with its parent")
        return self._nodes[line]

    def along(self, line: Line) -> Iterator[tuple[Line, Node]]:
        """The stored nodes on the way to `line`, from the root."""
        node = self.root
        yield (), node
        for depth, played in enumerate(line, 1):
            if played not in node.children:
                return
            node = self.load(line[:depth], node.children[played])
            yield line[:depth], node

    def reserve(self, name: str, line: Line) -> None:
        for here, node in self.along(line):
            node.reservations[name] = line
            self._changed.add(here)

    def reserve_questions(self, name: str, keys: list[Key]) -> None:
        self.root.questions[name] = keys
        self._changed.add(())

    def release(self, name: str) -> None:
        if self.root.questions.pop(name, None) is not None:
            self._changed.add(())
        if name in self.root.reservations:
            for here, node in self.along(self.root.reservations[name]):
                node.reservations.pop(name, None)
                self._changed.add(here)

    def add(self, log: Path, batch: Batch) -> bool:
        """True if the log may hold more."""
        if batch.damage:
            raise DamagedError(str(batch.damage[0]))
        settings = self._folder.settings
        games = list(tree_records(settings, (line.record for line in batch.lines)))
        for line, node in grow(settings, self.root, (), games, self.load) if games else ():
            tick()
            self._nodes[line] = node
            self._changed.add(line)
        self.state.records = self.root.total.records
        self.state.logs[log.name] = batch.applied
        return len(batch.lines) == BATCH

    def commit(self) -> None:
        """Children are written before their parents, for readers that take no lock."""
        folder, files, live = self._folder, {}, self.root.reservations
        for line in sorted(self._changed, reverse=True):
            node = self._nodes[line]
            # A stale file may have brought back reservations that ended long ago.
            node.reservations = {name: live[name] for name in node.reservations if name in live}
            files[folder.stats_name(line)] = encode_node(folder.settings.grid, node)
        if (state := self.state.encode()) != self._old_state:
            files[STATE_FILE] = state
        if files:
            write_file(folder.path, JOURNAL_FILE, json.dumps(files))
            _write_out(folder.path, files)
