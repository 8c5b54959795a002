"""The public Python interface. `docs/python.md` has examples."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from autobook.auditing.audit import run_audit
from autobook.auditing.findings import AuditResult
from autobook.auditing.options import AuditOptions
from autobook.building.build import BuildResult, run_build
from autobook.building.extend import ExtendResult, run_extend
from autobook.building.options import BuildOptions, ExtendOptions
from autobook.errors import AutobookError
from autobook.exploring.export import export, write_export
from autobook.exploring.inspection import describe
from autobook.exploring.options import ExportOptions, ShowOptions
from autobook.go.grid import Line
from autobook.matches.options import MatchOptions
from autobook.matches.result import MatchResult
from autobook.matches.running import run_match
from autobook.model.playing import Reason
from autobook.options.config_file import read_config
from autobook.options.declaring import Options
from autobook.reading.books import any_book, exported, parse_line, reader_of
from autobook.runs import run as runs
from autobook.runs.options import RunOptions
from autobook.runs.result import RunResult, Tryout
from autobook.store.reader import Reader
from autobook.terminal.outputs import delivering, require_free

#: GTP vertices from the start of the game: "E5 C3", or ["E5", "C3"].
Moves = str | Iterable[str]
PathLike = str | os.PathLike[str]
_Options = TypeVar("_Options", bound=Options)
_Shown = TypeVar("_Shown", "Move", "Position")


@dataclass(frozen=True)
class Move:
    """One move, with the keys of `show --json`. Its figures are for the player who makes it.

    An fbook has no figures, so its moves leave them at these defaults.
    """

    move: str
    games: int = 0
    wins: float = 0.0
    #: Only the games in which the book's engine made it.
    engine_games: int = 0
    engine_wins: float = 0.0
    #: The advisor's value of the next position, in points.
    lead: float | None = None
    #: The engine's chance of winning, with the preparation behind the move.
    value: float | None = None
    same_as: tuple[str, ...] = ()
    pick: bool = False
    #: How often the book plays it.
    plays: float = 0.0
    competes: bool = True
    score: float | None = None
    value_interval: tuple[float, float] | None = None
    best_play: float | None = None
    prior_value: float | None = None
    prior_weight: float = 0.0
    games_weight: float = 0.0
    games_points: float = 0.0
    effort: int = 0
    main_line: tuple[str, ...] = ()
    book_moves: float | None = None
    prior: float | None = None
    replies: int = 0
    reply_chance: float | None = None
    undecided: int = 0
    win_rate: float | None = None
    interval: tuple[float, float] | None = None
    distinct_games: int = 0
    in_flight: int = 0
    pinned: bool = False
    banned: bool = False
    proven: str | None = None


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
    #: The moves that lead here.
    line: tuple[str, ...] = ()
    proven: str | None = None
    explanation: str = ""
    #: The figures of letting the engine think, as a move named "think".
    think: Move | None = None


def _from_json(kind: type[_Shown], shown: dict[str, Any], **others: Any) -> _Shown:
    known = {field.name: shown[field.name] for field in fields(kind) if field.name in shown}
    frozen = {name: tuple(each) for name, each in known.items() if isinstance(each, list)}
    values: dict[str, Any] = known | frozen | others
    return kind(**values)


class Book:
    """A BOOKDIR, a pack or an fbook, open for reading. Get one from `open_book`."""

    def __init__(self, path: Path, options: ShowOptions) -> None:
        self._closing, safety = contextlib.ExitStack(), options.safety
        self._book = self._closing.enter_context(any_book(path, options.settings, safety=safety))
        self._reader = reader_of(self._book)
        settings = self._settings = self._book.settings
        self.size: int = settings.size
        self.komi: float = settings.komi
        self.rules: str = settings.rules
        self.handicap: int = settings.handicap
        self.safety: float = safety

    def _refresh(self) -> None:
        if self._reader:
            self._reader.refresh()

    def move(self, moves: Moves = (), rng: Random | None = None) -> str | None:
        """The book's best move after these, in their orientation; None if it has none.

        With `rng` it varies among its moves, as `autobook gtp` does.
        """
        game = self._settings.game(parse_line(self._settings, moves))
        self._refresh()
        move = self._book.reply(game, rng) if rng else next(iter(self._book.replies(game)), None)
        return None if move is None else self._settings.grid.names[move]

    def look_up(self, moves: Moves = ()) -> Position:
        """The figures of the position after these moves, as `autobook show` gives them."""
        self._refresh()
        return self._position(parse_line(self._settings, moves))

    def __iter__(self) -> Iterator[Position]:
        """Each position in which the book has a move, once, shortest line first."""
        self._refresh()
        lines = sorted((entry.line for entry in exported(self._book)), key=len)
        return map(self._position, lines)

    def _position(self, line: Line) -> Position:
        shown = describe(self._book, line)
        reason = Reason.IMPORTED.value if shown["pick"] else "the fbook has no move here"
        moves = tuple(_from_json(Move, each) for each in shown["moves"])
        think = _from_json(Move, shown["think"], move="think") if self._reader else None
        shown = {"games": 0, "reason": reason} | shown
        return _from_json(Position, shown, move=shown["pick"], moves=moves, think=think)

    def export(self, format: str = "pachi", **options: Any) -> str:
        """The text that `autobook export` writes. An empty export is an AutobookError."""
        chosen = _checked(ExportOptions, options, format=format or "pachi", safety=self.safety)
        return export(self._with_figures(), chosen)

    def save(self, path: PathLike, format: str = "pack", **options: Any) -> None:
        """As `autobook export --output`."""
        chosen = _checked(ExportOptions, options, format=format or "pack", safety=self.safety)
        reader = self._with_figures()
        with delivering(Path(path), filter(None, [reader.folder.path, chosen.audit])) as file:
            write_export(reader, chosen, file)

    def _with_figures(self) -> Reader:
        if not self._reader:
            raise AutobookError("an fbook cannot be exported; `autobook import` takes it in")
        self._refresh()
        return self._reader

    def close(self) -> None:
        self._closing.close()

    def __enter__(self) -> "Book":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_book(path: PathLike, **options: Any) -> Book:
    """A BOOKDIR, a pack or an fbook, with the options of `autobook show`, such as `safety`.

    It changes nothing, and follows any build that is running in a BOOKDIR.
    """
    return Book(Path(path), _checked(ShowOptions, options))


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
        stop=stop or threading.Event(), on_progress=on_progress,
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
        stop=stop or threading.Event(), on_progress=on_progress,
    )  # fmt: skip


def match(
    engine: str, opponent: str, *others: str, stop: threading.Event | None = None, **options: Any
) -> MatchResult:
    """As `autobook match`. `book` is any kind of book, and `engine` plays from it."""
    chosen = _checked(MatchOptions, options)
    require_free(chosen.out, filter(None, [chosen.openings, *chosen.book_paths.values()]))
    return run_match((engine, opponent, *others), chosen, stop=stop)


def audit(
    book: PathLike, advisor: str, *, stop: threading.Event | None = None, **options: Any
) -> AuditResult:
    """As `autobook audit`. Setting `stop` returns the findings so far."""
    chosen = _checked(AuditOptions, options, advisor=advisor)
    return run_audit(Path(book), chosen, stop=stop or threading.Event())


def run(
    file: PathLike = "autobook.toml", *, stop: threading.Event | None = None, **options: Any
) -> RunResult | Tryout:
    """As `autobook run`. Setting `stop` raises an AutobookError, and the same call resumes."""
    config = read_config(Path(file))
    chosen = _checked(RunOptions, options, **config.options)
    return runs.run(config, chosen, stop or threading.Event())
