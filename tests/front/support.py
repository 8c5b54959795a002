"""Sessions to test: the real command over pipes, or a `Session` that a test can look inside."""

import contextlib
import io
import os
import select
import subprocess
import sys
from pathlib import Path
from shlex import join

from autobook.front.books import NamedBook
from autobook.front.controller import Controller
from autobook.front.serving import GtpOptions, open_session
from tests.support import AUTOBOOK, ROOT, gnugo, talk

SETUP = ("boardsize 9", "komi 7.5", "clear_board")
#: Moves on the first line, which no engine would choose by itself.
BOOK = "9 | B1\n9 C4 | A2\n9 C4 A2 G7 | J8 J6\n9 B1 C3 | J3\n"


def streaming(*options):
    return join([sys.executable, str(ROOT / "tests/fakes/streaming.py"), *map(str, options)])


def front(engine=None, book=BOOK, options=()):
    """The command line. `book` is an fbook's text, or a list of paths."""
    if isinstance(book, str):
        Path("book.fbook").write_text(book)
        book = ["book.fbook"]
    return [*AUTOBOOK, "gtp", *map(str, book), engine or gnugo(), *map(str, options)]


def converse(*commands, **how):
    """The replies, and our own lines on stderr."""
    replies, error = talk(front(**how), *commands)
    assert "Traceback" not in error
    ours = [line for line in error.splitlines() if line.startswith("autobook: ")]
    return replies, [line.removeprefix("autobook: ") for line in ours]


def session(*commands, **how):
    return converse(*commands, **how)[0]


class Live:
    """A controller that reads each line as it comes."""

    def __init__(self, command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._child = subprocess.Popen(command, bufsize=0, **pipes)

    def send(self, line):
        self._child.stdin.write(f"{line}\n".encode())

    def line(self):
        assert select.select([self._child.stdout], [], [], 60)[0], "gave up waiting"
        raw = self._child.stdout.readline()
        assert raw, "the front has ended"
        return raw.decode().rstrip()

    def reply(self):
        return list(iter(self.line, ""))

    def ask(self, line):
        self.send(line)
        return self.reply()

    def signal(self, number):
        self._child.send_signal(number)
        return self._child.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.kill()
        self._child.communicate()


@contextlib.contextmanager
def inside(books, engine, say=print, on_game=None):
    """Yields the session, and a function that gives it a command and returns the reply."""
    sink, (source, writer) = io.BytesIO(), os.pipe()
    named = [NamedBook("book", book) for book in books]
    options = GtpOptions(engine, seed=1, move_timeout=60)

    def ask(line):
        sink.seek(0)
        sink.truncate()
        # The next line is what ends an analysis.
        controller.lines.append("")
        running.answer(line)
        controller.lines.clear()
        return sink.getvalue().decode().strip()

    controller = Controller(source, sink)
    try:
        with open_session(named, options, controller, say, on_game) as running:
            yield running, ask
    finally:
        os.close(source)
        os.close(writer)
