import contextlib
import errno
import fcntl
import json
import os
import resource
import shutil
import signal
import sqlite3

import pytest

from autobook.book.records import Proof
from autobook.book.settings import Settings
from autobook.errors import AutobookError, LockError
from autobook.store.locks import Lock, require_locking
from autobook.store.writer import Writer
from tests.support import (
    FIVE,
    assert_sound,
    fake,
    games_of,
    random_games,
    run,
    run_json,
    snapshot,
    start,
    wait_for,
    write_book,
)  # fmt: skip

GAMES = random_games(FIVE, 30)


@pytest.fixture
def book(book):
    return write_book(book, FIVE, GAMES)


def log_of(book):
    return max(book.glob("games/*"), key=lambda path: path.stat().st_size)


def build(book, games=2, **keywords):
    return run("build", fake(), fake(), book, "--games", games, **keywords)


HARM = {
    "empty": lambda path: path.write_text(""),
    "missing": lambda path: path.unlink(),
    "garbage": lambda path: path.write_bytes(b"\0\xff" * 50),
    "wrong count": lambda path: path.write_text("0\n99\n" + path.read_text().split("\n", 2)[2]),
    "huge": lambda path: os.truncate(path, 1 << 32),
    "nested": lambda path: path.write_text("1\n1\n" + "[" * 100_000),
}


@pytest.mark.parametrize("harm", HARM)
@pytest.mark.parametrize("name", ["stats", "A1/stats"])
def test_damaged_stats_are_named_survived_and_repaired(book, tmp_path, name, harm):
    export = run("export", book).stdout
    HARM[harm](book / name)
    assert str(book / name) in run("check", book, status=1).stdout
    assert run_json("status", book)["games"] == 30
    assert run("export", book).stdout == export
    if harm != "huge":
        build(shutil.copytree(book, tmp_path / "copy"))
        assert assert_sound(tmp_path / "copy") == 32
    run("check", book, "--repair")
    assert assert_sound(book) == 30
    assert len(list(book.glob(f"set-aside/*/{name}"))) == (harm != "missing")


@pytest.mark.parametrize("name", ["stats", "A1/stats", "state.json"])
def test_a_stale_file_after_a_power_cut_loses_and_doubles_nothing(book, name):
    old = (book / name).read_bytes()
    write_book(book, FIVE, random_games(FIVE, 20, seed=1))
    (book / name).write_bytes(old)
    assert run_json("status", book)["games"] == 50
    build(book)
    assert assert_sound(book) == 52


def test_after_a_reboot_even_deep_damage_is_found(book):
    max(book.rglob("stats"), key=lambda path: len(path.parts)).write_text("")
    state = json.loads((book / "state.json").read_text())
    state["boots"] = dict.fromkeys(state["boots"], "an earlier boot")
    (book / "state.json").write_text(json.dumps(state))
    assert "restarted" in build(book, 0).stderr
    assert assert_sound(book) == 30


def test_a_torn_last_line_is_harmless(book):
    with log_of(book).open("ab") as log:
        log.write(b'{"type":"game","id":"cut sh')
    assert "never committed" in run("check", book).stdout
    build(book)
    assert assert_sound(book) == 32


@pytest.mark.parametrize("bad", [b"not json\n", b"x" * (3 << 20) + b"\n"], ids=["garbage", "long"])
def test_an_unreadable_log_line_is_set_aside_and_the_rest_kept(book, bad):
    lines = log_of(book).read_bytes().splitlines(keepends=True)
    log_of(book).write_bytes(b"".join([*lines[:5], bad, *lines[5:]]))
    assert "the line at byte" in run("check", book, status=1).stdout
    assert "warning" in run("export", book).stderr
    run("check", book, "--repair")
    assert [path.read_bytes() for path in book.glob("set-aside/*.jsonl.*")] == [bad]
    assert assert_sound(book) == 30


