from functools import partial

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from autobook.book.records import Opinion, Proof, Steer
from autobook.book.settings import Settings
from autobook.formats import fbook
from autobook.model.playing import Chooser
from tests.memory import MemoryStore
from tests.support import FIVE, NINE, games_after, line, random_games, trusting_games

OWN = games_after("E5", 20, 20)


def first_move(records, settings=NINE, **options):
    return settings.grid.spell(MemoryStore(settings, records).choice(**options).moves[:1])


def test_a_challenger_needs_evidence_not_counts():
    assert first_move(OWN + games_after("D4", 3, 0, forced=(0,))) == "E5"
    assert first_move(OWN + games_after("D4", 52, 48, forced=(0,))) == "E5"
    assert first_move(OWN + games_after("D4", 25, 5, forced=(0,))) == "D4"


def test_min_games_is_plainly_the_most_played():
    records = OWN + games_after("D4", 10, 90, forced=(0,))
    assert [first_move(records, min_games=n) for n in (1, 100, 101)] == ["D4", "D4", ""]


def test_one_won_game_repeated_is_no_reason():
    (game,) = games_after("D4", 1, 0, forced=(0,))
    assert first_move(OWN + [replace(game, id=str(n)) for n in range(200)]) == "E5"


def test_other_players_games_decide_only_where_the_engine_has_none():
    theirs = games_after("D4", 90, 0, engine=None)
    assert first_move(theirs) == "D4"
    assert first_move(theirs + OWN) == "E5"
    assert first_move(OWN + games_after("D4", 0, 90, engine=1)) == "E5"


def test_imported_games_decide_in_each_position_where_the_engine_has_too_few():
    store = MemoryStore(NINE, games_after("D4 F6 C6", 9, 0, engine=None) + games_after("E5", 1, 1))
    assert [store.choice(line(moves)).moves for moves in ("", "D4 F6")] == [line("D4"), line("F3")]


def test_an_imported_move_stays_until_games_refute_it():
    imported = [Opinion("i", (), "fbook", {NINE.grid.parse("D4"): 1})]
    assert first_move(imported + games_after("E5", 3, 0)) == "D4"
    assert first_move(imported + OWN + games_after("D4", 0, 4, forced=(0,))) == "D4"
    assert first_move(imported + OWN + games_after("D4", 18, 22, forced=(0,))) == "D4"
    assert first_move(imported + OWN + games_after("D4", 5, 35, forced=(0,))) == "E5"


def test_a_move_that_the_engine_played_once_is_not_fixed():
    once = [game for move in ("E5", "D4", "B1") for game in games_after(move, 1, 0)]
    assert first_move(once) == ""
    assert first_move(once + games_after("D4 A1", 1, 0)) == "D4"


def test_advice_yields_to_games_bans_distrust_and_min_games():
    trusting = trusting_games()
    advice = [
        Opinion("a", line("A1"), "advisor", {NINE.grid.parse("E5"): 1}),
        Opinion("b", (), "advisor", {NINE.grid.parse("D4"): 1}),
    ]

    def reply(opening, records, **options):
        book = MemoryStore(NINE, records + advice).export(**options)
        return NINE.grid.spell(book.replies(NINE.game(line(opening))))

    assert reply("A1", trusting) == reply("", trusting) == "E5"
    assert reply("A1", trusting, min_games=1) == ""
    assert reply("A1", [*trusting, Steer("c", line("J9 E5"), "ban", 1)]) == ""
    assert reply("A1", trusting + games_after("E5", 0, 60, notes=("advised",))) == ""


def test_advice_seen_once_is_exported_only_when_the_trial_supports_it():
    def reply(advised_wins):
        records = games_after("E5", 30, 30, notes=("unadvised",))
        records += games_after("E5", advised_wins, 60 - advised_wins, notes=("advised",))
        records += games_after("E5 A1 B2", 0, 1, forced=(2,), advised=(2,))
        records = [r for r in records if r.advised or r.moves[1] not in line("A1 A9 J1 J9")]
        entries = {entry.line: entry.replies for entry in MemoryStore(NINE, records).export()}
        return entries.get(line("E5 A1"))

    assert reply(33) is None
    assert reply(52) == line("B2")


def test_pins_and_bans_bind_both_kinds_of_export():
    records = OWN + games_after("D4", 5, 5)
    for options in ({}, {"min_games": 2}):
        assert first_move([*records, Steer("s", line("E5"), "ban", 1)], **options) == "D4"
        assert first_move([*records, Steer("s", line("H8"), "pin", 1)], **options) == "B2"


def test_the_book_does_not_end_where_the_engine_would_play_a_banned_move():
    records = [*OWN, Opinion("e", (), "engine", {40: 1, 30: 0.5, 20: 0.1})]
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
    records = games_after("E5", 40, 0, settings=nogo) + games_after("D4", 1, 1, settings=nogo)
    for options in ({}, {"min_games": 2}):
        assert first_move([*records, Proof("p", line("B2"), 0)], nogo, **options) == "B2"
        assert first_move([*records, Proof("p", line("E5"), 1)], nogo, **options) == "D4"


@given(st.integers(), st.sampled_from([None, 1, 3]), st.sampled_from([None, 2, 5]))
def test_lines_have_no_gaps_and_keep_within_depth(seed, min_games, depth):
    store = MemoryStore(FIVE, random_games(FIVE, 60, seed))
    book = store.export(depth, min_games=min_games, holds=partial(fbook.holds, FIVE))
    keys = {FIVE.position(entry.line).canonical()[0] for entry in book}
    assert keys
    for entry in book:
        assert len(entry.line) < (depth or FIVE.depth)
        for ply in range(len(entry.line) % 2, len(entry.line), 2):
            assert FIVE.position(entry.line[:ply]).canonical()[0] in keys
