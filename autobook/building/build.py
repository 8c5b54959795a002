"""`build`: shares its workers' time between preparation and full games."""

import contextlib
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from autobook.book.settings import Settings
from autobook.building.episodes import Episodes, Plan
from autobook.building.focus import Focus, read_focus, starts_after
from autobook.building.options import BuildOptions
from autobook.building.policy import Shell, Thompson
from autobook.building.preparation import THREADS_PER_ADVISOR, Preparation
from autobook.engines.spec import EngineSpec, join_words
from autobook.errors import AutobookError
from autobook.go.grid import COLOUR_LETTERS, Line
from autobook.go.solver import MAX_REACH, Solver
from autobook.model.lines import main_line
from autobook.model.playing import Chooser
from autobook.play.backend import open_backend, run_workers
from autobook.play.enrolment import enrol
from autobook.play.runner import Runner
from autobook.progress import logger
from autobook.reading.books import parse_line, settings_at
from autobook.reading.status import Status
from autobook.store.creation import ORIGINAL
from autobook.store.folder import Folder
from autobook.store.writer import Writer

#: Preparation's share of the time: by default, where a number of games is all that was asked
#: for, and while the games say that the advisor misleads.
PREPARATION, WITH_GAMES, WHILE_MISLED = 0.9, 0.5, 0.1
PROGRESS_SECONDS = 1.0


@dataclass(frozen=True)
class BuildResult:
    """What one run has done so far, and the book as it now stands."""

    played: int
    voided: int
    #: Positions that the advisor analysed, and replies that the opponents were asked for.
    analysed: int
    replies: int
    seconds: float
    #: Of the whole book.
    games: int
    engine_score: float | None
    #: The expected number of book moves in a game against the opponents, where it is prepared.
    book_moves: float | None
    best_line: tuple[str, ...]
    #: "B" or "W", once the winner after the build's line is certain.
    proven: str | None
    warnings: tuple[str, ...]


class _Schedule:
    """Gives each worker its next task."""

    def __init__(
        self,
        options: BuildOptions,
        writer: Writer,
        episodes: Episodes,
        preparation: Preparation | None,
        focus: Focus | None,
        spare_workers: Callable[[], int],
    ) -> None:
        self._options, self._writer, self._focus = options, writer, focus
        self._episodes, self._preparation = episodes, preparation
        self._spare_workers, self._lock = spare_workers, threading.Lock()
        #: Workers that are playing only because they had nothing to prepare.
        self._filling = 0
        self._preparing = self._playing = 0.0
        self.started = time.monotonic()

    @property
    def _share(self) -> float:
        options = self._options
        if options.prepare is not None:
            return options.prepare
        if self._writer.book.weighting.is_misled:
            return WHILE_MISLED
        return WITH_GAMES if options.games and not options.seconds else PREPARATION

    @property
    def _is_game_due(self) -> bool:
        return self._preparing > self._share * (self._preparing + self._playing)

    @property
    def _is_bound(self) -> bool:
        """Whether each kind of work waits for its share, rather than filling idle workers."""
        is_default = self._options.prepare is None and self._share == PREPARATION
        return not is_default or self._options.seed is not None

    def _timed(self, task: Callable[[], int]) -> tuple[int, float]:
        """The engines' answers and their cost. A seeded build must not depend on the clock."""
        began, answers = time.perf_counter(), task()
        if self._focus and answers:
            self._focus.note_answers(self._writer.book, answers)
        is_timed = answers and self._options.seed is None
        return answers, time.perf_counter() - began if is_timed else answers

    def _prepare(self, task: Callable[[], int], threads: int = 1) -> bool:
        """`threads` wait their turn at one engine, so each has spent only a part of its time."""
        answers, cost = self._timed(task)
        with self._lock:
            self._preparing += cost / threads
        return answers > 0

    def advise(self) -> bool:
        """One step of a thread that keeps the advisor busy."""
        assert self._preparation
        if self._episodes.is_over or (self._is_bound and self._is_game_due):
            return False
        threads = THREADS_PER_ADVISOR if self._options.seed is None else 1
        return self._prepare(self._preparation.ask_advisor, threads)

    def work(self, runner: Runner) -> bool:
        preparation, seeded = self._preparation, self._options.seed is not None
        if self._episodes.is_over:
            return False
        if preparation is None or self._is_game_due:
            return self._play(runner)
        if self._prepare(lambda: preparation.ask_opponents(runner)) or (seeded and self.advise()):
            return True
        if preparation.is_exhausted:
            return self._play(runner)
        if not self._is_bound and self._take_spare_worker():
            try:
                return self._play(runner)
            finally:
                with self._lock:
                    self._filling -= 1
        preparation.wait()
        return True

    def _take_spare_worker(self) -> bool:
        """Each copy of the advisor takes the place of one worker."""
        spare = self._spare_workers()
        with self._lock:
            is_free = self._filling < spare
            self._filling += is_free
        return is_free

    def _play(self, runner: Runner) -> bool:
        moves, cost = self._timed(lambda: self._episodes.play_one(runner))
        with self._lock:
            self._playing += cost
        if self._preparation:
            self._preparation.note_game()
        return moves > 0

    def result(self) -> BuildResult:
        book, preparation, episodes = self._writer.book, self._preparation, self._episodes
        status = Status(book, book.snapshot())
        best_line = main_line(Chooser(book, safety=self._options.safety), book.settings.game())
        return BuildResult(
            episodes.played,
            episodes.voided,
            preparation.analyses if preparation else 0,
            preparation.replies if preparation else 0,
            round(time.monotonic() - self.started, 3),
            status.games,
            status.engine_score,
            status.book_moves,
            tuple(book.settings.grid.named(book.settings.canonical(best_line))),
            None if episodes.proven is None else COLOUR_LETTERS[episodes.proven],
            tuple(status.warnings),
        )


