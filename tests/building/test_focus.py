"""How the effort is shared along the lines of real games."""

import math
from collections import Counter
from random import Random

import pytest

from autobook.book.records import Steer
from autobook.building.focus import Focus
from autobook.building.planning import plan
from autobook.go.grid import BLACK, WHITE
from autobook.model.backup import Aim
from tests.building.test_planning import new_book, valued
from tests.support import NINE, line


def shares(store, *games):
    focus = Focus((line(moves), side, points) for moves, side, points in games)
    focus.update(store.book)
    return focus, {NINE.grid.spell(s.line): math.exp(-s.cost) for s in focus.starts}


def test_lost_games_get_three_times_the_effort():
    focus, share = shares(new_book(), ("E5 C3", WHITE, 0.0), ("D4 C3", WHITE, 1.0))
    assert (share[""], share["E5"], share["D4"]) == pytest.approx((1, 0.75, 0.25))
    rng = Random(0)
    drawn = Counter(NINE.grid.spell(focus.draw(rng).line[:1]) for _ in range(1000))
    assert 2.3 < drawn["E5"] / drawn["D4"] < 4


def test_a_line_that_the_book_has_left_gets_little():
    store = new_book(records=[valued("", 0, E5=1)])
    _, share = shares(store, ("E5 C3", BLACK, 0.0), ("D4 C3", BLACK, 0.0))
    assert share["E5 C3"] == pytest.approx(0.5)
    assert share["D4 C3"] < 0.1


def test_banned_moves_and_passes_are_not_followed():
    store = new_book(records=[Steer("s", line("E5 C3"), "ban", 1)])
    _, share = shares(store, ("E5 C3 D4", WHITE, 0.0), ("D4 pass C3", WHITE, 0.0))
    assert sorted(share) == ["", "D4", "E5"]


def test_questions_go_to_a_reply_that_the_advisor_never_expected():
    store = new_book(records=[valued("", 0, E5=1), valued("E5", 0, G7=1)])
    focus, _ = shares(store, ("E5 B2", BLACK, 0.0))
    for starts, asked in ((None, False), (focus.starts, True)):
        lines = [question.line for question in plan(store.book, Aim.DEEPEN, 50, (), starts)]
        assert any(NINE.canonical(each) == NINE.canonical(line("E5 B2")) for each in lines) == asked
