"""Sessions to test: the real command over pipes, or a `Session` that a test can look inside."""

import contextlib
import io
import os
import subprocess
import sys
import threading
from pathlib import Path
from shlex import join

from autobook.front.books import BookFile
from autobook.front.controller import Controller
from autobook.front.options import GtpOptions
from autobook.front.session import open_session
from tests.support import AUTOBOOK, ROOT, gnugo, listening, talk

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
    # On a loaded machine, the usual deadline would make the book miss its moves.
    options = "--book-timeout", 60, *options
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
        self._giving_up = threading.Timer(120, self._child.kill)
        self._giving_up.start()

    def send(self, line):
        self._child.stdin.write(f"{line}\n".encode())

    def line(self):
        raw = self._child.stdout.readline()
        assert raw, "the front has ended"
        return raw.decode().rstrip()

    def reply(self):
        return list(iter(self.line, ""))

    def ask(self, line):
        self.send(line)
        return self.reply()

    def end(self, *commands):
        for command in commands:
            self.ask(command)
        self._child.stdin.close()
        assert self._child.wait() == 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._giving_up.cancel()
        with self._child:
            self._child.kill()


class InMemory(BookFile):
    def __init__(self, read):
        self.read = read
        super().__init__(Path("book"), GtpOptions(), alone=True)


@contextlib.contextmanager
def inside(books, engine, say=print, **options):
    """Yields the session, and a function that gives it a command and returns the reply.

    `books` are those of one file, or a function that opens them.
    """
    sink, (source, writer) = io.BytesIO(), os.pipe()
    options = GtpOptions(**{"seed": 1, "move_timeout": 60, "book_timeout": 60, **options})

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
        with listening(say):
            files = [InMemory(books if callable(books) else lambda: books)]
            with open_session(files, engine, options, controller) as running:
                yield running, ask
    finally:
        os.close(writer)
        controller.has_input(60)
        os.close(source)
