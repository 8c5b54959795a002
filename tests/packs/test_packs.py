import contextlib
import json
import shutil
import sqlite3
import subprocess
import urllib.request
import zlib
from pathlib import Path
from random import Random

import pytest

import autobook
from autobook.book import records as kinds
from autobook.errors import DamagedError
from autobook.model import backup, estimate
from autobook.model.lines import walk
from autobook.model.playing import Chooser
from autobook.reading.books import exported, reading
from autobook.store import pack as packs
from tests.front.support import session
from tests.learning.support import sgf
from tests.support import (
    DATA,
    FIVE,
    appointed,
    assert_sound,
    every_kind_of_record,
    fake,
    line,
    random_games,
    random_line,
    run,
    run_json,
    snapshot,
    start,
    write_book,
)

SAFETIES = (0, 0.15, 0.3, 0.55, 0.8, 1)
SECRET = "/srv/engines/secret-net"


def analyses(count):
    """A tree of positions with a dozen candidates each, of which some were analysed in turn."""
    rng, source, lines = Random(1), appointed("advisor")[0].id, [()]
    for number in range(count):
        moves = lines.pop(0)
        legal = list(filter(FIVE.game(moves).allows, FIVE.grid.points))
        weights = {move: round(rng.random() ** 3 + 0.001, 4) for move in rng.sample(legal, 12)}
        yield kinds.Opinion(f"o{number}", moves, "advisor", weights, source, score=rng.gauss(0, 1))
        yield kinds.Replies(f"r{number}", moves, tuple(rng.choices(legal[:3], k=2)), "opponent")
        lines += [(*moves, move) for move in rng.sample([*weights], 3)]


def records():
    return [
        *every_kind_of_record(),
        *random_games(FIVE, 40),
        *analyses(250),
        kinds.Steer("pin", line("C3 B3 E3", FIVE), "pin", 2),
        kinds.Opinion("gap", line("A5 E1 A1 E5", FIVE), "fbook", {12: 1.0}),
        kinds.Voided("spoilt", (), "died", stderr=SECRET),
    ]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packs")
    book = write_book(folder / "book", FIVE, records())
    run("export", book, "--format", "pack", "-o", folder / "whole.pack")
    run("export", book, "--format", "pack", "--positions", 60, "-o", folder / "play.pack")
    return folder


def exports(path):
    with reading(path) as book:
        return [list(exported(Chooser(book, safety=each))) for each in SAFETIES]


def test_a_pack_has_its_books_lines_figures_and_games(made):
    book, pack = made / "book", made / "whole.pack"
    assert exports(pack) == exports(book)
    assert len({tuple(lines) for lines in exports(pack)}) > 2
    rng = Random(0)
    lines = [random_line(FIVE, rng, length % 7, among=4) for length in range(150)]
    with autobook.open_book(book) as ours, autobook.open_book(pack) as packed:
        for moves in map(FIVE.grid.spell, lines):
            assert packed.look_up(moves) == ours.look_up(moves)
    assert run_json("show", pack) == run_json("show", book)
    assert run("games", pack).stdout == run("games", book).stdout
    assert run_json("status", pack) == run_json("status", book) | {"voided": 0}


def test_a_merge_gives_the_book_back_and_it_can_be_built_on(made, book):
    run("merge", made / "whole.pack", book)
    assert exports(book) == exports(made / "book")
    assert run("games", book).stdout == run("games", made / "book").stdout
    games = assert_sound(book)
    assert "0 new games" in run("merge", made / "whole.pack", made / "book", book).stderr
    run("build", fake(), fake(), book, "--games", 1)
    assert assert_sound(book) == games + 1


def test_a_pack_for_play_has_the_whole_books_moves_at_every_safety(made):
    with reading(made / "book") as book, reading(made / "play.pack") as pack:
        likeliest = exported(Chooser(book), most=60)
        held = exported(Chooser(pack))
        assert len(likeliest) == 60 <= len(held) < len(exported(Chooser(book)))
        assert all(key in held for key, _ in likeliest.items())
        positions = [v.here.position for v in walk(Chooser(book)) if pack.holds(v.here.key)]
        for safety in SAFETIES:
            for vary in (False, True):
                whole, part = (Chooser(each, vary=vary, safety=safety) for each in (book, pack))
                assert list(map(part.at, positions)) == list(map(whole.at, positions))
        assert pack.is_whole is False
        assert list(pack.games()) == []


