"""Books of every released format open whole, and records of later ones do no harm."""

import json
import shutil
import zlib

import pytest

from autobook.book.records import ADVISOR, Opinion
from autobook.store.codec import decode_record, encode_record
from tests.support import (
    DATA,
    FIVE,
    assert_sound,
    fake,
    random_games,
    run,
    run_json,
    snapshot,
    write_book,
)


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(DATA / "format-1", tmp_path / "old")


def assert_whole(book):
    status = run_json("status", book)
    assert (status["games"], status["imported"], status["voided"]) == (25, 1, 1)
    assert status["advisor"]["positions"] == 1
    assert run("pin", book).stdout == "C3\n"
    assert run("export", book, "--min-games", 2).stdout == (DATA / "format-1.fbook").read_text()
    run("check", book)


def test_a_book_of_format_1_opens_whole_and_reading_changes_nothing(old):
    before = snapshot(old)
    assert_whole(old)
    for command in ("show", "sources", "games"):
        assert run(command, old).stdout
    assert snapshot(old) == before


def test_the_first_write_upgrades_it_and_leaves_its_log_alone(old):
    logs = snapshot(old / "games")
    assert "checking the tree" not in run("build", fake(), fake(), old, "--games", 0).stderr
    assert json.loads((old / "book.json").read_text())["format"] == 3
    assert snapshot(old / "games").items() >= logs.items()
    assert not (old / "set-aside").exists()
    assert_whole(old)
    run("build", fake(), fake(), old, "--games", 2)
    assert assert_sound(old) == 27


def test_a_shortened_log_is_noticed_in_format_1_too(old):
    log = max(old.glob("games/*"), key=lambda path: path.stat().st_size)
    log.write_bytes(log.read_bytes().partition(b"\n")[0] + b"\n")
    assert "has lost" in run("build", fake(), fake(), old, "--games", 1, status=1).stderr


def test_a_book_of_format_2_opens_whole(tmp_path):
    book = shutil.copytree(DATA / "format-2", tmp_path / "book")
    expected = json.loads((DATA / "format-2.json").read_text())
    for games in (12, 14):
        status = run_json("status", book)
        assert (status["games"], status["imported"], status["voided"]) == (games + 3, 1, 1)
        assert status["played"] == games
        assert run("ban", book).stdout == "A1\n"
        if games == 12:
            assert run_json("sources", book) == expected["sources"]
            assert run_json("show", book)["advice"] == expected["advice"]
            run("check", book)
            run("build", fake(), fake(), book, "--games", 2)
    assert assert_sound(book) == 17


def test_unknown_records_and_fields_are_no_damage_and_survive_a_merge(book, tmp_path):
    write_book(book, FIVE, random_games(FIVE, 5))
    later = [
        b'{"type":"dream","id":"d","about":[1,2]',
        b'{"type":"game","id":"g","moves":"C3 B2","result":"B+R","engine":0,"clock":[3,4]',
    ]
    lines = [b'%s,"crc":"%08x"}\n' % (body, zlib.crc32(body)) for body in later]
    with next(book.glob("games/*")).open("ab") as log:
        log.writelines(lines)
    assert "skipped" not in run("export", book, "--min-games", 1).stderr
    run("build", fake(), fake(), book, "--games", 1)
    run("merge", book, tmp_path / "merged")
    assert assert_sound(book) == assert_sound(tmp_path / "merged") == 7
    kept = b"".join(log.read_bytes() for log in tmp_path.glob("merged/games/*"))
    assert all(line in kept for line in lines)


def test_the_figures_of_single_moves_are_spelt_by_vertex():
    centre = FIVE.grid.by_name["C3"]
    opinion = Opinion("o", (), ADVISOR, {centre: 1}, error=0.1, backed_up=True, rates={centre: 0.6})
    text = encode_record(FIVE.grid, opinion)
    assert json.loads(text)["rates"] == {"C3": 0.6}
    assert decode_record(FIVE.grid, text).record == opinion
