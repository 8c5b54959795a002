"""The public Python interface. `docs/python.md` has examples."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from autobook.auditing.audit import run_audit
from autobook.auditing.findings import AuditResult
from autobook.auditing.options import AuditOptions
from autobook.building.build import BuildResult, run_build
from autobook.building.extend import ExtendResult, run_extend
from autobook.building.options import BuildOptions, ExtendOptions
from autobook.exploring import inspection
from autobook.exploring.export import export
from autobook.exploring.options import ExportOptions
from autobook.go.grid import COLOUR_LETTERS
from autobook.matches.options import MatchOptions
from autobook.matches.result import MatchResult
from autobook.matches.running import run_match
from autobook.model.playing import Chooser
from autobook.options.config_file import read_config
from autobook.options.declaring import Options
from autobook.reading import books
from autobook.runs import run as runs
from autobook.runs.options import RunOptions
from autobook.runs.result import RunResult, Tryout
from autobook.store.reader import Reader

_log = logging.getLogger("autobook")
_log.addHandler(logging.NullHandler())

#: GTP vertices from the start of the game: "E5 C3", or ["E5", "C3"].
Moves = str | Iterable[str]
PathLike = str | os.PathLike[str]
_Options = TypeVar("_Options", bound=Options)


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

    def export(self, format: str = "pachi", **options: Any) -> str:
        """The text that `autobook export` writes. An empty export is an AutobookError."""
        self._reader.refresh()
        return export(self._reader, _checked(ExportOptions, options, format=format)).text

    def close(self) -> None:
        self._reader.close()

    def __enter__(self) -> "Book":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_book(path: PathLike) -> Book:
    """It changes nothing in the folder, and follows any build that is running there."""
    return Book(books.open_reader(Path(path), _log.warning))


def _checked(kind: type[_Options], given: dict[str, Any], /, **defaults: Any) -> _Options:
    """A keyword that is None is as if left out."""
    return kind(**defaults | {name: value for name, value in given.items() if value is not None})


def build(
    engine: str,
    opponents: str | Sequence[str],
    path: PathLike,
    *,
    on_progress: Callable[[BuildResult], None] | None = None,
    stop: threading.Event | None = None,
    **options: Any,
) -> BuildResult:
    """As `autobook build`. With neither `games` nor `seconds` it runs until `stop` is set."""
    players = [engine, *([opponents] if isinstance(opponents, str) else opponents)]
    return run_build(
        players, Path(path), _checked(BuildOptions, options),
        warn=_log.info, stop=stop or threading.Event(), on_progress=on_progress,
    )  # fmt: skip


def extend(
    advisor: str,
    path: PathLike,
    *,
    on_progress: Callable[[ExtendResult], None] | None = None,
    stop: threading.Event | None = None,
    **options: Any,
) -> ExtendResult:
    """As `autobook extend`."""
    return run_extend(
        advisor, Path(path), _checked(ExtendOptions, options),
        warn=_log.info, stop=stop or threading.Event(), on_progress=on_progress,
    )  # fmt: skip


def match(
    engine: str, opponent: str, *others: str, stop: threading.Event | None = None, **options: Any
) -> MatchResult:
    """As `autobook match`. `book` is a book's folder or an fbook, and `engine` plays from it."""
    players = engine, opponent, *others
    return run_match(players, _checked(MatchOptions, options), warn=_log.info, stop=stop)


def audit(
    book: PathLike, advisor: str, *, stop: threading.Event | None = None, **options: Any
) -> AuditResult:
    """As `autobook audit`. Setting `stop` returns the findings so far."""
    chosen = _checked(AuditOptions, options, advisor=advisor)
    return run_audit(Path(book), chosen, warn=_log.info, stop=stop or threading.Event())


def run(
    file: PathLike = "autobook.toml", *, stop: threading.Event | None = None, **options: Any
) -> RunResult | Tryout:
    """As `autobook run`. Setting `stop` raises an AutobookError, and the same call resumes."""
    config = read_config(Path(file))
    chosen = _checked(RunOptions, options, **config.options)
    return runs.run(config, chosen, runs.Listener(_log.info), stop or threading.Event())
