"""`diff`: how two books' exports differ, position by position, as text or JSON."""

import contextlib
import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from autobook.book.paths import Oriented
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.errors import AutobookError, Warn
from autobook.formats.text_table import aligned
from autobook.go.grid import COLOUR_LETTERS, COLOUR_NAMES, Line
from autobook.go.position import Key
from autobook.model.lines import chance_of
from autobook.model.playing import Chooser
from autobook.reading.books import chosen_entries, is_fbook, load_one_size, reading
from autobook.store.folder import Tick, no_progress

#: Text shows at most this many of the added positions, and of the dropped ones.
EXAMPLES = 3


class Edition(NamedTuple):
    repertoire: Repertoire
    #: That a game gets to the end of a line, if the book plays the colour that is then to move.
    chance: Callable[[Line], float]
    #: Whether the chances come from a BOOKDIR's evidence, and not just from the lines.
    has_evidence: bool


class Change(NamedTuple):
    line: Line
    chance: float
    #: Each book's moves after the line, best first. Empty where it lacks the position.
    old: Line
    new: Line


class Changes(NamedTuple):
    """Each list has the likeliest first."""

    changed: list[Change]
    added: list[Change]
    dropped: list[Change]
    unchanged: int

    @classmethod
    def between(cls, old: Edition, new: Edition) -> "Changes":
        """The books must have the same board and handicap."""
        old_book, new_book = old.repertoire, new.repertoire
        judge = old if old.has_evidence and not new.has_evidence else new
        changed, added, dropped = [], [], []
        for key, entry in new_book.items():
            if key not in old_book:
                added.append(Change(entry.line, new.chance(entry.line), (), entry.replies))
            elif old_book.entry(key) != entry and (change := _change(key, old, new, judge)):
                changed.append(change)
        for key, entry in old_book.items():
            if key not in new_book:
                dropped.append(Change(entry.line, old.chance(entry.line), entry.replies, ()))
        unchanged = len(new_book) - len(changed) - len(added)
        return cls(_ranked(changed), _ranked(added), _ranked(dropped), unchanged)


