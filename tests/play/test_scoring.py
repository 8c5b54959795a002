"""Who won, under the book's rules and whatever the engines count."""

import pytest

from autobook.book.settings import Settings
from autobook.play.lineup import Pairing
from autobook.play.scoring import settled_game
from tests.play.support import runner_of
from tests.support import fake, gnugo, line, named_by, program, run, run_json

#: Black holds the left three columns, where White's last stone is dead. White holds two.
WALLS = "C1 D1 C2 D2 C3 D3 C4 D4 C5 D5 pass A3 pass pass"
#: GNU Go and KataGo count W+0.5. Random play kills White's left side, which gives B+30.5.
MISJUDGED = (
    "E4 D6 E7 D3 E6 D4 E3 D7 D5 C5 E5 D2 E2 D8 E8 E1 F1 D1 G2 E9 F9 D9 F8 pass C6 C7 B6 B5 B7 "
    "B8 A8 A6 pass pass "
)


def verdict(settings, moves, *players, **others):
    with runner_of(*players, settings=settings, **others) as runner:
        warnings = runner.start().warnings
        return runner.finish(Pairing((0, 1), 1), moves).verdict, warnings


@pytest.mark.parametrize("rules", ["tromp-taylor", "cgos"])
@pytest.mark.parametrize("refereed", [False, True])
def test_all_stones_are_alive_whatever_the_engines_say(rules, refereed):
    settings, engine = Settings(size=5, komi=0.5, rules=rules), fake("--score", "B+4.5")
    referee = engine if refereed else None
    result, warnings = verdict(settings, line(WALLS, settings), engine, engine, referee=referee)
    assert result[:2] == ("W+6.5", "rules")
    assert len(warnings) == refereed


@pytest.mark.parametrize(("rules", "komi"), [("cgos", -6), ("chinese", 5), ("japanese", 6)])
def test_a_level_count_is_a_draw(rules, komi):
    settings = Settings(size=5, komi=komi, rules=rules)
    assert verdict(settings, line(WALLS, settings), gnugo(), gnugo())[0].result == "0"


@pytest.mark.parametrize(
    ("rules", "handicap", "flags", "converted", "result"),
    [("chinese", 0, "--chinese-rules", False, "B+37.5"), ("chinese", 0, "", True, "B+37.5"),
     ("chinese", 3, "", True, "B+41.5"), ("japanese", 0, "", False, "W+6.5"),
     ("japanese", 3, "--chinese-rules", True, "W+0.5")],
)  # fmt: skip
def test_gnu_gos_count_is_converted(rules, handicap, flags, converted, result):
    settings = Settings.choose(rules=rules, handicap=handicap)
    referee, moves = f"{program('gnugo')} --mode gtp {flags}", tuple(settled_game(settings).moves)
    found, warnings = verdict(settings, moves, fake(), fake(), referee=referee)
    assert found[:2] == (result, "referee")
    assert ["converted" in warning for warning in warnings] == [True] * converted


def test_fuegos_count_gets_the_handicap_points():
    settings, fuego = Settings.choose(handicap=3), named_by("AUTOBOOK_FUEGO")
    found, _ = verdict(settings, tuple(settled_game(settings).moves), fuego, fuego)
    assert found[:2] == ("B+41.5", "engines")


@pytest.mark.parametrize(
    ("answer", "flaw"),
    [("W+3", "as W+3, where chinese rules give B+37.5"), ("W+", "gives no margin")],
)
def test_a_scorer_that_fails_its_test_decides_no_game(answer, flaw):
    wrong, settings = fake("--answer", f"final_score={answer}"), Settings()
    moves = tuple(settled_game(settings).moves)
    found, [warning] = verdict(settings, moves, wrong, wrong, referee=wrong)
    assert found[:2] == ("B+37.5", "rules")
    assert flaw in warning


@pytest.mark.parametrize(
    ("players", "result"),
    [(lambda: [fake(), fake()], "?"), (lambda: ["builtin", "builtin"], "?"),
     (lambda: [gnugo(), fake()], "?"), (lambda: [gnugo(), gnugo()], "W")],
)  # fmt: skip
def test_a_winner_that_random_play_misjudges_is_not_recorded(players, result):
    found, _ = verdict(Settings.choose(rules="japanese"), line(MISJUDGED), *players())
    assert found.result[0] == result


def test_a_game_with_no_sure_winner_is_no_result_in_a_book_and_may_be_either_in_a_match(book):
    engine = fake("--rules", "japanese", "--script", MISJUDGED)
    options = "--rules", "japanese", "--games", 2
    run("build", engine, engine, book, *options, "--line", MISJUDGED.partition(" pass")[0])
    assert run("games", book).stdout.count("RE[?]") == 2
    assert any("add --referee" in each for each in run_json("status", book)["warnings"])
    report = run_json("match", engine, engine, *options)
    assert (report["undecided"], report["voided"], report["interval"]) == (2, 0, [0, 1])


def test_a_long_cycle_is_a_draw_under_simple_ko():
    two = Settings(size=2, komi=0.5, rules="japanese")
    script = "A1 B2 B1 A2 " + "A1 B1 A1 B2 B1 A2 " * 5
    engine = fake("--rules", "japanese", "--script", script)
    assert verdict(two, (), engine, engine)[0] == ("0", "rules", ("long cycle",))


@pytest.mark.parametrize(
    ("rules", "name", "komi"), [("cgos", "CGOS", 7), ("japanese", "Japanese", 6.5)]
)
def test_a_book_is_built_and_matched_under_each_rule_set(book, rules, name, komi):
    engine = "builtin --playouts 2"
    run("build", engine, engine, book, "--rules", rules, "--games", 2)
    sgf = run("games", book).stdout
    assert f"RU[{name}]" in sgf
    assert f"KM[{komi}]" in sgf
    report = run_json("match", engine, engine, "--rules", rules, "--size", 5, "--games", 2)
    assert (report["games"], report["voided"]) == (2, 0)


def test_an_engine_that_counts_dead_stones_as_alive_scores_no_game():
    engine = fake("--score", "all alive", "--script", "E5")
    with runner_of(engine, referee=engine) as runner:
        [warning] = runner.start().warnings
        assert runner.finish(Pairing((0, 0), 1), ()).verdict.scored_by == "nobody"
    assert "counts dead stones as alive" in warning
