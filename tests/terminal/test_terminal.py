"""Cut output, closed streams, terminals and the limits of the process."""

import contextlib
import errno
import fcntl
import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

from autobook.book.settings import Settings
from autobook.terminal import messages as terminal
from tests.support import (
    AUTOBOOK,
    NINE,
    assert_sound,
    fake,
    games_of,
    is_running,
    random_games,
    run,
    run_json,
    start,
    wait_for,
    write_book,
)

UNBUFFERED = {**os.environ, "PYTHONUNBUFFERED": "1"}
#: One command for each way of writing: ours, click's, rich's and GTP replies.
WRITERS = {
    "games": lambda book: ("games", book),
    "help": lambda book: ("build", "--help"),
    "show": lambda book: ("show", book),
    "gtp": lambda book: ("builtin",),
}


@pytest.fixture(scope="module")
def large_book(tmp_path_factory):
    """Its games are more than a pipe holds."""
    games = random_games(NINE, 1200, among=1)
    return write_book(tmp_path_factory.mktemp("large") / "book", NINE, games)


def in_shell(script):
    """A prefix that runs the command as `script` says."""
    return ["bash", "-c", script, "bash"]


def is_full(pipe):
    waiting = fcntl.ioctl(pipe, termios.FIONREAD, bytes(4))
    return int.from_bytes(waiting, sys.byteorder) >= 16384


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('head -c 1000 /dev/zero > out; ulimit -f 1; exec "$@" >> out', "ulimit -f"),
        ('exec "$@" > /dev/full', "the disk is full"),
        ('exec "$@" >&-', "it is closed"),
    ],
    ids=["size limit", "full disk", "closed"],
)
def test_output_that_cannot_be_whole_fails(large_book, writer, script, cause):
    if "/dev/full" in script and not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full")
    # Under the size limit Python would leave its own compiled files cut short.
    environment = UNBUFFERED | {"PYTHONDONTWRITEBYTECODE": "1"}
    keywords = {"prefix": in_shell(script), "env": environment, "input": "list_commands\n"}
    done = run(*WRITERS[writer](large_book), status=1, **keywords)
    assert re.fullmatch(f"autobook: stdout: .*{cause}.*\n", done.stderr)


@pytest.mark.parametrize("blocking", [True, False])
def test_a_slow_pipe_gets_everything_across_a_stop_and_continue(large_book, blocking):
    source, sink = os.pipe()
    os.set_blocking(sink, blocking)
    with start("games", large_book, stdout=sink, env=UNBUFFERED) as job, os.fdopen(source) as pipe:
        os.close(sink)
        wait_for(lambda: is_full(source))
        job.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, job.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        job.send_signal(signal.SIGCONT)
        assert pipe.read().count("(;") == 1200
    assert job.returncode == 0


def test_a_reader_that_leaves_ends_the_command_quietly(large_book):
    prefix = in_shell('set -o pipefail; "$@" | head -c 2')
    done = run("games", large_book, prefix=prefix, status=1, env=UNBUFFERED)
    assert (done.stdout, done.stderr) == ("(;", "")


@pytest.mark.parametrize("redirection", ["2>&-", "<&- >&- 2>&-", "2</dev/null"])
def test_a_build_needs_no_standard_streams(book, redirection):
    run("build", fake(), fake(), book, "--games", 3, prefix=in_shell(f'exec "$@" {redirection}'))
    assert assert_sound(book) == 3


def test_closed_streams_keep_errors_out_of_the_data():
    assert run("export", "absent", prefix=in_shell('exec "$@" 2>&-'), status=1).stdout == ""
    assert run("builtin", prefix=in_shell('exec "$@" <&-')).stdout == ""


