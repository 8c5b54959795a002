from functools import partial

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from autobook.book.records import Opinion, Proof, Steer
from autobook.book.settings import Settings
from autobook.formats import fbook
from autobook.model.playing import Chooser
from tests.memory import MemoryStore, advised_book, replied, valued
from tests.support import FIVE, NINE, appointed, games_after, line, random_games, random_opinions

LIKED = Opinion("liked", (), "engine", dict(zip(line("E5 D4"), (0.8, 0.2), strict=True)))
OWN = [LIKED, *games_after("E5", 20, 20)]


def first_move(records, settings=NINE, **options):
    return MemoryStore(settings, records).plays(**options)


def test_a_challenger_needs_evidence_not_counts():
    assert first_move(OWN + games_after("D4", 1, 0, forced=(0,))) == "E5"
    assert first_move(OWN + games_after("D4", 45, 55, forced=(0,))) == "E5"
    assert first_move(OWN + games_after("D4", 25, 5, forced=(0,))) == "D4"


def test_min_games_is_plainly_the_most_played():
    records = OWN + games_after("D4", 10, 90, forced=(0,))
    assert [first_move(records, min_games=n) for n in (1, 100, 101)] == ["D4", "D4", ""]


def test_the_engines_own_games_outweigh_any_number_of_other_players():
    theirs = games_after("D4", 300, 0, engine=None)
    assert first_move(theirs) == "D4"
    assert first_move(theirs + OWN + games_after("D4", 10, 50, forced=(0,))) == "E5"
    assert first_move(OWN + games_after("D4", 0, 90, engine=1)) == "E5"


def test_imported_games_decide_in_each_position_where_the_engine_has_too_few():
    store = MemoryStore(NINE, games_after("D4 F6 C6", 9, 0, engine=None) + games_after("E5", 1, 1))
    assert [store.choice(line(moves)).moves for moves in ("", "D4 F6")] == [line("D4"), line("F3")]


def test_an_imported_move_stays_until_games_refute_it():
    imported = [Opinion("i", (), "fbook", {NINE.grid.parse("D4"): 1})]
    assert first_move(imported + games_after("E5", 3, 0)) == "D4"
    assert first_move(imported + OWN + games_after("D4", 20, 20, forced=(0,))) == "D4"
    assert first_move(imported + OWN + games_after("D4", 5, 35, forced=(0,))) == "E5"


def test_a_move_that_the_engine_played_once_is_not_fixed():
    once = [game for move in ("E5", "D4", "B1") for game in games_after(move, 1, 0)]
    assert first_move(once) == ""


def test_a_ranking_without_values_yields_to_games_bans_and_min_games():
    def reply(*records, **options):
        store = advised_book([valued("A1", None, E5=0.6, D4=0.4), *records])
        return store.plays("A1", **options)

    assert reply() == "E5"
    assert reply(min_games=1) == ""
    assert reply(Steer("c", line("J9 E5"), "ban", 1)) == "D4"
    assert reply(*games_after("A1 E5", 0, 3, engine=1)) == "D4"


@pytest.mark.parametrize("opening", ["", "A1"], ids=["black", "white"])
def test_a_move_is_worth_the_mean_over_the_replies_that_opponents_really_make(opening):
    """Both moves are level with best play, but the opponent errs after the advisor's second."""
    records = [valued(opening, 0, E5=0.6, D3=0.4)]
    for move in ("E5", "D3"):
        records += [valued(f"{opening} {move}", 0, G7=0.9, B8=0.1)]
        records += [valued(f"{opening} {move} G7", 0, F6=1)]
        records += [valued(f"{opening} {move} B8", 6, F6=1)]
    store, position = advised_book(records), NINE.position(line(opening))
    assert store.plays(opening, safety=0) == "E5"
    store.add([replied(f"{opening} E5", "G7 " * 8), replied(f"{opening} D3", "B8 " * 8)])
    chosen = line(store.plays(opening, safety=0))
    assert position.identify(*chosen) == position.identify(*line("D3"))


def test_safety_varies_among_equal_moves_but_never_plays_a_blunder():
    records = [valued("", 0, E5=0.35, D4=0.33, A1=0.32), valued("A1", 15, E5=1)]
    store = advised_book([*records, valued("E5", 0, G7=1), valued("D4", 0, G7=1)])
    assert store.choice(safety=0).moves == line("E5")
    assert store.choice(safety=1).moves == line("E5 D4")


