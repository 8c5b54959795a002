"""`check` and `check --repair`."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field

from autobook.book.records import Proof, games_in
from autobook.errors import DamagedError
from autobook.store import audit
from autobook.store.creation import book_lock, prepare
from autobook.store.folder import Contents, Folder
from autobook.store.journal import JOURNAL_FILE, State


@dataclass
class Report:
    contents: Contents
    problems: list[str] = field(default_factory=list)
    #: Traces of a crash that do no harm.
    remarks: list[str] = field(default_factory=list)

    @property
    def games(self) -> int:
        return games_in(self.contents.records.values())

    @property
    def proofs(self) -> list[Proof]:
        return [record for record in self.contents.records.values() if isinstance(record, Proof)]


def check(folder: Folder, tick: Callable[[], None]) -> Report:
    """Changes nothing. Builders wait meanwhile, unless the book is one that we cannot lock."""
    if folder.is_shell:
        return Report(folder.contents(), remarks=["a shell book has no log to compare with"])
    lock = book_lock(folder.path)
    if not os.access(lock.path, os.W_OK):
        return _compare(folder, tick)
    with lock.held():
        return _compare(folder, lock.pulsing(tick))


def _compare(folder: Folder, tick: Callable[[], None]) -> Report:
    limits, flights, abandoned = None, {}, 0
    with contextlib.suppress(DamagedError):
        root = folder.read(())
        flights, abandoned = root.flights, len(root.flights) - len(folder.live_flights(root))
        if folder.has_writers():
            # They may have committed games, and be waiting for our lock to count them.
            limits = {name: end for name, (end, _) in State.read(folder.path).logs.items()}
    report = Report(folder.contents(tick, limits))
    report.problems += map(str, folder.unseen_damage(report.contents))
    for mismatch in audit.mismatches(folder, report.contents, flights, tick):
        report.problems.append(f"{folder.path / mismatch.name} {mismatch.problem}")
    for damage in report.contents.damage:
        if damage.torn and limits is None and not folder.aside_path(damage).exists():
            report.remarks.append(f"{damage}; it was never committed")
    if (folder.path / JOURNAL_FILE).exists():
        report.remarks.append("a write was interrupted; the next build finishes it")
    if abandoned:
        report.remarks.append(
            f"dead workers left {abandoned} in flight; the next build clears them"
        )
    return report


def repair(folder: Folder, tick: Callable[[], None]) -> list[str]:
    """Rebuild the tree from the log. Returns what was wrong."""
    folder = prepare(folder.path, folder.settings)
    lock = book_lock(folder.path)
    with lock.held():
        return audit.rebuild(folder, lock.pulsing(tick))
