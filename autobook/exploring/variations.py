"""The tree as SGF variations, for any editor."""

from autobook.book.settings import Settings
from autobook.exploring.branches import Branch
from autobook.exploring.columns import ENGINE, basis_of, headline
from autobook.exploring.position_report import MoveReport
from autobook.exploring.reasons import explain
from autobook.formats.sgf_write import move_node, point, prop, root_node
from autobook.formats.text_table import count_of_games
from autobook.go.grid import COLOUR_NAMES, PASS


def _figures(settings: Settings, row: MoveReport) -> str:
    parts = [count_of_games(row.games)] if row.games else []
    if rate := row.rate:
        parts.append(
            f"{COLOUR_NAMES[row.mover]} wins {rate.value:.1%} ({rate.low:.0%} to {rate.high:.0%})"
        )
    if row.engine_games:
        parts.append(f"engine {ENGINE.cell(row)}")
    if row.value is not None and row.lead is not None:
        parts.append(f"value {row.value:.1%}, lead {row.lead:+.1f}")
    if row.replies:
        parts.append(f"replies {row.replies:,}")
    return f"{settings.grid.names[row.move]}: {', '.join(parts + row.marks) or 'no figures'}"


def _sequence(settings: Settings, branch: Branch, heading: str) -> str:
    """A node's properties, and everything below it, with the book's move as the main line."""
    children = [child for child in branch.children if child.row and not child.row.banned]
    children.sort(key=lambda child: child.row is not branch.report.main)
    rows = [child.row for child in children if child.row]
    remarks = [heading, "Transposes to another line."] if branch.transposes else [heading]
    remarks += ["", *(_figures(settings, row) for row in rows)] if rows else []
    report, basis = branch.report, basis_of(branch.report)
    if report.pick:
        name = settings.grid.names[report.pick.move]
        remarks += ["", f"The book plays {name}: {explain(settings, report)}"]
    labels = [
        f"{point(settings, row.move)}:{figure.share * 100:.0f}"
        for row in rows
        if (figure := headline(basis, row)) and row.move != PASS
    ]
    if labels:
        remarks.append(f"Labels: {basis.heading_in(report)}, in percent.")
    text = prop("C", "\n".join(remarks))
    text += prop("LB", *labels) if labels else ""
    below = [
        move_node(settings, len(branch.line), row.move)
        + _sequence(settings, child, _figures(settings, row))
        for child, row in zip(children, rows, strict=True)
    ]
    return text + (below[0] if len(below) == 1 else "".join(f"\n({part})" for part in below))


def to_sgf(settings: Settings, top: Branch, title: str) -> str:
    opening = "".join(move_node(settings, ply, move) for ply, move in enumerate(top.line))
    heading = f"{title}\n{top.report.games:,} games. Figures are for the player who makes the move."
    return f"({root_node(settings)}{opening}{_sequence(settings, top, heading)})\n"
