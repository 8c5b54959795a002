"""Where the book varies its moves."""

import pytest

from tests.memory import advised_book, replied, valued
from tests.support import line

CANDIDATES = {"C3": 0.4, "C4": 0.3, "C5": 0.2, "D3": 0.1}


def share_of_best(records, moves, safety=0.3):
    return max(advised_book(records).choice(line(moves), safety=safety).shares.values())


def after_opening(start, lead):
    """Black has `start` on the empty board, and `lead` after two moves."""
    opening = [valued("", start, E5=1), valued("E5", -start, G6=1), replied("E5", "G6 G6 G6")]
    return [*opening, valued("E5 G6", lead, **CANDIDATES)]


def test_it_varies_less_once_the_opponent_has_given_points_away():
    shares = [share_of_best(after_opening(0, lead), "E5 G6") for lead in (0, 2, 12)]
    assert shares[0] < shares[1] < shares[2] == 1


def test_a_lead_that_the_komi_gives_is_not_the_opponents_gift():
    assert share_of_best(after_opening(6, 6), "E5 G6") < share_of_best(after_opening(0, 6), "E5 G6")


def test_it_varies_more_with_more_safety_and_not_at_all_with_none():
    shares = [share_of_best(after_opening(0, 0), "E5 G6", safety) for safety in (0, 0.2, 0.4)]
    assert 1 == shares[0] > shares[1] > shares[2]


@pytest.mark.parametrize("safety", [0.1, 0.3, 0.6, 1])
def test_the_mean_of_its_moves_beats_thinking(safety):
    store = advised_book(after_opening(0, -3))
    shares = store.choice(line("E5 G6"), safety=safety).shares
    found = {move: store.estimate((*line("E5 G6"), move)).score(safety) for move in shares}
    assert len(shares) > 1
    assert sum(shares[move] * found[move] for move in shares) > store.think("E5 G6").score(safety)
