"""What a match found. Scores are shares from 0 to 1, and intervals are 95%."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from autobook.go.time_control import TimeControl
from autobook.rating.scores import Estimate


@dataclass(frozen=True)
class Rating:
    score: Estimate
    elo: Estimate

    def as_json(self) -> dict[str, Any]:
        return {
            "score": self.score.value,
            "interval": [self.score.low, self.score.high],
            "elo": self.elo.value,
            "elo_interval": [self.elo.low, self.elo.high],
        }


@dataclass(frozen=True)
class Score(Rating):
    """One player's rating over a set of games."""

    games: int
    #: Mirror images of a game are not distinct.
    distinct_games: int

    def as_json(self) -> dict[str, Any]:
        return {"games": self.games, "distinct_games": self.distinct_games, **super().as_json()}


@dataclass(frozen=True)
class TimeUse:
    """Under a clock. Seconds are means over the games."""

    seconds_used: float
    opponent_seconds_used: float
    #: The part of `seconds_used` that went on book moves, in a time baseline.
    seconds_charged: float
    lost_on_time: int
    won_on_time: int


@dataclass(frozen=True)
class Performance(Score):
    as_black: Score
    as_white: Score
    #: The player's book moves in a game, and the thinking time that they save, on average.
    book_moves: float
    seconds_saved: float
    #: With openings, how many pairs of games scored 0, 0.5, 1, 1.5 and 2 points.
    pairs: tuple[int, ...] | None
    time: TimeUse | None = None

    def as_json(self) -> dict[str, Any]:
        data = super().as_json()
        data |= {"as_black": self.as_black.as_json(), "as_white": self.as_white.as_json()}
        data |= {"book_moves": self.book_moves, "seconds_saved": self.seconds_saved}
        if self.pairs is not None:
            data["pairs"] = list(self.pairs)
        if self.time:
            data |= asdict(self.time)
        return data


@dataclass(frozen=True)
class SequentialTest:
    elo0: float
    elo1: float
    #: The log-likelihood ratio. The test ends when it reaches `bound` or `-bound`.
    llr: float
    bound: float
    #: H0 accepts `elo0`, and H1 accepts `elo1`.
    decision: Literal["H0", "H1"] | None


@dataclass(frozen=True)
class MatchResult:
    """It covers every run of the match, not only the last. Players are numbered from 0."""

    #: Each engine's name and version.
    players: tuple[str, ...]
    folder: Path
    #: Games of all pairings, the baseline's included.
    played: int
    planned: int
    voided: int
    adjudicated: int
    #: The first player's, against all the others together.
    performance: Performance
    #: The same without its book, and what the book gains.
    baseline: Performance | None
    gain: Rating | None
    sprt: SequentialTest | None
    #: For each two players, the performance of the first.
    pairings: Mapping[tuple[int, int], Performance]
    #: Each player's score against all the others.
    standings: tuple[Score, ...]
    clock: TimeControl | None = None
    #: The first player's when its book saves no time, and what the saved time gains.
    time_baseline: Performance | None = None
    time_gain: Rating | None = None

    @property
    def complete(self) -> bool:
        """False if it was stopped before its last game, or before its test had a decision."""
        return self.played >= self.planned or bool(self.sprt and self.sprt.decision)

    def as_json(self) -> dict[str, Any]:
        """What `autobook match --json` prints."""
        data = {"players": list(self.players), **self.performance.as_json()}
        data |= {"voided": self.voided, "adjudicated": self.adjudicated, "folder": str(self.folder)}
        data |= {"played": self.played, "planned": self.planned, "complete": self.complete}
        if self.baseline and self.gain:
            data |= {"baseline": self.baseline.as_json(), "difference": self.gain.as_json()}
        if self.clock:
            data["clock"] = str(self.clock)
        if self.time_baseline and self.time_gain:
            data["time_baseline"] = self.time_baseline.as_json()
            data["time_difference"] = self.time_gain.as_json()
        if self.sprt:
            data["sprt"] = asdict(self.sprt)
        if len(self.players) > 2:
            data["pairings"] = [
                {"players": list(players), **performance.as_json()}
                for players, performance in self.pairings.items()
            ]
            data["standings"] = [
                {"player": player, **score.as_json()} for player, score in enumerate(self.standings)
            ]
        return data
