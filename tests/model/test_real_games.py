"""What the engine's games outside builds do to its book."""

import pytest

from autobook.book.records import ENGINE, FBOOK, Opinion, Played, fresh_id
from autobook.book.sources import FIRST_ENGINE
from autobook.go.grid import BLACK
from autobook.model.backup import reply_chances
from autobook.reading.status import Status
from tests.memory import MemoryStore, advised_book, replied, valued
from tests.support import NINE, games_after, line

GAME = "E5 C4 D3 C3 F6 G7 C6"
PREPARED = [
    valued("", 0, E5=0.6, D4=0.4),
    valued("D4", 1.2, G7=1),
    valued("E5", 0, C4=0.5, G7=0.5),
    valued("E5 C4", 0, D3=0.7, D6=0.3),
    valued("E5 C4 D3", 0, C3=1),
    valued("E5 C4 D6", 0.6, C3=1),
]


def real(moves, result="W+R", times=1, **fields):
    return [
        Played(fresh_id(), line(moves), result, engine=BLACK, real=True, **fields)
        for _ in range(times)
    ]


def test_a_game_that_a_rival_repeats_is_soon_left():
    store = advised_book(PREPARED)
    assert (store.plays(), store.plays("E5 C4")) == ("E5", "D3")
    store.add(real(GAME, times=5))
    assert store.plays("E5 C4") == "D6"


def test_a_blunder_is_no_alternative():
    store = advised_book([*PREPARED[:-1], valued("E5 C4 D6", 12, C3=1), *real(GAME, times=5)])
    assert store.plays("E5 C4") != "D6"


@pytest.mark.parametrize("result", ["B+R", "0", "?"])
def test_wins_draws_and_unknown_results_are_not_avoided(result):
    store = advised_book([*PREPARED, *real(GAME, result, 5)])
    assert (store.plays(), store.plays("E5 C4")) == ("E5", "D3")


@pytest.mark.parametrize("prepared", [True, False])
def test_199_different_losses_in_one_line_change_the_export(prepared):
    own = [Opinion("o", line("E5 C4"), ENGINE, dict(zip(line("D3 D6"), (0.7, 0.3), strict=True)))]
    store = advised_book(PREPARED if prepared else [*own, *games_after("E5 C4 D3", 10, 10)])
    assert store.plays("E5 C4") == "D3"
    store.add(games_after("E5 C4 D3", 0, 199, real=True))
    assert store.plays("E5 C4") != "D3"


def test_an_imported_move_that_keeps_losing_is_left_to_the_engine():
    store = MemoryStore(NINE, [Opinion("i", (), FBOOK, {line("E5")[0]: 1})])
    assert store.plays() == "E5"
    store.add(real(GAME, times=30, forced=(0,)))
    assert store.plays() == ""


def test_a_real_opponents_moves_are_expected_more_than_a_sparring_partners():
    store = advised_book([*PREPARED, replied("E5", "G7 G7 G7"), *real("E5 C4", "?", 2)])
    stats, weighting = store.find(line("E5")), store.book.weighting
    chances = reply_chances(stats, weighting.advice(stats), weighting)
    assert max(chances, key=chances.get) == NINE.position(line("E5")).identify(*line("C4"))[1]


def test_two_accounts_of_one_engine_are_not_mixed_engines():
    def warnings(**fields):
        games = [game for name in "ab" for game in real(GAME, black=name, **fields)]
        book = MemoryStore(NINE, [FIRST_ENGINE, *games]).book
        return " ".join(Status(book, book.overview).warnings)

    assert "mixed" in warnings()
    assert "mixed" not in warnings(source=FIRST_ENGINE.id)
