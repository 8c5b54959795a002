"""From the results of a match's games to its figures. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Literal

import msgspec

from autobook.go.grid import BLACK, WHITE
from autobook.go.time_control import TimeControl
from autobook.matches.folder import GameResult
from autobook.matches.result import MatchResult, Performance, Rating, Score, SequentialTest, TimeUse
from autobook.matches.schedule import Matchup, Schedule
from autobook.rating.pairs import SuiteGame, sample_by_opening, samples_to_compare
from autobook.rating.scores import (
    SPRT_BOUND,
    Sample,
    Trial,
    compare,
    log_likelihood_ratio,
    standard_difference,
)

#: Scores that are further apart, in standard errors, are not one engine's. 1 in 2,000 by chance.
MOST_DIFFERENCE = 3.5


def sample_of(results: Iterable[GameResult]) -> Sample:
    """Without regard to openings."""
    return Sample.of(
        [
            Trial((r.pairing, r.identity), r.score, (r.pairing, r.number % 2), r.process)
            for r in sorted(results, key=lambda r: (r.sitting, r.number))
        ]
    )


def unmatched(schedule: Schedule, results: Iterable[GameResult]) -> list[GameResult]:
    """The games that lack a counterpart, with the book or in a baseline, from their own sitting.

    Without them, an engine that changes unseen has the same share of both sides of a gain.
    """
    wanted = Counter(matchup.players for matchup in schedule.matchups)
    sets = defaultdict(list)
    for result in results:
        if schedule.includes(result.pairing, result.number):
            sets[result.matchup.players, result.number, result.sitting].append(result)
    return [
        r for (players, *_), games in sets.items() if len(games) < wanted[players] for r in games
    ]


def contradicted(results: Sequence[GameResult]) -> list[GameResult]:
    """The games before the last sitting since which some pairing has plainly scored otherwise."""
    for sitting in sorted({result.sitting for result in results})[:0:-1]:
        for pairing in {result.pairing for result in results}:
            games = [result for result in results if result.pairing == pairing]
            earlier = sample_of(r for r in games if r.sitting < sitting)
            later = sample_of(r for r in games if r.sitting >= sitting)
            if standard_difference(earlier, later) > MOST_DIFFERENCE:
                return [result for result in results if result.sitting < sitting]
    return []


class Scoresheet:
    def __init__(
        self, schedule: Schedule, results: Iterable[GameResult], clock: TimeControl | None = None
    ) -> None:
        self._schedule, self._clock = schedule, clock
        self.played = [r for r in results if schedule.includes(r.pairing, r.number)]
        lone = set(unmatched(schedule, self.played))
        self._counted = [r for r in self.played if r not in lone] if lone else self.played
        if schedule.openings:
            # One game of a pair would bring its opening's advantage into the score.
            self._counted = [r for pair in _pairs(self._counted) if len(pair) == 2 for r in pair]

    def _of(self, *matchups: Matchup) -> list[GameResult]:
        keys = {matchup.key for matchup in matchups}
        return [result for result in self._counted if result.pairing in keys]

    def _of_first(self, *, baseline: bool = False, charged: bool = False) -> list[GameResult]:
        opponents = range(1, self._schedule.players)
        return self._of(*(Matchup(0, opponent, baseline, charged) for opponent in opponents))

    def _suite_games(self, results: Sequence[GameResult]) -> list[SuiteGame]:
        position = self._schedule.starting_position
        return [SuiteGame(position(r.number), (r.pairing, r.identity), r.score) for r in results]

    def _sample(self, results: Sequence[GameResult]) -> Sample:
        if self._schedule.openings:
            return _with_undecided(sample_by_opening(self._suite_games(results)), results)
        return _with_undecided(sample_of(results), results)

    def _score(self, results: Sequence[GameResult]) -> Score:
        return Score.of([self._sample(results)])

    def _with_book_and(self, baseline: Sequence[GameResult]) -> tuple[Sample, Sample]:
        booked = self._of_first()
        if not self._schedule.openings:
            return self._sample(booked), self._sample(baseline)
        first, second = samples_to_compare(self._suite_games(booked), self._suite_games(baseline))
        return _with_undecided(first, booked), _with_undecided(second, baseline)

    @property
    def first_players_score(self) -> float | None:
        results = self._of_first()
        return fmean(result.score for result in results) if results else None

    def sequential_test(self, elo0: float, elo1: float) -> SequentialTest:
        if self._schedule.has_baseline:
            samples = self._with_book_and(self._of_first(baseline=True))
            ratio = log_likelihood_ratio(*samples, elo0, elo1)
        else:
            ratio = log_likelihood_ratio(self._sample(self._of_first()), None, elo0, elo1)
        decision: Literal["H0", "H1"] | None = None
        if abs(ratio) >= SPRT_BOUND:
            decision = "H1" if ratio > 0 else "H0"
        return SequentialTest(elo0, elo1, ratio, SPRT_BOUND, decision)

    def _performance(self, results: Sequence[GameResult]) -> Performance:
        games, pairs = len(results) or 1, None
        if self._schedule.openings:
            half_points = [round(2 * sum(r.score for r in pair)) for pair in _pairs(results)]
            pairs = tuple(map(half_points.count, range(5)))
        return Performance(
            **vars(self._score(results)),
            as_black=self._score([r for r in results if r.number % 2 == BLACK]),
            as_white=self._score([r for r in results if r.number % 2 == WHITE]),
            book_moves=sum(r.book_moves for r in results) / games,
            seconds_saved=sum(r.book_moves * r.opening_seconds for r in results) / games,
            pairs=pairs,
            time=_time_use(results) if self._clock else None,
        )

    def _comparison(self, baseline: Sequence[GameResult]) -> tuple[Performance, Rating]:
        """A baseline's own figures, and what the games with the book gain over it."""
        booked, other = self._with_book_and(baseline)
        return self._performance(baseline), Rating(*compare([booked], [other]))

    def _standing(self, player: int) -> Score:
        others = range(self._schedule.players)
        as_first = self._of(*(Matchup(player, other) for other in others))
        as_second = self._of(*(Matchup(other, player) for other in others))
        return self._score(
            [*as_first, *(msgspec.structs.replace(r, score=1 - r.score) for r in as_second)]
        )

    def result(
        self, names: Sequence[str], folder: Path, voided: int, sprt: SequentialTest | None
    ) -> MatchResult:
        schedule = self._schedule
        baseline = gain = time_baseline = time_gain = None
        if schedule.has_baseline:
            baseline, gain = self._comparison(self._of_first(baseline=True))
        if schedule.has_time_baseline:
            time_baseline, time_gain = self._comparison(self._of_first(charged=True))
        return MatchResult(
            players=tuple(names),
            folder=folder,
            played=len(self.played),
            planned=schedule.total,
            voided=voided,
            adjudicated=sum(result.adjudicated for result in self.played),
            undecided=sum(result.undecided for result in self.played),
            performance=self._performance(self._of_first()),
            baseline=baseline,
            gain=gain,
            sprt=sprt,
            pairings={
                (matchup.first, matchup.second): self._performance(self._of(matchup))
                for matchup in schedule.matchups
                if not matchup.baseline and not matchup.charged
            },
            standings=tuple(map(self._standing, range(schedule.players))),
            clock=self._clock,
            time_baseline=time_baseline,
            time_gain=time_gain,
        )


def _with_undecided(sample: Sample, results: Sequence[GameResult]) -> Sample:
    return sample._replace(undecided=sum(result.undecided for result in results))


def _time_use(results: Sequence[GameResult]) -> TimeUse:
    games, seconds = len(results) or 1, [r.seconds for r in results if r.seconds]
    return TimeUse(
        seconds_used=sum(own for own, _ in seconds) / games,
        opponent_seconds_used=sum(other for _, other in seconds) / games,
        seconds_charged=sum(r.charged_seconds for r in results) / games,
        lost_on_time=sum(r.on_time and r.score == 0 for r in results),
        won_on_time=sum(r.on_time and r.score == 1 for r in results),
    )


def _pairs(results: Iterable[GameResult]) -> Iterable[list[GameResult]]:
    pairs = defaultdict(list)
    for result in results:
        pairs[result.pairing, result.number // 2].append(result)
    return pairs.values()
