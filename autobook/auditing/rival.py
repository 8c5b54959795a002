"""The rival: the book's own engine, with a counter-book that was prepared against its opponent."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import cast

from autobook.auditing.options import AuditOptions
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.building.focus import starts_after
from autobook.building.preparation import THREADS_PER_ADVISOR, Preparation
from autobook.errors import Warn
from autobook.go.grid import Line
from autobook.matches.options import MatchOptions
from autobook.matches.result import MatchResult
from autobook.matches.running import run_match
from autobook.options.groups import PlayingOptions, RefereeOptions
from autobook.play.backend import GameRunner, open_backend, run_workers
from autobook.play.enrolment import enrol_advisor
from autobook.play.runner import EngineSpecs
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


def specs_of(settings: Settings, options: AuditOptions) -> EngineSpecs:
    return EngineSpecs(
        settings, (options.engine,) if options.engine else (), options.move_timeout,
        advisor=options.advisor, gtp_log=options.gtp_log, clock=options.clock,
    )  # fmt: skip


def prepare_counter_book(
    path: Path,
    target: Repertoire,
    options: AuditOptions,
    is_enough: Callable[[int], bool],
    *,
    warn: Warn,
    stop: threading.Event,
    on_progress: Callable[[int], None],
) -> int:
    """Against the engine with the `target` book, which may be empty. Returns its count of values.

    `is_enough` and `on_progress` are given that count.
    """
    settings, over = (
        Settings.choose(**target.settings.as_dict() | {"depth": None}),
        LocalStop(stop),
    )
    with contextlib.ExitStack() as stack:
        backend = open_backend(specs_of(settings, options), options.placement, over, lambda _: None)
        roster = stack.enter_context(contextlib.closing(backend)).open()
        writer = stack.enter_context(Writer(path, settings, warn))
        advisor, [engine] = enrol_advisor(writer, roster, warn, vouch=True)
        before, starts = (
            writer.book.overview.contribution(advisor.id).opinions,
            starts_after(settings),
        )
        preparation = Preparation(
            writer, advisor, backend.advisor().analyse, {0: engine}, lambda: starts, warn,
            safety=0.0, seed=options.seed,
        )  # fmt: skip

        def values() -> int:
            return before + preparation.analyses

        def advise() -> int:
            return 0 if is_enough(values()) else preparation.ask_advisor()

        def work(runner: GameRunner) -> bool:
            if is_enough(values()) or preparation.is_exhausted:
                return False
            opponent = cast(GameRunner, _WithBook(runner, target, vary=options.vary))
            if not (preparation.ask_opponents(opponent) or (not threads and advise())):
                preparation.wait()
            return True

        threads = THREADS_PER_ADVISOR if options.seed is None else 0
        with preparation.in_background(threads, advise, over):
            run_workers(backend, work, over, lambda: on_progress(values()))
        return values()


def play_rival(
    counter_book: Path,
    target: Repertoire,
    options: AuditOptions,
    out: Path,
    *,
    warn: Warn,
    stop: threading.Event,
    on_progress: Callable[[int], None],
) -> MatchResult:
    """The result is the target's. `on_progress` is given the count of games."""
    assert options.engine
    names = [each.name for kind in (PlayingOptions, RefereeOptions) for each in kind.declarations()]
    match = MatchOptions(
        **{name: getattr(options, name) for name in names},
        book_for=((2, counter_book),), safety=0.0, vary=options.vary, games=options.games, out=out,
    )  # fmt: skip
    return run_match(
        (options.engine, options.engine), match, book=target or None, warn=warn, stop=stop,
        on_progress=lambda now: on_progress(now.played),
    )  # fmt: skip
