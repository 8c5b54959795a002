"""How a book changed as it was built. Each chart has one line, so that none hides another."""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec import Struct

from autobook.book.records import Milestone, Played, Voided
from autobook.go.grid import BLACK, COLOUR_NAMES, WHITE
from autobook.rating.scores import wilson
from autobook.reading.report import PositionReport
from autobook.store.reader import Reader
from autobook.store.sense import MAX_TIME

#: Sample games and the charts of single moves come from this many of the latest games.
RECENT_GAMES = 3000
#: A chart needs this many games, and so does each step of the book's progress.
MIN_GAMES = 8
MAX_POINTS, MAX_MILESTONES = 20, 200
CHARTED_MOVES = 3
_PLAYED = "games played"


class Chart(Struct, omit_defaults=True):
    #: `{n}` stands for the canonical move n.
    title: str
    #: What the points' first figures count.
    axis: str
    #: A win rate in games is followed by the ends of its 95% interval.
    points: list[tuple[float, ...]]
    is_rate: bool = True


class History(NamedTuple):
    progress: list[Chart]
    #: Oldest first.
    recent: list[Played]
    #: Whether those are all the games.
    is_whole: bool


def oldest_first(game: Played | Voided) -> tuple[object, ...]:
    """A key to sort by. An imported game has no time, but may have a date."""
    details = game.details if isinstance(game, Played) else ()
    return game.time, [pair for pair in details if pair[0] == "DT"], game.id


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


def history_of(book: Reader) -> History:
    outcomes: list[_Outcome] = []

    def games() -> Iterator[Played]:
        """They are read once, and not all kept."""
        for game in book.games():
            if game.engine is not None and (points := game.share(game.engine)) is not None:
                chosen = sum(book.settings.mover(ply) == game.engine for ply in game.forced)
                outcomes.append(_Outcome(game.time, game.id, game.engine, points, chosen))
            yield game

    latest = heapq.nlargest(RECENT_GAMES + 1, games(), key=oldest_first)
    milestones = (each for each in book.records("") if isinstance(each, Milestone))
    progress = preparation_charts(milestones) + _game_charts(sorted(outcomes))
    return History(progress, latest[:RECENT_GAMES][::-1], len(latest) <= RECENT_GAMES)


def preparation_charts(milestones: Iterable[Milestone]) -> list[Chart]:
    """Against build time, which leaves out the pauses between runs and counts no second twice."""
    timed, built, last = list[tuple[float, Milestone]](), 0.0, -math.inf
    for each in sorted(filter(_is_sound, milestones), key=lambda each: (each.time, each.id)):
        built, last = built + min(each.seconds, each.time - last), each.time
        timed.append((built, each))
    if len(timed) < 2 or not built:
        return []
    timed = timed[:: -math.ceil(len(timed) / MAX_MILESTONES)][::-1]
    unit, name = (
        (3600, "hours") if built > 18_000 else (60, "minutes") if built > 300 else (1, "seconds")
    )

    def chart(title: str, figure: str) -> Chart:
        points = [(round(at / unit, 3), getattr(each, figure)) for at, each in timed]
        return Chart(title, f"{name} of building", [*points], is_rate=figure != "book_moves")

    return [
        chart("Value before games", "value"),
        chart("Best play before games", "best_play"),
        chart("Book moves expected in a game", "book_moves"),
    ]


def _is_sound(milestone: Milestone) -> bool:
    sizes = milestone.time, milestone.seconds, milestone.book_moves
    rates = milestone.value, milestone.best_play
    return all(0 <= size <= MAX_TIME for size in sizes) and all(0 <= rate <= 1 for rate in rates)


def _game_charts(outcomes: list[_Outcome]) -> list[Chart]:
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
            charts.append(
                Chart(f"The engine's win rate as {COLOUR_NAMES[colour]}", _PLAYED, points)
            )
    lengths: list[tuple[float, ...]] = [
        (end, round(sum(each.book_moves for each in step) / len(step), 2)) for end, step in steps
    ]
    return [*charts, Chart("Book moves played in a game", _PLAYED, lengths, is_rate=False)]


def move_charts(report: PositionReport, by_move: Mapping[int, list[Played]]) -> list[Chart]:
    """The running win rate of the leading moves. `by_move` is by canonical move, oldest first."""
    mover, charts = report.position.to_move, list[Chart]()
    engine_only = report.stats.total.games[mover] > 0
    for row in report.ranked:
        games = (g for g in by_move.get(row.canonical, ()) if not engine_only or g.engine == mover)
        shares = [share for game in games if (share := game.share(mover)) is not None]
        if len(shares) >= MIN_GAMES and len(charts) < CHARTED_MOVES:
            wins = list(accumulate(shares))
            points = [_rate(end, wins[end - 1], end) for end in _stops(len(shares), 2)[1:]]
            who = "the engine" if engine_only else COLOUR_NAMES[mover]
            charts.append(
                Chart(f"{{{row.canonical}}}: {who}'s win rate", "games with the move", points)
            )
    return charts
