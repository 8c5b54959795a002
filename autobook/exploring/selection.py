"""Which positions of a book go into one file."""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from autobook.book.paths import positions_along
from autobook.book.records import Played
from autobook.exploring.branches import Filter, onward
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.reading.report import Explorer, MoveReport, PositionReport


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


class Selection(NamedTuple):
    reports: dict[Key, PositionReport]
    coverage: Coverage


def _is_single_game(report: PositionReport) -> bool:
    plain = all(row.games and not (row.leads_on or row.marks) for row in report.rows)
    return report.games == 1 and plain and report.estimate.advice is None and report.proof is None


def _meeting_points(explorer: Explorer, games: Iterable[Played]) -> Iterator[PositionReport]:
    """Positions in which two games meet, even if each came there by a way of its own."""
    visits: Counter[Key] = Counter()
    for game in games:
        previous_was_shared = True
        for here in positions_along(explorer.settings, game.moves):
            visits[here.key] += 1
            if visits[here.key] == 2 and not previous_was_shared and here.position.passes < 2:
                yield explorer.look(here.position)
            previous_was_shared = visits[here.key] > 1


def select(
    explorer: Explorer,
    line: Line,
    depth: int | None,
    min_games: int | None,
    games: list[Played] | None,
    most: int,
) -> Selection:
    """The likeliest positions after `line`, and those on the way to it.

    `games` are all the book's games, or None if there are too many to go through.
    """
    settings, order = explorer.settings, itertools.count()
    wanted = Filter(min_games or 1, prepared=not min_games, all_proven=True)
    keep_singles = games is not None and len(games) * settings.depth <= most / 2
    reports: dict[Key, PositionReport] = {}
    waiting: list[tuple[float, int, int, PositionReport, MoveReport]] = []

    def is_new(key: Key, proof: int | None) -> bool:
        # An ending is known to be proven only when it is reached from its proof.
        return key not in reports or (proof is not None and reports[key].proof is None)

    def take(report: PositionReport, chance: float, below: int) -> None:
        if (
            report.position.passes > 1
            or report.is_blank
            or not is_new(report.position.key, report.proof)
        ):
            return
        if below and _is_single_game(report) and not keep_singles:
            return
        # An earlier pass would end the game one move too soon for those who come without one.
        report = (
            explorer.look(report.position._replace(passes=0)) if report.position.passes else report
        )
        reports[report.position.key] = report
        if depth is None or below < depth:
            for row, share in onward(report, wanted):
                heapq.heappush(waiting, (-chance * share, next(order), below + 1, report, row))

    def spread() -> None:
        while waiting and len(reports) < most:
            priority, _, below, parent, row = heapq.heappop(waiting)
            if is_new(settings.ruleset.play(parent.position, row.move).key, row.proof):
                take(explorer.after(parent, row), -priority, below)

    take(explorer.follow(line), 1.0, 0)
    spread()
    for ply in range(len(line)):
        if not (report := explorer.follow(line[:ply])).is_blank:
            reports.setdefault(report.position.key, report)
    if waiting or line or depth or min_games or games is None:
        return Selection(reports, Coverage.PART)
    for report in _meeting_points(explorer, games):
        take(report, 0.0, 1)
        spread()
        if waiting:
            return Selection(reports, Coverage.PART)
    return Selection(reports, Coverage.WHOLE if keep_singles else Coverage.SHARED)
