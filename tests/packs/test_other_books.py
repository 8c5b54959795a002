"""KataGo's books and SGF trees coming in, and fbooks and JSON lines going out."""

import json
import tarfile
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from random import Random

import pytest

import autobook
from autobook.formats import fbook
from autobook.formats.katago_book import BookPosition
from autobook.go.grid import PASS
from autobook.model.playing import Chooser
from autobook.reading.books import exported, reading
from tests.formats.test_katago_book import KATABOOK, PAGES, SETTINGS, browse, read
from tests.front.support import SETUP, session
from tests.support import (
    FIVE,
    assert_sound,
    fake,
    listening,
    random_games,
    run,
    run_json,
    snapshot,
    valuer,
    write_book,
)

TREE = "(;GM[1]SZ[9](;B[ee](;W[cc];B[gf])(;W[ce];B[ge])(;W[ee]))(;B[dd];W[ff]))"


@pytest.mark.parametrize("source", [PAGES, KATABOOK])
def test_safety_1_plays_what_katagos_page_ranks_first(book, tmp_path, source):
    with tarfile.open(PAGES) as archive:
        archive.extractall(tmp_path, filter="data")
    items = read(source)
    positions = sum(isinstance(item, BookPosition) for item in items)
    assert run_json("import", source, book)["positions"] == positions
    compared = 0
    with autobook.open_book(book, safety=1) as opened:
        assert (opened.size, opened.komi, opened.rules) == (4, 2, "tromp-taylor")
        for number, item in enumerate(items):
            moves = tuple(SETTINGS.symmetries[number % 8][move] for move in item.line)
            _, (top, *_), ours = browse(tmp_path / "html", moves, 4)
            if "xy" in top and PASS not in moves:
                firsts = {SETTINGS.grid.names[ours[y * 4 + x]] for x, y in top["xy"]}
                assert opened.move(SETTINGS.grid.spell(moves)) in firsts
                compared += 1
    assert compared > 30


def test_a_katago_book_counts_once_and_a_build_adds_replies(book):
    run("import", PAGES, book)
    before = snapshot(book / "games")
    assert run_json("import", PAGES, book)["positions"] == 0
    assert snapshot(book / "games") == before
    run("extend", valuer(), book, "--opponent", fake(), "--positions", 20, "--trust")
    shown = run_json("show", book, "--safety", 1)
    assert (shown["advice"]["name"], shown["pick"]) == ("KataGo's book", "B2")
    assert sum(move["replies"] for move in run_json("show", book, "B2")["moves"]) > 0
    assert_sound(book)


def test_a_pack_for_play_keeps_the_moves_that_were_added_where_katagos_book_ends(book):
    run("import", KATABOOK, book)
    run("extend", valuer("--ranks-only"), book, "--positions", 100, "--trust", "--seed", 1)
    run("export", book, "--format", "pack", "--positions", 1000, "-o", "play.pack")
    counts = run_json("diff", book, "play.pack")["counts"]
    assert counts["unchanged"] == sum(counts.values()) > 50


def test_another_komi_or_rule_set_is_named(book, tmp_path):
    for options, cause in {
        ("--komi", 3): "is for komi 2, not 3; --any-komi",
        ("--rules", "japanese"): "is for tromp-taylor rules, not japanese",
        ("--size", 5): "has size 4",
        (KATABOOK,): "import it alone",
    }.items():
        assert cause in run("import", PAGES, *options, book, status=1).stderr
    with tarfile.open(PAGES) as archive:
        archive.extractall(tmp_path, filter="data")
    (tmp_path / "html" / "book.js").unlink()
    assert "give it with --komi" in run("import", tmp_path / "html", book, status=1).stderr
    assert not book.exists()
    said = run("import", PAGES, book, "--rules", "cgos", "--depth", 4).stderr
    assert "and this book is for cgos rules" in said
    assert "past the book's depth of 4" in said
    assert "komi 2, not 3" in run("import", PAGES, "other", "--komi", 3, "--any-komi").stderr


