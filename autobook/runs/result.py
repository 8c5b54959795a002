"""What a run tells its caller. Scores are shares from 0 to 1, and intervals are 95%."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from autobook.book.settings import Settings
from autobook.go.grid import Line
from autobook.matches.result import Performance
from autobook.rating.scores import Estimate
from autobook.runs.budget import Budget
from autobook.runs.gain import Gain, Trend, Verdict
from autobook.runs.state import Stage, State


class Activity(StrEnum):
    TRYING = "trying the engines"
    BUILDING = "building"
    CHECKING = "measuring"
    JUDGING = "measuring the final book"


@dataclass(frozen=True)
class Opponent:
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
    clock: str | None = None

    def as_json(self) -> dict[str, Any]:
        opponents = [vars(each) | {"baseline": each.baseline.as_json()} for each in self.opponents]
        nested = {"settings": self.settings.as_dict(), "budget": self.budget._asdict()}
        return vars(self) | nested | {"opponents": opponents}


@dataclass(frozen=True)
class Measurement:
    """The book after so many seconds of building."""

    built: float
    positions: int
    #: In a game, on average; None with no games.
    book_moves: float | None
    gain: Gain | None

    @classmethod
    def of(cls, stage: Stage, state: State) -> "Measurement":
        lengths = [each.book_moves for each in stage.performances if each]
        return cls(
            stage.built,
            stage.positions,
            sum(lengths) / len(lengths) if lengths else None,
            Gain.of(stage.performances, state.baselines),
        )

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"gain": self.gain and self.gain.as_json()}


class Growth(NamedTuple):
    """What the latest building added to the book's strength."""

    #: The seconds of building at the earlier of the two measurements.
    since: float
    elo: Estimate

    @classmethod
    def of(cls, stages: Sequence[Stage]) -> "Growth | None":
        measured = [each for each in stages if each.complete and any(each.performances)]
        if len(measured) < 2:
            return None
        # One doubling of the time seldom adds enough to be seen, so this goes back two.
        *others, last = measured
        earlier = min(others, key=lambda each: abs(each.built - last.built / 4))
        gain = Gain.of(last.performances, earlier.performances)
        return cls(earlier.built, gain.elo) if gain else None

    @property
    def trend(self) -> Trend:
        return Trend.of(self.elo)

    def as_json(self) -> dict[str, Any]:
        elo = {"elo": self.elo.value, "elo_interval": [self.elo.low, self.elo.high]}
        return {"trend": self.trend.value, "since": self.since, **elo}


class RunProgress(NamedTuple):
    activity: Activity
    seconds_left: float
    #: By this process, for the book and for measuring.
    played: int
    #: Of the whole book, while it is being built.
    book_games: int | None
    #: The build's forecast, or else the latest measurement.
    book_moves: float | None
    latest: Measurement | None
    growth: Growth | None


@dataclass(frozen=True)
class OpponentResult:
    name: str
    met: bool
    book_moves: float | None
    gain: Gain | None

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"gain": self.gain and self.gain.as_json()}


class Usage(NamedTuple):
    """One way to play from the book."""

    purpose: str
    text: str


@dataclass(frozen=True)
class RunResult:
    tryout: Tryout
    seconds: float
    #: What the book was built from.
    games: int
    values: int
    #: Whether the winner is proven from the start.
    solved: bool
    #: Oldest first. The last is of the final book.
    measurements: tuple[Measurement, ...]
    opponents: tuple[OpponentResult, ...]
    growth: Growth | None
    lines: tuple[Line, ...]
    usage: tuple[Usage, ...]
    warnings: tuple[str, ...]
    book: Path
    report: Path
    fbook: Path | None
    explorer: Path | None

    @property
    def final(self) -> Measurement:
        return self.measurements[-1]

    @property
    def verdict(self) -> Verdict:
        """One test, of the final book against all opponents together."""
        return self.final.gain.verdict if self.final.gain else Verdict.UNCLEAR

    def as_json(self) -> dict[str, Any]:
        files = {name: getattr(self, name) for name in ("book", "report", "fbook", "explorer")}
        return {
            "verdict": self.verdict.value,
            **self.final.as_json(),
            "seconds": self.seconds,
            "games": self.games,
            "values": self.values,
            "solved": self.solved,
            "opponents": [each.as_json() for each in self.opponents],
            "measurements": [each.as_json() for each in self.measurements],
            "growth": self.growth and self.growth.as_json(),
            "lines": [self.tryout.settings.grid.spell(line) for line in self.lines],
            "command": self.usage[0].text if self.usage else None,
            "warnings": list(self.warnings),
            **{name: path and str(path) for name, path in files.items()},
            "tryout": self.tryout.as_json(),
        }
