"""The rival: the book's own engine, with a counter-book that was prepared against its opponent."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import cast

from autobook.book.records import fresh_id
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.building.focus import starts_after
from autobook.building.preparation import THREADS_PER_ADVISOR, Preparation
from autobook.errors import Warn
from autobook.go.grid import Line
from autobook.matches.options import MatchOptions
from autobook.matches.result import Performance
from autobook.matches.running import run_match
from autobook.options.groups import PlayingOptions
from autobook.play.backend import open_backend
from autobook.play.enrolment import enrol_advisor
from autobook.play.lineup import EngineSpecs, GameRunner
from autobook.store.writer import Writer


class LocalStop(threading.Event):
    """Ends one part of the work. It also counts as set once the whole is to `stop`."""

    def __init__(self, stop: threading.Event) -> None:
        super().__init__()
        self._stop = stop

    def is_set(self) -> bool:
        return super().is_set() or self._stop.is_set()


class _WithBook:
    """Gives the replies of an engine that plays from a book."""

    def __init__(self, runner: GameRunner, book: Repertoire, *, vary: bool) -> None:
        self._runner, self._book, self._vary = runner, book, vary

    def replies(self, requests: Sequence[tuple[int, Line]], seed: int) -> list[int]:
        book, rng = self._book, Random(seed)
        moves = [book.reply(book.settings.game(line), rng, vary=self._vary) for _, line in requests]
        rest = [request for request, move in zip(requests, moves, strict=True) if move is None]
        own = iter(self._runner.replies(rest, seed))
        return [next(own) if move is None else move for move in moves]


def prepare_counter_book(
    path: Path,
    specs: EngineSpecs,
    options: PlayingOptions,
    target: Repertoire,
    most_positions: int | None,
    *,
    warn: Warn,
    stop: threading.Event,
    on_progress: Callable[[int], None],
) -> int:
    """Against the one player of `specs` with the `target` book, which may be empty.

    It returns, and gives `on_progress`, the count of its positions, earlier ones included.
    """
    settings, over = replace(specs.settings, depth=Settings.depth), LocalStop(stop)
    with contextlib.ExitStack() as stack:
        # Whoever started these engines first has passed on their warnings.
        backend = open_backend(
            replace(specs, referee=None), options.placement, over, lambda _: None
        )
        roster = stack.enter_context(contextlib.closing(backend)).open()
        roster = roster._replace(advisor=roster.advisor or roster.players[0])
        writer = stack.enter_context(Writer(path, settings, warn))
        advisor, [engine] = enrol_advisor(writer, roster, warn, vouch=True)
        before = writer.book.overview.contribution(advisor.id).positions
        starts = starts_after(settings)
        preparation = Preparation(
            writer, advisor, backend.advisor().analyse, {0: engine}, lambda: starts, warn,
            safety=0.0, seed=options.seed,
            most_positions=most_positions and max(0, most_positions - before),
        )  # fmt: skip

        def positions() -> int:
            return before + preparation.positions

        def with_book(runner: GameRunner) -> GameRunner:
            return cast(GameRunner, _WithBook(runner, target, vary=specs.vary_book))

        threads = THREADS_PER_ADVISOR if options.seed is None else 0
        preparation.run_alone(
            backend, threads, over, lambda: on_progress(positions()), opponents=with_book
        )
        return positions()


def play_rival(
    counter_book: Path,
    specs: EngineSpecs,
    options: PlayingOptions,
    target: Repertoire,
    games: int,
    *,
    warn: Warn,
    stop: threading.Event,
    on_progress: Callable[[int], None],
) -> Performance:
    """The target's, in new games beside the counter-book: the engine may have changed unseen."""
    playing = {each.name: getattr(options, each.name) for each in PlayingOptions.declarations()}
    out = counter_book.with_name(f"{counter_book.name}-games-{fresh_id()[:8]}")
    match = MatchOptions(
        **playing, referee=specs.referee, book_for=((2, counter_book),), safety=0.0,
        vary=specs.vary_book, games=games, out=out,
    )  # fmt: skip
    return run_match(
        specs.players * 2, match, book=target or None, warn=warn, stop=stop,
        on_progress=lambda now: on_progress(now.played),
    ).performance  # fmt: skip
