import re
import shutil
import signal

from autobook.book.records import Opinion
from autobook.book.settings import Settings
from tests.support import (
    NINE,
    assert_sound,
    fake,
    games_after,
    line,
    run,
    run_json,
    snapshot,
    start,
    trusting_games,
    wait_for,
    write_book,
)


def positions(book):
    return run_json("status", book)["advisor"]["positions"]


def keys(fbook):
    return {NINE.position(line(row[1:].partition("|")[0])).key for row in fbook.splitlines()}


def test_it_adds_exactly_so_many_positions_which_survive_merge_and_repair(book, tmp_path):
    write_book(book, NINE, trusting_games())
    nodes, before = run_json("status", book)["nodes"], run("export", book, "--format", "fuego")
    run("extend", fake("--moves", 99), book, "--positions", 40, "--workers", 3)
    assert (positions(book), assert_sound(book)) == (40, 120)
    assert run_json("status", book)["nodes"] == nodes
    after = run("export", book, "--format", "fuego").stdout
    assert len(keys(after) - keys(before.stdout)) >= 40
    run("merge", book, book, tmp_path / "merged")
    shutil.rmtree(tmp_path / "merged" / "E5")
    run("check", tmp_path / "merged", "--repair")
    assert run("export", tmp_path / "merged", "--format", "fuego").stdout == after
    for kind in ("html", "dot", "sgf", "gnugo"):
        assert run("export", book, "--format", kind).stdout


def test_show_marks_advice_and_gives_it_no_score(book):
    write_book(book, NINE, [*trusting_games(), Opinion("a", line("A1"), "advisor", {40: 1})])
    shown = run("show", book, "J9").stdout
    assert "The export plays E5: the advisor's" in shown
    assert re.search(r"E5 +0 +100% +book move", shown)


def test_it_says_when_nothing_is_left(book):
    settings = Settings(depth=3)
    write_book(book, settings, trusting_games(settings))
    assert "no position is left" not in run("extend", fake(), book, "--positions", 1).stderr
    assert "no position is left" in run("extend", fake(), book, "--workers", 2).stderr


def test_an_advisor_that_has_earned_no_trust_is_refused(book):
    before = snapshot(write_book(book, NINE, games_after("E5", 20, 20)))
    assert "build with --advisor" in run("extend", fake(), book, status=1).stderr
    assert snapshot(book) == before


def test_a_crash_is_retried_and_repeated_failure_keeps_what_was_found(book, tmp_path):
    write_book(book, NINE, trusting_games())
    run("extend", fake("--fault", "die", "--once", tmp_path / "died"), book, "--positions", 10)
    assert (tmp_path / "died").exists()
    assert positions(book) == 10
    other = write_book(tmp_path / "other", NINE, trusting_games())
    assert "something broke" in run("extend", fake("--fault", "die"), other, status=1).stderr
    assert positions(other) > 0


def test_sigterm_keeps_what_was_found(book, tmp_path):
    write_book(book, NINE, trusting_games())
    log = tmp_path / "log"
    running = start("extend", fake("--sleep", 0.05, "--moves", 99, "--log", log), book)
    wait_for(lambda: log.exists() and log.read_text().count("genmove") > 12)
    running.send_signal(signal.SIGTERM)
    assert "added" in running.communicate()[1]
    assert running.returncode == 0
    assert positions(book) > 0
    assert assert_sound(book) == 120
