"""`serve`: the page, answered from the book's index. It only reads, and only on loopback."""

import contextlib
import errno
import secrets
import socketserver
import threading
import time
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from cachetools import LRUCache, TLRUCache, cached

from autobook.book.game_lists import GameList, game_lists
from autobook.errors import AutobookError
from autobook.exploring.charts import Chart, history_of
from autobook.exploring.findings import read_findings
from autobook.exploring.inspection import live_explorer
from autobook.exploring.options import ServeOptions
from autobook.exploring.page import Page
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.model.overview import Overview
from autobook.model.playing import Chooser
from autobook.options.groups import SafetyOptions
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

    def __init__(self, book: Reader, options: ServeOptions) -> None:
        self.settings, self.safety, self._book = book.settings, options.safety, book
        self.findings = read_findings(options.audit, book.settings)
        # One chooser serves every request, so that its solver keeps what it has found.
        self._chooser, self._lock = Chooser(book), threading.Lock()
        # The log is read again only once it has changed, and the last reading is old.
        if_changed = cached(LRUCache(1), key=_version)(self._read_games)
        self._games = cached(TLRUCache(1, _next_reading), key=lambda _: ())(if_changed)

    def page(self, line: Line | None, safety: float) -> Page:
        """As the book is now, with the positions along `line` if one is given."""
        with self._lock:
            self._book.refresh()
            overview, self._chooser.safety = self._book.snapshot(), safety
            explorer = live_explorer(self._chooser)
            if line is None:
                return Page(explorer, overview, [], is_live=True)
            games = self._games(overview)
            page = Page(explorer, overview, games.progress, is_live=True)
            for report in self._along(explorer, line):
                if not report.is_blank and report.here.key not in page.positions:
                    page.add(report, games.lists)
            return page

    def _along(self, explorer: Explorer, line: Line) -> Iterator[PositionReport]:
        """The last position, those before it, and those of its moves' main lines."""
        yield (last := explorer.for_key(line))
        last_known = 0
        for ply in range(len(line)):
            # A game may be hundreds of moves long, so its middle is skipped once the book ends.
            if ply > max(self.settings.depth, last_known + 2):
                break
            yield (report := explorer.for_key(line[:ply]))
            last_known = last_known if report.is_blank else ply
        for row in last.rows:
            position = last.position
            for move in explorer.main_line(line, last, row)[:-1]:
                position = self.settings.ruleset.play(position, move)
                yield explorer.look(position._replace(passes=0), last.recorded_proof)

    def _read_games(self, _: Overview) -> _Games:
        started = time.monotonic()
        history = history_of(self._book)
        lists = game_lists(self.settings, history.recent)
        return _Games(history.progress, lists, time.monotonic() - started)


def _version(overview: Overview) -> tuple[int, ...]:
    values = overview.total.values
    return overview.games, values, len(overview.decisions)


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
        root, page = path[: len(self.server.root)], path[len(self.server.root) :]
        is_ours = secrets.compare_digest(root.encode(), self.server.root.encode())
        if host not in HOST_NAMES or not is_ours:
            self._send(HTTPStatus.FORBIDDEN, "open the address that `autobook serve` printed\n")
        elif page not in ("", "position"):
            self._send(HTTPStatus.NOT_FOUND, "there is nothing here but the book\n")
        else:
            self._answer(page, dict(parse_qsl(query)))

    def _answer(self, path: str, query: dict[str, Any]) -> None:
        book, moves = self.server.book, query.get("moves", "").replace(",", " ").split()
        try:
            # A loaded record may repeat a position, so superko is left to the page.
            line = tuple(map(book.settings.grid.parse, moves))
            book.settings.position(line)
            safety = SafetyOptions(safety=query.get("safety", book.safety)).safety
        except AutobookError as error:
            return self._send(HTTPStatus.BAD_REQUEST, f"{error}\n")
        try:
            page = book.page(line if path else None, safety)
        except (AutobookError, OSError) as error:
            return self._send(HTTPStatus.SERVICE_UNAVAILABLE, f"the book cannot be read: {error}\n")
        if path:
            return self._send(HTTPStatus.OK, page.as_json(), "application/json")
        return self._send(HTTPStatus.OK, page.to_html(book.findings), "text/html")

    def _send(self, status: HTTPStatus, text: str, kind: str = "text/plain") -> None:
        body = text.encode(errors="replace")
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

    def __init__(self, book: Reader, options: ServeOptions) -> None:
        self.book, port = LiveBook(book, options), options.port
        try:
            super().__init__((ADDRESS, port), _Handler)
        except OSError as error:
            problem = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
            raise AutobookError(
                f"cannot listen on port {port}: {problem}; choose another with --port"
            ) from None
        #: Every user of the machine can reach the port, but only ours is told this.
        self.root = f"/{secrets.token_urlsafe(16)}/"
        self.url = f"http://{ADDRESS}:{self.server_address[1]}{self.root}"

    def serve_until(self, stop: threading.Event) -> None:
        self.timeout = 0.2
        while not stop.is_set():
            self.handle_request()