def test_a_flipped_result_fails_its_checksum(book):
    log_of(book).write_bytes(log_of(book).read_bytes().replace(b"B+R", b"W+R", 1))
    assert "checksum" in run("check", book, status=1).stdout


def test_a_missing_log_stops_a_build_rather_than_shrink_the_book(book):
    log_of(book).unlink()
    assert "is missing" in build(book, status=1).stderr
    run("check", book, "--repair")
    assert next(book.glob("set-aside/*/stats")).read_text().split()[1] == "30"


@pytest.mark.parametrize("also_lost", [None, "stats", "index.sqlite"])
def test_a_shortened_log_stops_a_build_and_says_how_much_is_gone(book, also_lost):
    log_of(book).write_bytes(b"".join(log_of(book).read_bytes().splitlines(keepends=True)[:6]))
    if also_lost:
        (book / also_lost).unlink()
    before, said = snapshot(book), "has lost 24 of its 30 records"
    assert said in build(book, status=1).stderr
    assert said in run("check", book, status=1).stdout
    assert said in run("status", book).stderr
    assert snapshot(book) == before
    run("check", book, "--repair")
    build(book)
    assert assert_sound(book) == 8


def replace_with(log, data):
    log.with_name(".copy").write_bytes(data)
    log.with_name(".copy").replace(log)


@pytest.mark.parametrize(
    "harm",
    [
        lambda log: replace_with(log, log.read_bytes()),
        lambda log: replace_with(log, log.read_bytes()[:300]),
        lambda log: replace_with(log, log.read_bytes().replace(b"\n", b"\r\n")),
        lambda log: log.unlink(),
    ],
    ids=["a copy", "an older copy", "a converted copy", "removed"],
)
def test_a_log_that_is_replaced_under_a_writer_keeps_every_game(tmp_path, harm):
    with Writer(tmp_path / "new", FIVE) as writer:
        for first in range(0, 30, 10):
            writer.add(GAMES[first : first + 10])
            harm(max(tmp_path.glob("new/games/*"), key=lambda path: path.stat().st_mtime_ns))
    assert assert_sound(tmp_path / "new") == 30


def test_a_log_that_is_cut_in_place_under_a_writer_stops_it(tmp_path):
    with pytest.raises(AutobookError, match="rewrote"), Writer(tmp_path / "new", FIVE) as writer:
        writer.add(GAMES[:10])
        os.truncate(log_of(tmp_path / "new"), 0)
        writer.add(GAMES[10:])


def test_a_whole_book_copied_back_under_a_running_build_keeps_every_game(book, tmp_path):
    running = start("build", fake("--sleep", 0.005), fake(), book, "--games", 60)
    wait_for(lambda: games_of(book) > 35)
    running.send_signal(signal.SIGSTOP)
    shutil.copytree(book, tmp_path / "copy")
    for path in (tmp_path / "copy").rglob("*"):
        if path.is_file() and path.name != "index.sqlite-journal":
            path.replace(book / path.relative_to(tmp_path / "copy"))
    running.send_signal(signal.SIGCONT)
    said = running.communicate()[1]
    assert (running.returncode, "played 60" in said) == (0, True), said
    assert assert_sound(book) == 90


def test_copied_or_converted_logs_count_once(book):
    log = log_of(book)
    shutil.copy(log, book / "games" / "copy.jsonl")
    build(book)
    log.write_bytes(log.read_bytes().replace(b"\n", b"\r\n"))
    build(book)
    assert assert_sound(book) == 34


def test_stray_files_are_harmless_but_a_stray_move_is_named(book):
    for name in (".DS_Store", "A1/.DS_Store", "A1/stats~", "games/._x.jsonl", "games/notes.txt"):
        (book / name).write_text("litter")
    shutil.copy(log_of(book), f"{log_of(book)}~")
    build(book)
    run("check", book)
    (book / "pass").mkdir()
    assert "pass is in no game" in run("check", book, status=1).stdout
    run("check", book, "--repair")
    assert (book / "A1/stats~").exists()


