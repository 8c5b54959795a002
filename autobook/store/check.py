"""Comparing the tree and the index with a replay of the log, and making them equal.

What the next writer finishes unasked is a remark, not a problem.
"""

import contextlib
import os
import time
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from autobook.book.records import Proof, Unknown, fresh_id, games_in
from autobook.book.settings import Settings
from autobook.book.tree import Node, replay
from autobook.errors import DamagedError
from autobook.go.grid import COLOUR_NAMES
from autobook.go.position import Key
from autobook.go.solver import MAX_REACH, Solver
from autobook.progress import tick
from autobook.store import indexing
from autobook.store.codec import decode_node, encode_node
from autobook.store.creation import book_lock, prepare
from autobook.store.files import make_folder, move, remove, unlimited
from autobook.store.folder import Folder, Scan
from autobook.store.index import INDEX_FILE, translated
from autobook.store.locks import this_boot
from autobook.store.log import Damage
from autobook.store.state import (
    JOURNAL_FILE,
    STATE_FILE,
    TREE_VERSION,
    State,
    losses,
    pending_write,
    write_file,
)


class Mismatch(NamedTuple):
    #: Relative to the book.
    name: str
    problem: str
    #: What the file should hold; None if it should not be there.
    text: str | None


@dataclass
class Report:
    games: int = 0
    proofs: list[Proof] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def check(folder: Folder) -> Report:
    """Changes nothing. Builders wait meanwhile, unless the book is one that we cannot lock."""
    lock = book_lock(folder.path)
    with contextlib.ExitStack() as stack:
        if os.access(lock.path, os.W_OK):
            stack.enter_context(lock.held())
        contents = folder.contents()
        records = contents.records.values()
        report = Report(games_in(records), [each for each in records if isinstance(each, Proof)])
        if folder.is_shell:
            report.remarks.append("a shell book has no log to compare with")
            return report
        report.problems += [*losses(folder), *map(str, folder.unseen_damage(contents.damage))]
        for damage in () if folder.has_writers() else contents.damage:
            if damage.torn and not folder.aside_path(damage).exists():
                report.remarks.append(f"{damage}; it was never committed")
        if unknown := sum(isinstance(record, Unknown) for record in records):
            report.remarks.append(
                f"{unknown:,} records are of kinds that this version does not use"
            )
        try:
            _check_tree(replace(folder, pending=pending_write(folder.path)), contents, report)
        except DamagedError as error:
            report.problems.append(str(error))
        _check_index(folder, report)
    return report


def _check_tree(folder: Folder, contents: Scan, report: Report) -> None:
    """Against the part of the log that it is meant to hold."""
    remark = report.remarks.append
    if folder.pending:
        remark("a write was interrupted; the next build finishes it")
    if STATE_FILE not in folder.pending and not (folder.path / STATE_FILE).exists():
        remark("the tree is missing or unfinished; the next build grows it")
        return
    if (state := State.read(folder)).version != TREE_VERSION:
        remark("the tree is from another version; the next build grows it again")
        return
    logs, whole = [folder.log_folder / name for name in contents.logs], len(contents.lines)
    is_behind = any(contents.logs[log.name].end > state.applied(log).end for log in logs)
    if is_behind and all(state.applied(log).matches(log) for log in logs):
        contents = folder.contents(state.logs)
    if (waiting := whole - len(contents.lines)) and not folder.has_writers():
        remark(f"{waiting:,} records are not in the tree yet; the next build adds them")
    root = _root(folder)
    if lost := len(root.reservations) - len(folder.live(root.reservations)):
        remark(f"{lost} games were left unfinished by stopped workers; the next build clears them")
    for name, problem, _ in _mismatches(folder, contents, root.reservations | root.questions):
        report.problems.append(f"{folder.path / name} {problem}")


def _check_index(folder: Folder, report: Report) -> None:
    """A fault that every command notices and gets round is a remark."""
    path, stored = folder.path / INDEX_FILE, None
    try:
        with translated(path), contextlib.closing(stored := indexing.open_stored(folder, "ro")):
            indexing.require_equal_to_replay(stored)
    except DamagedError as error:
        if stored:
            report.problems.append(str(error))
        else:
            cause = error if path.exists() else "there is no index"
            report.remarks.append(f"{cause}; the next command that writes builds it")


def _root(folder: Folder) -> Node:
    with contextlib.suppress(DamagedError):
        return folder.read(())
    return Node()


def _mismatches(folder: Folder, contents: Scan, reserved: Container[str]) -> Iterator[Mismatch]:
    """Children first. Virtual loss is a mismatch unless its name is in `reserved`."""
    grid = folder.settings.grid
    for line, node in replay(folder.settings, contents.records.values()):
        tick()
        name = folder.stats_name(line)
        if problem := _problem(folder, name, node, reserved):
            yield Mismatch(name, problem, encode_node(grid, node))
        here = name.removesuffix("stats")
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            for entry in sorted(os.listdir(unlimited(folder.path / here))):  # noqa: PTH208
                if entry in grid.by_name and grid.by_name[entry] not in node.children:
                    yield Mismatch(here + entry, "is in no game of the log", None)


