"""Cutting a book down to what a graph, an SGF file or a page can hold."""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from autobook.book.paths import positions_along
from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.go.grid import Line
from autobook.go.position import Key, Position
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


class _Walk:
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


def cut(
    explorer: Explorer, line: Line, depth: int | None, wanted: Filter, most: int
) -> tuple[Branch, int]:
    """At most `most` positions, the likeliest first, and how many more moves were in reach."""
    top = Branch(line, explorer.follow(line))
    walk = _Walk(wanted, depth, explorer.after)
    walk.offer(top)
    walk.grow(most - 1)
    return top, len(walk.waiting)


class Coverage(StrEnum):
    """What may be said of a position that the page has no figures for."""

    #: The book has nothing there.
    WHOLE = "whole"
    #: At most one game has been there, and the book has nothing else.
    SHARED = "shared"
    #: The export has no move there, unless the page gives one.
    EXPORT = "export"
    #: Nothing.
    PART = "part"


def _is_single_game(report: PositionReport) -> bool:
    plain = all(row.games and not (row.leads_on or row.marks) for row in report.rows)
    return report.games == 1 and plain and report.estimate.advice is None and report.proof is None


def _meeting_points(settings: Settings, games: Iterable[Played]) -> Iterator[Position]:
    """Positions in which two games meet, even if each came there by a way of its own."""
    visits: Counter[Key] = Counter()
    for game in games:
        previous_was_shared = True
        for here in positions_along(settings, game.moves):
            visits[here.key] += 1
            if visits[here.key] == 2 and not previous_was_shared:
                yield here.position
            previous_was_shared = visits[here.key] > 1


def select(
    explorer: Explorer,
    line: Line,
    depth: int | None,
    min_games: int | None,
    games: list[Played] | None,
    most: int,
) -> tuple[dict[Key, PositionReport], Coverage]:
    """For a page: the likeliest positions after `line`, each once.

    `games` are all the book's games, or None if there are too many to go through.
    """
    settings, reports = explorer.settings, dict[Key, PositionReport]()
    keep_singles = games is not None and len(games) * settings.depth <= most / 2

    def take(position: Position, recorded: int | None, winner: int | None) -> PositionReport | None:
        held = reports.get(position.key)
        if held and (winner is None or held.proof is not None):
            return None
        # A key does not say whether the last move was a pass, so the page minds passes itself.
        report = explorer.look(position._replace(passes=0), recorded, winner)
        if report.is_blank or (_is_single_game(report) and not keep_singles):
            return None
        reports[position.key] = report
        return report

    def step(report: PositionReport, row: MoveReport) -> PositionReport | None:
        position = settings.ruleset.play(report.position, row.move)
        return take(position, report.recorded_proof, row.proof)

    wanted = Filter(min_games or 1, prepared=not min_games, all_proven=True)
    walk, top = _Walk(wanted, depth, step), explorer.for_key(line)
    reports[top.here.key] = top
    walk.offer(Branch(line, top))
    walk.grow(most - 1)
    if walk.waiting or line or depth or min_games or games is None:
        return reports, Coverage.PART
    for position in _meeting_points(settings, games):
        if report := take(position, None, None):
            walk.offer(Branch((), report))
            walk.grow(most - len(reports))
        if walk.waiting:
            return reports, Coverage.PART
    return reports, Coverage.WHOLE if keep_singles else Coverage.SHARED
