"""How results changed as games were added. Each chart has one line, so that none hides another."""

import heapq
from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec import Struct

from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.go.grid import BLACK, COLOUR_NAMES, WHITE
from autobook.rating.scores import wilson
from autobook.reading.report import PositionReport

#: Sample games and the charts of single moves come from this many of the latest games.
RECENT_GAMES = 3000
#: A chart needs this many games, and so does each step of the book's progress.
MIN_GAMES = 8
MAX_POINTS = 20
CHARTED_MOVES = 3


class Chart(Struct, omit_defaults=True):
    #: `{n}` stands for the canonical move n.
    title: str
    #: Games so far and the figure. A win rate is followed by the ends of its 95% interval.
    points: list[tuple[float, ...]]
    is_rate: bool = True


class History(NamedTuple):
    progress: list[Chart]
    #: Oldest first.
    recent: list[Played]
    #: Whether those are all the games.
    is_whole: bool


def _age(game: Played) -> tuple[object, ...]:
    return game.time, [pair for pair in game.details if pair[0] == "DT"], game.id


def _stops(count: int, least: int) -> list[int]:
    """Even steps from 0 to `count`, of at least `least` each."""
    steps = max(1, min(MAX_POINTS, count // least))
    return [count * step // steps for step in range(steps + 1)]


def _rate(position: int, wins: float, games: int) -> tuple[float, ...]:
    return position, *(round(figure, 3) for figure in wilson(wins / games, games))


class _Outcome(NamedTuple):
    time: float
    id: str
    engine: int
    points: float
    book_moves: int


def history_of(settings: Settings, games: Iterable[Played]) -> History:
    outcomes: list[_Outcome] = []
    latest: list[tuple[tuple[object, ...], Played]] = []
    count = 0
    for game in games:
        count += 1
        heapq.heappush(latest, (_age(game), game))
        if count > RECENT_GAMES:
            heapq.heappop(latest)
        if game.engine is not None and (points := game.share(game.engine)) is not None:
            chosen = sum(settings.mover(ply) == game.engine for ply in game.forced)
            outcomes.append(_Outcome(game.time, game.id, game.engine, points, chosen))
    recent = [game for _, game in sorted(latest)]
    return History(_progress(sorted(outcomes)), recent, count <= RECENT_GAMES)


def _progress(outcomes: list[_Outcome]) -> list[Chart]:
    """Each point is for the games since the one before."""
    if len(outcomes) < 2 * MIN_GAMES:
        return []
    # Wider steps for more games, so that the intervals narrow as well.
    count = len(outcomes)
    stops = _stops(count, max(MIN_GAMES, min(count // 6, round(3 * count**0.5))))
    steps = [(end, outcomes[start:end]) for start, end in pairwise(stops)]
    charts = []
    for colour in (BLACK, WHITE):
        results = [(end, [o.points for o in step if o.engine == colour]) for end, step in steps]
        if points := [_rate(end, sum(each), len(each)) for end, each in results if each]:
            charts.append(Chart(f"The engine's win rate as {COLOUR_NAMES[colour]}", points))
    lengths: list[tuple[float, ...]] = [
        (end, round(sum(each.book_moves for each in step) / len(step), 2)) for end, step in steps
    ]
    return [*charts, Chart("Book moves in a game", lengths, is_rate=False)]


def move_charts(
    report: PositionReport, by_move: Mapping[int, list[Played]], *, engine_only: bool
) -> list[Chart]:
    """The running win rate of the leading moves. `by_move` is by canonical move, oldest first."""
    mover, charts = report.position.to_move, list[Chart]()
    for row in report.ranked:
        games = (g for g in by_move.get(row.canonical, ()) if not engine_only or g.engine == mover)
        shares = [share for game in games if (share := game.share(mover)) is not None]
        if len(shares) >= MIN_GAMES and len(charts) < CHARTED_MOVES:
            wins = list(accumulate(shares))
            points = [_rate(end, wins[end - 1], end) for end in _stops(len(shares), 2)[1:]]
            who = "the engine" if engine_only else COLOUR_NAMES[mover]
            charts.append(Chart(f"{{{row.canonical}}}: {who}'s win rate", points))
    return charts
