"""No output replaces an input, or anything that belongs to a book, a match or a run."""

import os
from pathlib import Path

import pytest

from autobook import AutobookError
from autobook.terminal.outputs import deliver, deliver_files
from tests.support import FIVE, random_games, run, snapshot, write_book

INPUTS = Path("book"), Path("g.sgf"), Path("records"), Path("empty")


@pytest.fixture(autouse=True)
def files():
    for name in ("book", "other"):
        write_book(Path(name), FIVE, random_games(FIVE, 3))
    plain = "g.sgf linked.sgf records/old/a.sgf m/match.json m/1.sgf r/run.json shell/stats"
    for path in map(Path, plain.split()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("12\n24\n")
    Path("empty").mkdir()
    Path("records/b.sgf").symlink_to("../linked.sgf")
    Path("soft").symlink_to("other/games")
    os.link(next(Path("book/games").iterdir()), "hard-log")
    os.link("book/book.json", "hard-settings")
    os.link("g.sgf", "hard-input")


def test_what_matters_is_never_written_over():
    before = snapshot(Path())
    owned = [str(path) for path in Path("other").glob("*/*")]
    for name in [
        *owned, "other/book.json", "other/BOOK.JSON", "other/index.sqlite-wal", "other/games/new",
        "soft/new", "soft/../stats", "hard-log", "hard-settings", "shell/stats", "shell/E5/stats",
        "empty/book.json", "g.sgf", "records/../g.sgf", "hard-input", "records/old/a.sgf",
        "linked.sgf", "m/match.json", "m/results.jsonl", "m/1.sgf", "r/run.json", "r/games-1a/x",
    ]:  # fmt: skip
        with pytest.raises(AutobookError, match=r"belongs to the|the input"):
            deliver("lost", Path(name), INPUTS)
    assert snapshot(Path()) == before


def test_other_names_are_free_even_beside_a_book():
    for name in ("stats", "book/book.fbook", "book/book.fbook", "records/new", "m/notes.txt"):
        deliver(b"\xff", Path(name), INPUTS)
        assert Path(name).read_bytes() == b"\xff"
    log = Path("hard-log").read_bytes()
    deliver("text", Path("hard-log"))
    assert next(Path("book/games").iterdir()).read_bytes() == log


def test_a_folder_of_files_only_gains_files():
    deliver_files({"1.sgf": "one"}, Path("split"))
    deliver_files({"1.sgf": "one", "2.sgf": "two"}, Path("split"))
    with pytest.raises(AutobookError, match=r"2\.sgf: another file has that name"):
        deliver_files({"3.sgf": "three", "2.sgf": "other"}, Path("split"))
    assert snapshot(Path("split")) == {Path("1.sgf"): b"one", Path("2.sgf"): b"two"}
    for folder in ("book/games", "book/A1/new", "m"):
        with pytest.raises(AutobookError, match="belongs to the"):
            deliver_files({"9.sgf": "nine"}, Path(folder))


def test_a_command_refuses_to_write_over_its_log():
    log = next(Path("book/games").iterdir())
    assert "belongs to the book" in run("games", "book", "-o", log, status=1).stderr
