from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autobook.book.settings import Settings
from autobook.errors import AutobookError, IllegalMoveError
from autobook.go.counting import area_lead, dead_stones, territory_lead
from autobook.go.game import Game
from autobook.go.grid import BLACK, PASS, WHITE, grid_of, handicap_points
from autobook.go.playout import Scratch, nogo_playout
from autobook.go.position import Position
from autobook.go.rules import CHINESE, JAPANESE, NOGO, RULES, TROMP_TAYLOR
from tests.support import FIVE, gnugo, line, random_line, talk


def diagram(text, to_move=BLACK):
    rows = text.split()
    return Position.of(grid_of(len(rows)), bytes(map("XO.".index, "".join(rows[::-1]))), to_move)


def test_ko_may_be_retaken_only_after_a_move_elsewhere():
    game = Game(CHINESE, diagram("..... .XO.. XO.O. .XO.. ....."), line("C3", FIVE))
    assert game.position.board == diagram("..... .XO.. X.XO. .XO.. .....").board
    with pytest.raises(IllegalMoveError, match="ko"):
        game.play(FIVE.grid.parse("B3"))
    for move in line("E5 E1 B3", FIVE):
        game.play(move)


def test_snapback_is_not_ko():
    start = diagram("..... ..... XXX.. OOX.. ..O..")
    after = Game(CHINESE, start, line("B1 A1", FIVE))
    assert after.allows(FIVE.grid.parse("B1"))


def test_suicide_of_several_stones_is_legal_only_under_tromp_taylor():
    position, move = diagram("... OO. X.O"), 1
    assert not CHINESE.is_legal(position, move)
    assert TROMP_TAYLOR.play(position, move).board == diagram("... OO. ..O").board
    assert not TROMP_TAYLOR.is_legal(diagram("... O.. .O."), 0)


def test_superko_forbids_a_longer_cycle():
    two = Settings(size=2)
    game = two.game(line("A1 B2 B1 A2 A1 B1", two))
    assert CHINESE.is_legal(game.position, 0)
    with pytest.raises(IllegalMoveError, match="superko"):
        game.play(0)


def test_nogo_has_no_capture_suicide_or_pass():
    position = diagram("... X.. O..")
    assert [NOGO.is_legal(position, move) for move in (1, PASS, 8)] == [False, False, True]
    assert not NOGO.is_legal(diagram("... O.. .O."), 0)
    assert NOGO.finished(diagram("X. OX", WHITE))


@given(st.integers(2, 19), st.integers())
def test_mirror_images_share_a_key_and_a_line(size, seed):
    settings = Settings(size=size)
    moves = random_line(settings, Random(seed), 7)
    position = settings.position(moves)
    for symmetry, board in zip(
        settings.symmetries, settings.grid.images(position.board), strict=True
    ):
        image = tuple(symmetry[move] for move in moves)
        assert settings.position(image).board == board
        assert settings.position(image).canonical()[0] == position.canonical()[0]
        assert settings.canonical(image) == settings.canonical(moves)


def test_symmetries_form_a_group():
    group = set(grid_of(4).symmetries)
    assert len(group) == 8
    assert {tuple(a[point] for point in b) for a in group for b in group} == group


def test_ko_and_turn_are_part_of_a_position():
    after = CHINESE.play(diagram("..... .XO.. XO.O. .XO.. ....."), 12)
    variants = after, after._replace(ko=PASS), after._replace(to_move=BLACK)
    assert len({position.canonical()[0] for position in variants}) == 3


@given(st.integers(2, 6), st.integers(), st.sampled_from(["chinese", "nogo"]))
def test_the_fast_board_agrees_with_the_rules(size, seed, name):
    settings = Settings(size=size, rules=name)
    position, rules = settings.start, settings.ruleset
    scratch = Scratch(position)
    for move in random_line(settings, Random(seed), 60):
        legal = set(rules.legal_moves(position))
        for board in (scratch, Scratch(position)):
            if name == "nogo":
                assert {p for p in board.empty if board.legal_in_nogo(p, board.to_move)} == legal
            else:
                assert set(filter(board.sensible_in_go, board.empty)) <= legal
        position = rules.play(position, move)
        scratch.play(move)
        assert (bytes(scratch.board), scratch.ko) == (position.board, position.ko)


