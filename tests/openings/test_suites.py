from collections import Counter
from random import Random

import pytest

from autobook.book.paths import Oriented
from autobook.book.records import ADVISOR, OPENINGS, Opinion, Played, Proof
from autobook.book.settings import Settings
from autobook.go.grid import BLACK, PASS
from autobook.openings.choosing import Assessment, Assessor, openings
from autobook.openings.options import OpeningsOptions
from tests.memory import MemoryStore
from tests.support import NINE, appointed, games_after, line

CORNERS = line("C3 G3 C7 G7 D4 F4 D6 F6")


def corner_moves(game):
    """Even everywhere, with moves that give many mirror images and transpositions."""
    here = Oriented.of(game.position)
    return Assessment(here.pooled({move: 1.0 for move in CORNERS if game.allows(move)}), 0.0)


def noisy(game):
    rng, here = Random(game.position.key), Oriented.of(game.position)
    moves = sorted({here.canonical(move) for move in NINE.grid.points if game.allows(move)})
    weights = {move: 0.7**rank for rank, move in enumerate(rng.sample(moves, 10))}
    return Assessment(weights, rng.gauss(0, 0.7) if game.moves else 0.0)


def suite(assess, count=10**9, seed=0, settings=NINE, length=6, margin=1):
    options = OpeningsOptions(count=count, length=length, margin=margin, seed=seed)
    return list(openings(settings, assess, options))


def scripted(script):
    """By line: Black's lead and the moves' weights."""

    def assess(game):
        lead, moves = script.get(NINE.grid.spell(game.moves), (None, {}))
        if lead and game.position.to_move != BLACK:
            lead = -lead
        weights = {NINE.grid.parse(name): weight for name, weight in moves.items()}
        return Assessment(Oriented.of(game.position).pooled(weights), lead)

    return assess


def from_records(records, **criteria):
    assessor = Assessor(
        MemoryStore(NINE, records).book,
        [each for each in records if isinstance(each, Opinion) and each.kind == OPENINGS],
    )
    found = suite(lambda game: assessor.by_anyone(game.position), **criteria)
    return {NINE.grid.spell(each) for each in found}


@pytest.mark.parametrize("settings", [NINE, Settings(handicap=2)])
def test_it_finds_every_position_once_whatever_its_orientation_and_order(settings):
    games = [settings.game()]
    for _ in range(4):
        games = [game.followed_by(move) for game in games for move in CORNERS if game.allows(move)]
    keys = [
        settings.position(each).key for each in suite(corner_moves, settings=settings, length=4)
    ]
    assert sorted(keys) == sorted({game.position.key for game in games})


def test_the_seed_decides_and_a_smaller_suite_is_the_start_of_a_larger():
    lines = suite(noisy, 60)
    assert suite(noisy, 20) == lines[:20]
    assert len(set(lines) & set(suite(noisy, 60, seed=1))) < 10


def test_it_branches_at_once_and_assesses_little_beyond_the_lines_that_it_keeps():
    assessed = []
    lines = suite(lambda game: assessed.append(game) or noisy(game), 200)
    assert {len(each) for each in lines} == {6}
    assert all(abs(noisy(NINE.game(each)).lead) <= 1 for each in lines)
    first_moves = Counter(each[0] for each in lines).values()
    assert len(first_moves) >= 8
    assert max(first_moves) - min(first_moves) <= 1
    assert len({each[:3] for each in lines}) >= 195
    assert len(assessed) < 8 * len(lines)


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({}, True),
        ({"E5 C3": (1.1, {"G4": 1})}, False),
        ({"E5 C3": (-1.1, {"G4": 1})}, False),
        ({"E5 C3 G4": (1.1, {})}, False),
        ({"E5 C3 G4": (None, {})}, True),
        ({"E5": (0, {"C3": 0.009, "E3": 1})}, False),
        ({"E5": (-1.6, {"C3": 1})}, False),
        ({"E5": (1.6, {"C3": 1})}, True),
        ({"E5": (1.8, {"C3": 1})}, False),
        ({"": (3, {"E5": 1}), "E5": (2, {"C3": 1})}, True),
    ],
    ids=[
        "even", "black leads", "white leads", "not confirmed", "nothing to confirm it", "rare move",
        "blunder", "within the leeway", "beyond it", "unfair komi",
    ],
)  # fmt: skip
def test_what_makes_a_line_even_and_plausible(change, kept):
    script = {"": (0, {"E5": 1}), "E5": (0, {"C3": 1}), "E5 C3": (0.9, {"G4": 1})}
    script |= {"E5 C3 G4": (0.5, {})} | change
    assert suite(scripted(script), length=2) == ([line("E5 C3")] if kept else [])


def test_no_opening_has_a_pass():
    assert suite(lambda _: Assessment({PASS: 1.0}, 0.0), length=1) == []


def test_other_players_games_show_which_openings_are_even():
    results = {"E5 C3": (6, 4), "E5 D3": (4, 6), "E5 E3": (7, 3), "E5 D4": (3, 7), "E5 E4": (3, 3)}
    games = [g for text, each in results.items() for g in games_after(text, *each, engine=None)]
    games += [Played(f"unknown {n}", line("E5 E4"), "?") for n in range(4)]
    assert from_records(games, length=2) == {"E5 C3", "E5 D3"}
    assert len(from_records(games, length=2, margin=2)) == 4


def test_an_even_position_is_one_where_the_engine_scores_as_it_usually_does():
    games = games_after("E5 C3", 16, 4) + games_after("E5 D3", 10, 10) + games_after("E5 E3", 20, 0)
    games += games_after("D4 F6", 16, 4, engine=1)
    assert from_records(games, length=2) == {"E5 C3", "D4 F6"}


def test_repeats_of_a_game_are_no_evidence():
    pair = games_after("E5 C3", 1, 1)
    copies = [Played(f"{g.id} {n}", g.moves, g.result, engine=0) for g in pair for n in range(10)]
    assert from_records(copies, length=2) == set()


def test_a_value_comes_before_games_and_a_proof_before_both():
    source, appointment = appointed("advisor")
    games = games_after("E5", 5, 5, engine=None) + games_after("D4", 9, 1, engine=None)
    assert from_records(games, length=1) == {"E5"}
    values = [
        Opinion(text, line(text), ADVISOR, {}, source.id, score=score)
        for text, score in (("E5", 3.0), ("D4", 0.0))
    ]
    valued = [*games, source, appointment, *values]
    assert from_records(valued, length=1) == {"D4"}
    assert from_records([*valued, Proof("p", line("D4"), BLACK)], length=1) == set()
