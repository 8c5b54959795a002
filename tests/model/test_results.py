from collections import Counter
from random import Random

import pytest

from autobook.book.records import Calibration, Forecast, Played
from autobook.model.results import fit_results
from autobook.model.stats import chance
from autobook.reading.status import Status
from tests.memory import SOURCE, advised_book, valued
from tests.support import NINE, line, random_line


def games(seed, strength, gain, count=60):
    """In which each of the advisor's moves promises half a point, and gains `gain`."""
    rng = Random(seed)
    for number in range(count):
        moves = 0 if rng.random() < 0.15 else rng.randint(2, 8)
        place = number % 2, round(moves / 2 + rng.gauss(0, 1)), moves
        yield place, rng.random() < chance(strength + gain * moves)


def fitted(seed, strength, gain, count=60):
    played, points = Counter(), Counter()
    for place, won in games(seed, strength, gain, count):
        played[place] += 1
        points[place] += won
    return fit_results({place: (played[place], points[place]) for place in played}, Calibration(""))


@pytest.mark.parametrize("strength", [-2.0, 0.0, 2.0])
def test_a_good_advisor_is_not_blamed_for_the_opponents_strength(strength):
    assert sum(fitted(seed, strength, 0.125).bonus < 0 for seed in range(40)) <= 2


@pytest.mark.parametrize("count", [130, 3000])
def test_an_advisor_whose_moves_gain_less_than_it_says_is_not_blamed(count):
    """As in real builds: a move promises over a point, and gains a quarter of what that should."""
    for seed in range(10):
        rng, exits = Random(seed), {}
        for number in range(count):
            moves = 0 if rng.random() < 0.15 else rng.randint(2, 10)
            place = number % 2, round(1.2 * moves + rng.gauss(0, 2)), moves
            played, points = exits.get(place, (0, 0))
            exits[place] = played + 1, points + (rng.random() < chance(0.3 + 0.06 * place[1]))
        assert fit_results(exits, Calibration("")).bonus == 0


def test_a_bad_advisor_is_found_out():
    assert sum(fitted(seed, 0.0, -0.6).bonus < 0 for seed in range(40)) >= 30


def test_a_good_advisor_is_seldom_blamed_at_any_of_a_builds_fits():
    counts = 6, 13, 22, 33, 47, 64
    blamed = [any(fitted(seed, 0.0, 0.0, n).bonus < 0 for n in counts) for seed in range(30)]
    assert sum(blamed) <= 3


@pytest.mark.parametrize(("gain", "is_bad"), [(0.125, False), (-0.8, True)])
def test_games_that_no_build_has_fitted_overrule_a_bad_advisor(gain, is_bad):
    """As in a book of format 2, whose calibrations have no bonus."""
    rng, records = Random(0), [valued("", 0, E5=1), Calibration("old", SOURCE.id, 1)]
    for number, ((side, lead, moves), won) in enumerate(games(0, 0.0, gain, 100)):
        advised = tuple(range(side, 2 * moves, 2))
        records.append(
            Played(
                str(number), random_line(NINE, rng, 20, line("A1")), "BW"[side ^ (not won)] + "+R",
                engine=side, advisor=SOURCE.id, advised=advised,
                forecast=Forecast(0, lead, 0.5),
            )
        )  # fmt: skip
    store = advised_book(records)
    assert store.book.weighting.is_misled == is_bad
    assert (store.estimate(line("E5")).value > store.think("").value) != is_bad


def test_a_game_with_no_sure_winner_counts_neither_against_the_advisor_nor_as_imported():
    game = Played("g", line("E5 C3"), "?", engine=0, advisor=SOURCE.id, advised=(0,))
    book = advised_book([game]).book
    status = Status(book, book.overview)
    assert (book.overview.exits, status.games, status.imported) == ({}, 1, 0)
