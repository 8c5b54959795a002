"""Builds with an advisor that gives values, in a game whose truth the test engine knows."""

import pytest

from tests.support import assert_sound, fake, run, run_json, start, valuer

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
    assert built["best_line"][0] == shown["pick"] == run("export", book).stdout.split()[2]
    assert (status["advisor"]["values"], status["replies"]) == (len(asked), built["replies"])
    assert "Advisor valuer 1" in run("show", book).stdout
    options = "--book", book, "--baseline", "--games", 150, "--seed", 1
    assert run_json("match", PLAYER, PLAYER, *options)["difference"]["interval"][0] > 0


def test_games_reject_an_advisor_whose_values_are_wrong(book):
    options = "--advisor", valuer("--inverted"), "--games", 160, "--prepare", 0.2, "--seed", 1
    run("build", PLAYER, PLAYER, book, *options)
    status = run_json("status", book)
    assert (status["advisor"]["rejected"], status["advisor"]["in_use"]) == (True, False)
    assert any("stronger --advisor" in warning for warning in status["warnings"])
    assert "value" not in run_json("show", book)["reason"]
    assert "lose more" in run("extend", valuer("--inverted"), book, "--trust", status=1).stderr


def test_an_engine_with_values_advises_itself_but_never_replaces_the_books_advisor(book, tmp_path):
    def analysed(path, *options):
        return run_json("build", valuer(), fake(), path, "--games", 4, *options)["analysed"]

    assert analysed(tmp_path / "plain", "--prepare", 0) == 0 < analysed(tmp_path / "own")
    assert analysed(book, "--advisor", valuer("--name", "strong")) > 0 == analysed(book)
    assert run_json("status", book)["advisor"]["name"] == "strong 1"
    refused = run("build", fake(), fake(), tmp_path / "none", "--prepare", 0.5, status=1)
    assert "gives win rates or scores" in refused.stderr


@pytest.mark.parametrize("size", [9, 19])
def test_extend_needs_no_games_if_the_user_vouches(book, size):
    assert "no book" in run("extend", valuer(), book, status=1).stderr
    options = "--size", size, "--positions", 30, "--opponent", PLAYER, "--workers", 2
    extended = run_json("extend", valuer(), book, "--trust", *options)
    assert (extended["positions"], extended["replies"] > 0, assert_sound(book)) == (30, True, 0)
    assert len(run("export", book, "--format", "fuego", "--positions", 9).stdout.splitlines()) == 9


def test_runs_that_share_a_book_share_the_questions_and_merge(book, tmp_path):
    log = tmp_path / "asked"
    run("extend", valuer("--log", log), book, "--trust", "--positions", 5)
    runs = [start("extend", valuer("--log", log), book, "--positions", 80) for _ in range(3)]
    assert [(each.communicate(), each.returncode)[1] for each in runs] == [0] * 3
    root = log.read_text().split()[0]
    asked = [key for key in log.read_text().split() if key != root]
    assert len(asked) == len(set(asked)) >= 240
    run("merge", book, tmp_path / "merged")
    assert assert_sound(book) == assert_sound(tmp_path / "merged") == 0
    assert run("export", book).stdout == run("export", tmp_path / "merged").stdout