def _checked_prefix(settings: Settings, options: BuildOptions) -> Line:
    prefix, counted = parse_line(settings, options.line), settings.ruleset.counted
    if len(prefix) >= settings.depth or (counted and settings.game(prefix).finished):
        raise AutobookError(f"--line must leave moves to play within the depth of {settings.depth}")
    if prefix and options.from_games:
        raise AutobookError("--line and --from both say where to work; give one")
    if options.as_engine and not options.from_games:
        raise AutobookError("--as-engine names a player in the games of --from, which is missing")
    if options.twogtp and not counted:
        raise AutobookError(f"gogui-twogtp cannot referee {settings.ruleset.game}; leave it out")
    return prefix


def run_build(
    players: Sequence[str | EngineSpec],
    path: Path,
    options: BuildOptions,
    *,
    stop: threading.Event,
    on_progress: Callable[[BuildResult], None] | None = None,
) -> BuildResult:
    """`players` is the book's engine, then its opponents."""
    players = (*players, *options.opponents)
    if len(players) < 2:
        raise AutobookError("a build needs an opponent")
    settings, twogtp = settings_at(path, options.settings), options.twogtp
    prefix, shell = _checked_prefix(settings, options), options.policy == "shell"
    if twogtp and Path(twogtp).exists():
        twogtp = join_words([twogtp])
    with contextlib.ExitStack() as stack:
        backend = stack.enter_context(
            open_backend(options.specs(settings, players, twogtp=twogtp), stop)
        )
        roster, before = backend.roster, Folder.find(path)
        focus = None
        if paths := options.from_games:
            focus = read_focus(
                settings, paths, options.as_engine, roster.players[0], options.safety
            )
        writer = stack.enter_context(Writer(path, settings))
        if before and before.is_shell:
            logger.info(f"converted the shell book; the original is {path / ORIGINAL}")
        titles = " against ".join(player.title for player in roster.players[:2])
        logger.info(f"building {path} ({settings.describe()}): {titles}")
        # Values would only delay the proof of a start that the solver can reach.
        solvable = Solver(settings.ruleset).in_reach(settings.position(prefix), MAX_REACH)
        own = not shell and (not solvable if options.prepare is None else options.prepare > 0)
        participants = enrol(writer, roster, own=own)
        if focus:
            focus.update(writer.book)
        preparation = None
        if participants.advisor and options.prepare != 0:
            opponents = dict(list(enumerate(participants.players))[1:])
            starts = starts_after(settings, prefix)
            preparation = Preparation(
                writer, participants.advisor, backend.advisor.analyse, opponents,
                lambda: focus.starts if focus else starts,
                safety=options.safety, seed=options.seed,
            )  # fmt: skip
            kind = "values" if participants.gives_values else "moves"
            logger.info(f"preparing with the {kind} of {participants.advisor.title}")
        elif options.prepare:
            raise AutobookError("--prepare needs an --advisor, or an engine that gives values")
        policy = Shell() if shell else Thompson(options.safety, options.vary)
        plan = Plan(
            policy, participants, options.games,
            options.seconds and time.monotonic() + options.seconds, prefix, options.seed,
            focus=focus,
            details=options.clock.sgf_properties if options.clock else (),
        )  # fmt: skip
        episodes = Episodes(plan, writer, stop)
        advisors = options.advisors
        schedule = _Schedule(
            options, writer, episodes, preparation, focus, lambda: backend.slots() - advisors
        )
        with contextlib.ExitStack() as threads:
            if preparation and options.seed is None:
                count = THREADS_PER_ADVISOR * advisors
                threads.enter_context(preparation.in_background(count, schedule.advise, stop))
            run_workers(backend, schedule.work, stop, _reporter(schedule.result, on_progress))
        return schedule.result()


def _reporter(
    result: Callable[[], BuildResult], on_progress: Callable[[BuildResult], None] | None
) -> Callable[[], None]:
    """Reports progress now and then, and each kind of warning once."""
    due, warned = time.monotonic() + PROGRESS_SECONDS, set[str]()

    def tick() -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due, now = time.monotonic() + PROGRESS_SECONDS, result()
        for warning in now.warnings:
            if (kind := "".join(filter(str.isalpha, warning))) not in warned:
                warned.add(kind)
                logger.warning(warning)
        if on_progress:
            on_progress(now)

    return tick
