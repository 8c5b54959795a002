"""`carry`: a new book for another komi or rule set, with an old one's evidence as its prior."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from autobook.book.settings import Settings
from autobook.errors import AutobookError, Warn
from autobook.go.rules import RULES
from autobook.reading.books import Tick
from autobook.store.files import sync_folder
from autobook.store.folder import Folder, no_progress
from autobook.store.intake import intake
from autobook.store.state import losses
from autobook.upkeep.carrying import Carrier, CarryCounts


class CarryResult(NamedTuple):
    settings: Settings
    #: The points that Black gains.
    shift: float
    counts: CarryCounts


def carry_book(
    old: Path,
    new: Path,
    *,
    komi: float | None = None,
    rules: str | None = None,
    warn: Warn,
    tick: Tick = no_progress,
) -> CarryResult:
    """`old` is only read. `new` appears whole, or not at all."""
    folder = Folder.open(old)
    settings = _new_settings(folder, komi, rules)
    target = new.resolve()
    if target.is_relative_to(old.resolve()):
        raise AutobookError(f"the new book must be outside {old}, which stays as it is")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise AutobookError(
            f"{new} exists already; to add to a book, carry to a new folder and `autobook merge` it"
        )
    contents = folder.contents(tick)
    for problem in [*losses(folder), *folder.unseen_damage(contents.damage)[:1]]:
        warn(f"warning: {problem}")
    carrier = Carrier(folder.settings, settings, contents.records.values())
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".carry-", dir=target.parent) as scratch:
        draft = Path(scratch, "book")
        with intake(draft, settings, warn, tick) as book:
            for record in carrier.records():
                book.offer(record)
        draft.rename(target)
    sync_folder(target.parent)
    return CarryResult(settings, carrier.rescoring.shift, carrier.counts)


def _new_settings(folder: Folder, komi: float | None, rules: str | None) -> Settings:
    """Other rules bring their own komi, as they do in every command."""
    old = folder.settings
    if not old.ruleset.counted or (rules in RULES and not RULES[rules].counted):
        raise AutobookError(
            "only a Go book can be carried, and only to Go: NoGo has no komi and one rule set, "
            "and what wins in one game says nothing about the other"
        )
    rules = rules or old.rules
    if komi is None and rules == old.rules:
        komi = old.komi
    new = Settings.choose(**{**old.as_dict(), "komi": komi, "rules": rules})
    if new == old:
        raise AutobookError(
            f"{folder.path} is for {old.describe()} already; give another --komi or --rules"
        )
    return new