@pytest.mark.parametrize("command", ["status", "export", "check", "show"])
def test_a_newer_format_is_refused_by_name(book, command):
    (book / "book.json").write_text('{"format": 99}')
    assert "format version 99" in run(command, book, status=1).stderr


def test_readers_change_nothing_and_need_only_settings_and_log(book):
    for strip in (False, True):
        for path in book.iterdir() if strip else ():
            if path.name not in ("book.json", "games"):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        before = snapshot(book)
        assert run_json("status", book)["games"] == run_json("show", book)["games"] == 30
        run("export", book)
        run("check", book)
        assert snapshot(book) == before


def test_a_read_only_book_can_be_read_but_not_built(book):
    prefix = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root ignores permissions, and setpriv is absent")
        prefix = ["setpriv", "--bounding-set=-dac_override"]
    for path in [book, *book.rglob("*")]:
        path.chmod(0o555)
    for command in ("status", "export", "check"):
        run(command, book, prefix=prefix)
    assert "read-only" in build(book, status=1, prefix=prefix).stderr
    assert assert_sound(book) == 30


def test_a_disk_that_refuses_writes_gives_a_clear_error(book):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    assert str(book) in build(book, 500, status=1, preexec_fn=limit).stderr
    build(book)
    assert assert_sound(book) >= 32


def test_a_stuck_lock_is_named(book, monkeypatch):
    monkeypatch.setenv("AUTOBOOK_LOCK_TIMEOUT", "0.5")
    with Lock(book / "locks" / "book.lock").held():
        assert "book.lock has been held" in build(book, status=1).stderr
        run("status", book)
    assert assert_sound(book) == 30


def test_a_live_workers_virtual_loss_is_left_alone(book):
    with Writer(book, FIVE) as writer:
        writer.reserve((0, 1))
        build(book)
        run("check", book, "--repair")
        assert run_json("status", book)["in_flight"] == 1
        flying = {row["move"]: row["in_flight"] for row in run_json("show", book)["moves"]}
        assert flying["A1"] == 1
    assert assert_sound(book) == 32


def test_file_systems_that_cannot_lock_are_refused(tmp_path, monkeypatch):
    mounts = tmp_path / "mounts"
    mounts.write_text(f"a / ext4 rw 0 0\nb {tmp_path}/my\\040share nfs rw,nolock 0 0\n")
    require_locking(tmp_path / "elsewhere", mounts)
    with pytest.raises(LockError, match="nfs mounted nolock"):
        require_locking(tmp_path / "my share" / "book", mounts)

    def unsupported(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    for code in (errno.ENOLCK, errno.ENOSYS):  # noqa: B007
        with pytest.raises(LockError, match="cannot lock"):
            Writer(tmp_path / "new", FIVE)


@pytest.mark.parametrize("slot", [0, 1])
def test_locks_that_succeed_without_excluding_stop_the_earlier_writer(book, monkeypatch, slot):
    """As between hosts on a mount whose options do not show it."""
    more = random_games(FIVE, 3, seed=1)
    with Writer(book, FIVE) if slot else contextlib.nullcontext():
        first = Writer(book, FIVE)
    first.add(more[:1])
    monkeypatch.setattr(fcntl, "flock", lambda *_: None)
    with Writer(book, FIVE) as second:
        with pytest.raises(LockError, match="cannot lock"), first:
            first.add(more[1:2])
        second.add(more[2:])
        # What two writes at once might have left.
        (book / "A1/stats").write_text("")
        with contextlib.closing(sqlite3.connect(book / "index.sqlite")) as index, index:
            index.execute("DELETE FROM positions")
    assert assert_sound(book) == 33


def test_check_refutes_false_proofs(tmp_path):
    for size, winner in ((3, 1), (9, 0)):
        path = write_book(
            tmp_path / str(size), Settings(size, rules="nogo"), [Proof("p", (), winner)]
        )
        assert "does not hold" in run("check", path, status=1).stdout
