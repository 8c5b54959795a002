"""The book's side of a game: opening the books, choosing among them, and saying why not.

Each book is opened and read only in its own thread, and every wait for it has a deadline.
"""

import contextlib
import time
from collections.abc import Callable, Sequence
from concurrent import futures
from pathlib import Path
from random import Random
from typing import Generic, NamedTuple, TypeVar

from autobook.book.settings import Settings
from autobook.engines.server import Board
from autobook.errors import AutobookError, LockError
from autobook.front.options import GtpOptions
from autobook.front.tracker import Tracker
from autobook.front.worker import Worker
from autobook.go.game import Game
from autobook.go.grid import COLOUR_NAMES, Line
from autobook.go.rules import RULES, Rules
from autobook.model.playing import Chooser
from autobook.progress import logger
from autobook.reading.books import (
    AnyBook,
    is_fbook,
    load_fbook,
    open_reader,
    reader_of,
    stated_settings,
)
from autobook.store.folder import Folder
from autobook.terminal.messages import counting

T = TypeVar("T")

#: No clock runs yet, and a book that is wrong should be refused before a game begins.
START_SECONDS = 1.0
#: Added for an fbook, which takes about half a second for each megabyte.
PARSING_SECONDS = 2.0


class Unused(NamedTuple):
    reason: str


class BookFile:
    """One BOOK of the command line. An fbook may hold a book for each of several sizes."""

    def __init__(self, path: Path, options: GtpOptions, *, alone: bool) -> None:
        self.path, self._options, self._alone = path, options, alone
        #: These two are known before the rest has opened, unless the disk stalls.
        self.is_folder: bool | None = None
        self.rules: str | None = options.settings.get("rules")
        #: Whether it is an fbook whose disk has answered.
        self.is_parsing = False
        #: Empty until it has opened.
        self.books: Sequence[AnyBook] = ()
        self._is_stale = False
        self._worker = Worker()
        self.opening = self._worker.submit(self._open)

    def read(self) -> Sequence[AnyBook]:
        path, options, self.is_folder = self.path, self._options, self.path.is_dir()
        if is_fbook(path):
            if path.is_file():
                self.rules = stated_settings(path).get("rules", self.rules)
                self.is_parsing = True
            books: Sequence[AnyBook] = load_fbook(path, options.settings, vary=options.vary)
        else:
            if self.is_folder:
                self.rules = Folder.open(path).settings.rules
            with counting(f"reading {path}"):
                reader = open_reader(path)
            books = [Chooser(reader, vary=options.vary, safety=options.safety)]
        # Several books differ on purpose, so the options then describe only the fbooks.
        if self._alone:
            books[0].settings.require(f"the book {path}", "this command", **options.settings)
        return books

    def _open(self) -> None:
        books = self.read()
        for book in books:
            logger.info(f"{self.path} is for {book.settings.describe()}")
            if isinstance(book, Chooser) and not _has_opening(book):
                logger.warning(f"{self.path} has no moves to play yet; `autobook export` says why")
        self.rules, self.books = books[0].settings.rules, books

    def start_game(self) -> None:
        self._is_stale = True
        if self.opening.done() and not self.books:
            self.opening = self._worker.submit(self._open)

    def await_opening(self, seconds: float) -> Unused | None:
        if self.opening.done() and isinstance(self.opening.exception(), LockError):
            self.opening = self._worker.submit(self._open)
        return self._run(self.opening.result, seconds)

    def ask(
        self, question: Callable[[AnyBook, Game], T], book: AnyBook, game: Game, seconds: float
    ) -> T | Unused:
        """A game's first question takes in what has been added to the book."""

        def job() -> T:
            is_stale, self._is_stale = self._is_stale, False
            if is_stale and (reader := reader_of(book)):
                try:
                    reader.refresh()
                except (AutobookError, OSError) as error:
                    logger.info(f"cannot read what is new in {self.path}: {error}")
            return question(book, game)

        return self._run(job, seconds)

    def _run(self, job: Callable[[], T], seconds: float) -> T | Unused:
        try:
            if not self._worker.is_overdue:
                return self._worker.run(job, seconds)
        except TimeoutError:
            pass
        except Exception as error:  # Whatever is wrong with a book, the engine can still play.
            return Unused(f"cannot read {self.path}: {error}")
        return Unused(f"{self.path} did not answer in time; see --book-timeout")


def _has_opening(book: AnyBook) -> bool:
    """Whether the book has a first move for either player."""
    start = book.settings.game()
    seconds = (book.settings.game((p,)) for p in book.settings.grid.points if start.allows(p))
    return bool(book.replies(start)) or any(map(book.replies, seconds))


class Found(NamedTuple, Generic[T]):
    #: The book's place on the command line, from 0.
    number: int
    name: str
    game: Game
    answer: T


