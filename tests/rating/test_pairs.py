import math
from random import Random

import pytest
from scipy import stats

from autobook.rating.pairs import SuiteGame, sample_by_opening, samples_to_compare
from autobook.rating.scores import SPRT_BOUND, difference, expected_score, log_likelihood_ratio
from tools.simulate_pairs import WORLDS, coverage, error_rate

PAIRS = (0, 0), (0, 0.5), (0, 1), (0.5, 1), (1, 1)


def games_of(counts):
    pairs = [pair for pair, count in zip(PAIRS, counts, strict=True) for _ in range(count)]
    return [
        SuiteGame(opening, (opening, colour), score)
        for opening, pair in enumerate(pairs)
        for colour, score in enumerate(pair)
    ]


def test_many_pairs_give_the_pentanomial_interval_and_ratio():
    counts = 300, 200, 2900, 230, 370
    scores = [index / 4 for index, count in enumerate(counts) for _ in range(count)]
    mean, sample = stats.tmean(scores), sample_by_opening(games_of(counts))
    expected = stats.norm.interval(0.95, mean, stats.sem(scores))
    assert sample.interval()[1:] == pytest.approx(expected, abs=2e-5)
    low, high = (sum((s - expected_score(elo)) ** 2 for s in scores) for elo in (0, 5))
    ratio = len(scores) / 2 * math.log(low / high)
    assert log_likelihood_ratio(sample, None, 0, 5) == pytest.approx(ratio, rel=0.01)


def test_copies_of_a_suites_games_do_not_narrow_the_interval():
    games = games_of((3, 0, 10, 0, 7))
    assert sample_by_opening(games * 9).interval() == pytest.approx(
        sample_by_opening(games).interval()
    )


@pytest.mark.parametrize("counts", [(0, 0, 5, 0, 0), (0, 0, 0, 0, 5), (5, 0, 0, 0, 0), (0,) * 5])
def test_a_few_equal_pairs_decide_nothing(counts):
    games = games_of(counts)
    assert abs(log_likelihood_ratio(sample_by_opening(games), None, 0, 50)) < SPRT_BOUND
    assert abs(log_likelihood_ratio(*samples_to_compare(games, games), 0, 50)) < SPRT_BOUND


def test_what_an_opening_does_to_both_sets_cancels():
    games = games_of((30, 0, 40, 0, 30))
    scores = [game.score for game in games]
    Random(1).shuffle(scores)
    unrelated = [game._replace(score=score) for game, score in zip(games, scores, strict=True)]
    narrow, wide = (
        difference(*(sample.elo() for sample in samples_to_compare(games, other))).high
        for other in (games, unrelated)
    )
    assert narrow < wide / 4


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("openings", [60, 15])
def test_the_intervals_cover_about_95_percent(world, openings):
    score, gain, _ = coverage(WORLDS[world], openings, games=120, trials=300)
    assert 0.92 < score < 0.99
    assert gain > 0.92


@pytest.mark.parametrize("with_baseline", [False, True])
def test_the_sequential_test_errs_at_most_about_one_time_in_twenty(with_baseline):
    world = WORLDS["openings that suit one engine"]
    wrong, undecided, _ = error_rate(world, 500, 200, with_baseline, trials=200)
    assert 0 < wrong < 0.08
    assert not undecided
