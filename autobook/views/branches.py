"""Cutting a book down to a tree that a person can read."""

import heapq
import itertools
from dataclasses import dataclass, field

from autobook.go.grid import Line
from autobook.views.explorer import Explorer, MoveReport, PositionReport


@dataclass
class Branch:
    line: Line
    #: The move that led here; None at the top.
    row: MoveReport | None
    report: PositionReport
    on_main_line: bool
    children: list["Branch"] = field(default_factory=list)
    #: The position is drawn elsewhere too, and continues there.
    transposes: bool = False


def cut(
    explorer: Explorer, line: Line, depth: int | None, min_games: int, most: int
) -> tuple[Branch, int]:
    """At most `most` positions, the most played first, and how many more moves were in reach."""
    top = Branch(line, None, explorer.look(explorer.settings.position(line)), True)
    order, seen = itertools.count(), set()
    waiting: list[tuple[float, int, Branch, MoveReport]] = []

    def offer(branch: Branch) -> None:
        key = branch.report.position.key, branch.report.position.passes
        branch.transposes = key in seen and bool(branch.report.rows)
        seen.add(key)
        below = len(branch.line) - len(line)
        if branch.transposes or branch.report.finished or (depth is not None and below >= depth):
            return
        for row in branch.report.rows:
            if (
                row.games >= min_games
                or row.pinned
                or row.proof is not None
                or (row.picked and not row.games)
            ):
                # The main line is followed further than its counts alone would take it.
                weight = 4 if branch.on_main_line and row is branch.report.main else 1
                heapq.heappush(
                    waiting, (-weight * (row.games + row.picked), next(order), branch, row)
                )

    offer(top)
    for _ in range(most - 1):
        if not waiting:
            break
        _, _, parent, row = heapq.heappop(waiting)
        main = parent.on_main_line and row is parent.report.main
        child = Branch((*parent.line, row.move), row, explorer.after(parent.report, row), main)
        parent.children.append(child)
        offer(child)
    return top, len(waiting)
