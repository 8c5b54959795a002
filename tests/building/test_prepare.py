"""Builds with an advisor that gives values, in a game whose truth the test engine knows."""

import shlex
from types import SimpleNamespace

import pytest

import autobook
from tests.support import (
    NINE,
    assert_sound,
    fake,
    games_of,
    repertoire_of,
    run,
    run_json,
    start,
    talk,
    valuer,
    wait_for,
)

PLAYER = valuer("--no-values", "--name", "player")


def test_values_and_replies_give_a_book_that_wins(book, tmp_path):
    advisor = valuer("--log", tmp_path / "asked")
    options = "--advisor", advisor, "--games", 30, "--prepare", 0.9, "--seed", 1, "--depth", 8
    built = run_json("build", PLAYER, PLAYER, book, *options)
    assert (built["played"], built["games"], assert_sound(book)) == (30, 30, 30)
    assert built["analysed"] > 100 < built["replies"]
    # The first question only finds out whether the engine gives values.
    asked = (tmp_path / "asked").read_text().split()[1:]
    assert len(asked) == len(set(asked)) >= built["analysed"]
    shown, status = run_json("show", book), run_json("status", book)
    assert (shown["advice"]["name"], shown["advice"]["effort"]) == ("valuer 1", 7)
    assert (
        built["best_line"][0]
        == shown["pick"]
        == run("export", book).stdout.split("9 | ")[1].split()[0]
    )
    assert (status["advisor"]["values"], status["replies"]) == (len(asked), built["replies"])
    assert (status["advisor"]["in_use"], status["advisor"]["rejected"]) == (True, False)
    options = "--book", book, "--baseline", "--games", 150, "--seed", 1
    assert run_json("match", PLAYER, PLAYER, *options)["difference"]["interval"][0] > 0


@pytest.mark.parametrize("kind", [(), ("--ranks-only",)], ids=["values", "ranking"])
@pytest.mark.parametrize("misleads", [True, False], ids=["misleading", "good"])
def test_games_overrule_a_misleading_advisor_and_no_other(book, kind, misleads):
    advisor = valuer(*kind, *["--inverted"] * misleads)
    options = "--advisor", advisor, "--games", 80, "--prepare", 0.2, "--seed", 1, "--depth", 6
    run("build", PLAYER, PLAYER, book, *options)
    status = run_json("status", book)
    assert (status["advisor"]["rejected"], status["advisor"]["in_use"]) == (misleads, not misleads)
    assert any("stronger --advisor" in warning for warning in status["warnings"]) == misleads
    if misleads:
        assert "lose more" in run("extend", advisor, book, "--trust", status=1).stderr
    (analysis,), _ = talk(shlex.split(advisor), "autobook-analyze b")
    favourites = set(analysis.split())
    repertoire = repertoire_of(book)
    played = {NINE.grid.names[entry.replies[0]] for entry in repertoire}
    assert bool(played & favourites) != misleads


@pytest.mark.parametrize("change", ["retire", "engine"])
def test_a_verdict_on_the_advisor_lasts_only_while_its_games_count(book, change):
    options = "--advisor", valuer("--inverted"), "--prepare", 0.2, "--seed", 1, "--depth", 6
    run("build", PLAYER, valuer("--no-values", "--name", "other"), book, *options, "--games", 80)
    assert run_json("status", book)["advisor"]["rejected"]
    if change == "retire":
        run("sources", book, "--retire", "other")
    else:
        run("build", fake(), fake(), book, *options, "--games", 4)
        assert not run_json("status", book)["advisor"]["rejected"]
        run("build", fake(), fake(), book, *options, "--games", 66)
    assert not run_json("status", book)["advisor"]["rejected"]


@pytest.mark.parametrize("is_carried", [False, True], ids=["pack for play", "carry"])
def test_a_verdict_from_another_book_outlasts_a_few_games(book, is_carried):
    options = "--advisor", valuer("--inverted"), "--prepare", 0.2, "--seed", 1, "--depth", 6
    run("build", PLAYER, PLAYER, "first", *options, "--games", 80)
    if is_carried:
        run("carry", "first", book, "--komi", 7)
    else:
        run("pin", "first", "E5")
        run("export", "first", "--format", "pack", "--positions", 200, "-o", "first.pack")
        run("merge", "first.pack", book)
    run("build", PLAYER, PLAYER, book, *options, "--games", 8)
    assert run_json("status", book)["advisor"]["rejected"]


def test_a_seed_repeats_a_prepared_build(tmp_path):
    def built(name, seed):
        options = "--advisor", valuer("--thinks"), "--games", 8, "--prepare", 0.8, "--seed", seed
        result = run_json("build", PLAYER, PLAYER, tmp_path / name, *options)
        return result | {"seconds": 0}, run("export", tmp_path / name).stdout

    assert built("a", 1) == built("b", 1) != built("c", 2)


def test_a_worker_that_the_advisor_leaves_idle_plays_games(book, tmp_path):
    advisor = valuer("--waits-for", tmp_path / "go on")
    options = "--advisor", advisor, "--workers", 2, "--games", 40, "--time", "1h"
    with start("build", PLAYER, PLAYER, book, *options) as build:
        try:
            wait_for(lambda: games_of(book) == 40)
        finally:
            (tmp_path / "go on").touch()
    assert (build.returncode, assert_sound(book)) == (0, 40)


def test_a_clock_too_coarse_to_time_a_game_does_not_end_the_build(book, monkeypatch):
    stopped = SimpleNamespace(monotonic=lambda: 0.0, perf_counter=lambda: 0.0)
    monkeypatch.setattr("autobook.building.build.time", stopped)
    assert autobook.build(PLAYER, PLAYER, book, games=3).played == 3


def test_an_engine_with_values_advises_itself_but_never_replaces_the_books_advisor(book, tmp_path):
    def analysed(path, *options):
        return run_json("build", valuer(), fake(), path, "--games", 4, *options)["analysed"]

    assert analysed(tmp_path / "plain", "--prepare", 0) == 0 < analysed(tmp_path / "own")
    assert analysed(book, "--advisor", valuer("--name", "strong")) > 0 == analysed(book)
    assert run_json("status", book)["advisor"]["name"] == "strong 1"
    refused = run("build", fake(), fake(), tmp_path / "none", "--prepare", 0.5, status=1)
    assert "an engine that gives values" in refused.stderr
