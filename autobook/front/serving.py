"""Serving GTP from books, in front of a real engine."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import BinaryIO

from autobook.errors import AutobookError
from autobook.front.books import Book, BookSet, NamedBook
from autobook.front.connection import Connection
from autobook.front.controller import Controller
from autobook.front.engine import RestartingEngine
from autobook.front.games import SessionGame
from autobook.front.journal import Step
from autobook.front.learning import Assignment, Learner
from autobook.front.player import BookPlayer
from autobook.front.session import Session
from autobook.model.playing import Chooser
from autobook.store.reader import Reader


@dataclass(frozen=True)
class GtpOptions:
    engine: str
    vary: bool = False
    seed: int | None = None
    any_komi: bool = False
    #: The controller owns the clock, so by default we wait as long as it does.
    move_timeout: float | None = None
    log_folder: Path | None = None
    #: Whether to record each game in its BOOKDIR.
    learn: bool = False


def named_book(name: str, book: Book) -> NamedBook:
    if isinstance(book, Chooser) and isinstance(book.book, Reader):
        return NamedBook(name, book, book.book.folder.path, book.book.refresh)
    return NamedBook(name, book)


@contextlib.contextmanager
def open_session(
    books: Sequence[NamedBook],
    options: GtpOptions,
    controller: Controller,
    say: Callable[[str], None],
    on_game: Callable[[SessionGame], None] | None = None,
) -> Iterator[Session]:
    folders = {each.name: each.folder for each in books if each.folder}
    if options.learn and not folders:
        raise AutobookError(
            "--learn needs a BOOKDIR, since an fbook cannot hold games; "
            "`autobook import FBOOK BOOKDIR` makes one"
        )
    book_set = BookSet(books, any_komi=options.any_komi)
    player = BookPlayer(book_set, Random(options.seed), say, vary=options.vary)
    engine = RestartingEngine(
        lambda: Connection(options.engine, share_stderr=True, log_folder=options.log_folder),
        options.move_timeout or math.inf,
        say,
    )
    with contextlib.ExitStack() as stack:
        stack.callback(engine.close)
        if options.engine.split()[0] == "builtin":
            rules = Step(f"autobook-rules {books[0].book.settings.rules}", key="autobook-rules")
            engine.ask(rules.line)
            engine.journal.add(rules)
        for each in books:
            say(f"{each.name} is for {each.book.settings.describe()}")
        listeners = [on_game] if on_game else []
        if options.learn:
            assignment = Assignment(folders, options.any_komi)
            learner = stack.enter_context(contextlib.closing(Learner(assignment, say)))
            listeners.append(learner.learn)

        def hand_on(game: SessionGame) -> None:
            for listener in listeners:
                listener(game)

        yield Session(controller, engine, player, hand_on)


def serve_books(
    books: Sequence[NamedBook],
    options: GtpOptions,
    source: int,
    sink: BinaryIO,
    say: Callable[[str], None],
    on_game: Callable[[SessionGame], None] | None = None,
) -> None:
    """Answer the commands on the descriptor `source` until `quit` or the end of input.

    `on_game` is given each game that the engine played. The controller waits while it runs.
    """
    with open_session(books, options, Controller(source, sink), say, on_game) as session:
        session.run()
