"""A run's main loop: build, measure, build on, and at last export and judge."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from autobook.book.records import content_id
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.building.build import BuildResult, run_build
from autobook.building.options import BuildOptions
from autobook.errors import Warn
from autobook.model.playing import Chooser
from autobook.options.config_file import Config
from autobook.play.runner import Roster
from autobook.reading.books import chosen_entries, reading
from autobook.runs.budget import Budget, closing_margin
from autobook.runs.clock import Clock
from autobook.runs.exports import write_exports
from autobook.runs.folder import RunFolder
from autobook.runs.games import Measurer
from autobook.runs.result import Activity, Growth, Measurement, RunProgress
from autobook.runs.state import Exports, Stage, State, games_played
from autobook.store.folder import Folder

#: A planned check is dropped unless the book has been built this much longer than at the last.
LEAST_GROWTH = 1.4
#: The exports are given this many times the last reading of the book, which has since doubled.
EXPORT_FACTOR = 8
#: The final games come in rounds, which start the engines again and leave a little time over.
JUDGING_FACTOR = 1.1


@dataclass
class Stages:
    config: Config
    settings: Settings
    roster: Roster
    workers: int
    seconds: float
    state: State
    folder: RunFolder
    clock: Clock
    gtp_log: Path | None
    warn: Warn
    on_progress: Callable[[RunProgress], None]
    on_measurement: Callable[[Measurement, Growth | None], None]

    def __post_init__(self) -> None:
        self._activity, self._played = Activity.TRYING, 0
        self._deadline = self.seconds - closing_margin(self.seconds)
        self._measurer = Measurer(
            self.config, self.settings, self.state, self.clock,
            self.folder.path / f"games-{self.state.id}", self.gtp_log, self.warn, self._report,
        )  # fmt: skip

    def try_out(self) -> None:
        self._measurer.try_out(self.seconds, self.workers)

    def finish(self) -> None:
        state = self.state
        if state.closed_for is None or self.seconds > state.closed_for:
            state.closed_for, state.finished = None, False
            self._build_and_check()
            state.closed_for = self.seconds
        if not state.finished:
            self._activity = Activity.JUDGING
            stage, book = self._read_book(final=True)
            if book:
                self._measurer.measure_until(stage, book, self._deadline)
            stage.complete = state.finished = True

    def _build_and_check(self) -> None:
        state, passed = self.state, 0.0
        while True:
            budget = Budget.of(self.seconds, state.costs)
            checked = max([0.0, *(stage.built for stage in state.stages if stage.complete)])
            after = LEAST_GROWTH * max(checked, passed)
            due = next((each for each in budget.checks if each > after), None)
            end = self._end_of_building(budget)
            left = end - self.clock.now()
            if due is None or LEAST_GROWTH * due > state.built + left:
                self._build(left, end)
                return
            if not self._build(due - state.built, end):
                return
            self._check(budget, end)
            passed = due

    def _end_of_building(self, budget: Budget) -> float:
        state, games = self.state, budget.final_games
        judging = state.costs.to_reach(games, games_played(state.baselines))
        judging += state.costs.to_reach(games, [0] * len(state.baselines))
        exporting = max(self.seconds / 100, EXPORT_FACTOR * state.reading_seconds)
        return self._deadline - JUDGING_FACTOR * judging - exporting

    def _build(self, seconds: float, deadline: float) -> bool:
        """False if the game is solved, so that nothing is left to build."""
        config, state, clock = self.config, self.state, self.clock
        # The build's own limit leaves out the engines' start, and lets games in hand finish.
        seconds -= state.start_seconds + max(state.costs.games) * self.workers / 2
        if seconds <= 0:
            return True
        self._activity = Activity.BUILDING
        workers, scheduler, (authority, certificate, key) = config.placement
        options = BuildOptions(
            **self.settings.as_dict(), seconds=seconds, advisor=config.advisor,
            referee=config.referee, move_timeout=config.move_timeout, workers=workers,
            scheduler=scheduler, tls_ca_file=authority, tls_cert=certificate, tls_key=key,
            gtp_log=self.gtp_log, clock=config.clock,
        )  # fmt: skip
        offset, counted, solved = state.built - clock.now(), 0, False

        def note(so_far: BuildResult) -> None:
            nonlocal counted, solved
            state.built = offset + clock.now()
            self._report(so_far.played - counted, so_far)
            counted, solved = so_far.played, so_far.proven is not None

        with clock.until(deadline) as stop:
            players = config.engine, *config.opponents
            note(
                run_build(
                    players, config.book, options, warn=self.warn, stop=stop, on_progress=note
                )
            )
        return not solved

    def _check(self, budget: Budget, deadline: float) -> None:
        self._activity = Activity.CHECKING
        stage, book = self._read_book(final=False)
        if book:
            # These games without a book are the final figure's too, so they cost nothing more.
            baseline = min(budget.final_games, 3 * budget.check_games)
            self._measurer.measure(stage, book, budget.check_games, baseline, deadline)
        stage.complete = True
        self.on_measurement(Measurement.of(stage, self.state), Growth.of(self.state.stages))

    def _read_book(self, *, final: bool) -> tuple[Stage, Repertoire]:
        """The final files come from the same reading, so they hold what is measured."""
        state, began, entries = self.state, self.clock.now(), []
        if final:
            self.folder.remove_outputs()
            state.exports = Exports(met=[False] * len(state.baselines))
        if Folder.find(self.config.book):
            with reading(self.config.book, self.warn) as book:
                entries = list(chosen_entries(book, Chooser(book)))
                state.reading_seconds = self.clock.now() - began
                if final:
                    state.exports = write_exports(book, self.roster.players, self.folder)
        digest, last = content_id(entries)[:8], state.stages[-1] if state.stages else None
        if last is None or (last.built, last.book) != (state.built, digest):
            state.stages = [stage for stage in state.stages if stage.complete]
            state.stages.append(
                Stage(state.built, digest, len(entries), [None] * len(state.baselines))
            )
        return state.stages[-1], Repertoire(self.settings, entries)

    def _report(self, games: int, build: BuildResult | None = None) -> None:
        self._played += games
        state = self.state
        shown = [stage for stage in state.stages if stage.complete or all(stage.performances)]
        latest = Measurement.of(shown[-1], state) if shown else None
        book_moves = (build.book_moves if build else None) or (latest and latest.book_moves)
        self.on_progress(
            RunProgress(
                self._activity, self.seconds - self.clock.now(), self._played,
                build.games if build else None, book_moves or None, latest, Growth.of(state.stages),
            )
        )  # fmt: skip
