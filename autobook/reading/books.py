"""Opening any kind of book, and reading the moves that a user types."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from autobook.book.paths import Oriented
from autobook.book.records import FBOOK
from autobook.book.repertoire import Repertoire, Replayer
from autobook.book.settings import Settings
from autobook.errors import AutobookError, IllegalMoveError
from autobook.formats import fbook
from autobook.go.grid import Line
from autobook.model import DEFAULT_SAFETY
from autobook.model.lines import entries
from autobook.model.playing import Choice, Chooser
from autobook.model.stats import PositionStats
from autobook.progress import logger
from autobook.store.folder import Folder, is_pack
from autobook.store.reader import Reader, Sweep

#: Our own exports state their settings on the first line.
_HEAD_BYTES = 512

#: An fbook's moves, or a BOOKDIR or a pack with its figures.
AnyBook = Repertoire | Chooser


def stated_settings(path: Path) -> dict[str, Any]:
    """The `rules` and `komi` that the file's first lines state. It is quick at any size."""
    with path.open("rb") as file:
        return fbook.Fbook(str(path), file.read(_HEAD_BYTES)).stated()


def load_fbook(path: Path, wanted: Mapping[str, Any], *, vary: bool = False) -> list[Repertoire]:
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
            by_size[row.size][0].vary = vary
            by_size[row.size][0].varies_as = book.dialects.get(row.size)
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


def open_reader(path: Path) -> Reader:
    """A BOOKDIR or a pack. The caller closes it."""
    if is_fbook(path):
        raise AutobookError(
            f"{path} is not a folder or a pack; if it is an fbook, `autobook import` takes it in"
        )
    if is_pack(path):
        from autobook.store.pack import Pack  # It would slow the start of any other book.

        return Pack(path)
    reader = Reader(Folder.open(path))
    for warning in reader.warnings():
        logger.warning(warning)
    return reader


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Reader]:
    with contextlib.closing(open_reader(path)) as reader:
        yield reader


@contextlib.contextmanager
def any_book(
    path: Path, wanted: Mapping[str, Any], *, vary: bool = False, safety: float = DEFAULT_SAFETY
) -> Iterator[AnyBook]:
    """A BOOKDIR or a pack, which must have the wanted settings, or one size of an fbook."""
    if is_fbook(path):
        first, *others = load_fbook(path, wanted, vary=vary)
        if sizes := ", ".join(str(other.settings.size) for other in others):
            logger.info(
                f"reading size {first.settings.size} of {path}; --size chooses another: {sizes}"
            )
        yield first
        return
    with reading(path) as book:
        book.folder.require(wanted)
        yield Chooser(book, vary=vary, safety=safety)


def reader_of(book: AnyBook) -> Reader | None:
    """None for an fbook."""
    return book.book if isinstance(book, Chooser) and isinstance(book.book, Reader) else None


def imported_lines(book: AnyBook) -> Iterator[Line]:
    """The lines of its fbooks, which may have gaps that no walk from the start crosses."""
    if isinstance(book, Repertoire):
        yield from (entry.line for entry in book)
    elif not book.min_games and (reader := reader_of(book)):
        yield from (opinion.moves for opinion in reader.opinions(FBOOK))


def exported(
    book: AnyBook, depth: int | None = None, most: int | None = None, side: int | None = None
) -> Repertoire:
    """The moves of a BOOKDIR or a pack, within the limits of `entries`. An fbook stays whole."""
    if isinstance(book, Repertoire):
        return book
    reader, imported = reader_of(book), imported_lines(book)
    assert reader
    with contextlib.closing(Sweep(reader)) as sweep:
        return entries(replace(book, book=sweep), depth, most=most, imported=imported, side=side)


def settings_at(path: Path, wanted: Mapping[str, Any]) -> Settings:
    """The book's own, which must agree with those wanted, or else a new book's."""
    if folder := Folder.find(path):
        folder.require(wanted)
        return folder.settings
    return Settings.choose(**wanted)


@dataclass
class _FbookChooser(Chooser):
    """An fbook has no weights, so it gets the moves that its engine plays most as the book does."""

    dialect: str = fbook.PACHI

    def choice(self, here: Oriented, stats: PositionStats, reach: int = 0) -> Choice:
        choice = super().choice(here, stats, reach)
        if len(choice.moves) < 2:
            return choice
        count = fbook.replies_to_list(self.dialect, choice.weights)
        return Choice(choice.moves[:count], choice.reason, fbook.weights(self.dialect, count))


def as_fbook(chooser: Chooser, dialect: str = fbook.PACHI) -> Chooser:
    """It has the moves of the book's export in that dialect."""
    holds = partial(fbook.holds, chooser.settings) if dialect == fbook.PACHI else chooser.holds
    return _FbookChooser(
        chooser.book, chooser.min_games, holds, chooser.vary, chooser.safety, dialect
    )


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
