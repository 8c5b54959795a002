from random import Random

import pytest
from autobook.model.trial import TRUST_AT, Outcome, Trial

from autobook.book.records import Played

RUNS, GAMES = 200, 400


def is_trusted(rng, first, last, effect=0.0):
    """One build, whose win rate drifts from `first` to `last`."""
    trial, share = Trial(), 0.5
    for number in range(GAMES):
        if number % 4 == 0:
            share = Outcome.of([trial]).advice_share(in_use=False)
        advised = rng.random() < share
        won = rng.random() < first + (last - first) * number / GAMES + effect * advised
        notes = ("advised" if advised else "unadvised",)
        game = Played("", (), "", notes=notes, time=number, advice_share=share)
        trial.add(game, won)
    return Outcome.of([trial]).lead >= TRUST_AT


@pytest.mark.parametrize(("first", "last"), [(0.6, 0.75), (0.5, 0.9)])
def test_a_useless_advisor_is_seldom_trusted_while_the_book_improves(first, last):
    rng = Random(1)
    assert sum(is_trusted(rng, first, last) for _ in range(RUNS)) <= 0.025 * RUNS


def test_a_useful_advisor_is_trusted():
    rng = Random(2)
    assert sum(is_trusted(rng, 0.5, 0.6, effect=0.25) for _ in range(40)) >= 30


def test_format_1_games_are_compared_with_their_neighbours_in_any_order():
    """Early games are unadvised and lost, and late ones advised and won, whatever their arm."""
    rng, games = Random(3), []
    for number in range(1000):
        arm = "advised" if rng.random() < (0.9 if number > 500 else 0.1) else "unadvised"
        games.append((Played("", (), "", notes=(arm,), time=number), rng.random() < number / 1000))
    trials = Trial(), Trial()
    for trial, order in zip(trials, (games, games[::-1]), strict=True):
        for game, won in order:
            trial.add(game, won)
    outcome = Outcome.of(trials[:1])
    assert trials[0] == trials[1]
    assert outcome.total.advised_points > 2 * outcome.total.unadvised_points
    assert abs(outcome.lead) < 2
