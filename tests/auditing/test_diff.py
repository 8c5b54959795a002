from pathlib import Path
from random import Random

import pytest

from autobook.book.settings import Settings
from tests.learning.support import pinned_book, saved
from tests.support import NINE, ROOT, games_after, line, run, run_json, snapshot, valuer


def rows(found, name):
    return [(" ".join(row["line"]), row["old"], row["new"]) for row in found[name]]


@pytest.fixture
def diff(tmp_path):
    def compare(old, new, *options):
        files = saved(tmp_path / "old.fbook", old), saved(tmp_path / "new.fbook", new)
        return run_json("diff", *files, *options)

    return compare


def test_changed_added_and_dropped_positions(diff):
    old = "9 | E5\n9 E5 C3 | G6\n9 E5 E3 | E7\n9 E4 | E6\n9 C3 | E5 G7 F6\n9 D4 | F6 G7\n"
    new = "9 | E5\n9 E5 G7 | C3\n9 E5 D4 | D5\n9 E4 | E6\n9 C3 | E5 F6 G7\n9 D4 | F6\n"
    found = diff(old, new)
    assert found["counts"] == {"changed": 2, "added": 1, "dropped": 1, "unchanged": 3}
    assert rows(found, "changed") == [("E5 G7", "D3", "C3"), ("D4", "F6", "F6")]
    assert found["changed"][1]["old_alternatives"] == ["G7"]
    assert rows(found, "added") == [("E5 D4", None, "D5")]
    assert rows(found, "dropped") == [("E5 E3", "E7", None)]
    limited = diff(old, new, "--limit", 1)
    assert (limited["counts"], limited["changed"]) == (found["counts"], found["changed"][:1])


def test_mirror_images_and_transpositions_are_not_changes(diff):
    text, rng, turned = (ROOT / "books/gnugo-9x9.fbook").read_text(), Random(1), []
    kept = text.splitlines(keepends=True)[:400]
    for row in kept:
        symmetry = rng.choice(NINE.symmetries)
        moves, replies = ([symmetry[m] for m in line(part)] for part in row[1:].split("|"))
        moves[::2] = moves[::2][::-1]
        turned.append(f"9 {NINE.grid.spell(moves)} | {NINE.grid.spell(replies)}\n")
    counts = diff("".join(kept), "".join(turned))["counts"]
    assert counts["unchanged"] == sum(counts.values()) > 100


def test_an_fbooks_chances_follow_the_sizes_of_its_branches(diff):
    common = "9 | E5\n9 E5 G6 C4 C3 | D3\n9 E5 G6 C4 G3 | F3\n9 E4 | E6\n"
    old, new = "9 E5 C3 | G7\n9 E5 G6 | C4\n", "9 E5 C3 | F6\n9 E5 G6 | C4 D4\n"
    found = diff(common + old, common + new)["changed"]
    assert [(row["line"][1], row["chance"]) for row in found] == [("G6", 0.75), ("C3", 0.25)]


@pytest.mark.parametrize("reverse", [False, True])
def test_a_folders_chances_come_from_its_games(book, tmp_path, reverse):
    games = [*games_after("E5 C3", 1, 1), *games_after("E5 E3", 4, 3)]
    pinned_book(book, "E5", "E5 C3 G7", "E5 C3 G7 A1 A2", "E5 E3 E7", records=games)
    fbook = saved(
        tmp_path / "old.fbook", "9 | E5\n9 E5 C3 | F6\n9 E5 C3 F6 A1 | A2\n9 E5 C5 | F5\n"
    )
    before = snapshot(book)
    found = run_json("diff", *[fbook, book][:: -1 if reverse else 1])
    moves = [("E5 E3", "E6", "E7"), ("E5 C3", "F6", "G7")]
    assert rows(found, "changed") == [(a, c, b) if reverse else (a, b, c) for a, b, c in moves]
    assert [row["chance"] for row in found["changed"]] == pytest.approx([0.7, 0.2])
    assert snapshot(book) == before


def test_books_may_differ_in_komi_and_rules_but_not_in_board_or_game(tmp_path):
    cgos, japanese, small, nogo = (
        pinned_book(tmp_path / str(number), move, settings=Settings.choose(**wanted))
        for number, (move, wanted) in enumerate(
            [("E5", {"rules": "cgos"}), ("D4", {"rules": "japanese"}),
             ("C3", {"size": 5}), ("E5", {"rules": "nogo"})]
        )
    )  # fmt: skip
    assert "100.00%  Black   E5   D4   (the start)" in run("diff", cgos, japanese).stdout
    assert "0 changed, 0 added, 0 dropped, 1 the same" in run("diff", cgos, cgos).stdout
    assert "has size 9, but" in run("diff", cgos, small, status=1).stderr
    assert "is a NoGo book" in run("diff", cgos, nogo, status=1).stderr
    assert "no book at" in run("diff", cgos, tmp_path / "absent", status=1).stderr
    both = saved(tmp_path / "both.fbook", "9 | E5\n5 | B2\n")
    assert rows(run_json("diff", both, small), "changed") == [("", "B2", "C3")]
    assert "--size chooses another: 5" in run("diff", both, both).stderr


def test_show_reads_an_fbook(tmp_path):
    fbook = saved(tmp_path / "b.fbook", "9 | E5\n9 E5 C3 | G6 F6\n9 E5 | E3\n13 | K10\n")
    found = run_json("show", fbook, "e5")
    assert (found["to_move"], found["pick"]) == ("W", "E3")
    assert found["moves"] == [
        {"move": "E3", "same_as": ["C5", "G5", "E7"], "pick": True, "plays": 1}
    ]
    assert [(each["move"], each["same_as"]) for each in found["answers"]] == [
        ("C3", ["G3", "C7", "G7"])
    ]
    text = run("show", fbook, "E5", "G7", "--rules", "cgos").stdout
    assert "The book plays D3 (a) or D4 (b)." in text
    assert "  3 . . . a . . . . ." in text
    assert "no move here" in run("show", fbook, "A1").stdout
    assert run_json("show", fbook, "--size", 13)["pick"] == "D4"
    assert "move 2 is illegal" in run("show", fbook, "E5", "E5", status=1).stderr


@pytest.mark.parametrize(("dialect", "positions"), [("pachi", 60), ("fuego", 60), ("pachi", 2)])
def test_a_book_that_varies_does_not_differ_from_its_export(book, dialect, positions):
    run("extend", valuer(), book, "--trust", "--positions", positions, "--seed", 1, "--size", 7)
    run("export", book, "--format", dialect, "-o", "fbook")
    for pair in ((book, "fbook"), ("fbook", book)):
        counts = run_json("diff", *pair)["counts"]
        assert counts["unchanged"] == sum(counts.values()) > 0
    assert run_json("diff", book, "/dev/stdin", input=Path("fbook").read_text())["counts"] == counts
