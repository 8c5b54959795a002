"""Adding game records and fbooks to a book."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PureWindowsPath

from msgspec.structs import replace

from autobook.book.analysis import Identity
from autobook.book.records import Played, Record, Role, Source
from autobook.book.settings import Settings
from autobook.errors import AutobookError
from autobook.formats import charsets
from autobook.formats.sgf_values import read_rank
from autobook.importing.accounts import KnownGames
from autobook.importing.conversion import Filters
from autobook.importing.importer import ImportCounts, Importer, read_items, settings_for
from autobook.importing.own_games import EngineNames, Occasions
from autobook.importing.real_games import engine_source, name_key, opponent_name, with_sources
from autobook.learning.options import ImportOptions
from autobook.store.codec import Logged
from autobook.store.folder import Folder
from autobook.store.index import GAME
from autobook.store.intake import Intake, intake
from autobook.terminal.outputs import deliver, require_free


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
    inputs = [*paths, bookdir]
    _require_writable(options.report, inputs)
    encoding = None if options.encoding is None else charsets.named(options.encoding)
    items = read_items(paths, encoding, tick)
    if folder := Folder.find(bookdir):
        folder.require(options.settings)
    names = EngineNames(options.as_engine) if options.as_engine else None
    if names:
        selected = names.select(items)
        items = chain([next(selected)], selected)  # A wrong name fails before any file is made.
    if folder:
        settings = folder.settings
    else:
        settings, items = settings_for(items, options.settings, options.any_komi)
    rank = read_rank(options.min_rank) if options.min_rank else None
    filters, left_out = Filters(options.any_komi, rank, options.min_moves), list[str]()
    importer = Importer(settings, filters, left_out.append)
    if names:
        records = importer.records(items, Occasions(names).own_game)
    else:
        records = importer.records(items)
    # No book is made until there is something to put in it.
    if first := next(records, None):
        with intake(bookdir, settings, warn, lambda: None) as book:
            _take(importer, chain([first], records), book, _source_of(paths))
    if names and (complaint := names.complaint()):
        warn(f"warning: {complaint}")
    report = _write_report(left_out, options.report, inputs)
    return ImportResult(settings, importer.counts, first is not None, report)


def _take(
    importer: Importer, records: Iterable[tuple[str, Record]], book: Intake, source: Source
) -> None:
    """An import that brings nothing new leaves no trace of its source."""
    reader, counts = book.book, importer.counts
    known = KnownGames(reader.settings, reader.records(GAME))
    engine = engine_source(reader.overview, reader.weighting.sources)
    for where, record in records:
        if not isinstance(record, Played):
            if not book.knows(record):
                book.offer(source)
                counts.positions += book.offer(replace(record, source=source.id))
            continue
        if record.engine is None:
            game, authors = replace(record, source=source.id), [source]
        else:
            game, authors = with_sources(record, engine)
        if not (changes := known.add(game)):
            importer.note_duplicate(where)
        for held, change in changes:
            for author in authors:
                if author.id in (change.source, change.opponent):
                    book.offer(author)
            book.unite(Logged.of(reader.settings.grid, change))
            if held is None:
                counts.games += 1
            elif _gist(held) != _gist(change):
                counts.corrected += 1
            else:
                importer.note_duplicate(where)


def _gist(game: Played) -> tuple[object, ...]:
    if game.engine is None:
        return game.result[:1], len(game.moves)
    return game.result[:1], name_key(opponent_name(game))


def _source_of(paths: Sequence[Path]) -> Source:
    """Named by the last part of the first path, unless that is the user's name."""
    path = paths[0].resolve()
    # Some archivers unpack a Windows path as one name.
    name = "~" if path == Path("~").expanduser().resolve() else PureWindowsPath(path.name).name
    if len(paths) > 1:
        name += f" and {len(paths) - 1:,} more"
    return Source.of(Role.IMPORT, Identity(name.encode(errors="replace").decode(), "", ""))


def _require_writable(report: Path | None, inputs: Sequence[Path]) -> None:
    """The report is written last, so its faults must show before the book changes."""
    require_free(report, inputs)
    if report is None:
        return
    if report.resolve() == inputs[-1].resolve() or report.is_dir():
        raise AutobookError(f"cannot write {report}: it is a folder")
    if not report.resolve().parent.is_dir():
        raise AutobookError(f"cannot write {report}: its folder does not exist")


def _write_report(lines: list[str], path: Path | None, inputs: Sequence[Path]) -> Path | None:
    """Names come from records, and must not add lines or drive a terminal."""
    text = "".join(
        "".join(each if each.isprintable() else "?" for each in line) + "\n" for line in lines
    )
    if path:
        deliver(text, path, inputs)
    elif lines:
        with tempfile.NamedTemporaryFile(
            prefix="autobook-skipped-", suffix=".txt", delete=False
        ) as file:
            file.write(text.encode())
        return Path(file.name)
    return path