@given(st.integers())
def test_thrifty_playouts_save_private_points_until_shared_ones_are_gone(seed):
    position, moves = NOGO.start(grid_of(5)), []
    winner = nogo_playout(Scratch(position), Random(seed), moves, thrifty=True)
    for move in moves:
        theirs = NOGO.legal_moves(position._replace(to_move=1 - position.to_move))
        shared = set(NOGO.legal_moves(position)).intersection(theirs)
        assert move in shared or not shared
        position = NOGO.play(position, move)
    assert NOGO.finished(position)
    assert winner != position.to_move


def test_dead_stones_are_found_and_counted_out():
    position = diagram(".X.XO.. XX.XO.. ...XOOO .O.XO.. ...XOOO XX.XO.. .X.XO..")
    assert dead_stones(position) == {22}
    assert area_lead(position, {22}) == 7
    assert area_lead(position) < 0


@pytest.mark.parametrize("size", [7, 8, 9, 13, 14, 19])
def test_handicap_points_are_gnu_gos(size):
    for stones in range(2, 10):
        reply = talk(gnugo().split(), f"boardsize {size}", f"fixed_handicap {stones}")[0][1]
        if reply.startswith("?"):
            with pytest.raises(AutobookError, match="handicap"):
                handicap_points(size, stones)
        else:
            assert set(handicap_points(size, stones)) == set(line(reply[1:], Settings(size)))


@given(st.integers(2, 5), st.integers(), st.sampled_from(list(RULES)), st.integers(0, 40))
def test_legality_in_bulk_agrees_with_trial_moves(size, seed, name, length):
    settings = Settings(size=size, rules=name)
    game, moves = settings.game(random_line(settings, Random(seed), length)), range(-1, size**2)
    assert game.allowed_among(moves) == list(filter(game.allows, moves))
    for move in game.allowed_among(moves):
        assert vars(game.followed_by(move)) == vars(settings.game((*game.moves, move)))


@pytest.mark.parametrize(
    ("wanted", "komi"),
    [({}, 7.5), ({"rules": "cgos"}, 7), ({"rules": "cgos", "size": 19}, 7.5),
     ({"rules": "japanese"}, 6.5), ({"rules": "japanese", "size": 2}, 6.5),
     ({"rules": "japanese", "handicap": 2}, 0.5), ({"rules": "nogo", "handicap": 2}, 0)],
)  # fmt: skip
def test_each_rule_set_has_its_komi(wanted, komi):
    assert Settings.choose(**wanted).komi == komi


def test_simple_ko_allows_a_longer_cycle_and_ends_the_game_on_its_third_round():
    two = Settings(size=2, rules="japanese")
    cycle = line("A1 B2 B1 A2 A1 B1", two)
    assert not two.game(cycle * 2).finished
    assert two.game((*cycle, *cycle, 0)).finished
    assert not Game(JAPANESE, diagram("..... .XO.. XO.O. .XO.. ....."), [12]).allows(11)


def test_territory_counts_prisoners_and_dead_stones_but_not_walls():
    five = Settings(size=5, rules="japanese")
    game = five.game(line("C1 D1 C2 D2 C3 D3 C4 D4 C5 D5 A2 A1 B1 A4", five))
    # Black surrounds 8 points, took A1 and gets A4. White surrounds 5.
    assert territory_lead(game, line("A4", five)) == 8 + 2 - 5


def test_a_lone_stone_in_a_wide_territory_is_dead():
    upper = "..XOOO... ..XXO.OO. ...XOOXX. ..X.XXOO. ....XXXO."
    lower = "...XXXO.. ..O.XOO.. ....XXO.. ....XOO.."
    assert dead_stones(diagram(f"{upper} {lower}")) == set(line("C3 G7 H7"))


def test_eyes_in_seki_are_no_territory():
    # Each White group has one eye, and shares a liberty with Black's group, which has none.
    seki = diagram("....... ....... ....... XXOOOXX OOXXXOO OOXXXOO .O.X.O.")
    assert territory_lead(Game(JAPANESE, seki)) == 0
    assert area_lead(seki) == seki.board.count(BLACK) - seki.board.count(WHITE) - 2
