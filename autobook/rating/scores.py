"""Scores, intervals, Elo and the sequential test. No I/O."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import groupby
from statistics import NormalDist, fmean, median
from typing import NamedTuple

Z95 = NormalDist().inv_cdf(0.975)
#: Wald's bound for 5% errors of either kind.
SPRT_BOUND = math.log(0.95 / 0.05)
#: Keeps Elo finite: about 1,200 either way.
EDGE = 0.001


class Interval(NamedTuple):
    value: float
    low: float
    high: float


#: A score, and the same in Elo.
Figures = tuple[Interval, Interval]


class Trial(NamedTuple):
    """One game."""

    #: Equal for copies of one game.
    identity: Hashable
    score: float
    #: Equal for games of the same players with the same colours.
    series: Hashable = None
    #: Equal for games of the same engine processes. If it is unknown, all copies count as one.
    process: Hashable = None
    undecided: bool = False


class Sample(NamedTuple):
    games: int
    distinct: int
    score: float
    #: How many independent games would give as much information.
    effective: float
    #: Games with no sure winner. Each is half a point in `score`.
    undecided: int = 0

    @classmethod
    def of(cls, games: Sequence[Trial | tuple[Hashable, float]]) -> "Sample":
        """The games are in the order in which they started."""
        if not games:
            return cls(0, 0, 0.5, 0.0)
        trials = [Trial(*game) for game in games]
        by_series = defaultdict(list)
        for trial in trials:
            by_series[trial.series].append(trial)
        score = sum(trial.score for trial in trials) / len(trials)
        # Kish's effective sample size.
        effective = len(trials) ** 2 / sum(map(_dependent_pairs, by_series.values()))
        distinct, undecided = {t.identity for t in trials}, sum(t.undecided for t in trials)
        return cls(len(trials), len(distinct), score, effective, undecided)

    def leaning(self, sign: int) -> "Sample":
        """As if the undecided games were all won (1), all lost (-1) or drawn (0)."""
        score = self.score + sign * self.undecided / (2 * self.games or 1)
        return self._replace(score=score, undecided=0)

    def interval(self) -> Interval:
        return rate([self])[0]

    def elo(self) -> Interval:
        return rate([self])[1]


def rate(samples: Sequence[Sample]) -> Figures:
    """The mean of their scores. Each has equal weight, whatever its games."""
    return _however_decided(lambda sign: _mean(samples, sign))


def compare(after: Sequence[Sample], before: Sequence[Sample]) -> Figures:
    """What the first mean gains over the second."""
    return _however_decided(lambda sign: map(difference, _mean(after, sign), _mean(before, -sign)))


def _however_decided(figures: Callable[[int], Iterable[Interval]]) -> Figures:
    """Undecided games may all be one side's wins, so each bound assumes the worst of them."""
    score, rating = (
        Interval(drawn.value, worst.low, best.high)
        for worst, drawn, best in zip(*map(figures, (-1, 0, 1)), strict=True)
    )
    return score, rating


def _mean(samples: Sequence[Sample], sign: int) -> Figures:
    """The intervals combine as in Newcombe's method for a difference."""
    shares = [wilson(each.leaning(sign).score, each.effective) for each in samples]
    value = fmean(share.value for share in shares)
    low = value - math.hypot(*(share.value - share.low for share in shares)) / len(shares)
    high = value + math.hypot(*(share.high - share.value for share in shares)) / len(shares)
    # Winning every game, or none, is infinite in Elo, so it counts as half a game less extreme.
    edge = 0.5 / max(1, sum(each.games for each in samples))
    rating = elo(min(1 - edge, max(edge, value)))
    return Interval(value, low, high), Interval(rating, elo(low), elo(high))


def _dependent_pairs(series: Sequence[Trial]) -> float:
    """The ordered pairs of games that are one piece of evidence. Each game is its own pair too.

    Copies that arise by chance are independent games. They fall anywhere, and as often within a
    process as across two. An engine that is deterministic, or seeded by the clock at each game,
    plays its copies in a row. One that is seeded at its start repeats either its own games or
    those of its other processes, and the lower of those two rates is the rate of chance.
    """
    identities = [trial.identity for trial in series]
    if any(trial.process is None for trial in series):
        return _pairs(identities)
    processes = [trial.process for trial in series]
    rows = [row for row, (_, copies) in enumerate(groupby(identities)) for _ in copies]
    in_rows, in_own_rows = _pairs(rows), _pairs(zip(rows, processes, strict=True))
    # From here on, pairs that are in one row are left out.
    within = _pairs(processes) - in_own_rows
    copies_within = _pairs(zip(identities, processes, strict=True)) - in_own_rows
    across = len(series) ** 2 - in_rows - within
    copies_across = _pairs(identities) - in_rows - copies_within
    if not within:
        return in_rows + copies_across
    chance = min(copies_within / within, copies_across / across if across else 1.0)
    return in_rows + copies_within + copies_across - chance * (within + across)


def _pairs(values: Iterable[Hashable]) -> int:
    """The ordered pairs of equal values."""
    return sum(count * count for count in Counter(values).values())


def standard_difference(first: Sample, second: Sample) -> float:
    """How many standard errors the scores are apart, if both samples have one true score.

    It is the root of a likelihood ratio test, which also holds for a few games of a lopsided match.
    """
    if not (first.games and second.games):
        return 0.0

    def likelihood(score: float, games: float) -> float:
        return games * sum(share * math.log(share) for share in (score, 1 - score) if share > 0)

    games = first.effective + second.effective
    score = (first.score * first.effective + second.score * second.effective) / games
    apart = sum(likelihood(each.score, each.effective) for each in (first, second))
    return math.sqrt(max(0.0, 2 * (apart - likelihood(score, games))))


def wilson(score: float, games: float) -> Interval:
    """The 95% interval. A draw varies less than a win or a loss, so with draws it errs wide."""
    if not games:
        return Interval(score, 0.0, 1.0)
    spread = Z95**2 / games
    centre = (score + spread / 2) / (1 + spread)
    half = math.sqrt(spread * score * (1 - score) + spread**2 / 4) / (1 + spread)
    return Interval(score, max(0.0, centre - half), min(1.0, centre + half))


def elo(score: float) -> float:
    score = min(1 - EDGE, max(EDGE, score))
    return 400 * math.log10(score / (1 - score))


def expected_score(rating: float) -> float:
    return 1 / (1 + math.pow(10, -rating / 400))


def difference(first: Interval, second: Interval) -> Interval:
    """First minus second, by Newcombe's method of combining the two intervals."""
    value = first.value - second.value
    return Interval(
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
    """For an Elo gain of `high` against one of `low`, over the baseline if there is one.

    It is the nearest to 0 that any results of the undecided games give.
    """
    if sample.undecided or (baseline and baseline.undecided):
        extremes = [(sample.leaning(s), baseline and baseline.leaning(-s)) for s in (-1, 1)]
        return median([0.0, *(log_likelihood_ratio(*each, low, high) for each in extremes)])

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
