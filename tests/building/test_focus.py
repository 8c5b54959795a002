"""How the effort is shared along the lines of real games."""

from collections import Counter
from random import Random

import pytest

from autobook.book.records import Steer
from autobook.building.focus import Focus
from autobook.go.grid import BLACK, WHITE
from tests.memory import advised_book, valued
from tests.support import NINE, line


def shares(store, *games):
    focus = Focus([(line(moves), side, points) for moves, side, points in games], safety=0)
    focus.update(store.book)
    return focus, {NINE.grid.spell(s.line): s.share for s in focus.starts}


def test_lost_games_get_three_times_the_effort():
    focus, share = shares(advised_book(), ("E5 C3", WHITE, 0.0), ("D4 C3", WHITE, 1.0))
    assert (share[""], share["E5"], share["D4"]) == pytest.approx((1, 0.75, 0.25))
    rng = Random(0)
    drawn = Counter(NINE.grid.spell(focus.draw(rng).line[:1]) for _ in range(1000))
    assert 2.3 < drawn["E5"] / drawn["D4"] < 4


def test_a_line_that_the_book_has_left_gets_little():
    store = advised_book([valued("", 0, E5=1)])
    _, share = shares(store, ("E5 C3", BLACK, 0.0), ("D4 C3", BLACK, 0.0))
    assert share["E5 C3"] == pytest.approx(0.5)
    assert share["D4 C3"] < 0.1


def test_banned_moves_and_passes_are_not_followed():
    store = advised_book([Steer("s", line("E5 C3"), "ban", 1)])
    _, share = shares(store, ("E5 C3 D4", WHITE, 0.0), ("D4 pass C3", WHITE, 0.0))
    assert sorted(share) == ["", "D4", "E5"]
