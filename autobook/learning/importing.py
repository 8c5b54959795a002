"""Adding game records, fbooks, SGF trees and KataGo's books to a book."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PureWindowsPath
from typing import Any

from msgspec.structs import replace

from autobook.book.analysis import Identity
from autobook.book.records import Decision, Opinion, Played, Record, Role, Source, content_id
from autobook.book.settings import MAX_DEPTH, Settings
from autobook.book.sources import Action
from autobook.errors import AutobookError, Warn
from autobook.formats import charsets
from autobook.formats.sgf_values import read_rank
from autobook.importing.accounts import KnownGames
from autobook.importing.conversion import Filters
from autobook.importing.importer import ImportCounts, Importer, read_items, settings_for
from autobook.importing.katago_books import KatagoBook, is_katago_book, open_katago_book
from autobook.importing.own_games import EngineNames, Occasions
from autobook.importing.real_games import engine_source, name_key, opponent_name, with_sources
from autobook.learning.options import ImportOptions
from autobook.store.folder import Folder
from autobook.store.index import GAME
from autobook.store.intake import Intake, intake
from autobook.store.pack import is_pack
from autobook.terminal.outputs import deliver, require_free
from autobook.text import one_line

#: KataGo's books go on to the end of the game.
_DEEPEST: dict[str, Any] = {"depth": MAX_DEPTH}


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
    if folder := Folder.find(bookdir):
        folder.require(options.settings)
    for path in paths:
        if is_pack(path):
            raise AutobookError(f"{path} is a pack; `autobook merge {path} {bookdir}` adds it")
        if is_katago_book(path):
            if len(paths) > 1 or options.as_engine or options.variations:
                raise AutobookError(
                    f"{path} is one of KataGo's books; import it alone, without --as-engine or "
                    "--variations"
                )
            settings, counts = _import_katago_book(path, bookdir, options, warn, tick)
            return ImportResult(settings, counts, True, _write_report([], options.report, inputs))
    items = read_items(paths, encoding, tick, trees=bool(options.variations))
    names = EngineNames(options.as_engine) if options.as_engine else None
    if names:
        selected = names.select(items)
        items = chain([next(selected)], selected)  # A wrong name fails before any file is made.
    if folder:
        settings = folder.settings
    else:
        settings, items = settings_for(items, options.settings, options.any_komi)
    rank = read_rank(options.min_rank) if options.min_rank else None
    filters = Filters(options.any_komi, rank, options.min_moves, options.colours)
    left_out = list[str]()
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


def _import_katago_book(
    path: Path, bookdir: Path, options: ImportOptions, warn: Warn, tick: Callable[[], None]
) -> tuple[Settings, ImportCounts]:
    folder, offered, cut = Folder.find(bookdir), 0, 0
    with open_katago_book(path, tick) as katago:
        header = katago.header
        if header.komi is None and options.komi is None and not (folder and options.any_komi):
            said = f" (its label is {header.label!r})" if header.label else ""
            raise AutobookError(f"{path} does not say its komi{said}; give it with --komi")
        stated = {"size": header.size, "komi": header.komi, "rules": header.rules}
        given = {name: value for name, value in options.settings.items() if value is not None}
        settings = folder.settings if folder else Settings.choose(**stated | _DEEPEST | given)
        _require_alike(path, katago, settings, options.any_komi, warn)
        source, records = katago.records(settings)
        with intake(bookdir, settings, warn, tick) as book:
            # The book is backed up again when its advisors change, so that is done first.
            book.offer(source)
            book.offer(_appointment(book, source))
            book.finish()
            for record in records:
                book.unite(record)
                if isinstance(record, Opinion):
                    offered += 1
                    cut += len(record.moves) == settings.depth and bool(record.weights)
    counts = ImportCounts(positions=book.added[Opinion], duplicates=offered - book.added[Opinion])
    if cut:
        warn(
            f"warning: {cut:,} lines go on past the book's depth of {settings.depth}, and were cut"
        )
    return settings, counts


def _require_alike(
    path: Path, katago: KatagoBook, settings: Settings, any_komi: bool, warn: Warn
) -> None:
    header = katago.header
    settings.require("the book", str(path), size=header.size, handicap=0)
    if not settings.ruleset.counted:
        raise AutobookError(f"{path} is a Go book, not a {settings.ruleset.game} one")
    if mismatch := katago.mismatch(settings):
        if not any_komi:
            raise AutobookError(f"{path} is for {mismatch}; --any-komi takes it all the same")
        warn(f"warning: {path} is for {mismatch}, so any other advisor's values will stand first")
    elif header.rules != settings.rules:
        theirs = f"the rules {header.label!r}" if header.label else "rules that it does not name"
        warn(f"warning: {path} is for {theirs}, and this book is for {settings.rules} rules")


def _appointment(book: Intake, source: Source) -> Decision:
    """A book keeps an advisor that it can ask. The analysis with more effort stands either way."""
    weighting = book.book.weighting
    (decision,) = weighting.sources.decide((Action.APPOINT, source.id))
    if weighting.advisor and weighting.sources.known[weighting.advisor].name != source.name:
        earliest = min((each.serial for each in book.book.overview.decisions.values()), default=0)
        decision = replace(decision, serial=earliest - 1)
    return replace(decision, id=content_id(Action.APPOINT.value, source.id))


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
                book.unite(replace(record, source=source.id))
                counts.positions += 1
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
            book.unite(change)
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
    text = "".join(one_line(line) + "\n" for line in lines)
    if path:
        deliver(text, path, inputs)
    elif lines:
        with tempfile.NamedTemporaryFile(
            prefix="autobook-skipped-", suffix=".txt", delete=False
        ) as file:
            file.write(text.encode())
        return Path(file.name)
    return path