def test_a_pack_for_play_can_be_built_on_and_adds_nothing_to_its_own_book(made, book):
    assert "no games" in run("merge", made / "play.pack", book).stderr
    with reading(made / "play.pack") as pack, reading(book) as merged:
        offered = exported(Chooser(pack))
        assert all(Chooser(merged).at(FIVE.position(each.line)).moves for each in offered)
        assert merged.find(FIVE.start).advice == pack.find(FIVE.start).advice
    run("build", fake(), fake(), book, "--games", 1)
    assert assert_sound(book) == 1
    shutil.copytree(made / "book", "origin")
    before = run_json("status", "origin")
    run("merge", made / "play.pack", "origin")
    assert run_json("status", "origin") == before
    run("merge", made / "play.pack", "friend")
    run("merge", "friend", "origin")
    assert exports(Path("origin")) == exports(made / "book")
    assert run_json("status", "origin")["replies"] == before["replies"]


def replies(path):
    with reading(Path(path)) as book:
        return book.overview.total.replies


def test_the_whole_books_replies_take_the_place_of_a_pack_for_plays(made, book):
    run("merge", made / "play.pack", book)
    shutil.copytree(book, "friend")
    assert 0 < replies(book) < replies(made / "book")
    run("merge", made / "whole.pack", book)
    assert replies(book) == replies(made / "book")
    run("merge", made / "play.pack", "friend", book)
    run("merge", book, "friend")
    assert replies(book) == replies("friend") == replies(made / "book")
    assert_sound(book)


@pytest.mark.parametrize(("has_pack", "answers"), [(False, 1), (True, 3)])
def test_other_replies_are_added_to_a_pack_for_plays(book, has_pack, answers):
    def asked(name, count):
        return kinds.Replies(name, (), line("C3", FIVE) * count, "opponent")

    write_book(Path("first"), FIVE, [*appointed("advisor"), next(analyses(1)), asked("old", 2)])
    run("export", "first", "--format", "pack", "--positions", 9, "-o", "first.pack")
    for each in [book, "other"][: 1 + has_pack]:
        run("merge", "first.pack", each)
    write_book(Path("other"), FIVE, [asked("new", answers)])
    run("merge", "other", book)
    assert replies(book) == 2 + answers


def test_a_retired_pack_for_play_does_not_take_a_later_one_with_it(book):
    for name, row in (("first", "9 | E5"), ("second", "9 | D4")):
        Path("rows.fbook").write_text(row)
        run("import", "rows.fbook", name)
        run("export", name, "--format", "pack", "--positions", 9, "-o", f"{name}.pack")
    run("merge", "first.pack", book)
    run("sources", book, "--retire", "a pack for play")
    run("merge", "second.pack", book)
    assert run_json("show", book)["pick"] == "D4"


def test_a_merged_pack_for_play_with_values_plays_as_the_pack_does(book):
    write_book(book, FIVE, [*appointed("advisor"), *analyses(250)])
    with autobook.open_book(book) as whole:
        whole.save("play.pack", None, positions=10_000)
    run("merge", "play.pack", "merged")
    with autobook.open_book("play.pack") as pack, autobook.open_book("merged") as merged:
        pairs = [(each, merged.look_up(each.line)) for each in pack]
    assert {theirs.reason for _, theirs in pairs} == {"it has the best score"}
    assert sum(ours.move == theirs.move for ours, theirs in pairs) > 0.9 * len(pairs) > 20


@pytest.mark.parametrize("name", ["whole.pack", "play.pack"])
def test_the_commands_read_a_pack_and_write_nothing(made, name):
    pack, before = made / name, snapshot(made)
    moves = ("boardsize 5", "clear_board", "play b C3", "play w B3", "genmove b")
    assert session(*moves, book=[pack], engine=fake())[-1] == "= E3"
    rows = map(json.loads, run("export", pack, "--format", "jsonl").stdout.splitlines())
    assert [row["line"] for row in rows if row["reason"] == "pinned"] == [["C3", "C2"]]
    assert run_json("show", pack, "C3", "B3")["reason"] == "pinned"
    assert "<svg" in run("export", pack, "--format", "html").stdout
    run("export", pack, "--format", "pack", "-o", "copy")
    assert Path("copy").read_bytes() == pack.read_bytes()
    Path("game.sgf").write_text(sgf("C3 B3 A1", "W+R", settings=FIVE))
    assert run_json("review", "copy", "game.sgf", "--as-engine", "us")["games"]
    assert "(5x5" in run("match", fake(), fake(), "--book", pack, "--games", 2).stderr
    for command in (("check", pack), ("carry", pack, "new", "--komi", 7), ("pin", pack, "A1")):
        assert "is a pack, and this needs a BOOKDIR" in run(*command, status=1).stderr
    assert "merge PACK" in run("gtp", pack, fake(), "--learn", status=1).stderr
    with start("serve", pack, "--port", 0, stdout=subprocess.PIPE) as server:
        try:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(f"{server.stdout.readline().strip()}position?moves=C3") as answer:
                assert json.load(answer)["answers"]["positions"]
        finally:
            server.kill()
    assert snapshot(made) == before


