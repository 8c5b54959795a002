import gzip
import shutil

import pytest

from autobook.book.settings import Settings
from tests.learning.support import nodes, pinned_book, saved, sgf
from tests.support import appointed, run, run_json, snapshot

LINES = "E5", "E5 C3 G6", "E5 C4 G5", "E5 C3 G6 C7 E3", "E4 E6"
FBOOK = "9 | E5\n9 E5 C3 | G6\n9 E5 C4 | G5\n9 E5 C3 G6 C7 | E3\n9 E4 | E6\n"


@pytest.fixture(params=["folder", "fbook"])
def either(request, book):
    return pinned_book(book, *LINES) if request.param == "folder" else saved(book, FBOOK)


def review(book, *games, options=("--as-engine", "us")):
    return run_json("review", book, saved(book.parent / "games.sgf", *games), *options)


def picked(rows, *keys):
    def value(row, key):
        return " ".join(row[key]) if key == "line" else row[key]

    return [tuple(value(row, key) for key in keys) for row in rows]


def test_it_says_where_each_game_left_the_book_and_who_left_it(either):
    found = review(
        either,
        sgf("E5 G7 D3 A1 B2", "W+R"),
        sgf("E5 G7 D3 C7 G5 A1 B2", "B+3.5"),
        sgf("E5 C3 C7 G6", "Draw"),
        sgf("E5 C4 G5 pass", "B+Resign"),
        sgf("E5 pass C3", "?"),
        sgf("D5 F5 C3 C4", "B+T", "them", "us"),
        sgf("A1 E5", "W+R", "them", "us"),
        sgf("E5 C4 G5 A1", "W+T"),
    )
    keys = "colour", "left_by", "left_at", "move", "book_move", "book_moves", "points", "line"
    assert picked(found["games"], *keys) == [
        ("B", "opponent", 4, "A1", None, 2, 0, "E5 G7 D3 A1"),
        ("B", "book", 7, "B2", None, 3, 1, "E5 G7 D3 C7 G5 A1"),
        ("B", "engine", 3, "C7", "G6", 1, 0.5, "E5 C3"),
        ("B", None, None, None, None, 2, 1, "E5 C4 G5"),
        ("B", "opponent", 2, "pass", None, 1, None, "E5 pass"),
        ("W", "book", 4, "C4", None, 1, 0, "D5 F5 C3"),
        ("W", "opponent", 1, "A1", None, 0, 1, "A1"),
        ("B", "book", 5, None, None, 2, 0, "E5 C4 G5 A1"),
    ]
    assert found["left_by"] == {"book": 3, "opponent": 3, "engine": 1}
    totals = {"games": 8, "wins": 3, "draws": 1, "losses": 3, "unknown": 1, "points_lost": 3.5}
    assert found["total"] == totals
    assert picked(found["deviations"], "line", "points_lost") == [("E5 C3 G3", 0.5)]


def test_gaps_pool_mirror_images_and_transpositions_and_rank_by_points_lost(book):
    saved(book, "9 | E5\n9 E5 C3 | G6\n9 E5 C3 G6 C4 | G5\n9 E5 C4 | G5\n9 E5 C4 G5 C3 | G6\n")
    found = review(
        book,
        *[sgf("E5 D4 A1", "B+R")] * 5,
        sgf("E5 C3 G6 C4 G5 G2 A1", "W+R"),
        sgf("E5 C4 G5 C3 G6 G2 A1", "W+R"),
        sgf("E5 G3 C6 G4 C5 C2 A1", "0"),
        *[sgf("E5 E3 A1", "W+R")] * 2,
    )
    assert picked(found["gaps"], "points_lost", "games") == [(2.5, 3), (2, 2), (0, 5)]
    assert picked(found["gaps"][1:], "line") == [("E5 E3",), ("E5 D4",)]


def test_a_losing_line_is_given_as_far_as_its_losses_share_it(either):
    found = review(
        either,
        *[sgf("E5 C4 G5 A1 A2", "B+R")] * 6,
        sgf("E5 C3 G6 C7 E3 A1 A2", "W+R"),
        sgf("E5 G7 D3 C7 G5 B1 A2", "W+R"),
        sgf("E5 C3 G6 A1 A2", "B+R"),
        sgf("E4 E6 A1 A2", "B+R", "them", "us"),
    )
    assert picked(found["losing_lines"], "colour", "points_lost", "games", "line") == [
        ("B", 2, 2, "E5 C3 G6 C7 E3"),
        ("W", 1, 1, "E4 E6"),
    ]


def test_a_line_that_always_loses_comes_before_a_busy_one_that_is_nearly_even(either):
    found = review(
        either,
        *[sgf("E5 C4 G5 A1 A2", "B+R")] * 4,
        *[sgf("E5 C4 G5 A1 A2", "W+R")] * 5,
        *[sgf("E4 E6 A1 A2", "B+R", "them", "us")] * 3,
    )
    assert picked(found["losing_lines"], "colour", "losses") == [("W", 3), ("B", 5)]


