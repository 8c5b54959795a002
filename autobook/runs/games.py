"""A run's measuring games. They are matches, so none of them enters the book."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.errors import AutobookError, Warn
from autobook.matches.running import MatchOptions, MatchProgress, run_match
from autobook.options.config_file import Config
from autobook.runs.budget import MOST_FINAL_GAMES
from autobook.runs.clock import Clock
from autobook.runs.state import Stage, State, games_played

TRYOUT_GAMES, FEWEST_TRYOUT_GAMES = 20, 2
#: The tryout ends early after this share of the time, or these seconds.
TRYOUT_SHARE, TRYOUT_SECONDS = 0.05, 120.0
#: The final games are ordered in rounds, each for this share of the time that is left. So every
#: opponent has games even if the machine slows down, and the deadline seldom cuts one short.
FINAL_ROUNDS = 0.5, 0.85, 0.85


@dataclass
class Measurer:
    config: Config
    settings: Settings
    state: State
    clock: Clock
    folder: Path
    gtp_log: Path | None
    warn: Warn
    #: Called a few times a second, with the number of games since the last call.
    on_games: Callable[[int], None]

    def try_out(self, seconds: float, workers: int) -> None:
        """The first games without a book, which also count in the final figure."""
        state, opponents = self.state, self.config.all_opponents
        patience = min(TRYOUT_SECONDS, TRYOUT_SHARE * seconds) / len(opponents)
        games = max(TRYOUT_GAMES, 2 * workers)
        for index, opponent in enumerate(opponents):
            timing = state.timings[index]
            # A killed attempt may have left all of these games, but only new ones can be timed.
            for target in (games, 2 * games, MOST_FINAL_GAMES):
                if not timing.games:
                    self._play(index, target, seconds / 2, patience=patience)
            if not timing.games:
                raise AutobookError(
                    f"no game against {opponent.command!r} ended in half of the time; "
                    "give a longer --time, or make the engines faster"
                )

    def measure(
        self, stage: Stage, book: Repertoire, games: int, baseline_games: int, deadline: float
    ) -> None:
        """Bring the games against each opponent up to these numbers."""
        for index in range(len(stage.performances)):
            if games_played(stage.performances)[index] < games:
                self._play(index, games, deadline, stage=stage, book=book)
            if games_played(self.state.baselines)[index] < baseline_games:
                self._play(index, baseline_games, deadline)

    def measure_until(self, stage: Stage, book: Repertoire, deadline: float) -> None:
        state = self.state
        for share in FINAL_ROUNDS:
            seconds = share * (deadline - self.clock.now())
            played = games_played(stage.performances), games_played(state.baselines)
            games = max(2, state.costs.affordable(seconds, MOST_FINAL_GAMES, *played))
            self.measure(stage, book, games, games, deadline)

    def _play(
        self,
        index: int,
        games: int,
        deadline: float,
        *,
        stage: Stage | None = None,
        book: Repertoire | None = None,
        patience: float | None = None,
    ) -> None:
        """After `patience` seconds, a few games are enough."""
        config, settings, state, clock = self.config, self.settings, self.state, self.clock
        name = f"book-{stage.built:.0f}s-{stage.book}" if stage else "no-book"
        workers, scheduler, tls = config.placement
        options = MatchOptions(
            games=games, size=settings.size, komi=settings.komi, rules=settings.rules,
            handicap=settings.handicap, referee=config.referee, move_timeout=config.move_timeout,
            out=self.folder / f"opponent-{index + 1}" / name, workers=workers, scheduler=scheduler,
            tls_ca_file=tls[0], tls_cert=tls[1], tls_key=tls[2],
            gtp_log=self.gtp_log, clock=config.clock,
        )  # fmt: skip
        called = clock.now()
        if called >= deadline:
            return
        #: When the count of games changed, and to what. The first is from before any new game.
        counts: list[tuple[float, int]] = []

        def note(progress: MatchProgress) -> None:
            self.on_games(progress.played - counts[-1][1] if counts else 0)
            if not counts or progress.played != counts[-1][1]:
                counts.append((clock.now(), progress.played))
            began, before = counts[0]
            has_games = progress.played - before >= FEWEST_TRYOUT_GAMES
            if patience is not None and has_games and clock.now() - began > patience:
                stop.set()

        with clock.until(deadline) as stop:
            players = config.engine, config.all_opponents[index]
            result = run_match(
                players, options, book=book, warn=self.warn, on_progress=note, stop=stop
            )
            (began, before), (ended, after) = counts[0], counts[-1]
            if result.played:
                (stage.performances if stage else state.baselines)[index] = result.performance
            if after > before:
                state.timings[index].add(after - before, ended - began)
            state.start_seconds = began - called
