"""The likeliest part of a book, as a tree."""

import heapq
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from autobook.go.grid import Line
from autobook.model.lines import UNEXPECTED
from autobook.reading.report import MoveReport, PositionReport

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
            least = max(UNEXPECTED, BOOK_MOVE_CHANCE * (report.share(row) or 0.0))
            yield row, max(least, share, row.support / 10)


@dataclass
class Branch:
    line: Line
    report: PositionReport
    #: The move that led here, and the position before it. None at the top.
    row: MoveReport | None = None
    before: PositionReport | None = None
    on_main_line: bool = True
    #: Of reaching it from the top, and the moves since.
    chance: float = 1.0
    plies: int = 0
    children: list["Branch"] = field(default_factory=list)
    #: The position is drawn elsewhere too, and continues there.
    transposes: bool = False


class BranchWalk:
    """Grows trees, the likeliest move first. `step` gives the next position, or None to stop.

    Unlike `model.lines.walk` it also follows moves that the book does not play.
    """

    def __init__(
        self,
        wanted: Filter,
        depth: int | None,
        step: Callable[[PositionReport, MoveReport], PositionReport | None],
    ) -> None:
        self._wanted, self._depth, self._step = wanted, depth, step
        self._order, self._seen = itertools.count(), set[object]()
        self.waiting: list[tuple[float, int, float, Branch, MoveReport, bool]] = []

    def offer(self, branch: Branch) -> None:
        report = branch.report
        # An ending is known to be proven only when it is reached from its proof.
        key = report.here.key, report.position.passes, report.proof
        branch.transposes = key in self._seen and bool(report.rows)
        self._seen.add(key)
        if branch.transposes or branch.plies == self._depth:
            return
        moves, main = dict(onward(report, self._wanted)), None
        if branch.on_main_line and moves:
            likeliest = max(
                moves, key=lambda row: row.reply_chance or row.games / (report.games + 1)
            )
            main = likeliest if branch.plies % 2 else report.main
        for row, share in moves.items():
            # The main line is followed further than its chance alone would take it.
            chance, weight = branch.chance * share, 2 if row is main else 1
            item = -weight * chance, next(self._order), chance, branch, row, row is main
            heapq.heappush(self.waiting, item)

    def grow(self, most: int) -> None:
        """By so many positions."""
        while self.waiting and most > 0:
            _, _, chance, parent, row, is_main = heapq.heappop(self.waiting)
            if report := self._step(parent.report, row):
                line, plies = (*parent.line, row.move), parent.plies + 1
                child = Branch(line, report, row, parent.report, is_main, chance, plies)
                parent.children.append(child)
                self.offer(child)
                most -= 1
