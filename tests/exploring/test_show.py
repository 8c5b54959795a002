"""`show`: its figures, its sentences, and that it promises only what the book plays."""

from random import Random

import pytest

import autobook
from autobook.book.records import Opinion, Played, Steer
from autobook.book.settings import Settings
from autobook.go.grid import PASS
from tests.exploring.support import RISKY, mixed_records, valued
from tests.front.support import session
from tests.support import (
    FIVE,
    NINE,
    fake,
    games_after,
    line,
    random_line,
    run,
    run_json,
    write_book,
)


def shown(book, *words):
    return " ".join(run("show", book, *words).stdout.split())


def test_safety_trades_value_for_best_play(book):
    write_book(book, NINE, RISKY)
    bold, safe = (run_json("show", book, "--safety", safety) for safety in (0, 1))
    assert (bold["pick"], safe["pick"]) == ("C3", "E5")
    moves = {row["move"]: row for row in safe["moves"]}
    assert moves["C3"]["value"] > moves["E5"]["value"] > moves["C3"]["best_play"]
    assert moves["C3"]["main_line"][:2] == ["C3", "A1"]
    assert moves["C3"]["effort"] > moves["E5"]["effort"] > 0
    assert f"C3 has a higher value, {moves['C3']['value']:.1%}, but only" in safe["explanation"]
    text = shown(book, "--safety", 0)
    assert "The book plays C3: it has the best score" in text
    assert "The advisor's win rate, 10.0%, is for two players as strong as itself" in text
    assert f"the lines after C3 make that {moves['C3']['value']:.0%}." in text


def test_a_reader_can_redo_the_arithmetic(book):
    write_book(book, NINE, RISKY + games_after("E5", 3, 9) + games_after("C3", 4, 1, engine=None))
    found = run_json("show", book, "--safety", 0.4)
    assert found["shift"] < 0
    assert sum(row["plays"] for row in found["moves"]) == pytest.approx(1)
    for row in [*found["moves"], found["think"] | {"games_weight": 0, "games_points": 0}]:
        points = row["prior_weight"] * (row["prior_value"] + found["shift"]) + row["games_points"]
        assert row["value"] == pytest.approx(points / (row["prior_weight"] + row["games_weight"]))
        assert row["score"] == pytest.approx(0.6 * row["value"] + 0.4 * row["best_play"])
        assert row["value_interval"][0] < row["value"] < row["value_interval"][1]


def test_a_pack_shows_what_its_folder_does(book, tmp_path):
    run("export", write_book(book, NINE, RISKY), "--format", "pack", "-o", tmp_path / "pack")
    assert run_json("show", tmp_path / "pack", "--safety", 0) == run_json(
        "show", book, "--safety", 0
    )


def test_the_table_fits_100_columns(book):
    orders = [Steer("ban", line("C3"), "ban", 1)]
    games = games_after("E5", 30, 90) + games_after("E5", 5, 5, engine=1)
    lines = run("show", write_book(book, NINE, RISKY + orders + games)).stdout.splitlines()
    assert max(map(len, lines)) <= 100
    assert any(text.split()[:4] == ["Move", "Plays", "Score", "Value"] for text in lines)
    assert any(text.endswith("banned") for text in lines)


@pytest.mark.parametrize("safety", [0, 1])
def test_show_promises_only_what_gtp_plays(book, safety):
    rng, commands = Random(5), ["boardsize 5", "komi 7.5"]
    write_book(book, FIVE, mixed_records(FIVE, rng))
    lines = [FIVE.grid.named(random_line(FIVE, rng, rng.randrange(4), among=5)) for _ in range(40)]
    for moves in lines:
        plays = (f"play {'bw'[ply % 2]} {move}" for ply, move in enumerate(moves))
        commands += ["clear_board", *plays, f"autobook-book_moves {'bw'[len(moves) % 2]}"]
    replies = session(*commands, book=[book], engine=fake(), options=["--safety", safety])
    offered = [set(each.partition("book:")[2].split()) for each in replies if "TEXT" in each]
    with autobook.open_book(book, safety=safety) as opened:
        for moves, played in zip(lines, offered, strict=True):
            promised = {each.move for each in opened.look_up(moves).moves if each.plays}
            assert (bool(promised), promised - played) == (bool(played), set())
    assert sum(map(bool, offered)) > 5


def test_it_says_where_only_gtp_has_the_move_and_promises_none_after_a_pass(book):
    after_pass = Opinion("pass", (*line("E5"), PASS), "fbook", {line("C3")[0]: 1.0})
    write_book(book, NINE, [*RISKY, after_pass, valued("B2 D4", 0, "E5")])
    assert "after a pass it always lets the engine think" in shown(book, "E5", "pass")
    assert "do not have move 1, B2" in shown(book, "B2", "D4")
    assert "exported file" not in shown(book, "C3", "A1", "--safety", 0)
    assert "The book ends here: it has nothing on this position." in shown(book, "J5")


def test_a_win_that_only_show_has_solved_is_not_promised(book):
    settings = Settings(3, 0.0, "nogo")
    write_book(book, settings, [Played("one", (4, 0, 8, 2), "B+R", engine=0)])
    found = run_json("show", book, "B1", "A1")
    assert (found["proven"], found["pick"]) == ("B", None)
