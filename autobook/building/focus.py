"""Where a build's effort starts: after one line, or all along the lines of real games."""

import heapq
import threading
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import NamedTuple

from autobook.book.analysis import Identity
from autobook.book.paths import Oriented, positions_along
from autobook.book.settings import Settings
from autobook.errors import AutobookError
from autobook.go.grid import BLACK, PASS, WHITE, Line
from autobook.go.position import Key
from autobook.importing.own_games import own_games
from autobook.model.graph import BookReader
from autobook.model.playing import choose
from autobook.progress import logger

#: A lost game gets this many times the effort of a won one.
LOSS_WEIGHT = 3.0
#: The share of a game's effort that goes on past a move of the engine's: where the book now plays
#: another, and where it has none yet.
DETOUR, UNSETTLED = 1 / 7, 1 / 2
#: A game is followed no further than this share.
LEAST_SHARE = 0.007
MOST_GAMES, MOST_STARTS = 5000, 2000


class Start(NamedTuple):
    #: The colour of the book's engine.
    side: int
    #: Of the effort.
    share: float
    line: Line
    #: The position before each move of the line, and the one after the last.
    path: Sequence[Oriented]


def starts_after(settings: Settings, line: Line = ()) -> list[Start]:
    path = [Oriented.of(settings.position(line[:ply])) for ply in range(len(line) + 1)]
    return [Start(side, 1.0, line, path) for side in (BLACK, WHITE)]


class _Lesson(NamedTuple):
    weight: float
    side: int
    moves: Line


class Focus:
    """The lines of some games, each weighted by how badly it went."""

    def __init__(self, games: Iterable[tuple[Line, int, float | None]], safety: float) -> None:
        """Each game comes with the engine's colour, and its points if they are known."""
        lessons = (
            _Lesson(LOSS_WEIGHT ** (0.5 if points is None else 1 - points), side, moves)
            for moves, side, points in games
        )
        self._lessons = heapq.nlargest(MOST_GAMES, lessons, key=lambda lesson: lesson.weight)
        self.starts: list[Start] = []
        self._safety, self._answers, self._lock = safety, 0, threading.Lock()

    def note_answers(self, book: BookReader, answers: int) -> None:
        """The book's moves change as it grows. An update costs about one answer a start."""
        with self._lock:
            self._answers += answers
            if self._answers < len(self.starts):
                return
            self._answers = 0
        self.update(book)

    def update(self, book: BookReader) -> None:
        """Find which of the games' positions the book, as it now stands, can come to."""
        total = sum(lesson.weight for lesson in self._lessons)
        shares: dict[tuple[int, Key], float] = {}
        first: dict[tuple[int, Key], Start] = {}
        choices: dict[Key, Line] = {}
        for lesson in self._lessons:
            for start in _follow(book, lesson, self._safety, choices):
                name = start.side, start.path[-1].key
                first.setdefault(name, start)
                shares[name] = shares.get(name, 0.0) + lesson.weight / total * start.share
        likeliest = heapq.nlargest(MOST_STARTS, shares, key=shares.__getitem__)
        self.starts = [first[name]._replace(share=shares[name]) for name in likeliest]

    def draw(self, rng: Random) -> Start:
        """An opening for a full game."""
        starts = self.starts
        shares = list(accumulate(start.share for start in starts))
        return rng.choices(starts, cum_weights=shares)[0]


def _follow(
    book: BookReader, lesson: _Lesson, safety: float, choices: dict[Key, Line]
) -> Iterator[Start]:
    """It stops at a pass, and at a move that a pin, a ban or a proof rules out."""
    weighting, moves, path, share = book.weighting, lesson.moves, list[Oriented](), 1.0
    for ply, here in enumerate(positions_along(book.settings, moves[: book.settings.depth - 1])):
        if any(here.position.hashes == each.position.hashes for each in path):
            return  # The game's rules may have had no superko.
        path.append(here)
        yield Start(lesson.side, share, moves[:ply], tuple(path))
        if ply == len(moves) or moves[ply] == PASS:
            return
        stats, move = book.find(here.position), here.canonical(moves[ply])
        pinned = weighting.steering.pinned(here.key)
        if move in weighting.closed_moves(stats) or pinned not in (None, move):
            return
        if stats.to_move == lesson.side:
            if here.key not in choices:
                choices[here.key] = choose(stats, weighting, safety).moves
            if move not in choices[here.key]:
                share *= DETOUR if choices[here.key] else UNSETTLED
        if share < LEAST_SHARE:
            return


def read_focus(
    settings: Settings,
    paths: Sequence[Path],
    names: Collection[str],
    engine: Identity,
    safety: float,
) -> Focus:
    """With `names`, only those players' games. Otherwise a game of strangers serves both sides."""
    skipped = Counter[str]()
    games = list(
        own_games(
            settings, paths, names, engine_names=(engine.title, engine.name),
            skip=lambda _, error: skipped.update([error.kind]),
        )
    )  # fmt: skip
    if names and games:
        ours = [game for game in games if game.colour is not None]
        skipped["not a game of the engine against another player"] = len(games) - len(ours)
        games = ours
    reasons = ", ".join(f"{kind} ({count:,})" for kind, count in (+skipped).most_common())
    if not games:
        raise AutobookError(f"--from has no game that suits the book: {reasons or 'it is empty'}")
    if reasons:
        logger.info(f"skipped: {reasons}")
    lost = sum(game.share == 0 for game in games)
    logger.info(f"working on the lines of {len(games):,} games, of which the engine lost {lost:,}")
    if unknown := sum(game.colour is None for game in games):
        logger.info(
            f"in {unknown:,} of them it prepares both colours; --as-engine names the engine"
        )
    return Focus(
        [
            (game.moves, side, game.share)
            for game in games
            for side in (BLACK, WHITE)
            if game.colour in (None, side)
        ],
        safety,
    )
