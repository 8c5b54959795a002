"""The public Python interface. `docs/python.md` has examples."""

import contextlib
import logging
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
from autobook.book.paths import Oriented
from autobook.book.repertoire import Repertoire
from autobook.building.build import BuildResult, run_build
from autobook.building.extend import ExtendResult, run_extend
from autobook.building.options import BuildOptions, ExtendOptions
from autobook.errors import AutobookError
from autobook.exploring import inspection
from autobook.exploring.export import export, write_export
from autobook.exploring.options import ExportOptions, ShowOptions
from autobook.go.grid import COLOUR_LETTERS, Line
from autobook.matches.options import MatchOptions
from autobook.matches.result import MatchResult
from autobook.matches.running import run_match
from autobook.model.playing import Chooser, Reason
from autobook.options.config_file import read_config
from autobook.options.declaring import Options
from autobook.reading import books
from autobook.runs import run as runs
from autobook.runs.options import RunOptions
from autobook.runs.result import RunResult, Tryout
from autobook.store.reader import Reader
from autobook.terminal.outputs import delivering, require_free

_log = logging.getLogger("autobook")
_log.addHandler(logging.NullHandler())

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
        book = self._closing.enter_context(books.any_book(path, options.settings, _log.warning))
        self._book = book
        self._player = Chooser(book, safety=safety) if isinstance(book, Reader) else book
        settings = self._settings = book.settings
        self.size: int = settings.size
        self.komi: float = settings.komi
        self.rules: str = settings.rules
        self.handicap: int = settings.handicap
        self.safety: float = safety

    def _refresh(self) -> None:
        if isinstance(self._book, Reader):
            self._book.refresh()

    def move(self, moves: Moves = (), rng: Random | None = None) -> str | None:
        """The book's best move after these, in their orientation; None if it has none.

        With `rng` it varies among its moves, as `autobook gtp` does.
        """
        game = self._settings.game(books.parse_line(self._settings, moves))
        if game.position.passes:
            return None
        self._refresh()
        move = (
            self._player.reply(game, rng) if rng else next(iter(self._player.replies(game)), None)
        )
        return None if move is None else self._settings.grid.names[move]

    def look_up(self, moves: Moves = ()) -> Position:
        """The figures of the position after these moves, as `autobook show` gives them."""
        self._refresh()
        return self._position(books.parse_line(self._settings, moves))

    def __iter__(self) -> Iterator[Position]:
        """Each position in which the book has a move, once, shortest line first."""
        self._refresh()
        book, player = self._book, self._player
        if isinstance(book, Reader) and isinstance(player, Chooser):
            return (self._position(entry.line) for entry in books.chosen_entries(book, player))
        assert isinstance(book, Repertoire)
        return map(self._position, sorted((e.line for e in book), key=lambda e: (len(e), e)))

    def _position(self, line: Line) -> Position:
        if isinstance(self._player, Repertoire):
            return _in_fbook(self._player, line)
        assert isinstance(self._book, Reader)
        shown = inspection.describe(self._player, line, inspection.games_in_play(self._book))
        moves = tuple(_from_json(Move, each) for each in shown["moves"])
        think = _from_json(Move, shown["think"], move="think")
        return _from_json(Position, shown, move=shown["pick"], moves=moves, think=think)

    def export(self, format: str = "pachi", **options: Any) -> str:
        """The text that `autobook export` writes. An empty export is an AutobookError."""
        chosen = _checked(ExportOptions, options, format=format, safety=self.safety)
        return export(self._with_figures(), chosen)

    def save(self, path: PathLike, format: str = "pack", **options: Any) -> None:
        """As `autobook export --output`."""
        chosen = _checked(ExportOptions, options, format=format, safety=self.safety)
        reader = self._with_figures()
        with delivering(Path(path), filter(None, [reader.folder.path, chosen.audit])) as file:
            write_export(reader, chosen, file)

    def _with_figures(self) -> Reader:
        if not isinstance(self._book, Reader):
            raise AutobookError("an fbook cannot be exported; `autobook import` takes it in")
        self._refresh()
        return self._book

    def close(self) -> None:
        self._closing.close()

    def __enter__(self) -> "Book":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _in_fbook(book: Repertoire, line: Line) -> Position:
    game, names = book.settings.game(line), book.settings.grid.names
    here, shares = Oriented.of(game.position), {} if game.position.passes else book.shares(game)
    moves: tuple[Move, ...] = ()
    for move, share in shares.items():
        others = [names[m] for m in here.symmetric_moves(here.canonical(move)) if m != move]
        moves += (Move(names[move], same_as=tuple(others), pick=not moves, plays=share),)
    return Position(
        COLOUR_LETTERS[game.position.to_move], 0, moves[0].move if moves else None,
        Reason.IMPORTED.value if moves else "the fbook has no move here", moves,
        tuple(names[move] for move in line),
    )  # fmt: skip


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
    """As `autobook match`. `book` is any kind of book, and `engine` plays from it."""
    chosen = _checked(MatchOptions, options)
    require_free(chosen.out, filter(None, [chosen.openings, *chosen.book_paths.values()]))
    return run_match((engine, opponent, *others), chosen, warn=_log.info, stop=stop)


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
