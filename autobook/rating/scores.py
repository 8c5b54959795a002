"""Scores, intervals, Elo and the sequential test. No I/O."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from statistics import NormalDist
from typing import NamedTuple

Z95 = NormalDist().inv_cdf(0.975)
#: Wald's bound for 5% errors of either kind.
SPRT_BOUND = math.log(0.95 / 0.05)
#: Keeps Elo finite: about 1,200 either way.
EDGE = 0.001


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Sample(NamedTuple):
    games: int
    distinct: int
    score: float
    #: How many independent games would give as much information.
    effective: float

    @classmethod
    def of(cls, games: Sequence[tuple[Hashable, float]]) -> "Sample":
        """Each game is what identifies it, and its score. Copies of one game are one cluster."""
        if not games:
            return cls(0, 0, 0.5, 0.0)
        copies = Counter(identity for identity, _ in games)
        score = sum(points for _, points in games) / len(games)
        # Kish's effective sample size.
        return cls(len(games), len(copies), score, len(games) ** 2 / _squares(copies))

    def interval(self) -> Estimate:
        return wilson(self.score, self.effective)

    def elo(self) -> Estimate:
        return Estimate(*map(elo, self.interval()))


def _squares(copies: Counter[Hashable]) -> int:
    return sum(count * count for count in copies.values())


def wilson(score: float, games: float) -> Estimate:
    """The 95% interval. A draw varies less than a win or a loss, so with draws it errs wide."""
    if not games:
        return Estimate(score, 0.0, 1.0)
    spread = Z95**2 / games
    centre = (score + spread / 2) / (1 + spread)
    half = math.sqrt(spread * score * (1 - score) + spread**2 / 4) / (1 + spread)
    return Estimate(score, max(0.0, centre - half), min(1.0, centre + half))


def elo(score: float) -> float:
    score = min(1 - EDGE, max(EDGE, score))
    return 400 * math.log10(score / (1 - score))


def expected_score(rating: float) -> float:
    return 1 / (1 + math.pow(10, -rating / 400))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """First minus second, by Newcombe's method of combining the two intervals."""
    value = first.value - second.value
    return Estimate(
        value,
        value - math.hypot(first.value - first.low, second.high - second.value),
        value + math.hypot(first.high - first.value, second.value - second.low),
    )


def _log_likelihood(sample: Sample, rating: float) -> float:
    chance = expected_score(rating)
    return sample.effective * (
        sample.score * math.log(chance) + (1 - sample.score) * math.log(1 - chance)
    )


def log_likelihood_ratio(sample: Sample, baseline: Sample | None, low: float, high: float) -> float:
    """For an Elo gain of `high` against one of `low`, over the baseline if there is one."""

    def best_fit(gain: float) -> float:
        if baseline is None:
            return _log_likelihood(sample, gain)
        # The baseline's own strength is unknown: bisect for the one that fits both best.
        points = sample.effective * sample.score + baseline.effective * baseline.score
        least, most = -2000.0, 2000.0
        for _ in range(40):
            base = (least + most) / 2
            expected = sample.effective * expected_score(base + gain)
            expected += baseline.effective * expected_score(base)
            least, most = (base, most) if expected < points else (least, base)
        return _log_likelihood(sample, base + gain) + _log_likelihood(baseline, base)

    return best_fit(high) - best_fit(low)
