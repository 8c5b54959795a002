"""Opening any kind of book, and reading the moves that a user types."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from autobook.book.records import FBOOK
from autobook.book.repertoire import Repertoire
from autobook.book.replay import Replayer
from autobook.book.settings import Settings
from autobook.errors import AutobookError, IllegalMoveError, Warn
from autobook.formats import fbook
from autobook.go.grid import Line
from autobook.model import DEFAULT_SAFETY
from autobook.model.lines import entries
from autobook.model.playing import Chooser
from autobook.store.folder import Folder, Tick, no_progress
from autobook.store.pack import Pack, is_pack
from autobook.store.reader import Reader, Sweep

#: Our own exports state their settings on the first line.
_HEAD_BYTES = 512


def stated_settings(path: Path) -> dict[str, Any]:
    """The `rules` and `komi` that the file's first lines state. It is quick at any size."""
    with path.open("rb") as file:
        return fbook.Fbook(str(path), file.read(_HEAD_BYTES)).stated()


def load_fbook(path: Path, wanted: Mapping[str, Any]) -> list[Repertoire]:
    """A repertoire for the wanted size, or for each size: the default one, then the commonest.

    `wanted` holds arguments of `Settings.choose`, for what the file does not state itself.
    A wrong line is an AutobookError that names it.
    """
    with path.open("rb") as file:
        book = fbook.Fbook(str(path), file.read(fbook.MAX_BYTES + 1))
    settings = Settings.choose(**{**wanted, "rules": wanted.get("rules") or book.rules})
    book.require_game(settings)
    only_size = wanted.get("size")
    by_size: dict[int, tuple[Repertoire, Replayer]] = {}
    lines = Counter[int]()
    for row in book.rows():
        if not row.replies:
            raise book.format_error(row)
        lines[row.size] += 1
        if row.handicap != settings.handicap or (only_size and row.size != only_size):
            continue
        if row.size not in by_size:
            try:
                sized = Settings.choose(**{**wanted, **book.stated(row.size), "size": row.size})
            except AutobookError as error:
                raise AutobookError(f"{path} line {row.number}: {error}") from None
            by_size[row.size] = Repertoire(sized), Replayer(sized)
        repertoire, replayer = by_size[row.size]
        repertoire.add(*book.entry(replayer, row))
    if not lines:
        raise AutobookError(f"{path} holds no book lines")
    if not by_size:
        raise AutobookError(f"{path} has no lines for {settings.describe()}")
    sizes = sorted(by_size, key=lambda size: (size != Settings.size, -lines[size]))
    return [by_size[size][0] for size in sizes]


def is_fbook(path: Path) -> bool:
    """Whether it has moves alone. Any other BOOK has figures, and `open_reader` opens it."""
    return path.exists() and not path.is_dir() and not is_pack(path)


def open_reader(path: Path, warn: Warn, tick: Tick = no_progress) -> Reader:
    """A BOOKDIR or a pack. The caller closes it. `tick` is called for each step of long work."""
    if is_fbook(path):
        raise AutobookError(
            f"{path} is not a folder or a pack; if it is an fbook, `autobook import` takes it in"
        )
    reader = Pack(path, tick) if is_pack(path) else Reader(Folder.open(path), tick)
    for warning in reader.warnings():
        warn(f"warning: {warning}")
    return reader


@contextlib.contextmanager
def reading(path: Path, warn: Warn, tick: Tick = no_progress) -> Iterator[Reader]:
    with contextlib.closing(open_reader(path, warn, tick)) as reader:
        yield reader


def chosen_entries(
    book: Reader,
    chooser: Chooser,
    depth: int | None = None,
    most: int | None = None,
    side: int | None = None,
    tick: Tick = no_progress,
) -> Repertoire:
    imported = () if chooser.min_games else (opinion.moves for opinion in book.opinions(FBOOK))
    with contextlib.closing(Sweep(book, tick)) as sweep:
        return entries(replace(chooser, book=sweep), depth, most=most, imported=imported, side=side)


def load_repertoires(
    path: Path,
    wanted: Mapping[str, Any],
    warn: Warn,
    tick: Tick = no_progress,
    *,
    vary: bool = False,
    safety: float = DEFAULT_SAFETY,
) -> list[Repertoire]:
    """The export of a BOOKDIR or a pack, or each size of an fbook: the wanted size first."""
    if is_fbook(path):
        return load_fbook(path, wanted)
    with reading(path, warn, tick) as book:
        book.folder.require(wanted)
        return [chosen_entries(book, Chooser(book, vary=vary, safety=safety), tick=tick)]


def load_one_size(path: Path, wanted: Mapping[str, Any], warn: Warn) -> Repertoire:
    """An fbook's lines for the wanted size, or else for its first."""
    first, *others = load_repertoires(path, wanted, warn)
    if others:
        sizes = ", ".join(str(other.settings.size) for other in others)
        warn(f"reading size {first.settings.size} of {path}; --size chooses another: {sizes}")
    return first


@contextlib.contextmanager
def any_book(
    path: Path, wanted: Mapping[str, Any], warn: Warn, tick: Tick = no_progress
) -> Iterator[Reader | Repertoire]:
    """A BOOKDIR or a pack, which must have the wanted settings, or one size of an fbook."""
    if is_fbook(path):
        yield load_one_size(path, wanted, warn)
        return
    with reading(path, warn, tick) as book:
        book.folder.require(wanted)
        yield book


def settings_at(path: Path, wanted: Mapping[str, Any]) -> Settings:
    """The book's own, which must agree with those wanted, or else a new book's."""
    if folder := Folder.find(path):
        folder.require(wanted)
        return folder.settings
    return Settings.choose(**wanted)


def parse_line(settings: Settings, words: str | Iterable[str]) -> Line:
    """Moves in any letter case, as separate words or in one, checked against the rules."""
    game, text = settings.game(), words if isinstance(words, str) else " ".join(words)
    for word in text.replace(",", " ").split():
        try:
            if game.finished:
                raise IllegalMoveError("the game is over")
            game.play(settings.grid.parse(word))
        except IllegalMoveError as error:
            raise AutobookError(f"move {len(game.moves) + 1} is illegal: {error}") from None
    return tuple(game.moves)
