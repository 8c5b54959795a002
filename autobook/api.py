"""The public Python interface. `docs/python.md` has examples."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from autobook.building.build import BuildResult, run_build
from autobook.building.options import BuildOptions
from autobook.exploring import inspection
from autobook.exploring.export import ExportOptions, export
from autobook.go.grid import COLOUR_LETTERS
from autobook.matches.running import MatchOptions, MatchResult, run_match
from autobook.model.playing import Chooser
from autobook.options.clocks import parse_clock
from autobook.reading import books
from autobook.store.reader import Reader

__all__ = ["Book", "BuildResult", "MatchResult", "Move", "Position", "build", "match", "open_book"]

_log = logging.getLogger("autobook")
_log.addHandler(logging.NullHandler())

#: GTP vertices from the start of the game: "E5 C3", or ["E5", "C3"].
Moves = str | Iterable[str]
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Move:
    """What a book knows of one move. Wins and values are for the player who makes it."""

    move: str
    games: int
    wins: float
    #: Only the games in which the book's engine made it.
    engine_games: int
    engine_wins: float
    #: The advisor's value of the next position, in points.
    lead: float | None
    #: The engine's chance of winning, with the preparation behind the move.
    value: float | None


@dataclass(frozen=True)
class Position:
    #: "B" or "W".
    to_move: str
    games: int
    #: The book's move, or None where it ends, and why in words.
    move: str | None
    reason: str
    #: Most played first.
    moves: tuple[Move, ...]


class Book:
    """A book's folder, open for reading. Get one from `open_book`."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._chooser = reader, Chooser(reader)
        settings = reader.settings
        self.size: int = settings.size
        self.komi: float = settings.komi
        self.rules: str = settings.rules
        self.handicap: int = settings.handicap

    def move(self, moves: Moves = ()) -> str | None:
        """The book's move after these, in their orientation; None if it has none."""
        settings = self._reader.settings
        game = settings.game(books.parse_line(settings, moves))
        self._reader.refresh()
        replies = () if game.position.passes else self._chooser.replies(game)
        return settings.grid.names[replies[0]] if replies else None

    def look_up(self, moves: Moves = ()) -> Position:
        """The figures of the position after these moves, as `autobook show` gives them."""
        settings = self._reader.settings
        self._reader.refresh()
        report = inspection.look(self._reader, books.parse_line(settings, moves))
        names = settings.grid.names
        found = (
            Move(
                names[row.move], row.games, row.tally.all_wins, row.tally.games[row.mover],
                row.tally.wins[row.mover], row.lead, row.value,
            )
            for row in report.rows
        )  # fmt: skip
        chosen = next((names[row.move] for row in report.rows if row.picked), None)
        to_move = COLOUR_LETTERS[report.position.to_move]
        return Position(to_move, report.games, chosen, report.reason.value, tuple(found))

    def export(
        self, format: str = "pachi", *, min_games: int | None = None, depth: int | None = None
    ) -> str:
        """The text that `autobook export` writes. An empty export is an AutobookError."""
        self._reader.refresh()
        options = ExportOptions(format=format, min_games=min_games, depth=depth)
        return export(self._reader, options).text

    def close(self) -> None:
        self._reader.close()

    def __enter__(self) -> "Book":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_book(path: PathLike) -> Book:
    """It changes nothing in the folder, and follows any build that is running there."""
    return Book(books.open_reader(Path(path), _log.warning))


def build(
    engine: str,
    opponents: str | Sequence[str],
    path: PathLike,
    *,
    games: int | None = None,
    seconds: float | None = None,
    advisor: str | None = None,
    referee: str | None = None,
    size: int | None = None,
    komi: float | None = None,
    rules: str | None = None,
    handicap: int | None = None,
    clock: str | None = None,
    workers: int = 1,
    seed: int | None = None,
    on_progress: Callable[[BuildResult], None] | None = None,
    stop: threading.Event | None = None,
) -> BuildResult:
    """As `autobook build`. With neither `games` nor `seconds` it runs until `stop` is set."""
    options = BuildOptions(
        size=size, komi=komi, rules=rules, handicap=handicap, games=games, seconds=seconds,
        advisor=advisor, referee=referee, seed=seed, workers=workers,
        clock=None if clock is None else parse_clock(clock),
    )  # fmt: skip
    players = [engine, *([opponents] if isinstance(opponents, str) else opponents)]
    return run_build(
        players, Path(path), options,
        warn=_log.info, stop=stop or threading.Event(), on_progress=on_progress,
    )  # fmt: skip


def match(
    engine: str,
    opponent: str,
    *,
    book: PathLike | None = None,
    games: int = 100,
    baseline: bool = False,
    time_baseline: bool = False,
    referee: str | None = None,
    size: int | None = None,
    komi: float | None = None,
    rules: str | None = None,
    handicap: int | None = None,
    clock: str | None = None,
    workers: int = 1,
    seed: int | None = None,
    out: PathLike | None = None,
    stop: threading.Event | None = None,
) -> MatchResult:
    """As `autobook match`. `book` is a book's folder or an fbook, and `engine` plays from it."""
    options = MatchOptions(
        size=size, komi=komi, rules=rules, handicap=handicap, games=games, baseline=baseline,
        referee=referee, seed=seed, out=None if out is None else Path(out),
        workers=workers, time_baseline=time_baseline, book=() if book is None else (Path(book),),
        clock=None if clock is None else parse_clock(clock),
    )  # fmt: skip
    return run_match([engine, opponent], options, warn=_log.info, stop=stop)