def test_a_position_that_no_build_could_fill_is_no_gap(book):
    pinned_book(book, "E5", settings=Settings(depth=2))
    found = review(book, sgf("E5 C3 G6", "W+R"), sgf("E5 C3", "B+R", "them", "us"))
    assert picked(found["gaps"], "line") == [("E5",)]
    assert review(book, sgf("pass E5", "B+R", "them", "us"))["gaps"] == []


def test_unusable_games_are_counted_and_named(book, tmp_path):
    pinned_book(book, *LINES)
    before, folder = snapshot(book), tmp_path / "games"
    texts = {
        "good": sgf("E5 A1", "W+R"),
        "size": sgf("E5", "W+R", settings=Settings(size=13)),
        "komi": sgf("E5", "W+R", settings=Settings(komi=6.5)),
        "handicap": "(;SZ[9]KM[7.5]HA[2]AB[cg][gc]PB[us];W[ee])",
        "players": sgf("E5", "W+R", "one", "other"),
        "broken": "no record",
    }
    for name, text in texts.items():
        saved(folder / f"{name}.sgf", text)
    archive = shutil.make_archive(tmp_path / "all", "gztar", folder)
    found = run_json("review", book, archive, "--as-engine", "US", "--as-engine", "absent")
    kinds = {each["source"].split("/")[-1][:4]: each["kind"] for each in found["skipped"]}
    assert kinds == {
        "size": "another board size", "komi": "another komi", "hand": "another handicap",
        "play": "other players' game", "brok": "not SGF",
    }  # fmt: skip
    done = run("review", book, folder, "--as-engine", "us", "--as-engine", "absent", "--any-komi")
    assert "2 games of us: 2 lost" in done.stdout
    assert "size.sgf, game 1: 13, not 9" in done.stdout
    assert done.stdout.count("another board size") == 1
    assert "the player 'absent'" in done.stderr
    assert "1 another komi" in run("review", book, folder / "komi.sgf", status=1).stderr
    assert snapshot(book) == before


def test_it_must_know_which_player_is_ours(book, tmp_path):
    pinned_book(book, *LINES, records=appointed("engine"))
    games = saved(tmp_path / "games.sgf", sgf("E5", "W+R"), sgf("E5", "W+R", "them", "us"))
    said = run("review", book, games, status=1).stderr
    assert "--as-engine" in said
    assert "'us' (2), 'them' (2)" in said
    assert "player 'we'" in run("review", book, games, "--as-engine", "we", status=1).stderr
    found = review(book, sgf("E5", "W+R", "them", "made up 1"), options=())
    assert (found["players"], found["total"]["wins"]) == (["made up 1"], 1)


def test_it_reads_what_a_cgos_server_writes(book, tmp_path):
    """Results are padded, a resignation is a pass, and moves carry the engine's analysis."""
    cgos = Settings.choose(rules="cgos")
    pinned_book(book, *LINES, settings=cgos)
    analysis = '{0}L[299]CC[{{"moves":[{{"move":"E5"}}\\]}}]\n'
    results = "B+Resign", "Draw", "W+Time", "W+Illegal", "W+2.0", "Abort"
    (day := tmp_path / "SGF/2026/01/02").mkdir(parents=True)
    for number, result in enumerate(results):
        text = (
            "(;GM[1]FF[4]CA[UTF-8]\nRU[Chinese]SZ[9]KM[7.0]TM[300]\n"
            f"PW[rival{number}]PB[ours]WR[1800?]BR[2100]DT[2026-01-02]PC[here]"
            f"RE[{result:10}]GN[{number}]\n{nodes('E5 C4 G5 pass', after=analysis)}"
            ";C[A remark]\n)\n"
        )
        (day / f"{number}.sgf.gz").write_bytes(gzip.compress(text.encode()))
    found = run_json("review", book, tmp_path / "SGF", "--rules", "cgos")
    assert [game["points"] for game in found["games"]] == [1, 0.5, 0, 0, 0, None]
    assert {game["left_by"] for game in found["games"]} == {None}


def test_a_book_move_that_repeats_a_position_is_one_only_under_simple_ko(book):
    saved(book, "2 | A1\n2 A1 B2 | B1\n2 A1 B2 B1 A2 | A1\n2 A1 B2 B1 A2 A1 B1 | A1\n")
    game = sgf("A1 B2 B1 A2 A1 B1 A1", "0", settings=Settings(size=2))
    for rules, left_by in (("japanese", None), ("chinese", "book")):
        found = review(book, game, options=("--as-engine", "us", "--rules", rules))
        assert found["games"][0]["left_by"] == left_by
