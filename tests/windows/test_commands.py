"""Each command once, on Windows. The features' own tests cover them elsewhere."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import (
    AUTOBOOK,
    DATA,
    assert_sound,
    fake,
    is_running,
    run,
    run_json,
    start,
    talk,
    valuer,
    windows_only,
)

pytestmark = windows_only
#: With a space, and letters that no one code page has.
NAME = "my книга é"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    book = tmp_path_factory.mktemp("built") / NAME
    run("build", valuer(), fake(), book, "--size", 5, "--games", 20, "--workers", 2)
    assert assert_sound(book) == 20
    return book


@pytest.fixture
def book(built, tmp_path):
    return shutil.copytree(built, tmp_path / NAME)


COMMANDS = {
    "status": [("status", "BOOK")],
    "show": [("show", "BOOK")],
    "sources": [("sources", "BOOK")],
    "export": [("export", "BOOK", "-o", "x.fbook"), ("export", "BOOK", "-o", "NUL")],
    "page": [("export", "BOOK", "--format", "html", "-o", "page.html")],
    "import": [("games", "BOOK", "-o", "all.sgf"), ("import", "all.sgf", "other")],
    "review": [
        ("games", "BOOK", "-o", "all.sgf"),
        ("review", "BOOK", "all.sgf", "--as-engine", "fake"),
    ],
    "steering": [("pin", "BOOK", "C3"), ("ban", "BOOK", "A1")],
    "merge": [("merge", "BOOK", "other"), ("diff", "BOOK", "other")],
    "repair": [("check", "BOOK", "--repair")],
    "carry": [("carry", "BOOK", "other", "--komi", 6.5)],
    "extend": [("extend", valuer(), "BOOK", "--trust", "--positions", 5)],
    "openings": [
        (
            "openings",
            "BOOK",
            "-o",
            "suite",
            "--count",
            1,
            "--length",
            1,
            "--advisor",
            valuer(),
            "--margin",
            99,
        )
    ],
    "match": [
        ("match", fake(), fake(), "--book", "BOOK", "--games", games, "--out", "a match")
        for games in (2, 4)
    ],
    "init": [("init",)],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_works(book, name):
    for command in COMMANDS[name]:
        run(*(book if word == "BOOK" else word for word in command))
    assert assert_sound(book) == 20


def test_the_book_plays_in_front_of_an_engine(book):
    run("pin", book, "C3")
    front = [*AUTOBOOK, "gtp", book, fake(), "--learn"]
    replies, said = talk(front, "boardsize 5", "komi 7.5", "genmove b", "play w A1", "name", "quit")
    assert replies[:4] == ["=", "=", "= C3", "="], said


def test_the_page_is_served(book):
    from urllib.request import ProxyHandler, build_opener

    with start("serve", book, "--port", 0, stdout=subprocess.PIPE) as server:
        try:
            with build_opener(ProxyHandler({})).open(server.stdout.readline().strip()) as page:
                assert b"<html" in page.read()
        finally:
            server.kill()


def test_a_run_writes_its_report():
    engine = f"command = {json.dumps(fake())}"
    lines = [
        f"book = '{NAME}'",
        "size = 5",
        "workers = 2",
        "[engine]",
        engine,
        "[[opponents]]",
        engine,
    ]
    Path("autobook.toml").write_text("\n".join(lines), encoding="utf-8")
    run("run", "--time", "40s")
    assert assert_sound(Path(NAME)) > 0
    assert "Elo" in next(Path().rglob("report.html")).read_text("utf-8")


def test_a_book_from_linux_opens_and_grows(tmp_path):
    book = shutil.copytree(DATA / "format-2", tmp_path / "book")
    assert run_json("status", book)["games"] == 15
    run("build", fake(), fake(), book, "--games", 2)
    assert assert_sound(book) == 17


def in_console(*arguments, interrupt_at="never"):
    """The exit status, and what the screen shows."""
    console = [sys.executable, Path(__file__).with_name("console.py"), interrupt_at]
    command = [*console, sys.executable, "-m", "autobook", *map(str, arguments)]
    hidden = subprocess.CREATE_NO_WINDOW
    return json.loads(subprocess.check_output(command, creationflags=hidden, timeout=240))


def test_a_console_and_a_pipe_get_any_letter():
    assert NAME in in_console("status", NAME)[1]
    assert NAME in run("status", NAME, status=1).stderr


def test_ctrl_c_stops_a_build_cleanly_and_voids_no_game(tmp_path):
    book, engine = Path("new"), fake("--sleep", 0.02, "--pids", tmp_path / "pids")
    arguments = "build", engine, engine, book, "--games", 100_000, "--workers", 2
    status, screen = in_console(*arguments, interrupt_at="new/*/stats")
    assert status == 0, screen
    assert assert_sound(book) > 0
    assert run_json("status", book)["voided"] == 0
    assert not any(map(is_running, (tmp_path / "pids").read_text().split()))
