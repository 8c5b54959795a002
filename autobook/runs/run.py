"""`run`: tries the engines, builds a book, measures it and reports, within a time limit."""

import contextlib
import math
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from autobook.book.analysis import Identity
from autobook.book.records import content_id, fresh_id
from autobook.book.repertoire import Repertoire
from autobook.building.build import BuildResult, run_build
from autobook.building.options import BuildOptions
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError, StoppedError
from autobook.matches.options import MatchOptions
from autobook.matches.running import MatchProgress, run_match
from autobook.model.playing import Chooser
from autobook.options.config_file import Config
from autobook.options.kinds import spell_duration
from autobook.play.backend import open_backend
from autobook.play.lineup import EngineSpecs, Roster
from autobook.progress import logger, without_repeats
from autobook.reading.books import exported, reading, settings_at
from autobook.runs.budget import MOST_FINAL_GAMES, Budget, closing_margin, seconds_for_enough_games
from autobook.runs.exports import Exports, write_exports
from autobook.runs.options import RunOptions
from autobook.runs.report import to_html
from autobook.runs.result import (
    FEWEST_TO_JUDGE,
    SAFEST,
    Growth,
    Measurement,
    Opponent,
    RunResult,
    Tryout,
)
from autobook.runs.rival import face_rival
from autobook.runs.state import (
    EXPLORER,
    FBOOK,
    REPORT,
    RivalGames,
    RunFolder,
    RunState,
    Stage,
    Stopwatch,
    Timing,
    folder_beside,
)
from autobook.runs.text import measurement_text, tryout_text
from autobook.store.folder import Folder
from autobook.terminal.outputs import require_free

TRYOUT_GAMES, FEWEST_TRYOUT_GAMES = 20, 2
#: The tryout ends early after this share of the time, or these seconds.
TRYOUT_SHARE, TRYOUT_SECONDS = 0.05, 120.0
#: A planned check is dropped unless the book has been built this much longer than at the last.
LEAST_GROWTH = 1.4
#: The exports are given this many times the last reading of the book, which has since doubled.
EXPORT_FACTOR = 8
#: The final games are ordered in rounds, each for this share of the time that is left. So every
#: opponent has games even if the machine slows down, and the deadline seldom cuts one short.
FINAL_ROUNDS = 0.5, 0.85, 0.85
#: The rounds start the engines again, and leave a little time over.
JUDGING_FACTOR = 1.1
#: While games are being played, a kill loses at most this much of the count of time.
SAVE_SECONDS = 1.0


#: Takes this sitting's games, the seconds that are left, and what is going on.
RunProgress = Callable[[int, float, str], None]


@without_repeats()
def run(
    config: Config,
    options: RunOptions,
    stop: threading.Event,
    on_progress: RunProgress = lambda *_: None,
) -> RunResult | Tryout:
    """Do the run, or what is left of it. A dry run gives only its Tryout.

    Setting `stop` raises StoppedError, and the book loses no game.
    """
    path = folder_beside(config.book)
    require_free(path)
    sitting = Sitting(config, options, on_progress, Stopwatch(stop))
    if options.dry_run:
        with tempfile.TemporaryDirectory() as scratch, sitting.working_in(Path(scratch)):
            sitting.try_out()
            return sitting.tryout()
    with sitting.working_in(path):
        if sitting.state.finished:
            exports = sitting.export_again()
        else:
            sitting.try_out()
            logger.info(tryout_text(sitting.tryout()))
            sitting.build_and_check()
            exports = sitting.export_and_judge()
        result = RunResult(sitting.tryout(), sitting.state, exports, config.book, path / REPORT)
        sitting.folder.write(REPORT, to_html(result))
        return result


