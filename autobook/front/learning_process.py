"""The process that `Learner` starts. It writes games to the books until its input ends."""

import contextlib
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path
from queue import SimpleQueue

from msgspec.structs import replace

from autobook.book.records import Played
from autobook.errors import AutobookError, RecordError
from autobook.formats.sgf_write import record_text
from autobook.front.games import SessionGame
from autobook.front.learning import Assignment
from autobook.front.learnt_games import OUR_NAME, to_record
from autobook.go.grid import COLOUR_NAMES
from autobook.importing import real_games
from autobook.store.codec import Logged
from autobook.store.folder import Folder
from autobook.store.index import GAME
from autobook.store.writer import Writer

_FAILURES = (AutobookError, OSError)


class LearningBook:
    """A BOOKDIR, and the games that it has not yet taken. It is opened for the first of them."""

    def __init__(self, name: str, path: Path) -> None:
        self.name, self._path = name, path
        self.settings = Folder.open(path).settings
        #: Each with the number of its moves that the controller gave.
        self.waiting: list[tuple[Played, int]] = []
        self._writer: Writer | None = None

    def write_waiting(self) -> None:
        try:
            while self.waiting:
                self._write(*self.waiting[0])
                del self.waiting[0]
        except _FAILURES as error:
            _say(f"cannot learn into {self.name} for now: {error}")
            self._close_writer(tidy=False)

    def _write(self, game: Played, given: int) -> None:
        if self._writer is None:
            Folder.open(self._path)  # A writer would make a new book in place of a removed one.
            self._writer = Writer(self._path, self.settings, _say)
        writer, book = self._writer, self._writer.book
        # An attempt that failed may have reached the log all the same.
        if book.text(game.id) is None:
            book.refresh()
            sources = book.weighting.sources
            engine = real_games.engine_source(book.overview, sources)
            game = replace(game, **{("black", "white")[game.engine or 0]: engine.title})
            game, authors = real_games.with_sources(game, engine)
            new = [author for author in authors if author.id not in sources.known]
            if given and (part := real_games.interrupted_part(game, given, book.records(GAME))):
                game = real_games.resumed(part, game, given)
                writer.supersede([Logged.of(self.settings.grid, each) for each in (*new, game)])
            else:
                writer.add([*new, game])
        opponent = real_games.opponent_name(game)
        against = f" against {opponent}" if opponent else ""
        result = "result unknown" if game.result == "?" else game.result
        _say(f"learnt into {self.name}: {COLOUR_NAMES[game.engine or 0]}{against}, {result}")

    def _close_writer(self, *, tidy: bool) -> None:
        """What is in the log is safe, and the next writer does any tidying that fails."""
        writer, self._writer = self._writer, None
        if writer:
            with contextlib.suppress(*_FAILURES):
                writer.close(tidy=tidy)

    def close(self) -> None:
        self.write_waiting()
        self._close_writer(tidy=True)
        if not self.waiting:
            return
        try:
            with tempfile.NamedTemporaryFile(
                "w", encoding="utf-8", prefix="autobook-unlearnt-", suffix=".sgf", delete=False
            ) as file:
                file.writelines(record_text(self.settings, game) for game, _ in self.waiting)
        except OSError as error:
            _say(f"{len(self.waiting):,} games are not learnt, and cannot be saved: {error}")
        else:
            _say(
                f"{len(self.waiting):,} games are not learnt; they are in {file.name}, for "
                f"`autobook import --as-engine {OUR_NAME}`"
            )


def _assign(game: SessionGame, books: list[LearningBook], *, any_komi: bool) -> None:
    """To the book that gave its first book move, or else the first that suits it."""
    served = list(game.book_moves.values())

    def preference(book: LearningBook) -> tuple[int, float]:
        rank = served.index(book.name) if book.name in served else len(served)
        return rank, 0 if game.komi is None else abs(game.komi - book.settings.komi)

    reasons = []
    for book in sorted(books, key=preference):
        try:
            record = to_record(game, book.settings, round(time.time(), 3), any_komi=any_komi)
        except RecordError as error:
            reasons.append(f"{book.name}: {error}")
        else:
            book.waiting.append(record)
            return
    _say(f"game not learnt ({'; '.join(reasons)})")


def _say(message: str) -> None:
    """An opponent's name must not add lines or drive a terminal."""
    line = "".join(character if character.isprintable() else "?" for character in message)
    with contextlib.suppress(OSError):
        os.write(2, f"autobook: {line}\n".encode())


def _receive(games: SimpleQueue[SessionGame | None]) -> None:
    """In a thread, so that the session never waits on a full pipe."""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            games.put(pickle.load(sys.stdin.buffer))
    games.put(None)


def main() -> None:
    # A service manager signals all of a job's processes, and the last game is still to come.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    assignment: Assignment = pickle.load(sys.stdin.buffer)
    books = []
    for name, path in assignment.folders.items():
        try:
            books.append(LearningBook(name, path))
        except _FAILURES as error:
            _say(f"cannot learn into {name}: {error}")
    games, seen = SimpleQueue[SessionGame | None](), set[str]()
    threading.Thread(target=_receive, args=[games], daemon=True).start()
    while game := games.get():
        if game.id not in seen:
            seen.add(game.id)
            _assign(game, books, any_komi=assignment.any_komi)
        if games.empty():  # Or each game of a queue would wait out a stuck lock.
            for book in books:
                book.write_waiting()
        with contextlib.suppress(OSError):
            os.write(1, b".")
    for book in books:
        book.close()


if __name__ == "__main__":
    main()
