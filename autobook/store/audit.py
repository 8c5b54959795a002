"""Comparing the tree with a replay of the log, and making it equal."""

import contextlib
import os
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from autobook.book.records import fresh_id
from autobook.book.tree import Node, replay
from autobook.errors import DamagedError
from autobook.go.grid import Line
from autobook.store import journal
from autobook.store.codec import decode_node, encode_node
from autobook.store.folder import Contents, Folder
from autobook.store.journal import JOURNAL_FILE
from autobook.store.locks import this_boot
from autobook.store.log import Applied, Damage
from autobook.store.state import STATE_FILE, TREE_VERSION, State


class Mismatch(NamedTuple):
    #: Relative to the book.
    name: str
    #: Empty if the file is only in an earlier version's form.
    problem: str
    #: What the file should hold; None if it should not be there.
    text: str | None


class Comparison(NamedTuple):
    folder: Folder
    #: Any other reservation is a mismatch.
    reservations: Collection[str]
    #: Whether an earlier version wrote the tree. Then only lines 1 and 2 can be compared.
    is_old: bool
    #: An interrupted write, which is taken as finished.
    pending: dict[str, str]

    def mismatches(self, contents: Contents, tick: Callable[[], None]) -> Iterator[Mismatch]:
        """Children first."""
        folder, grid = self.folder, self.folder.settings.grid
        for line, node in replay(folder.settings, contents.records.values()):
            tick()
            name = folder.stats_name(line)
            problem = self._problem(line, node)
            if problem or self.is_old:
                yield Mismatch(name, problem, encode_node(grid, node))
            here = name.removesuffix("stats")
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                for entry in sorted(os.listdir(f"{folder.path}/{here}")):  # noqa: PTH208
                    if entry in grid.by_name and grid.by_name[entry] not in node.children:
                        problem = "" if self.is_old else "is in no game of the log"
                        yield Mismatch(here + entry, problem, None)

    def _problem(self, line: Line, node: Node) -> str:
        """What is wrong with the stored node. Gives `node` the reservations that it keeps."""
        folder, name = self.folder, self.folder.stats_name(line)
        expected = encode_node(folder.settings.grid, node).encode()
        try:
            text = self.pending[name].encode() if name in self.pending else folder.read_stats(line)
            if text == expected or (self.is_old and text.split()[:2] == expected.split()[:2]):
                return ""
            if self.is_old:
                return "disagrees with the log"
            stored = decode_node(folder.settings.grid, text)
        except DamagedError as error:
            return str(error).removeprefix(f"{folder.path / name} ")
        node.reservations = {k: v for k, v in stored.reservations.items() if k in self.reservations}
        node.questions = {k: v for k, v in stored.questions.items() if k in self.reservations}
        has, should = stored.total, node.total
        if has[:2] != should[:2]:
            return (
                f"says {has.wins:g} wins in {has.games} games, "
                f"but the log gives {should.wins:g} in {should.games}"
            )
        if (stored.reservations, stored.questions) != (node.reservations, node.questions):
            return "holds stale virtual loss"
        return "" if stored == node else "disagrees with the log"


def _set_aside_line(folder: Folder, damage: Damage) -> None:
    """Copy it out. The log itself is never rewritten."""
    folder.aside_folder.mkdir(exist_ok=True)
    with damage.path.open("rb") as source, folder.aside_path(damage).open("wb") as copy:
        source.seek(damage.start)
        for start in range(damage.start, damage.end, 1 << 20):
            copy.write(source.read(min(1 << 20, damage.end - start)))


def rebuild(folder: Folder, tick: Callable[[], None]) -> list[str]:
    """Make the tree equal the log, under the book's lock. Returns what was wrong.

    Whatever was wrong moves to `set-aside/`. It can be interrupted and run again.
    """
    path, reservations, old = folder.path, dict[str, object](), State()
    aside = folder.aside_folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{fresh_id()[:4]}"
    with contextlib.suppress(DamagedError):
        root = folder.read(())
        reservations = folder.live({**root.reservations, **root.questions})
    with contextlib.suppress(DamagedError):
        old = State.read(path)
    contents = folder.contents(tick)
    # Without a state the tree counts as unfinished, until the end of this function.
    (path / STATE_FILE).unlink(missing_ok=True)
    _move(path, JOURNAL_FILE, aside)
    findings = [str(damage) for damage in folder.unseen_damage(contents.damage)]
    for damage in contents.damage:
        if not damage.torn or not folder.has_writers():
            _set_aside_line(folder, damage)
    comparison = Comparison(folder, reservations, old.version != TREE_VERSION, {})
    for name, problem, text in comparison.mismatches(contents, tick):
        if problem:
            findings.append(f"{path / name} {problem}")
            for parent in reversed(Path(name).parents[:-1]):
                if not (path / parent).is_dir():
                    _move(path, str(parent), aside)
            _move(path, name, aside)
        elif text is None:
            _remove_old_nodes(path, name, aside)
        if text is not None:
            journal.write_file(path, name, text)
    state = State(records=folder.read(()).total.records, boots=old.boots | this_boot())
    for name, (end, records) in contents.ends.items():
        state.logs[name] = Applied.at(folder.log_folder / name, end, records)
    journal.write_file(path, STATE_FILE, state.encode())
    return findings


def _remove_old_nodes(book: Path, name: str, aside: Path) -> None:
    """Earlier trees had directories for records that are not games."""
    path = book / name
    if path.is_symlink() or any(each.name != "stats" for each in path.rglob("*") if each.is_file()):
        _move(book, name, aside)
    elif path.is_dir():
        shutil.rmtree(path)


def _move(book: Path, name: str, aside: Path) -> None:
    if os.path.lexists(book / name):
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        (book / name).rename(aside / name)
