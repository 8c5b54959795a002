from collections import Counter
from random import Random

import pytest

from autobook.book.records import Calibration
from autobook.building.calibration import fit_results
from autobook.model.stats import chance


def fitted(seed, strength, gain):
    """To 60 games in which each of the advisor's moves promises half a point, and gains `gain`."""
    rng, games, points = Random(seed), Counter(), Counter()
    for number in range(60):
        moves = 0 if rng.random() < 0.15 else rng.randint(2, 8)
        place = number % 2, round(moves / 2 + rng.gauss(0, 1)), moves
        games[place] += 1
        points[place] += rng.random() < chance(strength + gain * moves)
    return fit_results({place: (games[place], points[place]) for place in games}, Calibration(""))


@pytest.mark.parametrize("strength", [-2.0, 0.0, 2.0])
def test_a_good_advisor_is_not_blamed_for_the_opponents_strength(strength):
    assert sum(fitted(seed, strength, 0.125).bonus < 0 for seed in range(40)) <= 2


def test_a_bad_advisor_is_found_out():
    assert sum(fitted(seed, 0.0, -0.6).bonus < 0 for seed in range(40)) >= 30
