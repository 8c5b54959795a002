"""Running a match."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from autobook.book.records import content_id
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError
from autobook.matches.folder import MatchFolder, holds_match
from autobook.matches.match import Match
from autobook.matches.options import MatchOptions
from autobook.matches.result import MatchResult
from autobook.matches.schedule import Schedule
from autobook.matches.setup import choose_settings, describe_setup, load_books
from autobook.matches.suite import read_suite
from autobook.play.backend import open_backend, run_workers
from autobook.play.runner import EngineSpecs

__all__ = ["MatchOptions", "MatchProgress", "MatchResult", "run_match"]


class MatchProgress(NamedTuple):
    folder: Path
    settings: Settings
    #: Games of all pairings, those of earlier runs included.
    played: int
    planned: int
    #: The first player's so far; None before its first game.
    score: float | None


def _ignore(*_: object) -> None:
    pass


def run_match(
    players: Sequence[str | EngineSpec],
    options: MatchOptions,
    *,
    book: Repertoire | None = None,
    warn: Callable[[str], None] = _ignore,
    on_step: Callable[[], None] = _ignore,
    on_progress: Callable[[MatchProgress], None] = _ignore,
    stop: threading.Event | None = None,
) -> MatchResult:
    """Play the match, or what its folder still lacks of it.

    The options name the books. `book` is one for the first player that is loaded already.
    `on_step` is called for each step of reading a book. `on_progress` is called in this thread:
    once before the first game, then a few times a second. Setting `stop` drops the games in hand
    and returns the result so far; while the engines are still starting it raises StoppedError.
    """
    options.check_players(len(players), has_book=book is not None)
    if book is not None and not book:
        raise AutobookError("the book has no moves to play")
    loaded = load_books(options.book_paths, options, warn, on_step) | ({1: book} if book else {})
    books = tuple(loaded.get(number) for number in range(1, len(players) + 1))
    suite = read_suite(options.openings) if options.openings else []
    settings = choose_settings(options, books, suite)
    openings = [opening.line(settings) for opening in suite]
    games = options.games_to_play(len(openings))
    schedule = Schedule(
        settings, len(players), games,
        baseline=options.baseline, time_baseline=options.time_baseline, openings=openings,
    )  # fmt: skip
    specs = EngineSpecs(
        settings,
        tuple(players),
        options.move_timeout,
        referee=options.referee,
        books=books,
        vary_book=options.vary,
        adjudication=options.adjudication,
        gtp_log=options.gtp_log,
        clock=options.clock,
    )
    setup = describe_setup(specs, options, openings)
    path = options.out or Path(f"match-{content_id(setup)[:8]}")
    if not holds_match(path) and settings.komi not in {b.settings.komi for b in books if b}:
        # Only a new komi has to fit the board.
        Settings.choose(size=settings.size, komi=settings.komi)

    stop = stop or threading.Event()
    with contextlib.closing(open_backend(specs, options.placement, stop, warn)) as backend:
        names = [player.title for player in backend.open().players]
        with contextlib.closing(MatchFolder(path, setup, names)) as folder:
            match = Match(
                settings, schedule, folder,
                sprt=(options.elo0, options.elo1) if options.sprt else None,
                seed=options.seed, clock=options.clock, warn=warn,
            )  # fmt: skip

            def report() -> None:
                summary = match.summary()
                score = summary.first_players_score
                on_progress(MatchProgress(path, settings, summary.played, schedule.total, score))

            report()
            run_workers(backend, match.play_one, stop, report)
            return match.result(names)
