"""The index is derived: whatever happens to it, readers and writers see the log's figures."""

import contextlib
import os
import shutil
import sqlite3

import msgspec
import pytest

from autobook.errors import LockError
from autobook.store import indexing
from autobook.store.check import check
from autobook.store.folder import Folder
from autobook.store.index import IndexHeader
from autobook.store.reader import Reader
from autobook.store.writer import Writer
from tests.memory import MemoryStore
from tests.support import (
    FIVE,
    assert_sound,
    every_kind_of_record,
    random_games,
    random_opinions,
    run,
    run_json,
    snapshot,
    write_book,
)

RECORDS = [*every_kind_of_record(), *random_games(FIVE, 40), *random_opinions(FIVE, 20)]
MORE = random_games(FIVE, 10, seed=1)


@pytest.fixture
def book(book):
    with Writer(book, FIVE) as writer:
        for first in range(0, len(RECORDS), 7):
            writer.add(RECORDS[first : first + 7])
    return book


def assert_reads_as(reader, records):
    expected = MemoryStore(FIVE, records)
    for record in records:
        moves = getattr(record, "moves", ())
        for ply in range(len(moves) + 1):
            assert reader.find(FIVE.position(moves[:ply])) == expected.find(moves[:ply])
    assert reader.overview == expected.book.overview


def opened(book):
    return contextlib.closing(Reader(Folder.open(book)))


def execute(index, statement, *values):
    with contextlib.closing(sqlite3.connect(index)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def mark_as_written_before_a_restart(index):
    header = msgspec.msgpack.decode(
        execute(index, "SELECT header FROM header")[0][0], type=IndexHeader
    )
    assert header.boots == {}
    header.boots = {os.uname().nodename: "an earlier boot"}
    execute(index, "UPDATE header SET header = ?", msgspec.msgpack.encode(header))
    execute(index, "DELETE FROM positions")


HARM = {
    "deleted": lambda index: index.unlink(),
    "empty": lambda index: index.write_bytes(b""),
    "garbage": lambda index: index.write_bytes(b"\xff\0" * 9000),
    "cut short": lambda index: os.truncate(index, index.stat().st_size // 2),
    "unreadable rows": lambda index: execute(index, "UPDATE positions SET stats = x'c1'"),
    "power cut": mark_as_written_before_a_restart,
}


@pytest.mark.parametrize("harm", HARM)
def test_a_damaged_index_changes_no_answer_and_the_next_writer_rebuilds_it(book, harm):
    HARM[harm](book / "index.sqlite")
    before = snapshot(book)
    with opened(book) as reader:
        assert_reads_as(reader, RECORDS)
    assert snapshot(book) == before
    write_book(book, FIVE, MORE)
    assert run_json("check", book)["remarks"] == []


def test_a_reader_with_a_current_index_reads_no_log(book, monkeypatch):
    monkeypatch.setattr(indexing, "build", None)
    monkeypatch.setattr(indexing, "follow", None)
    with opened(book) as reader:
        assert_reads_as(reader, RECORDS)


def test_a_reader_goes_on_when_the_index_is_deleted_under_it(book, monkeypatch):
    monkeypatch.setattr(indexing, "build", None)
    with opened(book) as reader:
        (book / "index.sqlite").unlink()
        assert_reads_as(reader, RECORDS)


def test_an_index_that_is_behind_is_caught_up_without_a_replay(book, tmp_path, monkeypatch):
    shutil.copy(book / "index.sqlite", tmp_path / "older")
    write_book(book, FIVE, MORE)
    (tmp_path / "older").replace(book / "index.sqlite")
    assert_sound(book)
    monkeypatch.setattr(indexing, "build", None)
    with opened(book) as reader:
        assert_reads_as(reader, RECORDS + MORE)
    with Writer(book, FIVE) as writer:
        assert_reads_as(writer.book, RECORDS + MORE)


def test_it_may_be_deleted_under_writers_and_readers(book):
    with opened(book) as reader, Writer(book, FIVE) as first, Writer(book, FIVE) as second:
        for game in MORE:
            (book / "index.sqlite").unlink()
            first, second = second, first
            first.add([game])
        reader.refresh()
        for each in (reader, first.book, second.book):
            assert_reads_as(each, RECORDS + MORE)
    assert_sound(book)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM positions WHERE key = (SELECT max(key) FROM positions)",
        "UPDATE positions SET ply = ply + 1 WHERE game NOT NULL",
        "DELETE FROM records WHERE number = 9",
    ],
)
def test_check_finds_an_index_that_disagrees_with_the_log(book, statement):
    execute(book / "index.sqlite", statement)
    assert "index.sqlite has" in run("check", book, status=1).stdout
    run("check", book, "--repair")


def test_another_books_index_is_not_believed(book, tmp_path):
    other = write_book(tmp_path / "other", FIVE, MORE)
    shutil.copy(other / "index.sqlite", book)
    with opened(book) as reader:
        assert_reads_as(reader, RECORDS)


@pytest.fixture
def impatient(monkeypatch):
    for module in ("index", "indexing"):
        monkeypatch.setattr(f"autobook.store.{module}.BUSY_SECONDS", 0.01)


@contextlib.contextmanager
def locked(book):
    with contextlib.closing(sqlite3.connect(book / "index.sqlite")) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


@pytest.mark.usefixtures("impatient")
def test_a_busy_index_is_an_error_that_passes_and_starts_no_replay(book, monkeypatch):
    monkeypatch.setattr(indexing, "build", None)
    with opened(book) as reader, Writer(book, FIVE) as writer:
        attempts = [reader.refresh, lambda: reader.find(FIVE.start), lambda: writer.add(MORE)]
        attempts += [lambda: opened(book), lambda: check(reader.folder)]
        with locked(book):
            for attempt in attempts:
                with pytest.raises(LockError, match=r"index\.sqlite locked"):
                    attempt()
        writer.add(())
        reader.refresh()
        assert_reads_as(reader, RECORDS + MORE)


@pytest.mark.usefixtures("impatient")
def test_a_rebuild_goes_into_the_file_that_readers_have_open(book):
    """Windows would refuse to replace it."""
    execute(book / "index.sqlite", "DELETE FROM positions")
    with opened(book) as reader:
        inode = (book / "index.sqlite").stat().st_ino
        with locked(book), pytest.raises(LockError):
            indexing.rebuild(reader.folder)
        indexing.rebuild(reader.folder)
        assert (book / "index.sqlite").stat().st_ino == inode
        assert_reads_as(reader, RECORDS)
    assert not (book / indexing.DRAFT_FILE).exists()