class BookPlayer:
    def __init__(self, files: Sequence[BookFile], options: GtpOptions) -> None:
        self.files, self._options = files, options
        self._rng = Random(options.seed)
        self._last_reason: str | None = None

    def check_books(self) -> None:
        """Give them a moment to open, and raise the error of any that is wrong."""
        opening = {file.opening: file for file in self.files if not file.books}
        futures.wait(opening, max(START_SECONDS, self._options.book_timeout))
        futures.wait([job for job, file in opening.items() if file.is_parsing], PARSING_SECONDS)
        for job in filter(futures.Future.done, opening):
            with contextlib.suppress(LockError):
                job.result()
        games = {RULES[file.rules].game: file.path for file in reversed(self.files) if file.rules}
        if len(games) > 1:
            kinds = sorted(f"{path} is a {game} book" for game, path in games.items())
            raise AutobookError(", but ".join(kinds))

    def rules(self) -> Rules:
        return RULES[next((file.rules for file in self.files if file.rules), Settings.rules)]

    def start_game(self) -> None:
        self._last_reason = None
        for file in self.files:
            file.start_game()

    def deadline(self) -> float:
        """For all the look-ups of a command that starts now."""
        return time.monotonic() + self._options.book_timeout

    def choose(self, tracker: Tracker, colour: int, deadline: float) -> Found[Line] | None:
        """The answer is the one move to play. Where there is none, it says why."""

        def pick(book: AnyBook, game: Game) -> Line:
            move = book.reply(game, self._rng)
            return () if move is None else (move,)

        found = self.find(tracker, colour, pick, deadline)
        if isinstance(found, Found):
            return found
        if found is None:
            self._say_once("", f"out of the book at {where(tracker, colour)}")
        else:
            self.decline(found.reason)
        return None

    def announce(self, message: str) -> None:
        logger.info(message)
        self._last_reason = None

    def decline(self, reason: str) -> None:
        self._say_once(reason, f"book unused: {reason}")

    def _say_once(self, reason: str, message: str) -> None:
        if reason != self._last_reason:
            logger.info(message)
        self._last_reason = reason

    def find(
        self, tracker: Tracker, colour: int, ask: Callable[[AnyBook, Game], T], deadline: float
    ) -> Found[T] | Unused | None:
        """The first answer that is not empty, from a book that suits. None: the book has ended."""
        board, options = tracker.board, self._options
        if board is None:
            return Unused(tracker.doubt)
        if options.colour not in (None, COLOUR_NAMES[colour].lower()):
            return Unused(f"--colour is {options.colour}")

        def seconds() -> float:
            """A book that stalls leaves the others half of the time."""
            return (deadline - time.monotonic()) / min(2, len(self.files))

        unopened = (file.await_opening(seconds()) for file in self.files if not file.books)
        troubles = list(filter(None, unopened))
        books = self._suited(board, tracker.komi)
        if isinstance(books, Unused):
            return troubles[0] if troubles else books
        game = board.game_for(colour)
        # The position decides the handicap, since servers may send its stones with `play`.
        for number, book in books:
            moves_made = len(board.turns) + len(board.stones) - book.settings.handicap
            # Passes change what a position is worth, and no book line has one.
            if game.position.passes or (options.depth and moves_made >= options.depth):
                continue
            answer = self.files[number].ask(ask, book, game, seconds())
            if isinstance(answer, Unused):
                troubles.append(answer)
            elif answer:
                return Found(number, str(self.files[number].path), game, answer)
        handicaps = sorted({book.settings.handicap for _, book in books})
        if board.stones and len(board.stones) not in handicaps and not troubles:
            return Unused(
                f"the handicap is {len(board.stones)}, and the books for this size and komi "
                f"are for {', '.join(map(str, handicaps))}"
            )
        return troubles[0] if troubles else None

    def _suited(self, board: Board, komi: float | None) -> list[tuple[int, AnyBook]] | Unused:
        """The open books for this size and komi, each with the number of its file."""
        size = board.grid.size
        opened = [
            (number, book)
            for number, file in enumerate(self.files)
            for book in file.books
            if book.settings.ruleset.game == board.rules.game
        ]
        if not opened:
            return Unused(f"the game began as {board.rules.game}, before any book had opened")
        books = [(number, book) for number, book in opened if book.settings.size == size]
        if not books:
            sizes = sorted({book.settings.size for _, book in opened})
            listed = ", ".join(f"{each}x{each}" for each in sizes)
            return Unused(f"the board is {size}x{size}, and the books are for {listed}")
        if komi is None or not board.rules.counted:
            return books
        if self._options.any_komi:
            return sorted(books, key=lambda each: abs(each[1].settings.komi - komi))
        komis = ", ".join(dict.fromkeys(f"{book.settings.komi:g}" for _, book in books))
        return [each for each in books if each[1].settings.komi == komi] or Unused(
            f"komi is {komi:g}, and the {size}x{size} books are for {komis}; "
            "see --komi and --any-komi, or `autobook carry`"
        )


def where(tracker: Tracker, colour: int) -> str:
    assert tracker.board
    return f"move {len(tracker.board.turns) + 1} ({COLOUR_NAMES[colour]})"
