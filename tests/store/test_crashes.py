"""Interrupt every write step in turn, as SQLite's tests do, and recovery too."""

import contextlib
import errno
import itertools
import os
import shutil
import time
from pathlib import Path
from random import Random

import pytest
from msgspec.structs import replace

from autobook.book.records import Opinion, Played
from autobook.store import files
from autobook.store.check import check, repair
from autobook.store.codec import Logged
from autobook.store.folder import Folder
from autobook.store.index import Index
from autobook.store.reader import Reader
from autobook.store.writer import Writer, intake
from tests.store.interruptions import CHANGES, each_kill, fingerprint
from tests.support import (
    FIVE,
    assert_sound,
    fake,
    games_of,
    is_running,
    posix_only,
    random_games,
    run,
    start,
    valuer,
    wait_for,
    write_book,
)

BEFORE = random_games(FIVE, 6)
GAME = Played("in hand", (*BEFORE[1].moves[:3], 24, 23), "B+R", engine=0)
DIED, FINISHED, REFUSED = 10, 11, 12


def with_full_disk(action, step):
    """Run `action` in a child whose disk fills at its `step`th change on disk."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    steps = itertools.count()

    def guard(owner, name):
        real = getattr(owner, name)

        def guarded(*arguments, **keywords):
            if next(steps) < step:
                return real(*arguments, **keywords)
            if name == "write":
                real(arguments[0], arguments[1][: len(arguments[1]) // 2])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        setattr(owner, name, guarded)

    for name in CHANGES:
        guard(os, name)
    try:
        action()
        os._exit(FINISHED)
    except OSError:
        os._exit(REFUSED)
    finally:
        os._exit(1)


def play(book):
    with Writer(book, FIVE) as writer:
        key = writer.reserve(FIVE.canonical(GAME.moves)[:3], [Opinion("e", (), "engine", {0: 1})])
        writer.add([GAME], key)


def reopen(book):
    Writer(book, FIVE).close()


def seen_by_readers(book):
    with contextlib.closing(Reader(Folder.open(book))) as reader:
        return reader.find(FIVE.start).total.all_games


def each_full_disk(original, copy, action):
    for step in itertools.count():
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(original, copy)
        status = with_full_disk(lambda: action(copy), step)
        assert status in (FINISHED, REFUSED)
        yield step
        if status == FINISHED:
            return


@pytest.mark.parametrize("each", [each_kill, pytest.param(each_full_disk, marks=posix_only)])
def test_a_game_counts_once_or_not_at_all_wherever_it_is_interrupted(book, tmp_path, each):
    write_book(book, FIVE, BEFORE)
    copy, counts = tmp_path / "copy", []
    for _ in each(book, copy, play):
        seen = seen_by_readers(copy)
        assert check(Folder.open(copy)).problems == []
        reopen(copy)
        counts.append(assert_sound(copy))
        assert seen == counts[-1]
        assert not list(copy.glob("set-aside/*/stats")), "recovery needed no rebuild"
    assert counts == sorted(counts)
    assert counts.count(6) > 5
    assert counts.count(7) > 10
    assert set(counts) == {6, 7}


def test_recovery_may_itself_be_interrupted(book, tmp_path):
    write_book(book, FIVE, [replace(BEFORE[0], moves=(*GAME.moves[:1], 13))])
    crashed, copy, tried = tmp_path / "crashed", tmp_path / "copy", set()
    for _ in each_kill(book, crashed, play):
        logged = seen_by_readers(crashed)
        for _ in each_kill(crashed, copy, reopen):
            if (case := (fingerprint(copy), logged)) not in tried:
                tried.add(case)
                reopen(copy)
                assert assert_sound(copy) == logged
    assert len(tried) > 40


@posix_only
def test_a_kill_inside_the_indexs_own_transaction_loses_nothing(book):
    write_book(book, FIVE, BEFORE)
    if not (child := os.fork()):
        with Writer(book, FIVE) as writer:
            # With so small a cache, SQLite writes pages to the file before it commits.
            writer.book._index.connection.execute("PRAGMA cache_size = 1")
            save = Index.save_rows

            def die_after_saving(index):
                save(index)
                if index.graph.overview.games > len(BEFORE):
                    os._exit(DIED)

            Index.save_rows = die_after_saving
            writer.add(random_games(FIVE, 400, seed=1, among=9))
    os.waitpid(child, 0)
    assert (book / "index.sqlite-journal").stat().st_size
    assert seen_by_readers(book) == 406
    assert check(Folder.open(book)).problems == []
    reopen(book)
    assert assert_sound(book) == seen_by_readers(book) == 406


def test_creation_may_be_interrupted(book, tmp_path):
    for _ in each_kill(book, tmp_path / "copy", play):
        reopen(tmp_path / "copy")
        assert assert_sound(tmp_path / "copy") in (0, 1)


def test_repair_may_be_interrupted(book, tmp_path):
    write_book(book, FIVE, BEFORE)
    for stats in book.rglob("stats"):
        stats.write_text("")
    copy = tmp_path / "copy"
    for _ in each_kill(book, copy, lambda path: repair(Folder.open(path))):
        reopen(copy)
        assert assert_sound(copy) == 6


def test_an_interrupted_merge_can_be_run_again(book, tmp_path):
    def merge(path):
        with intake(path, FIVE) as destination:
            for record in [*BEFORE, GAME, replace(BEFORE[0], black="a name that sorts first")]:
                destination.unite(Logged.of(FIVE.grid, record))

    write_book(book, FIVE, BEFORE[:3])
    for _ in each_kill(book, tmp_path / "copy", merge):
        merge(tmp_path / "copy")
        assert assert_sound(tmp_path / "copy") == 7


def test_a_game_is_synced_before_the_tree_counts_it(book, monkeypatch):
    with Writer(book, FIVE) as writer:
        writer.add(BEFORE)
        counted_at_sync = []
        monkeypatch.setattr(files.os, "fsync", lambda _: counted_at_sync.append(games_of(book)))
        writer.add([GAME])
    assert (counted_at_sync, games_of(book)) == ([6], 7)


@pytest.mark.parametrize("values", [False, True], ids=["games", "values"])
def test_a_storm_of_real_kills(tmp_path, values):
    book, pids = tmp_path / "my book", tmp_path / "pids"
    # Its child ignores the end of its input, so only the clean-up can end it.
    engine = valuer() if values else fake("--quirk", "child", "--pids", pids)
    rng, seen, share = Random(7), 0, ("--prepare", 0.4) if values else ()
    for _ in range(3):
        builds = [
            start("build", engine, engine, book, "--size", 5, "--workers", 2, *share) for _ in "ab"
        ]
        try:
            wait_for(lambda before=seen: games_of(book) > before + 10)
            time.sleep(rng.random() / 5)
        finally:
            for build in builds:
                seen = games_of(book)
                build.kill()
                assert "Traceback" not in build.communicate()[1]
        assert run("status", book).stdout
        run("check", book)
    if not values:
        wait_for(lambda: not any(map(is_running, pids.read_text().split())), 20)
    logged = sum(log.read_text().count('"type":"game"') for log in Path(book).glob("games/*"))
    assert seen_by_readers(book) == logged
    run("build", engine, engine, book, "--games", 3)
    assert assert_sound(book) == logged + 3 >= seen + 3
