"""Comparing the tree with a replay of the log, and making it equal."""

import contextlib
import os
import socket
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from autobook.book.node import Node
from autobook.book.records import fresh_id
from autobook.book.tree import replay
from autobook.errors import DamagedError
from autobook.go.grid import Line
from autobook.store import journal
from autobook.store.codec import encode_node
from autobook.store.folder import Contents, Folder
from autobook.store.journal import JOURNAL_FILE, STATE_FILE, State
from autobook.store.log import Damage


class Mismatch(NamedTuple):
    #: Relative to the book.
    name: str
    problem: str
    #: What the file should hold; None if it should not be there.
    text: str | None


def mismatches(
    folder: Folder, contents: Contents, flights: dict[str, Line], tick: Callable[[], None]
) -> Iterator[Mismatch]:
    """Children first. Virtual loss counts as a mismatch unless it is one of `flights`."""
    for line, node in replay(folder.settings, contents.records.values()):
        tick()
        name = folder.stats_name(line)
        text = encode_node(folder.settings.grid, node)
        if problem := _compare(folder, line, node, text, flights):
            yield Mismatch(name, problem, encode_node(folder.settings.grid, node))
        here = name.removesuffix("stats")
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            for entry in sorted(os.listdir(f"{folder.path}/{here}")):  # noqa: PTH208
                move = folder.settings.grid.by_name.get(entry)
                if move is not None and (node.rest or move not in node.edges):
                    yield Mismatch(here + entry, "is in no game of the log", None)


def _compare(folder: Folder, line: Line, node: Node, text: str, flights: dict[str, Line]) -> str:
    """What is wrong with the stored node. Gives `node` the flights that it should keep."""
    try:
        if folder.read_stats(line) == text.encode():
            return ""
        stored = folder.read(line)
    except DamagedError as error:
        return str(error).removeprefix(f"{folder.path / folder.stats_name(line)} ")
    node.flights = {key: path for key, path in stored.flights.items() if key in flights}
    grid = folder.settings.grid
    if encode_node(grid, stored) == encode_node(grid, node):
        return ""
    has, should = stored.total, node.total
    if (has.all_wins, has.all_games) != (should.all_wins, should.all_games):
        return (
            f"says {has.all_wins:g} wins in {has.all_games} games, "
            f"but the log gives {should.all_wins:g} in {should.all_games}"
        )
    return (
        "holds stale virtual loss" if stored.flights != node.flights else "disagrees with the log"
    )


def set_aside_line(folder: Folder, damage: Damage) -> None:
    """Copy it out. The log itself is never rewritten."""
    folder.aside_folder.mkdir(exist_ok=True)
    with damage.path.open("rb") as source, folder.aside_path(damage).open("wb") as copy:
        source.seek(damage.start)
        for start in range(damage.start, damage.end, 1 << 20):
            copy.write(source.read(min(1 << 20, damage.end - start)))


def rebuild(folder: Folder, tick: Callable[[], None]) -> list[str]:
    """Make the tree equal the log, under the book's lock. Returns what was wrong.

    Whatever it replaces moves to `set-aside/`. It can be interrupted and run again.
    """
    path, flights, state = folder.path, {}, State()
    aside = folder.aside_folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{fresh_id()[:4]}"
    with contextlib.suppress(DamagedError):
        flights = folder.live_flights(folder.read(()))
    with contextlib.suppress(DamagedError):
        state.boots = State.read(path).boots
        state.boots.pop(socket.gethostname(), None)
    contents = folder.contents(tick)
    # Without a state the tree counts as damaged, until the end of this function.
    (path / STATE_FILE).unlink(missing_ok=True)
    _move(path, JOURNAL_FILE, aside)
    findings = [str(damage) for damage in folder.unseen_damage(contents)]
    for damage in contents.damage:
        if not damage.torn or not folder.has_writers():
            set_aside_line(folder, damage)
    for mismatch in mismatches(folder, contents, flights, tick):
        findings.append(f"{path / mismatch.name} {mismatch.problem}")
        for parent in reversed(Path(mismatch.name).parents[:-1]):
            if not (path / parent).is_dir():
                _move(path, str(parent), aside)
        _move(path, mismatch.name, aside)
        if mismatch.text is not None:
            journal.write_file(path, mismatch.name, mismatch.text)
    state.records = len(contents.records)
    for name, end in contents.ends.items():
        state.advance(folder.log_folder / name, end)
    journal.write_file(path, STATE_FILE, state.encode())
    return findings


def _move(book: Path, name: str, aside: Path) -> None:
    if os.path.lexists(book / name):
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        (book / name).rename(aside / name)
