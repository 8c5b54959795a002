"""`diff`, as text or JSON."""

from typing import Any, NamedTuple

from autobook.auditing.changes import Change, Changes
from autobook.book.settings import Settings
from autobook.formats.text_table import aligned
from autobook.go.grid import COLOUR_LETTERS, COLOUR_NAMES

#: Text shows at most this many of the added positions, and of the dropped ones.
EXAMPLES = 3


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
