"""Coverage of a match's intervals, and error rates of its sequential test, with opening suites.

    python -m tools.simulate_pairs [TRIALS]

Each trial draws a new suite, so the truth is the score over all such openings.
"""

import math
import sys
from itertools import count
from random import Random
from statistics import NormalDist
from typing import NamedTuple

from autobook.rating.pairs import SuiteGame, sample_by_opening, samples_to_compare
from autobook.rating.scores import (
    SPRT_BOUND,
    Sample,
    difference,
    expected_score,
    log_likelihood_ratio,
)

MAX_PAIRS = 500


class World(NamedTuple):
    """A game is won if a sum of normal terms is positive. These are their standard deviations."""

    #: An opening's advantage for Black.
    imbalance: float
    #: How much an opening suits the first player with either colour.
    preference: float
    #: What differs from one game to the next. With none, a reused opening repeats its games.
    luck: float


WORLDS = {
    "even openings": World(0, 0, 1),
    "uneven openings": World(1.5, 0, 1),
    "openings that suit one engine": World(0.5, 0.7, 1),
    "deterministic engines": World(1, 0.7, 0),
}


def pairs(world, openings, gains, rng):
    """Without end: for each Elo gain, the next pair of games from the same opening."""
    spread = math.hypot(*world)
    leads = [NormalDist(0, spread).inv_cdf(expected_score(gain)) for gain in gains]
    suite = [
        (rng.gauss(0, world.imbalance), rng.gauss(0, world.preference)) for _ in range(openings)
    ]

    def game(number, colour, lead):
        opening = number % openings
        imbalance, preference = suite[opening]
        total = lead + (-imbalance if colour else imbalance) + preference + rng.gauss(0, world.luck)
        return SuiteGame(opening, (number if world.luck else opening, colour), float(total > 0))

    for number in count():
        yield [[game(number, colour, lead) for colour in (0, 1)] for lead in leads]


def coverage(world, openings, games, trials, seed=0):
    """How often the intervals hold the truth: a score's, a gain's, and an unpaired score's."""
    rng, hits = Random(seed), [0, 0, 0]
    for _ in range(trials):
        source = pairs(world, openings, (60, 20), rng)
        played = [next(source) for _ in range(games // 2)]
        booked, baseline = ([game for arms in played for game in arms[arm]] for arm in (0, 1))
        one, other = samples_to_compare(booked, baseline)
        estimates = (
            (sample_by_opening(booked).elo(), 60),
            (difference(one.elo(), other.elo()), 40),
            (Sample.of([game[1:] for game in booked]).elo(), 60),
        )
        for index, (estimate, truth) in enumerate(estimates):
            hits[index] += estimate.low <= truth <= estimate.high
    return [each / trials for each in hits]


def sequential_test(world, openings, gain, high, with_baseline, rng):
    """The final log-likelihood ratio, and the pairs that it took."""
    booked, baseline = [], []
    for played, arms in enumerate(pairs(world, openings, (gain, 0), rng), 1):
        booked += arms[0]
        baseline += arms[1]
        if with_baseline:
            ratio = log_likelihood_ratio(*samples_to_compare(booked, baseline), 0, high)
        else:
            ratio = log_likelihood_ratio(sample_by_opening(booked), None, 0, high)
        if abs(ratio) >= SPRT_BOUND or played == MAX_PAIRS:
            break
    return ratio, played


def error_rate(world, openings, high, with_baseline, trials, seed=0):
    """The shares of wrong and of undecided tests, and their mean games. Half are of each gain."""
    rng, wrong, undecided, games = Random(seed), 0, 0, 0
    for trial in range(trials):
        gain = high * (trial % 2)
        ratio, played = sequential_test(world, openings, gain, high, with_baseline, rng)
        wrong += ratio <= -SPRT_BOUND if gain else ratio >= SPRT_BOUND
        undecided += abs(ratio) < SPRT_BOUND
        games += 2 * played
    return wrong / trials, undecided / trials, games / trials


def main():
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for name, world in WORLDS.items():
        for openings, games in ((500, 20), (500, 200), (20, 200), (5, 200)):
            score, gain, unpaired = coverage(world, openings, games, trials)
            print(
                f"{name}, {openings} openings, {games} games: covers the score {score:.1%}, "
                f"the gain {gain:.1%}; unpaired {unpaired:.1%}"
            )
        for openings in (500, 20):
            for with_baseline in (False, True):
                wrong, undecided, games = error_rate(world, openings, 100, with_baseline, trials)
                print(
                    f"{name}, {openings} openings, baseline {with_baseline}: SPRT wrong "
                    f"{wrong:.1%}, undecided {undecided:.1%}, {games:.0f} games",
                    flush=True,
                )


if __name__ == "__main__":
    main()
