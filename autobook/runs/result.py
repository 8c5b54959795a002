"""What a run tells its caller, and when a gain counts as shown. No I/O.

Scores are shares from 0 to 1, and intervals are 95%.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from statistics import NormalDist, fmean
from typing import Any, NamedTuple

from autobook.book.settings import Settings
from autobook.matches.result import Performance, Rating, Score
from autobook.model import DEFAULT_SAFETY
from autobook.rating.scores import Z95, Interval, compare, difference, elo
from autobook.runs.budget import Budget
from autobook.runs.exports import Exports, without_home
from autobook.runs.state import RunState, Stage

#: Fewer games than this, with the book or without, give no figure and no verdict.
FEWEST_TO_JUDGE = 10
#: More time has stopped paying once it is known to bring less Elo than this.
WORTHWHILE = 30.0
#: The rival also plays the book at this safety.
SAFEST = 1.0
_Z_POWER = NormalDist().inv_cdf(0.9)


class RunVerdict(StrEnum):
    GAIN = "gain"
    LOSS = "loss"
    UNCLEAR = "unclear"


class Trend(StrEnum):
    RISING = "rising"
    LEVEL = "level"
    UNCLEAR = "unclear"

    @classmethod
    def of(cls, change: Interval) -> "Trend":
        if change.low > 0:
            return cls.RISING
        return cls.LEVEL if change.high < WORTHWHILE else cls.UNCLEAR


@dataclass(frozen=True)
class Gain(Rating):
    """One set of games over another. Each opponent has equal weight, whatever its games."""

    after: Score
    before: Score

    @classmethod
    def of(cls, after: Sequence[Score | None], before: Sequence[Score | None]) -> "Gain | None":
        """By opponent. One that lacks games on either side is left out. None for too few games."""
        pairs = [(a, b) for a, b in zip(after, before, strict=True) if a and b and a.games]
        first = [sample for each, _ in pairs for sample in each.samples]
        second = [sample for _, each in pairs for sample in each.samples]
        if min(sum(each.games for each in side) for side in (first, second)) < FEWEST_TO_JUDGE:
            return None
        return cls(*compare(first, second), Score.of(first), Score.of(second))

    @property
    def verdict(self) -> RunVerdict:
        if self.elo.low > 0:
            return RunVerdict.GAIN
        return RunVerdict.LOSS if self.elo.high < 0 else RunVerdict.UNCLEAR

    def as_json(self) -> dict[str, Any]:
        sides = {"with_book": self.after.as_json(), "baseline": self.before.as_json()}
        return super().as_json() | sides


def visible_gain(games: int) -> float:
    """The Elo that so many distinct games each way show 9 times in 10, between level engines."""
    return elo(0.5 + (Z95 + _Z_POWER) * math.sqrt(0.5 / games))


class _Fields:
    def as_json(self) -> dict[str, Any]:
        return {
            name: value.as_json() if isinstance(value, Rating) else value
            for name, value in vars(self).items()
        }


@dataclass(frozen=True)
class Opponent(_Fields):
    name: str
    #: Whether the build plays it.
    in_build: bool
    #: On one worker.
    game_seconds: float
    #: The engine's, without a book.
    baseline: Performance


@dataclass(frozen=True)
class Tryout:
    """What the first games showed, and the plan that follows from their speed."""

    settings: Settings
    engine: str
    advisor: str | None
    #: Whether the advisor, or else the engine, gives win rates or scores.
    has_values: bool
    opponents: tuple[Opponent, ...]
    workers: int
    seconds: float
    budget: Budget
    #: The shortest time limit that leaves enough games for the final figure.
    seconds_needed: float
    #: As `--clock` takes it.
    clock: str | None
    safety: float

    def as_json(self) -> dict[str, Any]:
        opponents = [each.as_json() for each in self.opponents]
        nested = {"settings": self.settings.as_dict(), "budget": self.budget._asdict()}
        return vars(self) | nested | {"opponents": opponents}


@dataclass(frozen=True)
class Measurement(_Fields):
    """The book after so many seconds of building."""

    built: float
    positions: int
    #: In a game, on average; None with no games.
    book_moves: float | None
    gain: Gain | None

    @classmethod
    def of(cls, stage: Stage) -> "Measurement":
        lengths = [each.book_moves for each in stage.performances if each]
        book_moves = fmean(lengths) if lengths else None
        gain = Gain.of(stage.performances, stage.baselines)
        return cls(stage.built, stage.positions, book_moves, gain)


class Growth(NamedTuple):
    """What the latest building added to the book's strength."""

    #: The seconds of building at the earlier of the two measurements.
    since: float
    elo: Interval

    @classmethod
    def of(cls, state: RunState) -> "Growth | None":
        gains = ((each, Measurement.of(each).gain) for each in state.stages if each.complete)
        measured = [(stage, gain) for stage, gain in gains if gain]
        if len(measured) < 2 or (state.finished and measured[-1][0] is not state.stages[-1]):
            return None
        # One doubling of the time seldom adds enough to be seen, so this goes back two.
        *others, (last, after) = measured
        earlier, before = min(others, key=lambda each: abs(each[0].built - last.built / 4))
        return cls(earlier.built, difference(after.elo, before.elo))

    @property
    def trend(self) -> Trend:
        return Trend.of(self.elo)

    def as_json(self) -> dict[str, Any]:
        elo = {"elo": self.elo.value, "elo_interval": [self.elo.low, self.elo.high]}
        return {"trend": self.trend.value, "since": self.since, **elo}


