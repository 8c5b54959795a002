"""The tree as SGF variations, for any editor."""

from autobook.book.settings import Settings
from autobook.exploring import wording
from autobook.exploring.tree import Branch
from autobook.formats.sgf_write import move_node, point, prop, root_node
from autobook.go.grid import PASS
from autobook.reading.report import MoveReport


def _sequence(settings: Settings, branch: Branch, heading: str) -> str:
    """A node's properties, and everything below it, with the book's move as the main line."""
    report, columns = branch.report, wording.columns_of(branch.report)
    children = [child for child in branch.children if child.row and not child.row.banned]
    order = [report.main, *report.ranked]
    children.sort(key=lambda child: order.index(child.row))
    rows = [child.row for child in children if child.row]

    def figures(row: MoveReport) -> str:
        parts = wording.figures_of(report, row, columns) + row.marks
        return f"{settings.grid.names[row.move]}: {', '.join(parts)}"

    remarks = [heading, "Transposes to another line."] if branch.transposes else [heading]
    remarks += ["", ": ".join(wording.verdict(wording.Speller(report)))]
    remarks += ["", *map(figures, rows)] if rows else []
    labels = [
        f"{point(settings, row.move)}:{100 * row.value:.0f}"
        for row in rows
        if row.proof is None and row.move != PASS
    ]
    text = prop("C", "\n".join(remarks))
    text += prop("LB", *labels) if labels else ""
    below = [
        move_node(settings, len(branch.line), row.move) + _sequence(settings, child, figures(row))
        for child, row in zip(children, rows, strict=True)
    ]
    return text + (below[0] if len(below) == 1 else "".join(f"\n({part})" for part in below))


def to_sgf(settings: Settings, top: Branch, title: str) -> str:
    opening = "".join(move_node(settings, ply, move) for ply, move in enumerate(top.line))
    heading = (
        f"{title}\nFigures are for the player who makes the move, at safety {top.report.safety:g}. "
        "Labels are values in percent."
    )
    return f"({root_node(settings)}{opening}{_sequence(settings, top, heading)})\n"
