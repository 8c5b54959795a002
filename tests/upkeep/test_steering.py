import pytest
from msgspec.structs import replace

from tests.support import NINE, assert_sound, fake, games_after, run, run_json, write_book

ENGINE = fake("--favourite", "E5")


def counts(book, *moves):
    return {
        row["move"]: row["games"] for row in run_json("show", book, *moves)["moves"] if row["games"]
    }


@pytest.fixture
def book(book):
    return write_book(book, NINE, games_after("E5 C4", 9, 3) + games_after("D4 F6", 2, 2))


def test_show_answers_in_the_orientation_that_was_typed(book):
    write_book(book, NINE, games_after("C4 G7", 1, 3, engine=1))
    for typed, answer in (("c4", "G7"), ("g6", "C3"), ("D7", "G3")):
        (row,) = run_json("show", book, typed)["moves"]
        assert (row["move"], row["games"], row["wins"]) == (answer, 4, 1)
    text = run("show", book, "g6").stdout
    assert "White wins" in text
    assert "  3 . . a . . . . . ." in text
    assert "(X)" in text
    assert "occupied" in run("show", book, "E5", "e5", status=1).stderr


def test_a_line_gets_all_the_games(book):
    run("build", ENGINE, ENGINE, book, "--games", 10, "--line", "g7 c3")
    assert counts(book, "G7") == {"C3": 10}


def test_a_ban_binds_search_and_exports_until_it_is_undone(book):
    run("ban", book, "e5")
    run("build", ENGINE, ENGINE, book, "--games", 11, "--seed", 1)
    (book / "stats").unlink()
    run("check", book, "--repair")
    assert (counts(book)["E5"], run("ban", book, "--list").stdout) == (12, "E5\n")
    for options in ((), ("--min-games", 1), ("--format", "fuego")):
        assert "9 | E5" not in run("export", book, *options).stdout
    assert "(;B[ee]" not in run("export", book, "--format", "sgf").stdout
    run("ban", book, "E5", "--undo")
    assert run("export", book, "--min-games", 1).stdout.startswith("9 | E5")
    assert "not banned" in run("ban", book, "E5", "--undo", status=1).stderr


def test_a_pin_binds_search_and_exports_in_every_transposition(book):
    run("pin", book, "B2")
    run("pin", book, "B2 H7 C6 A4")
    run("build", ENGINE, ENGINE, book, "--games", 6)
    assert counts(book)["B2"] == 6
    assert run("export", book).stdout.startswith("9 | B2\n")
    run("build", ENGINE, ENGINE, book, "--games", 4, "--line", "C6 H7 B2")
    assert counts(book, "C6 H7 B2") == {"A4": 4}
    assert run_json("pin", book)[0] == {"line": [], "move": "B2"}
    assert assert_sound(book) == 26


def test_banning_everything_is_a_clear_error(tmp_path):
    run("build", fake(), fake(), tmp_path / "two", "--size", 2, "--games", 0)
    for move in ("A1", "pass"):
        run("ban", tmp_path / "two", move)
    assert "banned" in run("build", fake(), fake(), tmp_path / "two", status=1).stderr


@pytest.mark.parametrize(
    ("records", "warning"),
    [
        (games_after("E5", 15, 15), None),
        (games_after("E5", 15, 0) + games_after("E5", 0, 15, engine=1), "Black wins 100%"),
        (games_after("E5", 15, 0) + games_after("E5", 15, 0, engine=1), "stronger opponent"),
        (games_after("E5", 15, 15, notes=("disputed",)), "add --referee"),
        (
            [replace(g, id=f"{g.id}{n}") for g in games_after("E5", 2, 2) for n in range(9)],
            "games repeat",
        ),
    ],
)
def test_status_warns_of_wasted_time(tmp_path, records, warning):
    text = run("status", write_book(tmp_path / "other", NINE, records)).stdout
    assert text.count("warning") == bool(warning)
    assert (warning or "") in text