@dataclass(frozen=True)
class OpponentResult(_Fields):
    name: str
    met: bool
    book_moves: float | None
    gain: Gain | None


@dataclass(frozen=True)
class RivalGain(_Fields):
    """The book at one safety, and no book, each against a counter-book of so many positions."""

    safety: float
    positions: int
    gain: Gain


@dataclass(frozen=True)
class RunResult:
    tryout: Tryout
    state: RunState
    exports: Exports
    book: Path
    report: Path

    @property
    def seconds(self) -> float:
        return self.state.spent

    @property
    def measurements(self) -> list[Measurement]:
        """Oldest first. The last is of the final book."""
        return list(map(Measurement.of, self.state.stages))

    @property
    def growth(self) -> Growth | None:
        return Growth.of(self.state)

    @property
    def opponents(self) -> list[OpponentResult]:
        final, found = self.state.stages[-1], []
        for index, (each, met) in enumerate(
            zip(self.tryout.opponents, self.exports.met, strict=True)
        ):
            after, before = final.performances[index], final.baselines[index]
            book_moves = after.book_moves if after else None
            found.append(OpponentResult(each.name, met, book_moves, Gain.of([after], [before])))
        return found

    @property
    def rival(self) -> tuple[RivalGain, ...]:
        """The lowest safety first. Empty if it was not measured."""
        games = {each.safety: each for each in self.state.stages[-1].rival or ()}
        control = games[None].performance if None in games else None
        return tuple(
            RivalGain(safety, each.positions, gain)
            for safety, each in games.items()
            if safety is not None and (gain := Gain.of([each.performance], [control]))
        )

    @property
    def final(self) -> Measurement:
        return self.measurements[-1]

    @property
    def verdict(self) -> RunVerdict:
        """One test, of the final book against all opponents together."""
        return self.final.gain.verdict if self.final.gain else RunVerdict.UNCLEAR

    @property
    def safety_gain(self) -> Gain | None:
        """Against the rival, of the safest play over that at the run's safety."""
        scores = [[each.gain.after] for each in self.rival]
        return Gain.of(scores[1], scores[0]) if len(scores) == 2 else None

    @property
    def server_safety(self) -> float:
        """The higher of the default and the run's, unless games show the safest to be better."""
        is_better = self.safety_gain and self.safety_gain.verdict is RunVerdict.GAIN
        return SAFEST if is_better else max(DEFAULT_SAFETY, self.tryout.safety)

    def as_json(self) -> dict[str, Any]:
        """What `autobook run --json` prints."""
        exports = self.exports
        files = {"book": self.book, "report": self.report}
        files_if_any = files | {"fbook": exports.fbook, "explorer": exports.explorer}
        return {
            "verdict": self.verdict.value,
            **self.final.as_json(),
            "seconds": self.seconds,
            "games": exports.games,
            "values": exports.values,
            "solved": exports.solved,
            "opponents": [each.as_json() for each in self.opponents],
            "measurements": [each.as_json() for each in self.measurements],
            "growth": self.growth and self.growth.as_json(),
            "rival": [each.as_json() for each in self.rival],
            "safety": {
                "fixed_opponent": 0.0,
                "estimated_cost": exports.cost_of_safety,
                "public_server": self.server_safety,
            },
            "lines": [self.tryout.settings.grid.spell(line) for line in exports.lines],
            "command": exports.usage[0].text if exports.usage else None,
            "warnings": exports.warnings,
            **{name: path and without_home(path) for name, path in files_if_any.items()},
            "tryout": self.tryout.as_json(),
        }
