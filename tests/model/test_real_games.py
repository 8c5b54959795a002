"""What the engine's games outside builds do to its book."""

from random import Random

import pytest
from autobook.model.choice import Reason
from autobook.model.values import ReplyModel
from msgspec.structs import replace

from autobook.book.records import ENGINE, FBOOK, Opinion, Played, fresh_id
from autobook.book.sources import FIRST_ENGINE
from autobook.go.grid import BLACK, WHITE
from autobook.reading.status import Status
from tests.building.test_planning import new_book, replied, valued
from tests.memory import MemoryStore
from tests.support import NINE, appointed, games_after, line

GAME = "E5 C4 D3 C3 F6 G7 C6"
PREPARED = [
    valued("", 0, E5=0.6, D4=0.4),
    valued("D4", 1.2, G7=1),
    valued("E5", 0, C4=0.5, G7=0.5),
    valued("E5 C4", 0, D3=0.7, D6=0.3),
    valued("E5 C4 D3", 0, C3=1),
    valued("E5 C4 D6", 0.6, C3=1),
]


def real(moves, result="W+R", times=1, engine=BLACK, **fields):
    return [
        Played(fresh_id(), line(moves), result, engine=engine, real=True, **fields)
        for _ in range(times)
    ]


def plays(store, moves=""):
    return NINE.grid.spell(store.choice(line(moves)).moves[:1])


def test_a_game_lost_twice_is_left_at_the_last_move_that_has_an_alternative():
    store = new_book(records=[*PREPARED, *real(GAME)])
    assert (plays(store), plays(store, "E5 C4")) == ("E5", "D3")
    store.add(real(GAME))
    assert (plays(store), plays(store, "E5 C4")) == ("E5", "D6")
    assert store.choice(line("E5 C4")).reason == Reason.AVOIDS_LOSSES


def test_an_earlier_move_comes_back_when_the_book_learns_to_leave_the_line_later():
    store = new_book(records=[*PREPARED, *real(GAME, times=2)])
    store.add([valued("E5 C4 D3 C3", 0, D2=0.9, F6=0.1)])
    assert (plays(store, "E5 C4"), plays(store, "E5 C4 D3 C3")) == ("D3", "D2")


def test_a_blunder_is_no_alternative():
    store = new_book(records=[*PREPARED[:-1], valued("E5 C4 D6", 12, C3=1), *real(GAME, times=2)])
    assert (plays(store), plays(store, "E5 C4")) == ("D4", "D3")


def test_wins_draws_and_unknown_results_are_not_avoided():
    for result in ("B+R", "0", "?"):
        store = new_book(records=[*PREPARED, *real(GAME, result, 5)])
        assert (plays(store), plays(store, "E5 C4")) == ("E5", "D3")


def test_a_former_engines_losses_are_not_avoided():
    old, new = appointed("engine", "1", 2), appointed("engine", "2", 3)
    store = new_book(records=[*PREPARED, *old, *real(GAME, times=2, source=old[0].id)])
    assert plays(store, "E5 C4") == "D6"
    store.add(new)
    assert plays(store, "E5 C4") == "D3"


@pytest.mark.parametrize("prepared", [True, False])
def test_199_different_losses_in_one_line_change_the_export(prepared):
    own = [Opinion("o", line("E5 C4"), ENGINE, dict(zip(line("D3 D6"), (0.7, 0.3), strict=True)))]
    store = new_book(records=PREPARED if prepared else [*own, *games_after("E5 C4 D3", 10, 10)])
    assert plays(store, "E5 C4") == "D3"
    store.add(games_after("E5 C4 D3", 0, 199, real=True))
    assert (plays(store), plays(store, "E5 C4")) == ("E5", "D6")


def test_strong_opponents_do_not_make_the_book_drop_its_best_move():
    store = new_book(records=[*PREPARED, *games_after("E5", 30, 70, real=True)])
    assert plays(store) == "E5"
    store.add(games_after("D4", 35, 15, real=True))
    assert plays(store) == "D4"


def test_known_losses_among_unknown_results_are_no_run_of_losses():
    store = new_book(records=[*PREPARED, *games_after("E5 C4 D3", 0, 40, real=True)])
    assert plays(store, "E5 C4") == "D6"
    unknown = games_after("E5 C4 D3", 80, 0, real=True, scored_by="")
    store.add([replace(game, result="?") for game in unknown])
    assert plays(store, "E5 C4") == "D3"


def test_an_imported_move_that_keeps_losing_is_left_to_the_engine():
    store = MemoryStore(NINE, [Opinion("i", (), FBOOK, {line("E5")[0]: 1})])
    store.add(real(GAME, times=2, forced=(0,)))
    assert store.choice()[:2] == ((), Reason.AVOIDS_LOSSES)


def test_a_real_opponents_moves_are_expected_more_than_a_sparring_partners():
    store = new_book(records=[*PREPARED, replied("E5", "G7 G7 G7"), *real("E5 C4", "?", 2)])
    stats, weighting = store.find(line("E5")), store.book.weighting
    model = ReplyModel.of(stats, weighting.latest_advice(stats), weighting)
    _, likeliest = NINE.position(line("E5")).identify(*line("C4"))
    assert (max(model.opponents, key=model.opponents.get), model.seen) == (likeliest, 3)
    assert stats.total.games[BLACK] == 0


def test_the_order_of_the_records_does_not_matter():
    records = [*PREPARED, *real(GAME, times=3), *real("E5 C4 D6 C3", times=2), *real("E5 G7", "0")]
    records += [*real("D3 C4 E5 C3 F6 G7 C6"), *real(GAME, "B+R", 2, WHITE), *real("E5", "?")]
    expected = new_book(records=records).book.rows
    for seed in range(10):
        store = new_book()
        for record in Random(seed).sample(records, len(records)):
            store.add([record])
        assert store.book.rows == expected


def test_two_accounts_of_one_engine_are_not_mixed_engines():
    def warnings(**fields):
        games = [game for name in "ab" for game in real(GAME, black=name, **fields)]
        book = MemoryStore(NINE, [FIRST_ENGINE, *games]).book
        return " ".join(Status.of(book, book.overview).warnings)

    assert "mixed" in warnings()
    assert "mixed" not in warnings(source=FIRST_ENGINE.id)
