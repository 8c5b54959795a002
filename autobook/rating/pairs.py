"""Statistics of games played in pairs from a suite of openings. No I/O.

Games from one opening are not independent: its advantage for one colour cancels within a pair,
and it may suit one engine every time that it is used. So the variance is measured between
openings. With one pair an opening, that is the variance of the five pair scores (pentanomial).
It is expressed as an effective number of games, which the intervals and the test then use.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from autobook.rating.scores import Sample, Trial

#: A few openings say little about the variance. The variance of unpaired games counts as this
#: many more, which also keeps a run of tied pairs from ending a test at once.
PRIOR_OPENINGS = 3


class SuiteGame(NamedTuple):
    #: Equal for games that start from the same position.
    opening: Hashable
    #: Equal for copies of one game.
    identity: Hashable
    score: float
    undecided: bool = False


def sample_by_opening(games: Sequence[SuiteGame]) -> Sample:
    sample = _unpaired(games)
    if not games:
        return sample
    influences = _influences(games, sample.score)
    if not 0 < sample.score < 1:
        # With no variance to measure, take each opening for one game.
        return sample._replace(effective=min(sample.effective, len(influences)))
    ratio = _variance_ratio(list(influences.values()), _variance(sample))
    return sample._replace(effective=sample.effective / ratio)


def samples_to_compare(
    first: Sequence[SuiteGame], second: Sequence[SuiteGame]
) -> tuple[Sample, Sample]:
    """Two sets of games from the same openings, sized to give their difference's variance.

    What an opening does to both sets cancels in the difference.
    """
    one, other = sample_by_opening(first), sample_by_opening(second)
    if not (first and second and 0 < one.score < 1 and 0 < other.score < 1):
        return one, other
    differences = _influences(first, one.score)
    for opening, influence in _influences(second, other.score).items():
        differences[opening] -= influence
    unpaired = _variance(_unpaired(first)) + _variance(_unpaired(second))
    variance = unpaired * _variance_ratio(list(differences.values()), unpaired)
    scale = (_variance(one) + _variance(other)) / variance
    return (
        one._replace(effective=one.effective * scale),
        other._replace(effective=other.effective * scale),
    )


def _unpaired(games: Sequence[SuiteGame]) -> Sample:
    return Sample.of([Trial(g.identity, g.score, undecided=g.undecided) for g in games])


def _variance(sample: Sample) -> float:
    """Of the score's log-odds."""
    return 1 / (sample.effective * sample.score * (1 - sample.score))


def _influences(games: Sequence[SuiteGame], score: float) -> defaultdict[Hashable, float]:
    """How far each opening's games move the log-odds of the score."""
    information = len(games) * score * (1 - score) or 1
    influences: defaultdict[Hashable, float] = defaultdict(float)
    for game in games:
        influences[game.opening] += (game.score - score) / information
    return influences


def _variance_ratio(influences: Sequence[float], unpaired: float) -> float:
    """The variance between openings, as a multiple of the variance of unpaired games."""
    freedom = len(influences) - 1
    if not freedom:
        return 1.0
    measured = sum(each**2 for each in influences) * len(influences) / freedom / unpaired
    # Close to the square of Student's 97.5% quantile over the normal one, from 4 degrees up.
    measured *= 1 + 2.4 / freedom + 6 / freedom**2
    return (freedom * measured + PRIOR_OPENINGS) / (freedom + PRIOR_OPENINGS)