def _problem(folder: Folder, name: str, node: Node, reserved: Container[str]) -> str:
    """What is wrong with the stored node. Gives `node` the reservations that it keeps."""
    try:
        stored = decode_node(folder.settings.grid, folder.read_file(name))
    except DamagedError as error:
        return str(error).removeprefix(f"{folder.path / name} ")
    node.reservations = {k: v for k, v in stored.reservations.items() if k in reserved}
    node.questions = {k: v for k, v in stored.questions.items() if k in reserved}
    has, should = stored.total, node.total
    if has[:2] != should[:2]:
        return (
            f"says {has.wins:g} wins in {has.games} games, "
            f"but the log gives {should.wins:g} in {should.games}"
        )
    if (stored.reservations, stored.questions) != (node.reservations, node.questions):
        return "holds stale virtual loss"
    return "" if stored == node else "disagrees with the log"


def check_with_proofs(folder: Folder) -> Report:
    """Solving takes long, so builders do not wait for that part."""
    report, settings = check(folder), folder.settings
    report.problems += [
        f"the proof that {COLOUR_NAMES[proof.winner]} wins after "
        f"[{settings.grid.spell(proof.moves)}] does not hold; remove record {proof.id} from the log"
        for proof in false_proofs(settings, report.proofs, Solver(settings.ruleset, tick))
    ]
    return report


def repair(folder: Folder) -> list[str]:
    """Rebuild the tree and the index from the log. Returns what was wrong."""
    findings = list(losses(folder))
    folder = prepare(folder.path, folder.settings, repairing=True)
    with book_lock(folder.path).held():
        findings += rebuild(folder)
        indexing.rebuild(folder)
    return findings


def _set_aside_line(folder: Folder, damage: Damage) -> None:
    """Copy it out. It stays in the log too."""
    folder.aside_folder.mkdir(exist_ok=True)
    with damage.path.open("rb") as source, folder.aside_path(damage).open("wb") as copy:
        source.seek(damage.start)
        for start in range(damage.start, damage.end, 1 << 20):
            copy.write(source.read(min(1 << 20, damage.end - start)))


def rebuild(folder: Folder) -> list[str]:
    """Make the tree equal the log, under the book's lock. Returns what was wrong.

    Whatever was wrong moves to `set-aside/`. It can be interrupted and run again.
    """
    path, root, old = folder.path, _root(folder), State()
    reserved = folder.live(root.reservations | root.questions)
    aside = folder.aside_folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{fresh_id()[:4]}"
    with contextlib.suppress(DamagedError):
        old = State.read(folder)
    contents = folder.contents()
    if is_old := old.version != TREE_VERSION:
        _remove_tree(folder, Path(unlimited(path)))
    # Without a state the tree counts as unfinished, until the end of this function.
    remove(path / STATE_FILE)
    _move(path, JOURNAL_FILE, aside)
    findings = [str(damage) for damage in folder.unseen_damage(contents.damage)]
    for damage in contents.damage:
        if not damage.torn or not folder.has_writers():
            _set_aside_line(folder, damage)
    for name, problem, text in _mismatches(folder, contents, reserved):
        if not is_old:
            findings.append(f"{path / name} {problem}")
        for parent in reversed(Path(name).parents[:-1]):
            if not Path(unlimited(path / parent)).is_dir():
                _move(path, str(parent), aside)
        _move(path, name, aside)
        if text is not None:
            write_file(path, name, text)
    state = State(
        TREE_VERSION, folder.read(()).total.records, contents.logs, old.boots | this_boot()
    )
    write_file(path, STATE_FILE, state.encode())
    return findings


def _remove_tree(folder: Folder, node: Path) -> None:
    """Only `stats` files, and the move folders that are then empty."""
    tick()
    remove(node / "stats")
    for child in list(node.iterdir()):
        if child.name in folder.settings.grid.by_name and child.is_dir() and not child.is_symlink():
            _remove_tree(folder, child)
            with contextlib.suppress(OSError):
                child.rmdir()


def _move(book: Path, name: str, aside: Path) -> None:
    if os.path.lexists(unlimited(book / name)):
        make_folder((aside / name).parent)
        move(book / name, aside / name)


def false_proofs(settings: Settings, proofs: Iterable[Proof], solver: Solver) -> Iterator[Proof]:
    """Those that neither the solver nor the proofs of their moves bear out."""
    sound: dict[Key, int] = {}
    for proof in sorted(proofs, key=lambda proof: -len(proof.moves)):
        position = settings.position(proof.moves)
        winner: int | None
        if solver.in_reach(position, MAX_REACH):
            winner = solver.winner(position)
        else:
            after = {
                sound.get(settings.ruleset.play(position, move).key)
                for move in settings.ruleset.legal_moves(position)
            }
            mover = position.to_move
            winner = mover if mover in after else None if None in after else 1 - mover
        if winner == proof.winner:
            sound[position.key] = winner
        else:
            yield proof
