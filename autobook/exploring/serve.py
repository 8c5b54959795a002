"""`serve`: the page, answered from the book's index. It only reads, and only on loopback."""

import contextlib
import errno
import socketserver
import threading
import time
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple
from urllib.parse import parse_qs

from cachetools import LRUCache, TLRUCache, cached

from autobook.book.game_lists import GameList, game_lists
from autobook.errors import AutobookError
from autobook.exploring.answers import Answers
from autobook.exploring.charts import Chart, history_of
from autobook.exploring.inspection import games_in_play
from autobook.exploring.page import About, Contents, as_json, to_html
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.model.overview import Overview
from autobook.model.playing import Chooser
from autobook.reading.report import Explorer, PositionReport
from autobook.store.reader import Reader

ADDRESS = "127.0.0.1"
#: Any other name may be a web site's own, pointed at this machine to read the book.
HOST_NAMES = (ADDRESS, "localhost")
#: During a build, rereading the games takes at most this share of the time.
REREADING_SHARE = 0.05


class _Games(NamedTuple):
    """What the page takes from the log, because the index lacks it."""

    progress: list[Chart]
    lists: dict[Key, GameList]
    seconds_to_read: float


def _next_reading(_: object, games: _Games, now: float) -> float:
    return now + games.seconds_to_read / REREADING_SHARE


class LiveBook:
    """Threads may share it."""

    def __init__(self, book: Reader) -> None:
        self.settings, self._book = book.settings, book
        self._chooser, self._lock = Chooser(book), threading.Lock()
        # The games are read again only once they have changed, and the last reading is old.
        if_changed = cached(LRUCache(1), key=_version)(self._read_games)
        self._games = cached(TLRUCache(1, _next_reading), key=lambda _: ())(if_changed)

    def contents(self, line: Line | None = None) -> Contents:
        """As the book is now, with the positions along `line` if one is given."""
        with self._lock:
            self._book.refresh()
            overview, answers = self._book.snapshot(), Answers()
            about = About.of(self.settings, overview)
            if line is not None:
                games = self._games(overview)
                about.progress = games.progress
                for report in self._along(line):
                    answers.add(self._book, report, games.lists)
            return Contents(about, answers, live=True)

    def _along(self, line: Line) -> Iterator[PositionReport]:
        explorer, last_known = Explorer(self._chooser, games_in_play(self._book)), 0
        for ply in range(len(line) + 1):
            # A game may be hundreds of moves long, so its middle is skipped once the book ends.
            if max(self.settings.depth, last_known + 2) < ply < len(line):
                continue
            if not (report := explorer.follow(line[:ply])).is_blank and report.position.passes < 2:
                last_known = ply
                yield report

    def _read_games(self, _: Overview) -> _Games:
        started = time.monotonic()
        history = history_of(self.settings, self._book.games())
        lists = game_lists(self.settings, history.recent)
        return _Games(history.progress, lists, time.monotonic() - started)


def _version(overview: Overview) -> tuple[int, int]:
    return overview.games, len(overview.decisions)


class _Handler(BaseHTTPRequestHandler):
    server: "BookServer"
    timeout = 30

    def handle(self) -> None:
        # Browsers drop connections that they no longer need.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        host = self.headers.get("Host", "").lower().partition(":")[0]
        path, _, query = self.path.partition("?")
        if host not in HOST_NAMES:
            self._refuse(HTTPStatus.FORBIDDEN, f"open {self.server.url} instead")
        elif path not in ("/", "/position"):
            self._refuse(HTTPStatus.NOT_FOUND, "there is nothing here but the book, at /")
        else:
            words = parse_qs(query).get("moves", [""])[0]
            self._answer(path, words.replace(",", " ").split())

    def _answer(self, path: str, moves: list[str]) -> None:
        book = self.server.book
        try:
            # A loaded record may repeat a position, so superko is left to the page.
            line = tuple(map(book.settings.grid.parse, moves))
            book.settings.position(line)
        except AutobookError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
            return
        try:
            contents = book.contents(None if path == "/" else line)
        except (AutobookError, OSError) as error:
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, f"the book cannot be read: {error}")
            return
        if path == "/":
            self._send(HTTPStatus.OK, "text/html", to_html(book.settings, contents).encode())
        else:
            self._send(HTTPStatus.OK, "application/json", as_json(contents))

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(status, "text/plain", f"{message}\n".encode(errors="replace"))

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """An open page asks every few seconds, so a log would only be noise."""


class BookServer(socketserver.ThreadingTCPServer):
    """It listens from when it is made. Port 0 takes any free one."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, book: Reader, port: int) -> None:
        self.book = LiveBook(book)
        try:
            super().__init__((ADDRESS, port), _Handler)
        except OSError as error:
            problem = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
            raise AutobookError(
                f"cannot listen on port {port}: {problem}; choose another with --port"
            ) from None
        self.url = f"http://{ADDRESS}:{self.server_address[1]}/"

    def serve_until(self, stop: threading.Event) -> None:
        self.timeout = 0.2
        while not stop.is_set():
            self.handle_request()
