"""`gtp --learn`: handing a session's games to a process that writes them to the books.

In a process of its own, a wait for a lock or a replay of the log takes nothing from the session.
It is told of every move, so it records the game in hand however the session ends.
"""

import contextlib
import pickle
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from autobook.front.games import SessionGame
from autobook.front.worker import Worker
from autobook.progress import logger

#: For a move to reach the process, and between games for the book to take the last one.
SEND_SECONDS, WRITE_SECONDS = 0.1, 0.5
EXIT_SECONDS = 4.0
PIECES_FILE = "unfinished.sqlite"
PIECES_FAILURES = (sqlite3.Error, OSError, msgspec.DecodeError)


class Update(NamedTuple):
    """A message to the process, which answers with one byte when a game is over."""

    game: SessionGame | None
    is_over: bool
    #: The id under which its first move is in `Pieces`.
    piece: str | None


class Pieces:
    """Games of which a session has seen one move, kept in the first BOOKDIR.

    gtp2ogs replays a game before each move, to any of its processes, so they share this table.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @classmethod
    @contextlib.contextmanager
    def locked(cls, paths: Sequence[Path]) -> Iterator["Pieces"]:
        folder = next(filter(Path.is_dir, paths), None)
        if folder is None:
            raise FileNotFoundError("there is no BOOKDIR")
        with contextlib.closing(sqlite3.connect(folder / PIECES_FILE)) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.execute("CREATE TABLE IF NOT EXISTS pieces (id PRIMARY KEY, time, game)")
            yield cls(connection)

    def add(self, game: SessionGame) -> None:
        row = game.id, time.time(), msgspec.msgpack.encode(game)
        self._connection.execute("REPLACE INTO pieces VALUES (?, ?, ?)", row)

    def remove(self, *ids: str) -> None:
        self._connection.executemany("DELETE FROM pieces WHERE id = ?", [[each] for each in ids])

    def read(self) -> list[tuple[SessionGame, float]]:
        """Each with its age in seconds, the oldest first."""
        rows = self._connection.execute(
            "SELECT game, ? - time FROM pieces ORDER BY time", [time.time()]
        )
        return [(msgspec.msgpack.decode(data, type=SessionGame), age) for data, age in rows]


class Learner:
    def __init__(self, paths: Sequence[Path], any_komi: bool) -> None:
        self._paths, self._any_komi = paths, any_komi
        self._sender, self._listener = Worker(), Worker()
        self._piece: str | None = None
        self._start()

    def _start(self) -> None:
        # Where there are sessions, a new one keeps Ctrl-C and a hang-up from the process.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "autobook.front.learning_process"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True,
        )  # fmt: skip
        self._write((self._paths, self._any_komi))

    def _write(self, message: object) -> None:
        assert self._child.stdin
        self._child.stdin.write(pickle.dumps(message))
        self._child.stdin.flush()

    def _send(self, game: SessionGame | None, is_over: bool) -> None:
        if game and game.is_piece and not is_over:
            # At once, because another process may be asked for the next move.
            with contextlib.suppress(*PIECES_FAILURES):
                with Pieces.locked(self._paths) as pieces:
                    pieces.add(game)
                self._piece = game.id
        try:
            if self._child.poll() is not None:
                logger.info("the process that writes learnt games has died; starting another")
                self._start()
            self._write(Update(game, is_over, self._piece))
        except OSError as error:
            logger.info(f"game not learnt: {error}")
        if is_over or game is None:
            self._piece = None

    def _hear(self) -> None:
        assert self._child.stdout
        self._child.stdout.read(1)

    def learn(self, game: SessionGame | None, is_over: bool) -> None:
        with contextlib.suppress(TimeoutError):
            self._sender.run(lambda: self._send(game, is_over), SEND_SECONDS)
        if is_over:
            with contextlib.suppress(TimeoutError):
                self._listener.run(self._hear, WRITE_SECONDS if game and not game.is_piece else 0)

    def close(self) -> None:
        def finish() -> None:
            assert self._child.stdin
            with contextlib.suppress(OSError):
                self._child.stdin.close()
            self._child.wait()

        try:
            self._sender.submit(finish).result(EXIT_SECONDS)
        except TimeoutError:
            logger.info(f"the book is busy; process {self._child.pid} will finish writing to it")
