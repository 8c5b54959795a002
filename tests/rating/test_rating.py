import math
from itertools import product
from random import Random

import pytest
from scipy import optimize, stats

from autobook.rating.scores import (
    SPRT_BOUND,
    Sample,
    Trial,
    compare,
    difference,
    elo,
    log_likelihood_ratio,
    standard_difference,
)
from tools.simulate_repeats import WORLDS, measure


def sample(wins, games):
    return Sample.of([(number, float(number < wins)) for number in range(games)])


def chance(rating):
    return stats.logistic.cdf(rating * math.log(10) / 400)


@pytest.mark.parametrize(("wins", "games"), [(0, 10), (7, 10), (64, 100), (500, 500)])
def test_the_interval_is_scipys_wilson(wins, games):
    expected = stats.binomtest(wins, games).proportion_ci(method="wilson")
    assert sample(wins, games).interval() == pytest.approx((wins / games, *expected))


def test_elo():
    assert [elo(0.5), elo(10 / 11), elo(1 / 11)] == pytest.approx([0, 400, -400])
    assert math.isfinite(elo(1))


def test_the_difference_matches_newcombes_worked_example():
    found = difference(sample(56, 70).interval(), sample(48, 80).interval())
    assert found == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_undecided_games_favour_neither_side_whoever_won_them():
    open_ended = sample(550, 1000)._replace(undecided=200)
    worst, best = sample(450, 1000), sample(650, 1000)
    assert open_ended.elo()[1:] == pytest.approx((worst.elo().low, best.elo().high))
    gain = compare([open_ended] * 3, [open_ended] * 3)[0]
    assert gain.high == -gain.low == pytest.approx(compare([best] * 3, [worst] * 3)[0].high)
    assert log_likelihood_ratio(open_ended, None, 0, 20) == 0


def test_deterministic_engines_give_two_games_worth():
    games = [Trial(n % 2, n % 2, series=n % 2, process=n % 3) for n in range(1000)]
    assert Sample.of(games).interval() == sample(1, 2).interval()


@pytest.mark.parametrize(("truth", "games"), [(0.5, 100), (0.64, 400), (0.85, 60)])
def test_the_intervals_cover_95_percent(truth, games):
    rng, trials, single, paired = Random(1), 1000, 0, 0
    for _ in range(trials):
        first, second = (
            Sample(games, games, sum(rng.random() < p for _ in range(games)) / games, games)
            for p in (truth, 0.5)
        )
        single += first.interval().low <= truth <= first.interval().high
        gain = difference(first.elo(), second.elo())
        paired += gain.low <= elo(truth) <= gain.high
    assert [single / trials, paired / trials] == pytest.approx([0.95, 0.95], abs=0.02)


@pytest.mark.parametrize("world", list(WORLDS)[1:])
def test_when_games_repeat_the_interval_covers_the_truth_and_narrows_with_new_games(world):
    covered, width = measure(WORLDS[world], games=120, trials=200)
    assert covered > 0.91
    narrows = measure(WORLDS[world], games=1200, trials=5)[1] < width / 2.3
    assert narrows == (WORLDS[world].seeds != "process")


def test_games_that_coincide_by_chance_count_almost_in_full():
    assert measure(WORLDS["one game a fifth of the time"], games=1200, trials=5)[1] < 25


def test_the_likelihood_ratio_is_scipys():
    ours, baseline = sample(130, 200), sample(90, 180)
    plain = stats.binom.logpmf(130, 200, chance(50)) - stats.binom.logpmf(130, 200, 0.5)
    assert log_likelihood_ratio(ours, None, 0, 50) == pytest.approx(plain)

    def best(gain):
        def cost(base):
            return -stats.binom.logpmf(
                [130, 90], [200, 180], [chance(base + gain), chance(base)]
            ).sum()

        return -optimize.minimize_scalar(cost, bounds=(-500, 500)).fun

    assert log_likelihood_ratio(ours, baseline, 0, 50) == pytest.approx(best(50) - best(0))


@pytest.mark.parametrize("truth", [0, 80])
def test_the_sequential_test_errs_about_one_time_in_twenty(truth):
    rng, wrong, p = Random(3), 0, chance(truth)
    for _ in range(600):
        wins = games = ratio = 0
        while abs(ratio) < SPRT_BOUND:
            wins, games = wins + (rng.random() < p), games + 1
            ratio = log_likelihood_ratio(Sample(games, games, wins / games, games), None, 0, 80)
        wrong += (ratio > 0) != (truth > 0)
    assert 0.02 < wrong / 600 < 0.07


@pytest.mark.parametrize("truth", [0.5, 0.9, 0.95])
@pytest.mark.parametrize("more", [1, 2, 10])
def test_a_few_more_games_seldom_seem_to_be_another_engines(truth, more):
    def outcomes(games):
        for wins in range(games + 1):
            trials = [Trial(n, float(n < wins), 0, None, False) for n in range(games)]
            yield Sample.of(trials), stats.binom.pmf(wins, games, truth)

    pairs = product(outcomes(100), outcomes(more))
    assert sum(p * q for (a, p), (b, q) in pairs if standard_difference(a, b) > 3.5) < 0.0015
