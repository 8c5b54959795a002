"""The tree for other programs to draw: a Graphviz graph, or SGF variations for any editor."""

from collections.abc import Iterator

from autobook.book.settings import Settings
from autobook.exploring import wording
from autobook.exploring.tree import Branch
from autobook.formats.sgf_write import move_node, point, prop, root_node
from autobook.go.grid import COLOUR_NAMES, PASS
from autobook.reading.report import MoveReport
from autobook.text import one_line

MAIN_COLOUR = "#d1495b"
_STYLES = ('fillcolor="#23272e", fontcolor="white"', 'fillcolor="white", fontcolor="#23272e"')
_LINES = (
    (wording.VALUE, wording.INTERVAL),
    (wording.BEST_PLAY, wording.LEAD),
    (wording.GAMES, wording.WINS),
    (wording.VISITS, wording.REPLIES),
)


def _quoted(*lines: str, end: str = "\\n") -> str:
    """Graphviz gives meaning to quotes, backslashes and HTML entities."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "".join(one_line(line).translate(escapes) + end for line in lines) + '"'


def _label(settings: Settings, branch: Branch) -> list[str]:
    row, before, report = branch.row, branch.before, branch.report
    if not (row and before):
        lines = [settings.grid.spell(branch.line) or "start", f"games {report.games:,}"]
        return lines + [f"proven: {COLOUR_NAMES[p]} wins" for p in [report.proof] if p is not None]
    star = " ★" if before.share(row) else ""
    lines = [f"{COLOUR_NAMES[row.mover]} {settings.grid.names[row.move]}{star}"]
    columns = wording.columns_of(before)
    for together in _LINES:
        shown = [column for column in together if column in columns]
        lines.append("   ".join(wording.figures_of(before, row, shown)))
    lines.append(", ".join(row.marks + ["transposes"] * branch.transposes))
    return [line for line in lines if line]


def _statements(settings: Settings, branch: Branch, name: str) -> Iterator[str]:
    style = _STYLES[branch.row.mover] if branch.row else 'fillcolor="#e9c889"'
    if branch.report.finished:
        style += ', shape=doubleoctagon, style="filled"'
    elif branch.report.proof is not None:
        style += ", peripheries=2"
    if branch.on_main_line:
        style += f', color="{MAIN_COLOUR}", penwidth=3'
    yield f"  {name} [label={_quoted(*_label(settings, branch))}, {style}];"
    for index, child in enumerate(branch.children):
        assert child.row
        width = 0.7 + 4 * child.chance**0.5
        look = f', color="{MAIN_COLOUR}", weight=10' if child.on_main_line else ""
        if child.row.banned:
            look += ", style=dashed"
        yield f"  {name} -> {name}_{index} [penwidth={width:.1f}{look}];"
        yield from _statements(settings, child, f"{name}_{index}")


def to_dot(settings: Settings, top: Branch, left_out: int, title: str) -> str:
    key = "Figures are for the player who made the move. ★ book move; red: main line."
    more = [f"Less likely moves are left out ({left_out:,} branch off here)."] if left_out else []
    heading = _quoted(title, key, *more, "", end="\\l")
    lines = [
        "digraph book {",
        f"  graph [rankdir=LR, nodesep=0.12, ranksep=0.7, splines=line, labelloc=t, labeljust=l, "
        f'fontname="Helvetica", label={heading}];',
        '  node [shape=box, style="rounded,filled", color="#6b7280", '
        'fontname="Helvetica", fontsize=11, width=2.7];',
        '  edge [color="#9ca3af", arrowhead=none, tailport=e, headport=w];',
        *_statements(settings, top, "n"),
        "}",
    ]
    return "\n".join(lines) + "\n"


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
    remarks += ["", wording.spelt(report, ": ".join(wording.verdict(report)))]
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
