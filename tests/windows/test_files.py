"""What Windows forbids of files: long paths, and changing one that is open."""

import os
import shutil
import sys
import threading
from pathlib import Path
from random import Random

import pytest

from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.store import files
from autobook.store.check import check, repair
from autobook.store.folder import Folder
from autobook.store.locks import Lock, is_held
from autobook.store.writer import Writer
from tests.support import (
    FIVE,
    assert_sound,
    random_games,
    random_line,
    snapshot,
    windows_only,
    write_book,
)

MAX_PATH = 259


@pytest.fixture
def path_limit(monkeypatch):
    """Wine does not enforce the limit, and nor does Windows everywhere."""

    def limited(real):
        def call(*arguments, **keywords):
            for path in (os.fspath(a) for a in arguments[:2] if isinstance(a, str | Path)):
                assert path.startswith("\\\\?\\") or len(os.path.abspath(path)) <= MAX_PATH, path  # noqa: PTH100
            return real(*arguments, **keywords)

        return call

    if sys.platform == "win32":
        for name in ("open", "stat", "lstat", "listdir", "scandir", "mkdir", "replace", "unlink"):
            monkeypatch.setattr(os, name, limited(getattr(os, name)))
        monkeypatch.setattr("builtins.open", limited(open))


def test_a_tree_100_folders_deep_is_grown_checked_and_repaired(book, path_limit):
    settings = Settings(size=19, depth=100)
    moves = settings.canonical(random_line(settings, Random(1), 101))
    write_book(book, settings, [Played(str(n), moves, "B+R", engine=0) for n in range(6)])
    deepest = Path(files.unlimited(book / Folder.open(book).stats_name(moves[:100])))
    deepest.write_bytes(b"")
    assert len(check(Folder.open(book)).problems) == 1
    repair(Folder.open(book))
    assert check(Folder.open(book)).problems == []
    assert deepest.read_bytes().split()[1] == b"6"
    shutil.rmtree(files.unlimited(book))


def test_a_writer_waits_for_a_reader_that_has_a_file_open(book):
    write_book(book, FIVE, random_games(FIVE, 3))
    with Writer(book, FIVE) as writer, (book / "stats").open("rb") as reading:
        threading.Timer(0.3, reading.close).start()
        writer.add(random_games(FIVE, 3, seed=1))
    assert assert_sound(book) == 6


@windows_only
def test_a_file_that_stays_open_stops_a_writer_and_loses_nothing(book, monkeypatch):
    monkeypatch.setattr(files, "BUSY_SECONDS", 0.1)
    write_book(book, FIVE, random_games(FIVE, 3))
    with (book / "stats").open("rb"), pytest.raises(OSError, match="keeps it open"):
        write_book(book, FIVE, random_games(FIVE, 3, seed=1))
    write_book(book, FIVE, [])
    assert assert_sound(book) == 6


def test_a_book_has_the_same_line_endings_everywhere(book):
    write_book(book, FIVE, random_games(FIVE, 3))
    texts = [data for name, data in snapshot(book).items() if data and name.suffix != ".sqlite"]
    assert len(texts) > 3
    assert not [text for text in texts if b"\r" in text]


def test_asking_about_a_lock_does_not_hold_it(tmp_path):
    lock = Lock(tmp_path / "worker.lock")
    with lock.held():
        assert is_held(lock.path)
    assert not is_held(lock.path)
    assert lock.try_acquire()
    lock.release()
