"""From a match's games to its figures. Scores are shares from 0 to 1, and intervals are 95%."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec

from autobook.go.grid import BLACK, WHITE
from autobook.go.time_control import TimeControl
from autobook.matches.folder import GameResult, sample_of, unmatched
from autobook.matches.schedule import Matchup, Schedule
from autobook.rating.pairs import SuiteGame, sample_by_opening, samples_to_compare
from autobook.rating.scores import SPRT_BOUND, Interval, Sample, compare, log_likelihood_ratio, rate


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


@dataclass
class MatchResult:
    """Players are numbered from 0."""

    #: Each engine's name and version.
    players: Sequence[str]
    folder: Path
    schedule: Schedule
    #: Of all pairings, the baselines' included.
    games: Sequence[GameResult]
    clock: TimeControl | None = None
    voided: int = 0
    sprt: SequentialTest | None = None
    #: Of the games of earlier sittings: those that count, and those that this one set aside.
    resumed: int = 0
    set_aside: int = 0

    @property
    def played(self) -> int:
        return len(self.games)

    @property
    def planned(self) -> int:
        return self.schedule.total

    @property
    def adjudicated(self) -> int:
        return sum(game.adjudicated for game in self.games)

    @cached_property
    def _counted(self) -> list[GameResult]:
        lone = set(unmatched(self.schedule, self.games))
        games = [game for game in self.games if not (lone and game in lone)]
        if self.schedule.openings:
            # One game of a pair would bring its opening's advantage into the score.
            return [game for pair in _pairs(games) if len(pair) == 2 for game in pair]
        return games

    def _of(self, matchups: Iterable[Matchup]) -> list[GameResult]:
        keys = {matchup.key for matchup in matchups}
        return [game for game in self._counted if game.pairing in keys]

    def of_first(self, *, baseline: bool = False, charged: bool = False) -> list[GameResult]:
        """The first player's games against all the others."""
        return self._of(Matchup(0, other, baseline, charged) for other in range(len(self.players)))

    def _in_suite(self, games: Sequence[GameResult]) -> list[SuiteGame]:
        start = self.schedule.starting_position
        return [
            SuiteGame(start(g.number), (g.pairing, g.identity), g.score, g.undecided) for g in games
        ]

    def _sample(self, games: Sequence[GameResult]) -> Sample:
        return (
            sample_by_opening(self._in_suite(games)) if self.schedule.openings else sample_of(games)
        )

    def _with_book_and(self, baseline: Sequence[GameResult]) -> tuple[Sample, Sample]:
        if self.schedule.openings:
            return samples_to_compare(self._in_suite(self.of_first()), self._in_suite(baseline))
        return sample_of(self.of_first()), sample_of(baseline)

    def _performance(self, games: Sequence[GameResult]) -> Performance:
        def mean(values: Iterable[float]) -> float:
            return sum(values) / (len(games) or 1)

        half_points = [round(2 * sum(game.score for game in pair)) for pair in _pairs(games)]
        time = TimeUse(
            seconds_used=mean(game.seconds[0] for game in games if game.seconds),
            opponent_seconds_used=mean(game.seconds[1] for game in games if game.seconds),
            seconds_charged=mean(game.charged_seconds for game in games),
            lost_on_time=sum(game.on_time and game.score == 0 for game in games),
            won_on_time=sum(game.on_time and game.score == 1 for game in games),
        )
        return Performance(
            **vars(Score.of([self._sample(games)])),
            as_black=Score.of([self._sample([g for g in games if g.number % 2 == BLACK])]),
            as_white=Score.of([self._sample([g for g in games if g.number % 2 == WHITE])]),
            book_moves=mean(game.book_moves for game in games),
            seconds_saved=mean(game.book_moves * game.opening_seconds for game in games),
            pairs=tuple(map(half_points.count, range(5))) if self.schedule.openings else None,
            time=time if self.clock else None,
        )

    @cached_property
    def performance(self) -> Performance:
        return self._performance(self.of_first())

    def comparison(self, *, charged: bool) -> tuple[Performance, Rating] | None:
        """The figures of the baseline or the time baseline, and what the book gains over it."""
        if Matchup(0, 1, not charged, charged) not in self.schedule.matchups:
            return None
        games = self.of_first(baseline=not charged, charged=charged)
        booked, other = self._with_book_and(games)
        return self._performance(games), Rating(*compare([booked], [other]))

    def sequential_test(self, elo0: float, elo1: float) -> SequentialTest:
        if Matchup(0, 1, baseline=True) in self.schedule.matchups:
            samples = self._with_book_and(self.of_first(baseline=True))
            ratio = log_likelihood_ratio(*samples, elo0, elo1)
        else:
            ratio = log_likelihood_ratio(self._sample(self.of_first()), None, elo0, elo1)
        if abs(ratio) < SPRT_BOUND:
            return SequentialTest(elo0, elo1, ratio, SPRT_BOUND, None)
        return SequentialTest(elo0, elo1, ratio, SPRT_BOUND, "H1" if ratio > 0 else "H0")

    @property
    def pairings(self) -> dict[tuple[int, int], Performance]:
        """For each two players, the performance of the first."""
        players = (matchup.players for matchup in self.schedule.matchups)
        return {two: self._performance(self._of([Matchup(*two)])) for two in players}

    @property
    def standings(self) -> list[Score]:
        """Each player's score against all the others."""
        players, scores = range(len(self.players)), []
        for player in players:
            games = self._of(Matchup(player, other) for other in players)
            for game in self._of(Matchup(other, player) for other in players):
                games.append(msgspec.structs.replace(game, score=1 - game.score))
            scores.append(Score.of([self._sample(games)]))
        return scores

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
        for prefix, charged in ("", False), ("time_", True):
            if found := self.comparison(charged=charged):
                data[f"{prefix}baseline"] = found[0].as_json()
                data[f"{prefix}difference"] = found[1].as_json()
        if self.clock:
            data["clock"] = str(self.clock)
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


def _pairs(games: Iterable[GameResult]) -> Iterable[list[GameResult]]:
    pairs = defaultdict(list)
    for game in games:
        pairs[game.pairing, game.number // 2].append(game)
    return pairs.values()
