"""A match's books, openings and adjudication."""

import shlex
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import autobook
from autobook.book.settings import Settings
from autobook.formats.sgf_read import first_game
from tests.support import (
    NINE,
    ROOT,
    fake,
    games_after,
    line,
    run,
    run_json,
    wait_for,
    write_book,
)

FAKES = fake(), fake()


def saved_games(folder, pattern="*.sgf"):
    games = []
    for path in sorted(Path(folder).glob(pattern)):
        with path.open("rb") as file:
            games.append(first_game(file))
    return games


def first_moves(game, count):
    return NINE.grid.spell(move for _, move in game.turns[:count])


def referee(*leads):
    return shlex.join([sys.executable, str(ROOT / "tests/fakes/referee.py"), *map(str, leads)])


def test_a_match_that_python_stops_gives_the_games_so_far():
    stop, results = threading.Event(), Path("out/results.jsonl")
    with ThreadPoolExecutor() as threads:
        match = threads.submit(autobook.match, *FAKES, games=100_000, out="out", stop=stop)
        try:
            wait_for(lambda: results.exists() and results.read_text())
        finally:
            stop.set()
    report = match.result().as_json()
    assert 0 < report["played"] == report["games"] < report["planned"] == 100_000
    assert report["complete"] is False


def test_a_second_book_for_one_engine_is_refused():
    for more in (("--book", "b"), ("--book-for", 1, "b")):
        assert "two books" in run("match", *FAKES, "--book", "a", *more, status=2).stderr
    assert "only 2" in run("match", *FAKES, "--book-for", 3, "b", status=2).stderr


def test_each_side_plays_its_own_book_and_the_baseline_drops_only_the_first():
    Path("a").write_text("9 | E5\n")
    Path("b").write_text("9 | A1\n9 E5 | A5\n")
    players = fake("--favourite", "C3"), fake()
    report = run_json(
        "match", *players, "--book", "a", "--book-for", 2, "b", "--baseline", "--games", 2
    )
    games = saved_games(report["folder"])
    starts = [
        NINE.canonical(line(first_moves(game, n)))
        for game, n in zip(games, (2, 1, 1, 1), strict=True)
    ]
    assert starts == [NINE.canonical(line(text)) for text in ("E5 A5", "A1", "C3", "A1")]
    assert (report["book_moves"], report["baseline"]["book_moves"]) == (0.5, 0)


def test_any_komi_plays_a_book_at_another_komi(book):
    Path("fbook").write_text("9 | C3\n")
    settings = Settings(komi=6.5)
    write_book(book, settings, games_after("E5", 3, 0, settings=settings))
    run("pin", book, "E5")
    arguments = "match", *FAKES, "--book", "fbook", "--book-for", 2, book, "--games", 2
    assert saved_games(run_json(*arguments)["folder"])[0].komi == 6.5
    assert "--any-komi" in run(*arguments, "--komi", 7, status=1).stderr
    games = saved_games(run_json(*arguments, "--komi", 7, "--any-komi")["folder"])
    assert (games[1].komi, first_moves(games[1], 1)) == (7, "E5")


def test_an_fbook_that_states_its_komi_keeps_it():
    Path("fbook").write_text("# rules chinese komi 7 size 9\n9 | C3\n")
    arguments = "match", *FAKES, "--book", "fbook", "--games", 1
    assert saved_games(run_json(*arguments)["folder"])[0].komi == 7
    assert "--any-komi" in run(*arguments, "--komi", 7.5, status=1).stderr


def test_books_must_be_for_one_board(book):
    Path("nine").write_text("9 | E5\n")
    write_book(book, Settings(size=5), games_after("C3", 3, 0, settings=Settings(size=5)))
    run("pin", book, "C3")
    assert "5x5" in run("match", *FAKES, "--book", "nine", "--book-for", 2, book, status=1).stderr


def test_each_opening_is_played_with_both_colours_and_the_suite_is_reused():
    Path("suite").write_text("E5 C3\nD4 F6\n")
    players = [fake("--name", name, "--always-wins", "B") for name in "AB"]
    report = run_json("match", *players, "--openings", "suite", "--games", 5)
    assert [(g.text("PB"), first_moves(g, 2)) for g in saved_games(report["folder"])] == [
        (name, opening) for opening in ("E5 C3", "D4 F6", "E5 C3") for name in "AB"
    ]
    assert (report["games"], report["pairs"]) == (6, [0, 0, 3, 0, 0])
    assert "0, 0, 2, 0, 0 scored" in run("match", *players, "--openings", "suite").stdout
    assert "using them again" in run("match", *FAKES, "--openings", "suite", "--games", 6).stderr


def test_tied_pairs_narrow_the_interval():
    Path("suite").write_text("".join(f"{a}1 {b}2\n" for a in "ABCD" for b in "ABCDEFGHJ"))
    report = run_json("match", *[fake("--always-wins", "B")] * 2, "--openings", "suite")
    assert (report["games"], report["score"]) == (72, 0.5)
    assert report["interval"] == pytest.approx([0.468, 0.532], abs=0.001)


def test_a_suite_gives_the_match_its_settings():
    Path("suite").write_text("# size 13\n# komi 7\nK10 D4\n")
    game = saved_games(run_json("match", *FAKES, "--openings", "suite")["folder"])[0]
    assert (game.size, game.komi) == (13, 7)
    for option, value, message in (("--size", 19, "has size 13"), ("--komi", 7.5, "has komi 7,")):
        refusal = run("match", *FAKES, "--openings", "suite", option, value, status=1).stderr
        assert "suite, line 3" in refusal
        assert message in refusal


@pytest.mark.parametrize(
    ("rule", "leads", "result", "moves"),
    [
        ((20, 3), (0, 20), "B+", 3),
        ((20, 3), (0, -25, -25, -19, -25), "W+", 6),
        ((20, 2), (0, 25, -25, 25, -25), "W+", 5),
        (("90%", 1), (0, -30, 30, -45), "W+", 3),
    ],
)
def test_the_referee_ends_a_game_after_enough_decisive_values(rule, leads, result, moves):
    judged = "--referee", referee(*leads), "--adjudicate", rule[0], "--adjudicate-moves", rule[1]
    report = run_json("match", *[fake("--moves", 20)] * 2, "--games", 2, *judged)
    games = saved_games(report["folder"])
    assert [(game.text("RE"), len(game.turns)) for game in games] == [(result, moves)] * 2
    assert (report["adjudicated"], report["as_black"]["score"]) == (2, result == "B+")


def test_adjudication_on_the_command_line():
    arguments = "match", *FAKES, "--games", 2, "--adjudicate"
    judged = "--referee", referee(0, 45), "--adjudicate-moves", 2
    assert "ended 2 of 2 games" in run(*arguments, "90%", *judged).stdout
    assert run_json(*arguments, 90, *judged)["adjudicated"] == 0
    assert "needs --referee" in run(*arguments, 20, status=2).stderr
    assert "gives no values" in run(*arguments, 20, "--referee", fake(), status=1).stderr
    for threshold in ("nan", "40%", "far"):
        run(*arguments, threshold, *judged, status=2)


def test_keywords_are_taken_as_the_manual_says():
    Path("fbook").write_text("9 | E5\n")
    options = {"book": "fbook", "book_for": (2, "fbook"), "baseline": 1, "games": 2}
    assert autobook.match(*FAKES, **options).as_json()["played"] == 4
    with pytest.raises(autobook.AutobookError, match="must be text"):
        autobook.match(Path(sys.executable), fake())
