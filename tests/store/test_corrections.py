from itertools import permutations

import pytest
from msgspec.structs import replace

from autobook.book.records import Played
from tests.support import NINE, assert_sound, counted_games, line, run, write_book

FIRST = Played("g", line("E5 C3"), "?")
SECOND = replace(FIRST, engine=0, real=True, absorbed=("z",))
THIRD = replace(SECOND, moves=line("E5 C3 G7"), result="W+R", absorbed=("z", "a"))


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_latest_correction_stands_in_any_order(tmp_path, order):
    versions = FIRST, SECOND, THIRD
    books = [write_book(tmp_path / str(number), NINE, [versions[number]]) for number in order]
    run("merge", *books[1:], books[0])
    assert counted_games(books[0]) == [THIRD]
    assert assert_sound(books[0]) == 1
