"""The built-in engine's use of its clock, and its proofs."""

import math
from pathlib import Path
from random import Random

import pytest

from autobook.book.settings import Settings
from autobook.builtin.engine import Builtin, TimeManager
from autobook.builtin.options import BuiltinOptions
from autobook.builtin.search import NoGoVariant, search
from autobook.engines.dialects import KATAGO, TimeCommands
from autobook.go.playout import Scratch
from autobook.go.rules import NOGO
from autobook.options.kinds import parse_clock
from tests.go.test_solver import brute_winner
from tests.support import AUTOBOOK, random_line, talk


@pytest.mark.parametrize("text", ["10", "1+0.5", "10+2x1", "10+5/2"])
def test_builtin_plans_a_long_game_within_its_clock_and_uses_most_of_it(text):
    commands, timing = TimeCommands(parse_clock(text), KATAGO), TimeManager()
    timing.named_settings(commands.settings().split()[1:])
    clock, used = parse_clock(text).start(), 0
    for empty in range(81, 1, -2):
        timing.time_left(commands.time_left(0, clock)[0].split()[1:])
        seconds = timing.seconds_for_move(0, empty)
        assert seconds < 0.9 * clock.allowance
        clock, used = clock.after(seconds), used + seconds
    assert used > 8


def test_builtin_keeps_its_own_clock_and_knows_no_limit():
    timing = TimeManager()
    timing.time_settings(["60", "0", "0"])
    timing.spend(0, 30)
    assert [timing.seconds_for_move(colour, 60) for colour in (0, 1)] == [1, 2]
    timing.new_game()
    assert timing.seconds_for_move(0, 60) == 2
    timing.time_settings(["0", "1", "0"])
    timing.time_left(["b", "5", "0"])
    assert timing.seconds_for_move(0, 60) == math.inf


def test_builtins_clock_ends_a_search_of_any_length():
    engine = Builtin(BuiltinOptions(playouts=10**9, seed=1))
    engine.answer(KATAGO, ["byoyomi", "0", "0.01", "1"])
    assert engine.answer("genmove", ["b"]) not in ("resign", "pass")


@pytest.mark.parametrize(("size", "played"), [(3, 1), (3, 2), (3, 4), (4, 8), (4, 9)])
def test_its_proofs_agree_with_brute_force(size, played):
    settings, rng = Settings(size, rules="nogo"), Random(played)
    positions = [settings.position(random_line(settings, rng, played)) for _ in range(8)]
    for position in filter(NOGO.legal_moves, positions):
        truth, moves = brute_winner(position), NOGO.legal_moves(position)
        root = search(Scratch(position), moves, NoGoVariant(thrifty=True), 50_000, rng)
        assert root.proven == (truth != position.to_move)
        if truth == position.to_move:
            assert brute_winner(NOGO.play(position, root.children[0].move)) == truth


def test_commands_that_only_change_its_state_get_an_empty_reply():
    Path("game.sgf").write_text("(;SZ[9];B[ee])")
    commands = (
        "boardsize 9|komi 7|play b E5|undo|set_free_handicap C3 G7|clear_board|loadsgf game.sgf|"
        "set_random_seed 1|time_settings 9 0 0|time_left b 9 0|autobook-rules cgos|quit"
    )
    assert talk([*AUTOBOOK, "builtin"], *commands.split("|"))[0] == ["="] * 12
