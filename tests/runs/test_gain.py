from random import Random

import pytest

from autobook.rating.scores import Interval, difference
from autobook.runs.result import Gain, RunVerdict, Trend
from tests.runs.support import match_result
from tools.simulate_verdicts import WORLDS, share_claimed


def scored(wins, games):
    return match_result([(number, float(number < wins)) for number in range(games)]).performance


@pytest.mark.parametrize("name", WORLDS)
def test_a_useless_book_is_claimed_in_at_most_one_run_in_twenty(name):
    assert share_claimed(WORLDS[name], 0, 600, Random(name)) <= 0.05


def test_enough_games_show_a_hundred_elo():
    assert share_claimed(WORLDS["one level opponent"], 100, 400, Random(0)) > 0.85


def test_against_one_opponent_the_gain_is_a_matchs():
    after, before = scored(70, 100), scored(45, 120)
    assert Gain.of([after], [before]).elo == pytest.approx(difference(after.elo, before.elo))
    assert Gain.of([before], [after]).verdict is RunVerdict.LOSS


def test_more_games_against_a_weak_opponent_are_no_gain():
    gain = Gain.of([scored(900, 1000), scored(10, 100)], [scored(90, 100), scored(100, 1000)])
    assert (gain.elo.value, gain.verdict) == (pytest.approx(0), RunVerdict.UNCLEAR)
    assert Gain.of([scored(9, 10), None], [None, scored(1, 10)]) is None


def test_a_clean_sweep_is_not_a_thousand_elo_and_a_few_games_are_nothing():
    level = scored(100, 200)
    assert Gain.of([scored(0, 4)], [level]) is None
    assert Gain.of([scored(20, 20)], [level]).elo.value == pytest.approx(636, abs=1)


def test_a_trend_needs_its_interval():
    changes = Interval(50, 1, 99), Interval(50, -1, 101), Interval(0, -25, 25)
    assert list(map(Trend.of, changes)) == [Trend.RISING, Trend.UNCLEAR, Trend.LEVEL]
