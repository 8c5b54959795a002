"""Cutting a book down to a tree that a person can read."""

import heapq
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from autobook.go.grid import Line
from autobook.model.lines import UNEXPECTED
from autobook.reading.report import Explorer, MoveReport, PositionReport

#: The least chance of the book's own move. Below 1, so that one line does not take all the room.
BOOK_MOVE_CHANCE = 0.6


class Filter(NamedTuple):
    """Which moves a view follows."""

    min_games: int
    #: Whether it also follows all that the export follows, whatever its games.
    prepared: bool
    #: Whether it also follows proven moves that no proof needs, such as a second way to win.
    all_proven: bool = False


def onward(report: PositionReport, wanted: Filter) -> Iterator[tuple[MoveReport, float]]:
    """The moves to follow, each with a rough chance that it is played."""
    if report.finished:
        return
    for row in report.ranked:
        # A proven win needs one move of the winner, and an answer to every move of the loser.
        needed = row.leads_on or report.proof == 1 - row.mover
        in_proof = row.proof is not None and (needed or wanted.all_proven)
        exported = report.share(row) is not None
        if (
            row.games >= wanted.min_games
            or row.pinned
            or in_proof
            or (exported and not row.games)
            or (wanted.prepared and (exported or row.leads_on))
        ):
            share = row.games / (report.games + 1)
            if report.estimate.advice:
                share = row.reply_chance or 0.0
            least = BOOK_MOVE_CHANCE if exported else UNEXPECTED
            yield row, max(least, share, row.support / 10)


@dataclass
class Branch:
    line: Line
    #: The move that led here; None at the top.
    row: MoveReport | None
    before: PositionReport | None
    report: PositionReport
    on_main_line: bool
    #: Of reaching it from the top.
    chance: float = 1.0
    children: list["Branch"] = field(default_factory=list)
    #: The position is drawn elsewhere too, and continues there.
    transposes: bool = False


def cut(
    explorer: Explorer, line: Line, depth: int | None, wanted: Filter, most: int
) -> tuple[Branch, int]:
    """At most `most` positions, the likeliest first, and how many more moves were in reach."""
    top = Branch(line, None, None, explorer.follow(line), True)
    order, seen = itertools.count(), set()
    waiting: list[tuple[float, int, float, Branch, MoveReport]] = []

    def offer(branch: Branch) -> None:
        # An ending is known to be proven only when it is reached from its proof.
        key = branch.report.position.key, branch.report.position.passes, branch.report.proof
        branch.transposes = key in seen and bool(branch.report.rows)
        seen.add(key)
        if branch.transposes or len(branch.line) - len(line) >= (depth or math.inf):
            return
        for row, share in onward(branch.report, wanted):
            # The main line is followed further than its chance alone would take it.
            weight = 2 if branch.on_main_line and row is branch.report.main else 1
            chance = branch.chance * share
            heapq.heappush(waiting, (-weight * chance, next(order), chance, branch, row))

    offer(top)
    for _ in range(most - 1):
        if not waiting:
            break
        _, _, chance, parent, row = heapq.heappop(waiting)
        main = parent.on_main_line and row is parent.report.main
        report = explorer.after(parent.report, row)
        child = Branch((*parent.line, row.move), row, parent.report, report, main, chance)
        parent.children.append(child)
        offer(child)
    return top, len(waiting)