@pytest.mark.parametrize(
    ("colour", "expected"),
    [
        ("black", {"": 2, "E5 C7": 1, "E5 C5": 1}),
        ("white", {"E5": 2, "D6": 1}),
        ("both", {"": 2, "E5": 2, "D6": 1, "E5 C7": 1, "E5 C5": 1}),
    ],
)
def test_every_variation_of_a_tree_is_a_book_move(book, colour, expected):
    Path("tree.sgf").write_text(TREE)
    report = run_json("import", "tree.sgf", book, "--variations", colour)
    assert (report["imported"], report["reasons"]) == (0, {"illegal move": 1})
    with autobook.open_book(book) as opened:
        assert len(list(opened)) == report["positions"] == len(expected)
        for moves, count in expected.items():
            assert sum(move.plays > 0 for move in opened.look_up(moves).moves) == count
        assert opened.move("E5 C7") in ([None] if colour == "white" else ["G4", "F3"])


@pytest.mark.parametrize(
    ("weights", "pachi", "fuego"),
    [((1, 0.1), 1, 1), ((1, 0), 1, 1), ((1, 0.9, 0.05), 2, 2), ((1, 0.4, 0.35), 3, 3)],
)
def test_an_fbook_lists_the_replies_that_suit_its_engine(weights, pachi, fuego):
    assert [fbook.replies_to_list(each, weights) for each in ("pachi", "fuego")] == [pachi, fuego]


@pytest.mark.parametrize(("dialect", "first"), [("pachi", 1 / 2), ("fuego", 1 / 3)])
def test_an_exported_fbook_varies_and_a_written_one_does_not(book, dialect, first):
    Path("written.fbook").write_text("9 C4 | A2 B1 J1\n9 C4 A2 G7 | J8\n9 C4 B1 G7 | J6\n")
    run("import", "written.fbook", book)
    run("export", book, "--format", dialect, "-o", "exported.fbook")
    rng = Random(0)
    for name, share in (("written.fbook", 1), ("exported.fbook", first)):
        opened = autobook.open_book(name)
        assert opened.look_up("C4").moves[0].plays == pytest.approx(share)
        played = Counter(opened.move("C4", rng) for _ in range(600))
        assert played["A2"] / 600 == pytest.approx(share, abs=0.07)
        assert next(iter(opened)).move == opened.move(next(iter(opened)).line)
    game = ("clear_board", "play b C4", "genmove w") * 30
    replies = session(*SETUP, *game, book=["exported.fbook"], engine=fake(), options=["--seed", 1])
    assert set(replies) == {"=", "= A2", "= B1", "= J1"}
    Path("tree.sgf").write_text(TREE)
    run("import", "tree.sgf", "tree", "--variations", "black")
    text = run("export", "tree", "--format", dialect, "--safety", 0).stdout
    assert text.startswith("9 | E5\n")
    assert "vary" not in text


def test_json_lines_and_python_give_what_show_prints(book):
    write_book(book, FIVE, random_games(FIVE, 60))
    options = "--format", "jsonl", "--min-games", 3
    rows = [json.loads(row) for row in run("export", book, *options).stdout.splitlines()]
    white = run("export", book, *options, "--colour", "white", "--depth", 2).stdout.splitlines()
    assert [*map(json.loads, white)] == [row for row in rows if len(row["line"]) == 1] != []
    shown = run_json("show", book, "--safety", 1)
    assert rows[0].keys() == shown.keys()
    with autobook.open_book(book, safety=1) as opened:
        moves = [asdict(move) for move in opened.look_up().moves]
    assert json.loads(json.dumps(moves)) == shown["moves"]


def test_a_long_export_reads_a_copy_of_the_index_and_gives_the_same_lines(book, monkeypatch):
    write_book(book, FIVE, random_games(FIVE, 60))
    with listening(pytest.fail), reading(book) as reader:
        expected = list(exported(Chooser(reader, 1)))
        monkeypatch.setattr("autobook.store.reader.LEAST_LOOK_UPS", 2)
        find, asked = reader.find, []
        monkeypatch.setattr(reader, "find", lambda at: asked.append(at) or find(at))
        assert list(exported(Chooser(reader, 1))) == expected
    assert len(asked) < len(expected)


def test_a_match_from_python_keeps_its_games_out_of_a_book(book):
    write_book(book, FIVE, random_games(FIVE, 2))
    with pytest.raises(autobook.AutobookError, match="belongs to the book"):
        autobook.match(fake(), fake(), games=2, out=book / "games")