def _ranked(changes: list[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: (-change.chance, len(change.line), change.line))


def _canonical_moves(book: Repertoire, key: Key) -> Line:
    entry = book.entry(key)
    here = Oriented.of(book.settings.position(entry.line))
    return tuple(dict.fromkeys(map(here.canonical, entry.replies)))


def _change(key: Key, old: Edition, new: Edition, judge: Edition) -> Change | None:
    """None if the first move is the same, and the others differ in their order at most."""
    before, after = _canonical_moves(old.repertoire, key), _canonical_moves(new.repertoire, key)
    if before[0] == after[0] and set(before) == set(after):
        return None
    line = judge.repertoire.entry(key).line
    actual = Oriented.of(judge.repertoire.settings.position(line)).actual
    return Change(line, judge.chance(line), tuple(map(actual, before)), tuple(map(actual, after)))


class LineShares:
    """By an fbook's lines alone. Books grow where games go, so each move is taken to be as
    likely as its share of the positions that lie beyond it and its siblings.
    """

    def __init__(self, repertoire: Repertoire) -> None:
        self._settings = repertoire.settings
        #: For each colour of the book: its positions at or beyond a line, and strictly beyond.
        self._from = Counter[Line](), Counter[Line]()
        self._beyond = Counter[Line](), Counter[Line]()
        for entry in repertoire:
            line = self._settings.canonical(entry.line)
            prefixes = [line[:ply] for ply in range(len(line) + 1)]
            self._from[len(line) % 2].update(prefixes)
            self._beyond[len(line) % 2].update(prefixes[:-1])

    def of(self, line: Line) -> float:
        """`line` must be one of the book's."""
        line = self._settings.canonical(line)
        reached, beyond = self._from[len(line) % 2], self._beyond[len(line) % 2]
        return math.prod(reached[line[: ply + 1]] / beyond[line[:ply]] for ply in range(len(line)))


class DiffReport(NamedTuple):
    settings: Settings
    changes: Changes
    #: Whether each side is a BOOKDIR, whose evidence gives the chances.
    old_has_evidence: bool
    new_has_evidence: bool


def as_json(report: DiffReport, limit: int | None) -> dict[str, Any]:
    settings, changes = report.settings, report.changes
    names = settings.grid.names

    def row(change: Change) -> dict[str, Any]:
        return {
            "line": [names[move] for move in change.line],
            "to_move": COLOUR_LETTERS[settings.mover(len(change.line))],
            "chance": change.chance,
            "old": names[change.old[0]] if change.old else None,
            "new": names[change.new[0]] if change.new else None,
            "old_alternatives": [names[move] for move in change.old[1:]],
            "new_alternatives": [names[move] for move in change.new[1:]],
        }

    lists = {"changed": changes.changed, "added": changes.added, "dropped": changes.dropped}
    counts = {name: len(found) for name, found in lists.items()}
    return {
        "counts": {**counts, "unchanged": changes.unchanged},
        **{name: [row(change) for change in found[:limit]] for name, found in lists.items()},
    }


def as_text(report: DiffReport, limit: int) -> str:
    changed, added, dropped, unchanged = report.changes
    examples = min(limit, EXAMPLES)
    summary = [
        f"Positions: {len(changed):,} changed, {len(added):,} added, {len(dropped):,} dropped, "
        f"{unchanged:,} the same"
    ]
    if (changed or added or dropped) and not (report.old_has_evidence and report.new_has_evidence):
        summary.append("An fbook's chances are guessed from how many positions follow each move.")
    parts = [summary]
    lists = ("Changed", changed, limit), ("Added", added, examples), ("Dropped", dropped, examples)
    for title, found, most in lists:
        if found:
            heading = f"{title}, the likeliest {most:,}" if len(found) > most else title
            parts.append([heading, *_table(report.settings, found[:most])])
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def _table(settings: Settings, changes: list[Change]) -> list[str]:
    spell, rows = settings.grid.spell, [["Chance", "Colour", "Old", "New", "After"]]
    for line, chance, old, new in changes:
        percent = f"{chance:.2%}" if chance >= 0.0001 else "<0.01%"
        colour = COLOUR_NAMES[settings.mover(len(line))]
        moves = spell(old) or "-", spell(new) or "-", spell(line) or "(the start)"
        rows.append([percent, colour, *moves])
    return aligned(rows, "><<<<")


def diff_books(
    old: Path, new: Path, wanted: Mapping[str, Any], warn: Warn, tick: Tick = no_progress
) -> DiffReport:
    """Each is a BOOKDIR, a pack or an fbook. `wanted` holds arguments of `Settings.choose`."""
    editions: dict[Path, Edition] = {}
    with contextlib.ExitStack() as stack:
        # An fbook has no settings of its own, so it takes those of the book that is read first.
        assumed = wanted
        for path in sorted(dict.fromkeys((new, old)), key=is_fbook):
            if path.exists() and not is_fbook(path):
                book = stack.enter_context(reading(path, warn, tick))
                book.folder.require(wanted)
                chooser = Chooser(book)
                repertoire = chosen_entries(book, chooser)
                editions[path] = Edition(repertoire, partial(chance_of, chooser), has_evidence=True)
            else:
                repertoire = load_one_size(path, assumed, warn)
                editions[path] = Edition(repertoire, LineShares(repertoire).of, has_evidence=False)
            assumed = repertoire.settings.as_dict()
        before, after = editions[old].repertoire.settings, editions[new].repertoire.settings
        before.require(str(old), str(new), size=after.size, handicap=after.handicap)
        if before.ruleset.game != after.ruleset.game:
            raise AutobookError(
                f"{old} is a {before.ruleset.game} book, but {new} is a {after.ruleset.game} book"
            )
        changes = Changes.between(editions[old], editions[new])
    return DiffReport(after, changes, editions[old].has_evidence, editions[new].has_evidence)
