"""Adding game records and fbooks to a book."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import msgspec

from autobook.book.analysis import Identity
from autobook.book.records import Played, Record, Role, Source
from autobook.book.settings import Settings
from autobook.errors import AutobookError
from autobook.formats import charsets
from autobook.importing.conversion import Filters
from autobook.importing.importer import ImportCounts, Importer, read_items, settings_for
from autobook.importing.occasions import Occasions
from autobook.importing.players import EngineNames
from autobook.importing.real_games import KnownGames, engine_source, with_sources
from autobook.store.codec import Logged
from autobook.store.folder import Folder
from autobook.store.index import GAME
from autobook.store.intake import Intake, intake


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """A setting that is None is the book's, or for a new book comes from the first records."""

    size: int | None = None
    komi: float | None = None
    rules: str | None = None
    handicap: int | None = None
    depth: int | None = None
    filters: Filters = field(default_factory=Filters)
    #: The charset of every file, whatever it declares.
    encoding: str | None = None
    #: Where to list what is left out. By default a temporary file, kept if it lists anything.
    report: Path | None = None
    #: Our engine's names in the records. If any are given, only its games are taken, as its own.
    as_engine: tuple[str, ...] = ()


@dataclass(frozen=True)
class ImportResult:
    settings: Settings
    counts: ImportCounts
    #: Whether any record was usable, even as a duplicate. If not, no book was made.
    found_records: bool
    report: Path | None


def import_records(
    paths: Sequence[Path],
    bookdir: Path,
    options: ImportOptions,
    *,
    warn: Callable[[str], None] = lambda message: None,
    tick: Callable[[], None] = lambda: None,
) -> ImportResult:
    """`tick` is called for each record read."""
    for path in paths:
        if not path.exists():
            raise AutobookError(f"there is no file or folder {path}")
    encoding = None if options.encoding is None else charsets.named(options.encoding)
    wanted = {setting.name: getattr(options, setting.name) for setting in fields(Settings)}
    items = read_items(paths, encoding, tick)
    if folder := Folder.find(bookdir):
        folder.require(wanted)
    names = EngineNames(options.as_engine) if options.as_engine else None
    if names:
        selected = names.select(items)
        items = chain([next(selected)], selected)  # A wrong name fails before any file is made.
    if folder:
        settings = folder.settings
    else:
        settings, items = settings_for(items, wanted, options.filters.any_komi)
    with _open_report(options.report) as file:
        importer = Importer(settings, options.filters, partial(_write_line, file))
        records = (
            importer.records(items, Occasions(names).own_game) if names else importer.records(items)
        )
        # No book is made until there is something to put in it.
        if first := next(records, None):
            with intake(bookdir, settings, warn, lambda: None) as book:
                if names:
                    _take_own_games(importer, chain([first], records), book, names)
                else:
                    offer = partial(_offer, book, _source_of(paths))
                    importer.take(chain([first], records), book.book.records(GAME), offer)
    if names and (complaint := names.complaint()):
        warn(f"warning: {complaint}")
    counts, report = importer.counts, Path(file.name)
    if counts.skipped or counts.duplicates or options.report:
        return ImportResult(settings, counts, first is not None, report)
    report.unlink()
    return ImportResult(settings, counts, first is not None, None)


def _take_own_games(
    importer: Importer, games: Iterable[tuple[str, Record]], book: Intake, names: EngineNames
) -> None:
    reader = book.book
    known = KnownGames(reader.settings, names, reader.records(GAME))
    sources = reader.weighting.sources
    engine = engine_source(reader.overview, sources)
    for where, game in games:
        assert isinstance(game, Played)
        if (record := known.add(game)) is None:
            importer.note_duplicate(where)
            continue
        # A learnt game stays with the engine that played it.
        record, authors = with_sources(record, sources.known.get(record.source, engine))
        for author in authors:
            book.offer(author)
        if book.unite(Logged.of(reader.settings.grid, record)):
            importer.counts.games += 1
        else:
            importer.counts.corrected += 1


def _source_of(paths: Sequence[Path]) -> Source:
    name = paths[0].resolve().name.encode(errors="replace").decode()
    if len(paths) > 1:
        name += f" and {len(paths) - 1:,} more"
    return Source.of(Role.IMPORT, Identity(name, "", ""))


def _offer(book: Intake, source: Source, record: Record) -> bool:
    """An import that brings nothing new leaves no trace of its source."""
    if book.knows(record):
        return False
    book.offer(source)
    return book.offer(msgspec.structs.replace(record, source=source.id))


def _write_line(file: IO[str], line: str) -> None:
    """Names come from records, and must not add lines or drive a terminal."""
    if not line.isprintable():
        line = "".join(character if character.isprintable() else "?" for character in line)
    print(line, file=file)


def _open_report(path: Path | None) -> IO[str]:
    if path:
        return path.open("w", encoding="utf-8")
    return tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", prefix="autobook-skipped-", suffix=".txt", delete=False
    )