def test_games_overrule_values():
    records = [valued("", 0, E5=0.6, D4=0.4), valued("E5", -2, G7=1), valued("D4", 0, G7=1)]
    store = advised_book([*records, *games_after("E5", 1, 2, forced=(0,))])
    assert store.plays() == "E5"
    store.add(games_after("E5 A1", 8, 52, forced=(0,)))
    assert store.plays() == "D4"


def test_values_keep_an_imported_move_unless_it_is_clearly_worse():
    def choice(lead):
        records = [Opinion("i", (), "fbook", {NINE.grid.parse("C3"): 1}), valued("", 0, E5=1)]
        return advised_book([*records, valued("E5", 0, G7=1), valued("C3", lead, G7=1)]).plays()

    assert (choice(0.2), choice(4)) == ("C3", "E5")


def test_pins_and_bans_bind_both_kinds_of_export():
    records = OWN + games_after("D4", 5, 5)
    for options in ({}, {"min_games": 2}):
        assert first_move([*records, Steer("s", line("E5"), "ban", 1)], **options) == "D4"
        assert first_move([*records, Steer("s", line("H8"), "pin", 1)], **options) == "B2"


def test_the_book_does_not_end_where_the_engine_would_play_a_banned_move():
    records = [*OWN, *games_after("D4", 0, 3, forced=(0,))]
    assert first_move([*records, Steer("s", line("E5"), "ban", 1)]) == "D4"


def test_a_deep_pin_is_exported_with_the_moves_that_lead_to_it():
    book = MemoryStore(NINE, [*OWN, Steer("s", line("B2 C2 D2 E2 F2"), "pin", 1)]).export()
    found = {NINE.grid.spell(entry.line): NINE.grid.spell(entry.replies) for entry in book}
    assert found.items() >= {"": "E5", "B2 C2": "D2", "B2 C2 D2 E2": "F2"}.items()


def test_a_solved_ending_gets_the_same_move_in_every_orientation():
    nogo = Settings(3, 0.0, "nogo")
    chooser, moves = Chooser(MemoryStore(nogo, [Proof("p", (), 0)]).book), set()
    for symmetry in nogo.symmetries:
        game = nogo.game(tuple(symmetry[move] for move in line("B1 A1", nogo)))
        moves.add(game.position.identify(*chooser.replies(game)))
    assert len(moves) == 1


def test_a_proof_outranks_any_count():
    nogo = Settings(rules="nogo")
    records = games_after("E5", 40, 0, settings=nogo) + games_after("D4", 2, 2, settings=nogo)
    for options in ({}, {"min_games": 2}):
        assert first_move([*records, Proof("p", line("B2"), 0)], nogo, **options) == "B2"
        assert first_move([*records, Proof("p", line("E5"), 1)], nogo, **options) == "D4"


@given(st.integers(), st.sampled_from([None, 1, 3]), st.sampled_from([None, 2, 5]))
def test_lines_have_no_gaps_and_keep_within_depth(seed, min_games, depth):
    store = advised_book(random_games(FIVE, 60, seed) + random_opinions(FIVE, 30, seed), FIVE)
    book = store.export(depth, min_games=min_games, holds=partial(fbook.holds, FIVE))
    keys = {FIVE.position(entry.line).canonical()[0] for entry in book}
    assume(keys)
    for entry in book:
        assert len(entry.line) < (depth or FIVE.depth)
        for ply in range(len(entry.line) % 2, len(entry.line), 2):
            assert FIVE.position(entry.line[:ply]).canonical()[0] in keys


def test_a_deep_value_with_no_moves_takes_those_of_another_advisor():
    other = appointed("advisor", "deep", serial=0)
    leaf = Opinion("leaf", (), "advisor", {}, other[0].id, score=3.0, effort=10_000)
    store = advised_book([*other, leaf, valued("", 0, D4=1)])
    advice = store.book.weighting.advice(store.find())
    assert (advice.score, advice.effort, store.plays()) == (3.0, 10_000, "D4")


def test_a_lead_that_no_move_bears_out_is_no_reason_to_leave_the_book():
    assert advised_book([valued("", 9, E5=1), valued("E5", 0, C3=1)]).plays() == "E5"
