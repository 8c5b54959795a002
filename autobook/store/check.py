"""`check` and `check --repair`. What the next writer finishes unasked is a remark."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field

from autobook.book.records import Proof, Unknown, games_in
from autobook.errors import DamagedError
from autobook.store import audit, indexing, journal
from autobook.store.codec import decode_node
from autobook.store.creation import book_lock, prepare
from autobook.store.folder import Contents, Folder
from autobook.store.state import STATE_FILE, TREE_VERSION, State, losses


@dataclass
class Report:
    games: int = 0
    proofs: list[Proof] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def check(folder: Folder, tick: Callable[[], None]) -> Report:
    """Changes nothing. Builders wait meanwhile, unless the book is one that we cannot lock."""
    if folder.is_shell:
        games = games_in(folder.contents().records.values())
        return Report(games, remarks=["a shell book has no log to compare with"])
    lock = book_lock(folder.path)
    with contextlib.ExitStack() as stack:
        if os.access(lock.path, os.W_OK):
            stack.enter_context(lock.held())
            tick = lock.pulsing(tick)
        report = _check_log_and_tree(folder, tick)
        problems, remarks = indexing.check(folder, tick)
    report.problems += problems
    report.remarks += remarks
    return report


def _check_log_and_tree(folder: Folder, tick: Callable[[], None]) -> Report:
    contents = folder.contents(tick)
    records = contents.records.values()
    report = Report(games_in(records), [each for each in records if isinstance(each, Proof)])
    report.problems += [*losses(folder), *map(str, folder.unseen_damage(contents.damage))]
    for damage in () if folder.has_writers() else contents.damage:
        if damage.torn and not folder.aside_path(damage).exists():
            report.remarks.append(f"{damage}; it was never committed")
    if unknown := sum(isinstance(record, Unknown) for record in records):
        report.remarks.append(f"{unknown:,} records are of kinds that this version does not use")
    try:
        pending = journal.pending(folder.path)
        if pending:
            report.remarks.append("a write was interrupted; the next build finishes it")
        if STATE_FILE in pending or (folder.path / STATE_FILE).exists():
            _check_tree(folder, contents, pending, report, tick)
        else:
            report.remarks.append("the tree is missing or unfinished; the next build grows it")
    except DamagedError as error:
        report.problems.append(str(error))
    return report


def _check_tree(
    folder: Folder,
    contents: Contents,
    pending: dict[str, str],
    report: Report,
    tick: Callable[[], None],
) -> None:
    """Against the part of the log that it is meant to hold."""
    state, reserved = State.read(folder.path, pending), dict[str, object]()
    limits = {name: applied.end for name, applied in state.logs.items()}
    whole = len(contents.records)
    behind = any(end > limits.get(name, 0) for name, (end, _) in contents.ends.items())
    counted = limits.keys() & contents.ends
    if behind and all(state.logs[name].matches(folder.log_folder / name) for name in counted):
        contents = folder.contents(tick, limits)
    if (waiting := whole - len(contents.records)) and not folder.has_writers():
        report.remarks.append(
            f"{waiting:,} records are not in the tree yet; the next build adds them"
        )
    with contextlib.suppress(DamagedError):
        text = pending["stats"].encode() if "stats" in pending else folder.read_stats(())
        root = decode_node(folder.settings.grid, text)
        reserved = {**root.reservations, **root.questions}
        if abandoned := len(root.reservations) - len(folder.live(root.reservations)):
            report.remarks.append(
                f"{abandoned} games were left unfinished by stopped workers; "
                "the next build clears them"
            )
    comparison = audit.Comparison(folder, reserved, state.version != TREE_VERSION, pending)
    for name, problem, _ in comparison.mismatches(contents, tick):
        if problem:
            report.problems.append(f"{folder.path / name} {problem}")


def repair(folder: Folder, tick: Callable[[], None]) -> list[str]:
    """Rebuild the tree and the index from the log. Returns what was wrong."""
    folder = prepare(folder.path, folder.settings)
    lock = book_lock(folder.path)
    with lock.held():
        tick = lock.pulsing(tick)
        findings = [*losses(folder), *audit.rebuild(folder, tick)]
        indexing.rebuild(folder, tick)
    return findings
