"""The example in docs/search.md gives the figures that the manual says."""

import re

import pytest

from autobook.model.estimate import estimate
from autobook.model.playing import variety
from tests.memory import advised_book, replied, valued
from tests.support import NINE, ROOT, games_after


def test_the_worked_example_is_what_the_estimate_gives():
    store = advised_book(
        [
            valued("", 0, E5=0.8, D4=0.2),
            valued("E5", 0, C3=0.5, C5=0.5),
            valued("E5 C3", 4, G7=1),
            replied("E5", "C3 C3 C3 C5"),
            *games_after("E5", 4, 6),
        ]
    )
    found = estimate(store.find(), store.book.weighting)
    moves = {"Thinking": found.think}
    for name in ("E5", "D4"):
        _, move = NINE.start.identify(NINE.grid.parse(name))
        (moves[name],) = (each for each in found.moves if each.move == move)
    manual = (ROOT / "docs" / "search.md").read_text(encoding="utf-8")
    for name, each in moves.items():
        (row,) = re.findall(rf"^\| {name} \| [\d.]+%.*", manual, re.MULTILINE)
        worst_prior = each.best_play - each.value + each.prior
        figures = each.prior, worst_prior, each.value, *found.interval(each), each.best_play
        stated = [float(text) / 100 for text in re.findall(r"([\d.]+)%", row)]
        assert stated == pytest.approx([*figures, each.score(0.3)], abs=0.0015), name
    margin, _ = variety(store.find(), store.book.weighting, found, 0.3)
    assert f"= {100 * margin:.1f} points. No other move" in manual
    assert store.choice(safety=0.3).moves == (NINE.grid.parse("E5"),)