class Sitting:
    """One process's part of a run. Each stage goes on from wherever `state` has got to."""

    folder: RunFolder
    state: RunState

    def __init__(
        self, config: Config, options: RunOptions, on_progress: RunProgress, watch: Stopwatch
    ) -> None:
        """Starts every engine once, so that a wrong command leaves nothing behind."""
        self._config, self._options, self._watch = config, options, watch
        self._on_progress, self._activity, self._played = on_progress, "trying the engines", 0
        self._saved_at = 0.0
        self._deadline = options.seconds - closing_margin(options.seconds)
        self._settings = settings_at(config.book, options.settings)
        self._roster, self._workers = self._start_engines(self._deadline)

    def _specs(self, opponents: Sequence[EngineSpec]) -> EngineSpecs:
        config = self._config
        roles = {"referee": config.referee, "advisor": config.advisor}
        return self._options.specs(self._settings, (config.engine, *opponents), **roles)

    def _start_engines(self, deadline: float) -> tuple[Roster, int]:
        """What they say of themselves, and how many games can be played at once."""
        specs = self._specs(self._config.all_opponents)
        with self._watch.until(deadline) as stop, open_backend(specs, stop) as backend:
            return backend.roster, max(1, backend.slots())
        raise AutobookError("the time ran out before the engines had started; give a longer --time")

    def _setup(self, roster: Roster) -> str:
        """Without folders, so that a project that has been moved resumes."""
        config, options = self._config, self._options
        roles = config.engine, *config.all_opponents, config.advisor, config.referee
        specs = repr([each and replace(each, folder=None) for each in roles]), len(config.opponents)
        engines = filter(None, (*roster.players, roster.advisor, roster.referee))
        found = [(each.title, each.fingerprint) for each in engines]
        played = self._settings.as_dict(), str(options.clock), options.safety, options.seed
        return content_id(specs, found, played)[:12]

    @contextlib.contextmanager
    def working_in(self, path: Path) -> Iterator[None]:
        self.folder = RunFolder(path)
        with contextlib.closing(self.folder):
            self.state = self._resumed() or self._new_state()
            self._left_at_start = self._deadline - self.state.spent - self._watch.now()
            if self.state.finished:
                yield
                return
            self.state.limit = self._options.seconds
            self._watch.add(self.state.spent)
            self._save()
            try:
                yield
            finally:
                self._save()

    def _save(self) -> None:
        self.state.spent, self._saved_at = self._watch.now(), time.monotonic()
        self.folder.save(self.state)

    def _new_state(self) -> RunState:
        self.folder.remove(REPORT)
        opponents = self._config.all_opponents
        timings = [Timing() for _ in opponents]
        return RunState(self._setup(self._roster), timings, [None] * len(opponents))

    def _resumed(self) -> RunState | None:
        state = self.folder.load(self._setup(self._roster))
        if state is None:
            return None
        if any(stage.positions for stage in state.stages) and not Folder.find(self._config.book):
            logger.info(f"{self._config.book} is gone, so this is a new run")
            return None
        seconds, limit = self._options.seconds, state.closed_for or 0.0
        longer = spell_duration(state.limit)
        is_cut_short = seconds < state.limit and spell_duration(seconds) != longer
        if state.finished or (state.spent_before and is_cut_short):
            # A result is not given up for one that would have too few games.
            games = state.costs.to_reach(FEWEST_TO_JUDGE)
            least = max(limit, state.spent) + JUDGING_FACTOR * games + closing_margin(limit)
            if seconds <= least and state.finished:
                had, needed = spell_duration(limit), spell_duration(least)
                logger.info(f"this run has had its {had}; a --time over {needed} builds on")
                return state
            if seconds <= least:
                raise AutobookError(f"this run was stopped during a longer --time; give {longer}")
        if seconds > limit:
            state.reopen()
        logger.info(f"resuming after {spell_duration(state.spent)} of {spell_duration(seconds)}")
        return state

    @property
    def _budget(self) -> Budget:
        seconds, roster = self._options.seconds - self.state.spent_before, self._roster
        has_values = (roster.advisor or roster.players[0]).gives_values
        return Budget.of(seconds, self.state.costs, has_values=has_values)

    def tryout(self) -> Tryout:
        config, options, state, roster = self._config, self._options, self.state, self._roster
        (engine, *others), opponents = roster.players, []
        for index, spec in enumerate(config.all_opponents):
            played = [state.tryouts[index], *(stage.baselines[index] for stage in state.stages)]
            baseline = max(filter(None, played), key=lambda each: each.games)
            name, in_build = _name(spec, others[index], others), index < len(config.opponents)
            seconds = state.costs.games[index] * self._workers
            opponents.append(Opponent(name, in_build, seconds, baseline))
        advisor = config.advisor and roster.advisor and _name(config.advisor, roster.advisor)
        return Tryout(
            settings=self._settings,
            engine=_name(config.engine, engine),
            advisor=advisor or None,
            has_values=(roster.advisor or engine).gives_values,
            opponents=tuple(opponents),
            workers=self._workers,
            seconds=options.seconds,
            budget=self._budget,
            seconds_needed=state.spent_before + seconds_for_enough_games(state.costs),
            clock=str(options.clock) if options.clock else None,
            safety=options.safety,
        )

    def try_out(self) -> None:
        """The first games without a book. They time a game, and show whether the pairing is fit."""
        seconds, opponents = self._options.seconds, self._config.all_opponents
        patience = min(TRYOUT_SECONDS, TRYOUT_SHARE * seconds) / len(opponents)
        games = max(TRYOUT_GAMES, 2 * self._workers)
        for index, (opponent, timing) in enumerate(zip(opponents, self.state.timings, strict=True)):
            if not timing.games:
                self._play(index, games, seconds / 2, patience=patience)
            if not timing.games:
                raise AutobookError(
                    f"no game against {opponent.command!r} ended in half of the time; "
                    "give a longer --time, or make the engines faster"
                )

    def build_and_check(self) -> None:
        state, passed = self.state, 0.0
        while state.closed_for is None:
            # These times count from where the run last finished.
            budget, built = self._budget, state.built - state.built_before
            checked = [stage.built - state.built_before for stage in state.stages if stage.complete]
            after = LEAST_GROWTH * max([passed, *checked])
            due = next((each for each in budget.checks if each > after), math.inf)
            exporting = max(self._options.seconds / 100, EXPORT_FACTOR * state.reading_seconds)
            end = self._deadline - JUDGING_FACTOR * self._judging_seconds(budget) - exporting
            end -= budget.rival
            left = end - self._watch.now()
            is_last = LEAST_GROWTH * due > built + left
            if self._build(left if is_last else due - built, end) and not is_last:
                self._check(budget, end)
                passed = due
            else:
                state.closed_for = self._options.seconds

    def _judging_seconds(self, budget: Budget) -> float:
        """For the final games, and for making sure afterwards that the engines are the same."""
        return self.state.costs.to_reach(budget.final_games) + self.state.start_seconds

    @property
    def _for_jobs(self) -> RunOptions:
        """With the settings made definite."""
        return RunOptions.like(self._options, **self._settings.as_dict())

    def _build(self, seconds: float, deadline: float) -> bool:
        """False if the game is solved, so that nothing is left to build."""
        config, state, watch, seed = self._config, self.state, self._watch, self._options.seed
        # The build's own limit leaves out the engines' start, and lets games in hand finish.
        seconds -= state.start_seconds + max(state.costs.games) * self._workers / 2
        if seconds <= 0:
            return True
        self._activity = "building"
        if seed is not None:
            seed = Random(f"{seed} {state.built:.0f}").getrandbits(30)
        options = BuildOptions.like(
            self._for_jobs,
            seconds=seconds,
            seed=seed,
            advisor=config.advisor,
            referee=config.referee,
        )
        offset, counted, solved = state.built - watch.now(), 0, False

        def note(so_far: BuildResult) -> None:
            nonlocal counted, solved
            state.built = offset + watch.now()
            self._report(so_far.played - counted, f"book games {so_far.games:,}")
            counted, solved = so_far.played, so_far.proven is not None

        with watch.until(deadline) as stop:
            result = run_build(
                (config.engine, *config.opponents), config.book, options,
                stop=stop, on_progress=note,
            )  # fmt: skip
            note(result)
        return not solved

    def _check(self, budget: Budget, deadline: float) -> None:
        self._activity = "measuring"
        book, _ = self._read_book(export=False)
        stage = self._stage_of(book)
        self._measure(stage, book, budget.check_games, deadline)
        stage.complete = True
        found = measurement_text(Measurement.of(stage), Growth.of(self.state))
        logger.info(f"after {spell_duration(stage.built)} of building: {found}")

    def export_and_judge(self) -> Exports:
        state = self.state
        self.folder.remove(REPORT)
        book, exports = self._read_book(export=True)
        stage = self._stage_of(book)
        # Exports cannot be interrupted. If they were slow, the run ends late and keeps its games.
        owed = min(self._judging_seconds(self._budget), self._left_at_start)
        if owed > 0 and (late := self._watch.now() + owed - self._deadline) > 0:
            self._deadline += late
            if late > closing_margin(self._options.seconds):
                logger.info(f"to keep its final games, the run ends {spell_duration(late)} late")
        deadline = self._deadline - state.start_seconds
        if stage.rival is None:
            spare = deadline - JUDGING_FACTOR * owed - self._watch.now()
            stage.rival = self._face_rival(book, spare)
        self._activity = "measuring the final book"
        for share in FINAL_ROUNDS:
            seconds = share * (deadline - self._watch.now())
            games = max(2, state.costs.affordable(seconds, MOST_FINAL_GAMES, stage.played))
            self._measure(stage, book, games, deadline)
        if any(stage.performances):
            self._require_same_engines()
        stage.complete = state.finished = True
        return exports

    def _face_rival(self, book: Repertoire, spare: float) -> list[RivalGames]:
        """Only with time that the final figure can `spare`. It never costs the run that figure."""
        config, options, planned = self._config, self._options, self._budget.rival
        if not (book and planned) or spare < planned / 2:
            return []
        deadline, books = self._watch.now() + min(spare, planned), {options.safety: book}
        self._activity = "measuring against a rival"
        if options.safety < SAFEST:
            with reading(config.book) as reader:
                safest = exported(Chooser(reader, safety=SAFEST))
            books |= {SAFEST: safest} if safest and list(safest) != list(book) else {}
        # A new folder each time, so that no control is left from an engine that has since changed.
        folder = self._games_folder / f"rival-{fresh_id()[:8]}"
        try:
            return face_rival(
                folder, self._specs(()), options, books, self._watch,
                deadline, tick=lambda: self._report(0),
            )  # fmt: skip
        except StoppedError:
            raise
        except AutobookError as error:
            logger.warning(f"the rival could not be measured: {error}")
            return []

    def export_again(self) -> Exports:
        """A finished run's files follow the book, which a `ban` or a `build` may have changed."""
        book, exports = self._read_book(export=True)
        if book.digest()[:8] != self.state.stages[-1].book:
            exports.warnings.append(
                "the book has changed since these games were played, and the exports hold its "
                "new moves; a longer --time measures them"
            )
        return exports

    def _read_book(self, *, export: bool) -> tuple[Repertoire, Exports]:
        """The files come from the same reading as the moves, so they hold what is measured."""
        config, began, safety = self._config, self._watch.now(), self._options.safety
        book, exports = Repertoire(self._settings, []), Exports([False] * len(config.all_opponents))
        if Folder.find(config.book):
            with reading(config.book) as reader:
                chooser = Chooser(reader, safety=safety)
                book = Repertoire(self._settings, exported(chooser))
                self.state.reading_seconds = self._watch.now() - began
                if export:
                    exports = write_exports(
                        reader, config, self._roster.players, self.folder, safety
                    )
        elif export:
            self.folder.remove(FBOOK)
            self.folder.remove(EXPLORER)
        return book, exports

    def _stage_of(self, book: Repertoire) -> Stage:
        """The last stage, if it is of this book, or else a new one."""
        state, digest, opponents = self.state, book.digest()[:8], len(self.state.timings)
        last = state.stages[-1] if state.stages else None
        if last and (last.built, last.book) == (state.built, digest):
            return last
        stage = Stage(state.built, digest, len(book), [None] * opponents, [None] * opponents)
        state.stages = [*(each for each in state.stages if each.complete), stage]
        return stage

    def _require_same_engines(self) -> None:
        """Each match starts the engines anew, and so would take up one that was recompiled."""
        if self._setup(self._start_engines(math.inf)[0]) != self.state.setup:
            # Even if the old engine comes back, these games are a mixture.
            self.state.setup = ""
            raise AutobookError(
                "an engine changed during the run, so its games cannot be compared; "
                "the same command starts a new run on the same book"
            )

    def _measure(self, stage: Stage, book: Repertoire, games: int, deadline: float) -> None:
        """Bring the games against each opponent, with the book and without, up to that number."""
        for index, played in enumerate(stage.played if book else ()):
            if played < games:
                self._play(index, games, deadline, stage, book)

    @property
    def _games_folder(self) -> Path:
        return self.folder.path / f"games-{self.state.id}"

    def _play(
        self,
        index: int,
        games: int,
        deadline: float,
        stage: Stage | None = None,
        book: Repertoire | None = None,
        patience: float = math.inf,
    ) -> None:
        """A match, so no game enters the book. After `patience` seconds, a few are enough."""
        config, state, watch = self._config, self.state, self._watch
        name = f"book-{stage.built:.0f}s-{stage.book}" if stage else f"no-book-{fresh_id()[:8]}"
        out = self._games_folder / f"opponent-{index + 1}" / name
        options = MatchOptions.like(
            self._for_jobs, games=games, out=out, baseline=bool(book), referee=config.referee
        )
        called = watch.now()
        if called >= deadline:
            return
        #: When the count of games changed, and to what. The first is from before any new game.
        counts: list[tuple[float, int]] = []

        def note(progress: MatchProgress) -> None:
            self._report(max(0, progress.played - counts[-1][1]) if counts else 0)
            if not counts or progress.played != counts[-1][1]:
                counts.append((watch.now(), progress.played))
            began, before = counts[0]
            if progress.played - before >= FEWEST_TRYOUT_GAMES and watch.now() - began > patience:
                stop.set()

        with watch.until(deadline) as stop:
            result = run_match(
                (config.engine, config.all_opponents[index]), options,
                book=book, on_progress=note, stop=stop,
            )  # fmt: skip
            (began, before), (ended, after) = counts[0], counts[-1]
            if after > before:
                state.timings[index].add(after - before, ended - began)
            state.start_seconds = began - called
            if stage is None:
                state.tryouts[index] = result.performance
            elif result.performance.games and (found := result.comparison(charged=False)):
                stage.performances[index] = result.performance
                stage.baselines[index] = found[0]

    def _report(self, games: int, detail: str = "") -> None:
        """After so many more games. It also keeps the state saved."""
        self._played += games
        if time.monotonic() > self._saved_at + SAVE_SECONDS:
            self._save()
        shown = [stage for stage in self.state.stages if stage.complete or all(stage.performances)]
        latest = measurement_text(Measurement.of(shown[-1]), None) if shown else ""
        note = ", ".join(filter(None, [self._activity, detail, latest]))
        self._on_progress(self._played, self._options.seconds - self._watch.now(), note)


def _name(spec: EngineSpec, identity: Identity, others: Sequence[Identity] = ()) -> str:
    is_ambiguous = sum(each.title == identity.title for each in others) > 1
    return f"{identity.title} [{identity.label}]" if spec.label or is_ambiguous else identity.title
