"""What a match found, as JSON and as text. Scores are shares from 0 to 1, and intervals are 95%."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from autobook.go.time_control import TimeControl
from autobook.rating.scores import Interval, Sample, rate


@dataclass(frozen=True)
class Rating:
    score: Interval
    elo: Interval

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

    #: Several have equal weight.
    samples: tuple[Sample, ...]

    @staticmethod
    def of(samples: Sequence[Sample]) -> "Score":
        return Score(*rate(samples), tuple(samples))

    @property
    def games(self) -> int:
        return sum(each.games for each in self.samples)

    @property
    def distinct_games(self) -> int:
        """Mirror images of a game are not distinct."""
        return sum(each.distinct for each in self.samples)

    @property
    def undecided(self) -> int:
        return sum(each.undecided for each in self.samples)

    def as_json(self) -> dict[str, Any]:
        counts = {"games": self.games, "distinct_games": self.distinct_games}
        return counts | {"undecided": self.undecided} | super().as_json()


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
    """Players are numbered from 0."""

    #: Each engine's name and version.
    players: tuple[str, ...]
    folder: Path
    #: Games of all pairings, the baseline's included.
    played: int
    planned: int
    voided: int
    adjudicated: int
    undecided: int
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
    #: Earlier games that this sitting found it cannot count.
    set_aside: int = 0
    #: Those of `played` that are of earlier sittings.
    resumed: int = 0

    @property
    def complete(self) -> bool:
        """False if it was stopped before its last game, or before its test had a decision."""
        return self.played >= self.planned or bool(self.sprt and self.sprt.decision)

    def as_json(self) -> dict[str, Any]:
        """What `autobook match --json` prints."""
        data = {"players": list(self.players), **self.performance.as_json()}
        data |= {"voided": self.voided, "adjudicated": self.adjudicated, "folder": str(self.folder)}
        data |= {"played": self.played, "planned": self.planned, "complete": self.complete}
        data |= {"set_aside": self.set_aside, "resumed": self.resumed}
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


def _row(label: str, rating: Rating, sign: str = "") -> str:
    score, elo = rating.score, rating.elo
    share = f"{score.value:{sign}6.1%} ({score.low:{sign}.1%} to {score.high:{sign}.1%})"
    row = f"{label:<14}{share:<28}{elo.value:+5.0f} Elo ({elo.low:+.0f} to {elo.high:+.0f})"
    if not isinstance(rating, Score):
        return row
    if not rating.games:
        return f"{label:<14}no games"
    return f"{row:<70}{rating.games:,} games, {rating.distinct_games:,} distinct"


def _performance_rows(label: str, performance: Performance) -> list[str]:
    rows = [
        _row(label, performance),
        _row("  as Black", performance.as_black),
        _row("  as White", performance.as_white),
    ]
    if performance.pairs is not None:
        counts = ", ".join(map(str, performance.pairs))
        rows.append(f"{'  pairs':<15}{counts} scored 0, 0.5, 1, 1.5, 2")
    if time := performance.time:
        rows.append(
            f"{'  time':<15}{time.seconds_used:.2f} s a game against "
            f"{time.opponent_seconds_used:.2f} s; "
            f"lost {time.lost_on_time:,} and won {time.won_on_time:,} on time"
        )
    return rows


def _test_line(test: SequentialTest) -> str:
    verdict = {
        "H1": f"nearer {test.elo1:+g} Elo than {test.elo0:+g}",
        "H0": f"nearer {test.elo0:+g} Elo than {test.elo1:+g}",
        None: "undecided",
    }[test.decision]
    return f"SPRT: {verdict} (LLR {test.llr:.2f}, bounds ±{test.bound:.2f})"


def _round_robin_rows(result: MatchResult) -> list[str]:
    ranked = sorted(enumerate(result.standings, 1), key=lambda each: -each[1].score.value)
    return [
        "",
        *(f"{number}: {name}" for number, name in enumerate(result.players, 1)),
        "",
        *(_row(f"{a + 1} v {b + 1}", score) for (a, b), score in result.pairings.items()),
        "",
        *(_row(f"{number} v all", score) for number, score in ranked),
    ]


def as_text(result: MatchResult, *, with_book: bool) -> str:
    """`with_book` is whether the first player had a book."""
    first, *others = result.players
    clock = f", with a clock of {result.clock}" if result.clock else ""
    lines = [f"{first} against {', '.join(others)}{clock}; intervals are 95%"]
    if not result.complete:
        lines.append(
            f"Stopped after {result.played:,} of {result.planned:,} games. "
            "Run the same command to resume."
        )
    lines += ["", *_performance_rows("With book" if with_book else "Score", result.performance)]
    if result.baseline and result.gain:
        lines += [*_performance_rows("No book", result.baseline), _row("Gain", result.gain, "+")]
    if result.time_baseline and result.time_gain:
        lines += _performance_rows("No time saved", result.time_baseline)
        lines.append(_row("Time's worth", result.time_gain, "+"))
    if with_book:
        moves, saved = result.performance.book_moves, result.performance.seconds_saved
        lines += ["", f"The book plays {moves:.1f} moves a game, and saves {saved:.2f} s a game."]
    if result.time_baseline and (time := result.time_baseline.time):
        lines.append(f"With no time saved, its moves took {time.seconds_charged:.2f} s a game.")
    if result.voided:
        lines.append(f"{result.voided:,} voided games were played again.")
    if result.set_aside:
        lines.append(f"{result.set_aside:,} earlier games were set aside.")
    if result.resumed:
        lines.append(f"{result.resumed:,} of the {result.played:,} games are of earlier sittings.")
    if result.undecided:
        lines.append(
            f"{result.undecided:,} games have no sure winner, and the intervals allow for either. "
            "A --referee decides such games."
        )
    if result.adjudicated:
        lines.append(f"The referee ended {result.adjudicated:,} of {result.played:,} games early.")
    if result.sprt:
        lines.append(_test_line(result.sprt))
    if len(others) > 1:
        lines += _round_robin_rows(result)
    return "".join(f"{line}\n" for line in lines)