def blocks(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return [zlib.decompress(data) for (data,) in database.execute("SELECT data FROM blocks")]


def test_a_pack_holds_no_command_path_or_environment_value(book, monkeypatch):
    monkeypatch.setenv("NET_TOKEN", "hunter2-hunter2")
    write_book(book, FIVE, [kinds.Voided("v", (), f"{SECRET} died", stderr=SECRET)])
    run("build", fake(), fake(), book, "--games", 2)
    run("export", book, "--format", "pack", "-o", "b.pack")
    text = b"".join(blocks("b.pack")).decode()
    assert text.count('"type":"game"') == 2
    assert [
        each for each in ("secret", "hunter2", "engine.py", "/", "python") if each in text
    ] == []


def test_a_cut_newer_or_foreign_file_is_refused_with_the_cause(made, book):
    data = (made / "whole.pack").read_bytes()
    for cause, wrong in {
        "is cut short: it has 9,000 of": data[:9000],
        "is cut short: it has only 0 bytes": b"",
        "has pack version 2, and this autobook reads up to version 1": data[:63]
        + b"\2"
        + data[64:],
        "another SQLite database": (made / "book" / "index.sqlite").read_bytes(),
        "does not start as one": b"<html>Not found</html>",
        "is damaged": data[:9000] + bytes(600) + data[9600:],
    }.items():
        Path("b.pack").write_bytes(wrong)
        assert cause in run("export", "b.pack", status=1).stderr
    assert "is damaged" in run("merge", "b.pack", book, status=1).stderr
    assert "is damaged" in run("gtp", "b.pack", fake(), "--book-timeout", 60, status=1).stderr
    assert not book.exists()


def test_damage_that_opening_does_not_see_gives_an_error_and_never_another_move(made, monkeypatch):
    monkeypatch.setattr(packs, "CHECKED_BYTES", 0)
    data, rng, outcomes = (made / "play.pack").read_bytes(), Random(0), set()

    def lines(path):
        with reading(path) as book:
            return tuple(exported(Chooser(book)))

    for place in [*range(0, 120, 3), *rng.sample(range(len(data)), 60)]:
        Path("b.pack").write_bytes(data[:place] + bytes([data[place] ^ 0x15]) + data[place + 1 :])
        try:
            outcomes.add(lines(Path("b.pack")))
        except DamagedError:
            outcomes.add("refused")
    assert outcomes == {"refused", lines(made / "play.pack")}


def test_the_files_own_sql_is_not_run(made):
    shutil.copy(made / "play.pack", "b.pack")
    with contextlib.closing(sqlite3.connect("b.pack")) as database:
        database.executescript(
            "ALTER TABLE blocks RENAME TO kept; CREATE VIEW blocks AS SELECT * FROM kept"
        )
    assert "its tables are not a pack's" in run("export", "b.pack", status=1).stderr


@pytest.mark.parametrize("name", ["whole.pack", "play.pack"])
def test_a_pack_of_version_1_opens_and_plays_under_other_constants(name, monkeypatch):
    monkeypatch.setattr(backup, "DOUBT", 2 * backup.DOUBT)
    monkeypatch.setattr(estimate, "PRIOR_GAMES", 2 * estimate.PRIOR_GAMES)
    expected = json.loads((DATA / "pack-1" / "expected.json").read_bytes())[name]
    with reading(DATA / "pack-1" / name) as reader:
        assert (reader.settings, len(list(reader.games()))) == (FIVE, expected["games"])
    with autobook.open_book(DATA / "pack-1" / name) as pack:
        assert pack.move("C3 B3") == "E3"
        assert len(list(pack)) > 5
        for moves, figures in expected["positions"].items():
            shown = pack.look_up(moves).moves
            found = {row.move: [row.games, row.wins, row.replies, row.lead] for row in shown}
            assert {move: found[move] for move in figures} == figures


def test_an_empty_book_makes_no_pack_and_an_error_keeps_the_old_file(book):
    Path("b.pack").write_text("old")
    write_book(book, FIVE, [])
    assert "nothing to" in run("export", book, "--format", "pack", "-o", "b.pack", status=1).stderr
    assert snapshot(Path()) == {Path("b.pack"): b"old"}