@contextlib.contextmanager
def closing_terminal(*arguments, command=AUTOBOOK):
    """Runs autobook in a terminal, which is closed as soon as the progress bar is drawn."""
    window, device = pty.openpty()
    login = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-c", login, *command, *map(str, arguments)]
    with subprocess.Popen(command, stdin=device, env={**os.environ, "TERM": "xterm"}) as job:
        os.close(device)
        try:
            shown, deadline = b"", time.monotonic() + 60
            while not re.search(rb"[1-9]\d*/100,000 games", shown):
                assert time.monotonic() < deadline, shown
                if select.select([window], [], [], 1)[0]:
                    shown += os.read(window, 4096)
            assert "━" in shown.decode(errors="replace")
            os.close(window)
            yield job
        finally:
            job.kill()


def test_a_closed_terminal_stops_a_build_cleanly(book, tmp_path):
    engine = fake("--sleep", 0.02, "--pids", tmp_path / "pids")
    with closing_terminal("build", engine, engine, book, "--games", 100_000, "--workers", 2) as job:
        assert job.wait(60) == 0
    assert assert_sound(book) == games_of(book) > 0
    assert not any(map(is_running, (tmp_path / "pids").read_text().split()))


def test_a_match_outlives_the_repeated_signals_of_a_closed_terminal():
    engine = fake("--sleep", 0.02)
    arguments = "match", engine, engine, "--games", 100_000, "--json"
    saving = [*in_shell('exec "$@" > report'), *AUTOBOOK]
    with closing_terminal(*arguments, command=saving) as job:
        while job.poll() is None:
            job.send_signal(signal.SIGHUP)
            time.sleep(0.005)
    assert job.returncode == 0
    assert json.loads(Path("report").read_text())["games"] > 0


@pytest.mark.parametrize("limit", [7, 31])
@pytest.mark.parametrize("command", [("build", "book"), ("match",)], ids=["build", "match"])
def test_too_many_open_files_has_a_remedy(command, limit):
    engine, prefix = fake("--sleep", 0.05), in_shell(f'ulimit -n {limit}; exec "$@"')
    arguments = command[0], engine, engine, *command[1:], "--workers", 8, "--games", 50
    message = run(*arguments, prefix=prefix, status=1).stderr
    assert os.strerror(errno.EMFILE) in message
    assert "ulimit -n" in message


@pytest.mark.parametrize(
    "arguments",
    [
        ("build", "builtin", "builtin", "book", "--vary"),
        ("build", "builtin", "builtin", "book", "--komi"),
        ("match", "builtin", "builtin", "--elo0"),
    ],
)
def test_nan_is_refused(arguments):
    done = subprocess.run([*AUTOBOOK, *arguments, "nan"], capture_output=True, timeout=60)
    assert done.returncode in (1, 2)
    assert b"nan" in done.stderr
    assert list(Path().iterdir()) == []


def test_a_new_komi_must_fit_the_board(book):
    for command in (("build", fake(), fake(), book), ("match", fake(), fake())):
        assert "81 points" in run(*command, "--komi", -81.5, "--games", 1, status=1).stderr
    assert not book.exists()
    assert Settings.choose(komi=81).komi == 81
    assert Settings.choose(size=2) == Settings.choose(size=2, komi=7.5)


def test_a_stored_book_keeps_a_larger_komi(book):
    write_book(book, Settings(komi=100.5), [])
    run("build", fake(), fake(), book, "--games", 2, "--komi", 100.5)
    assert run_json("status", book)["games"] == 2


def test_progress_in_a_pipe_is_a_plain_line_now_and_then(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(terminal.time, "monotonic", lambda: now)
    with terminal.progress(400, None, "games", start=100) as update:
        for now in range(1, 22):
            update(100 + now, "[red]\x1b")
    with terminal.progress(400, 60, "games") as update:
        now += 10
        update(5, "")
    assert capsys.readouterr().err.splitlines() == [
        "105/400 games, 60.0/min, 0:04:55 left, [red]",
        "120/400 games, 60.0/min, 0:04:40 left, [red]",
        "5/400 games, 30.0/min, 0:00:50 left",
    ]
