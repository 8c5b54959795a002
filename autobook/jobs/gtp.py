"""Serving GTP from books, in front of a real engine."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import BinaryIO

from autobook.front.books import BookSet, NamedBook
from autobook.front.connection import Connection
from autobook.front.controller import Controller
from autobook.front.engine import RestartingEngine
from autobook.front.games import SessionGame
from autobook.front.journal import Step
from autobook.front.player import BookPlayer
from autobook.front.session import Session


@dataclass(frozen=True)
class GtpOptions:
    engine: str
    vary: bool = False
    seed: int | None = None
    any_komi: bool = False
    #: The controller owns the clock, so by default we wait as long as it does.
    move_timeout: float | None = None
    log_folder: Path | None = None


@contextlib.contextmanager
def open_session(
    books: Sequence[NamedBook],
    options: GtpOptions,
    controller: Controller,
    say: Callable[[str], None],
    on_game: Callable[[SessionGame], None] | None = None,
) -> Iterator[Session]:
    book_set = BookSet(books, any_komi=options.any_komi)
    player = BookPlayer(book_set, Random(options.seed), say, vary=options.vary)
    engine = RestartingEngine(
        lambda: Connection(options.engine, share_stderr=True, log_folder=options.log_folder),
        options.move_timeout or math.inf,
        say,
    )
    with contextlib.closing(engine):
        if options.engine.split()[0] == "builtin":
            rules = Step(f"autobook-rules {books[0].book.settings.rules}", key="autobook-rules")
            engine.ask(rules.line)
            engine.journal.add(rules)
        for name, book in books:
            say(f"{name} is for {book.settings.describe()}")
        yield Session(controller, engine, player, on_game)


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
