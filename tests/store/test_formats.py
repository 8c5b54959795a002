"""Books of every released format open whole, and records of later ones do no harm."""

import contextlib
import json
import re
import shutil
import sqlite3
import zlib
from collections import Counter

import pytest

from autobook.book.records import (
    ADVISOR,
    Counts,
    Decision,
    Opinion,
    Played,
    Replies,
    Role,
    Source,
    Steer,
    Voided,
    games_in,
)
from autobook.book.sources import FORMAT_1_ADVISOR, unlabelled
from autobook.model.estimate import estimate
from autobook.reading.books import reading
from autobook.store.codec import decode_record, encode_record
from autobook.store.folder import Folder
from autobook.store.locks import Lock
from tests.memory import MemoryStore
from tests.store.interruptions import each_kill
from tests.support import (
    DATA,
    FIVE,
    appointed,
    assert_sound,
    fake,
    listening,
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


def test_the_first_write_upgrades_it_and_changes_only_the_line_that_quotes_a_command(old):
    before = logged(old)
    assert "checking the tree" not in run("build", fake(), fake(), old, "--games", 0).stderr
    assert json.loads((old / "book.json").read_text())["format"] == 3
    assert [b"engine.py" in text for text in before if text not in logged(old)] == [True]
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


def logged(book):
    return [text for log in sorted(book.glob("games/*")) for text in log.read_bytes().splitlines()]


def test_no_field_of_format_3_is_lost():
    for text in logged(DATA / "format-3"):
        again = encode_record(FIVE.grid, decode_record(FIVE.grid, text).record)
        assert json.loads(again) == json.loads(text)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_every_game_value_and_reply_of_each_format_reaches_the_estimate(number, tmp_path):
    book = shutil.copytree(DATA / f"format-{number}", tmp_path / "book")
    lines = [json.loads(text) for text in logged(book)]
    games = sum({"game": 1, "counts": each.get("games")}.get(each["type"], 0) for each in lines)
    replies = sum(len(each["answers"].split()) for each in lines if each["type"] == "replies")
    values = sum("score" in each or "win_rate" in each for each in lines)
    for is_upgraded in (False, True):
        if is_upgraded:
            write_book(book, Folder.open(book).settings, [])
            assert assert_sound(book) == games
        with listening(pytest.fail), reading(book) as reader:
            overview, position = reader.overview, reader.settings.position
            given = overview.contributions.values()
            assert (overview.games, overview.unknown_records) == (games, 0)
            assert sum(each.values for each in given) == values
            assert sum(each.replies for each in given) == replies
            counted = [*filter(reader.weighting.sources.counts, reader.records())]
            root = reader.find(position(()))
            assert root.total.all_games == games_in(counted)
            for opinion in reader.opinions(ADVISOR):
                advice = reader.find(position(opinion.moves)).advice
                assert advice[opinion.source or FORMAT_1_ADVISOR.id].effort >= opinion.effort
            asked = Counter()
            for record in counted:
                if isinstance(record, Replies):
                    asked[position(record.moves).key] += len(record.answers)
            for record in counted:
                if isinstance(record, Replies):
                    stats = reader.find(position(record.moves))
                    assert sum(edge.asked for edge in stats.edges.values()) == asked[stats.key]
            # The figures are today's estimator's, whatever it makes of them.
            fresh = MemoryStore(reader.settings, reader.records())
            found = estimate(root, reader.weighting)
            assert found == estimate(fresh.find(), fresh.book.weighting)
            assert any(move.games and move.value != move.prior for move in found.moves)
        assert run("export", book).stdout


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


def test_senseless_figures_in_a_log_are_ignored(book, tmp_path):
    advisor = appointed("advisor", serial=2**70)
    source, nan = advisor[0].id, float("nan")
    records = [
        Opinion("a", (), ADVISOR, {12: 1.0, 6: nan}, source, 0.6, -1.7e308, 2**70),
        Opinion("b", (12,), ADVISOR, {6: 1e308, 7: 1e308}, source, 7.0, -9999.0, rates={6: nan}),
        Counts("c", (12,), 2**70, 1),
        Steer("d", (0,), "ban", 2**64 - 1),
        Played("e", (12, 6), "B+R", engine=0, forced=(0, 2**70), time=1e300),
        Played("f", (12, 6), "B+R", engine=2**70),
    ]
    write_book(book, FIVE, [])
    (book / "games").mkdir(exist_ok=True)
    lines = [encode_record(FIVE.grid, record) + b"\n" for record in [*advisor, *records]]
    (book / "games" / "old.jsonl").write_bytes(b"".join(lines))
    found = Folder.open(book).contents().records
    assert found["a"] == Opinion("a", (), ADVISOR, {12: 1.0}, source, 0.6)
    assert found["b"] == Opinion("b", (12,), ADVISOR, {}, source)
    assert found["e"] == Played("e", (12, 6), "B+R", engine=0, forced=(0,))
    for command in ("status", "show", "export", "games"):
        run(command, book)
    run("check", book, "--repair")
    run("ban", book, "B1")
    assert run("ban", book).stdout == "A1\nB1\n"
    run("merge", book, tmp_path / "merged")
    assert assert_sound(book) == assert_sound(tmp_path / "merged") == 1


VERSION = r"1.0 C:\Users\someone\net.gz"
RETIRED = "old /home/someone/net.gz"


def leaky_book(path, version):
    """Only formats 1 and 2 logged an engine's stderr raw."""
    said = "env TOKEN=swordfish /home/someone/bin/bot died"
    stderr = f"{said}\nswordfish was refused" if version < 3 else said
    records = [
        Source("e", "engine", "bot", VERSION, "label"),
        Played("ours", (12, 6), "B+R", f"bot {VERSION}", "rival", 0, source="e"),
        Played("unsourced", (12, 7), "W+R", RETIRED, "rival", 0),
        Decision("d", unlabelled(Role.ENGINE, RETIRED).id, "retire", 1),
        Played("real", (12, 8), "B+R", f"bot {VERSION}", "/me/too", 0, source="e", real=True),
        Voided("v", (), said, f"bot {VERSION}", stderr=stderr),
        Voided("w", (), "'env pw=swordfish bot' played an illegal move"),
    ]
    (path / "games").mkdir(parents=True)
    (path / "book.json").write_text(json.dumps({"format": version, **FIVE.as_dict()}))
    lines = [encode_record(FIVE.grid, record) + b"\n" for record in records]
    (path / "games" / "old.jsonl").write_bytes(b"".join(lines))
    return path


def assert_no_leak(*texts):
    assert not [text for text in texts if text and re.search(b"swordfish|someone", text)]


def assert_means_the_same(book):
    assert_no_leak(*snapshot(book).values())
    with listening(pytest.fail), reading(book) as reader:
        assert {game.id: game.white for game in reader.games()} == {
            "ours": "rival",
            "real": "/me/too",
        }
        assert "old net.gz" in [each.name for each in reader.overview.sources.values()]
    assert assert_sound(book) == 3


@pytest.mark.parametrize("version", [2, 3])
def test_an_old_logs_folders_and_secrets_do_not_spread(book, tmp_path, version):
    leaky_book(book, version)
    shown = [["games"], ["games", "--voided"], ["sources"], ["status", "--json"]]
    shown.append(["export", "--format", "html"])
    texts = [run(command, book, *options).stdout.encode() for command, *options in shown]
    assert b"bot died" in texts[1]
    run("export", book, "--format", "pack", "-o", "b.pack")
    with contextlib.closing(sqlite3.connect("b.pack")) as pack:
        texts += [zlib.decompress(data) for (data,) in pack.execute("SELECT data FROM blocks")]
    run("carry", book, tmp_path / "carried", "--komi", 5)
    assert_no_leak(*texts, *snapshot(tmp_path / "carried").values())
    run("merge", book, tmp_path / "merged")
    assert_means_the_same(tmp_path / "merged")
    assert "0 new games" in run("merge", tmp_path / "merged", book).stderr
    assert_means_the_same(book)


def test_the_first_write_scrubs_the_log_wherever_it_is_interrupted(book, tmp_path):
    copy = tmp_path / "copy"
    for _ in each_kill(leaky_book(book, 2), copy, lambda path: write_book(path, FIVE, [])):
        assert_means_the_same(write_book(copy, FIVE, []))


@pytest.mark.parametrize("version", [2, 3])
def test_no_log_is_rewritten_under_an_earlier_versions_build(book, version):
    before = logged(leaky_book(book, version))
    with Lock(book / "locks" / "worker-0.lock").held():
        said = run("ban", book, "A1", status=int(version < 3)).stderr
    assert ("earlier version" in said) == (version < 3)
    assert set(before) <= set(logged(book))
    assert_means_the_same(write_book(book, FIVE, []))
