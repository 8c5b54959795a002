"""Adding game records, fbooks, SGF trees and KataGo's books to a book."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path, PureWindowsPath

from msgspec.structs import replace

from autobook.book.records import Decision, Opinion, Played, Record, Source, content_id
from autobook.book.settings import MAX_DEPTH, Settings
from autobook.book.sources import Action
from autobook.errors import AutobookError, RecordError
from autobook.formats.charsets import CharsetDoubtError
from autobook.formats.sgf_read import SgfGame
from autobook.formats.sgf_values import read_rank
from autobook.importing.accounts import (
    KnownGames,
    engine_source,
    name_key,
    opponent_name,
    with_sources,
)
from autobook.importing.conversion import Filters
from autobook.importing.importer import Item, converted, read_items, settings_for
from autobook.importing.katago_books import KatagoBook, is_katago_book, open_katago_book
from autobook.importing.own_games import Ours
from autobook.learning.options import ImportOptions
from autobook.play.enrolment import require_active
from autobook.progress import logger
from autobook.store.codec import decode_record
from autobook.store.folder import Folder, is_pack
from autobook.store.index import GAME
from autobook.store.writer import Follower, Intake, intake
from autobook.terminal.outputs import deliver, require_writable
from autobook.text import one_line

#: The kinds of `RecordError` that a wrong charset can cause.
_CHARSET_FAULTS = (
    "not SGF", "malformed SGF", "unreadable result", "unreadable komi", "unreadable handicap",
    "unsupported board size", "rank unknown", "unreadable fbook line",
)  # fmt: skip


@dataclass
class ImportResult:
    settings: Settings = field(default_factory=Settings)
    #: Whether any record was usable, even as a duplicate. If not, no book was made.
    found_records: bool = False
    games: int = 0
    positions: int = 0
    duplicates: int = 0
    #: Games that the book held, and that are now the engine's or have gained a result or a name.
    corrected: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    #: The first example of each kind.
    examples: dict[str, str] = field(default_factory=dict)
    #: Those of the skipped that another charset may cure.
    maybe_misdecoded: int = 0
    #: A line for everything that was left out, and the file that lists them.
    left_out: list[str] = field(default_factory=list)
    report: Path | None = None

    def skip(self, where: str, error: RecordError) -> None:
        self.skipped[error.kind] += 1
        self.maybe_misdecoded += isinstance(error, CharsetDoubtError) or (
            error.kind in _CHARSET_FAULTS and not error.detail.isascii()
        )
        self.examples.setdefault(error.kind, f"{where}: {error.detail}" if error.detail else where)
        self.left_out.append(f"{where}: {error}")

    def duplicate(self, where: str) -> None:
        self.duplicates += 1
        self.left_out.append(f"{where}: duplicate")

    def summary(self) -> Iterator[str]:
        positions = f" and {self.positions:,} positions" if self.positions else ""
        yield (
            f"imported {self.games:,} games{positions} ({self.settings.describe()}); "
            f"{self.duplicates:,} duplicates, {self.skipped.total():,} skipped"
        )
        if self.corrected:
            yield f"corrected {self.corrected:,} games that the book held already"
        for kind, count in self.skipped.most_common():
            yield f"{count:8,} {kind}{', such as' if count > 1 else ' at'} {self.examples[kind]}"
        if self.maybe_misdecoded:
            yield (
                f"{self.maybe_misdecoded:,} of them may be in another charset than they were read "
                "in; name it with --encoding, such as --encoding gbk"
            )
        if self.report:
            yield f"every one is listed in {self.report}"

    def as_json(self) -> dict[str, object]:
        return {
            "imported": self.games,
            "positions": self.positions,
            "duplicates": self.duplicates,
            "corrected": self.corrected,
            "skipped": self.skipped.total(),
            "reasons": self.skipped,
            "report": self.report and str(self.report),
        }


def import_records(paths: Sequence[Path], bookdir: Path, options: ImportOptions) -> ImportResult:
    items = read_items(paths, options.encoding, trees=bool(options.variations))
    inputs = [*paths, bookdir]
    if options.report:
        require_writable(options.report, inputs)
    if folder := Folder.find(bookdir):
        folder.require(options.settings)
    if path := next(filter(is_pack, paths), None):
        raise AutobookError(f"{path} is a pack; `autobook merge {path} {bookdir}` adds it")
    if not (path := next(filter(is_katago_book, paths), None)):
        outcome = _import_items(items, _name_of(paths), bookdir, options)
    elif len(paths) == 1 and not (options.as_engine or options.variations):
        outcome = _import_katago_book(path, bookdir, options)
    else:
        raise AutobookError(
            f"{path} is one of KataGo's books; import it alone, without --as-engine or --variations"
        )
    outcome.report = _write_report(outcome.left_out, options.report, inputs)
    return outcome


def _import_items(
    items: Iterator[Item], name: str, bookdir: Path, options: ImportOptions
) -> ImportResult:
    outcome, ours = ImportResult(), Ours(options.as_engine) if options.as_engine else None
    if ours:
        items = ours.select(items, outcome.skip)
    if folder := Folder.find(bookdir):
        outcome.settings = folder.settings
    else:
        outcome.settings, items = settings_for(items, options.settings, options.any_komi)
    rank = read_rank(options.min_rank) if options.min_rank else None
    filters = Filters(options.any_komi, rank, options.min_moves, options.colours)

    def records() -> Iterator[tuple[str, Record]]:
        for where, item, record in converted(items, outcome.settings, filters, outcome.skip):
            try:
                if ours and isinstance(item, SgfGame) and isinstance(record, Played):
                    record = ours.own_game(where, item, record)
                yield where, record
            except RecordError as error:
                outcome.skip(where, error)

    # No book is made until there is something to put in it.
    if first := next(rest := records(), None):
        outcome.found_records = True
        with intake(bookdir, outcome.settings) as book:
            _take(chain([first], rest), name, book, outcome)
    if ours and (complaint := ours.complaint()):
        logger.warning(complaint)
    return outcome


def _import_katago_book(path: Path, bookdir: Path, options: ImportOptions) -> ImportResult:
    folder, offered, cut = Folder.find(bookdir), 0, 0
    with open_katago_book(path) as katago:
        size, komi, rules, label = katago.header
        if komi is None and options.komi is None and not (folder and options.any_komi):
            said = f" (its label is {label!r})" if label else ""
            raise AutobookError(f"{path} does not say its komi{said}; give it with --komi")
        # KataGo's books go on to the end of the game.
        stated = {"size": size, "komi": komi, "rules": rules, "depth": MAX_DEPTH}
        given = {name: value for name, value in options.settings.items() if value is not None}
        settings = folder.settings if folder else Settings.choose(**stated | given)
        _require_alike(path, katago, settings, options.any_komi)
        source, records = katago.records(settings)
        with intake(bookdir, settings) as book:
            require_active(book.book, [source])
            # The book is backed up again when its advisors change, so that is done first.
            book.offer(source)
            book.offer(_appointment(book, source))
            book.finish()
            for record in records:
                book.unite(record)
                if isinstance(record, Opinion):
                    offered += 1
                    cut += len(record.moves) == settings.depth and bool(record.weights)
    if cut:
        logger.warning(
            f"{cut:,} lines go on past the book's depth of {settings.depth}, and are cut"
        )
    new = book.added[Opinion]
    return ImportResult(settings, found_records=True, positions=new, duplicates=offered - new)


def _require_alike(path: Path, katago: KatagoBook, settings: Settings, any_komi: bool) -> None:
    header = katago.header
    settings.require("the book", str(path), size=header.size, handicap=0)
    if not settings.ruleset.counted:
        raise AutobookError(f"{path} is a Go book, not a {settings.ruleset.game} one")
    if mismatch := katago.mismatch(settings):
        if not any_komi:
            raise AutobookError(f"{path} is for {mismatch}; --any-komi takes it all the same")
        logger.warning(f"{path} is for {mismatch}, so any other advisor's values will stand first")
    elif header.rules != settings.rules:
        theirs = f"the rules {header.label!r}" if header.label else "rules that it does not name"
        logger.warning(f"{path} is for {theirs}, and this book is for {settings.rules} rules")


def _appointment(book: Intake, source: Source) -> Decision:
    """A book keeps an advisor that it can ask. The analysis with more effort stands either way."""
    weighting = book.book.weighting
    (decision,) = weighting.sources.decide((Action.APPOINT, source.id))
    if weighting.advisor and weighting.sources.known[weighting.advisor].name != source.name:
        earliest = min((each.serial for each in book.book.overview.decisions.values()), default=0)
        decision = replace(decision, serial=earliest - 1)
    return replace(decision, id=content_id(Action.APPOINT.value, source.id))


def _take(
    records: Iterable[tuple[str, Record]], name: str, book: Intake, outcome: ImportResult
) -> None:
    """An import that brings nothing new leaves no trace of its source."""
    reader = book.book
    known = KnownGames(reader.settings, reader.records(GAME))
    sources = reader.weighting.sources
    engine, source = engine_source(reader.overview, sources), sources.for_import(name)
    last_line = ""
    for where, record in records:
        if not isinstance(record, Played):
            # An fbook for Pachi has each line in several orientations.
            if record.id == last_line:
                continue
            last_line = record.id
            record = _unless_retired(record, reader)
            if book.knows(record):
                outcome.duplicates += 1
            else:
                book.offer(source)
                book.unite(replace(record, source=source.id))
                outcome.positions += 1
            continue
        if record.engine is None:
            game, authors = replace(record, source=source.id), [source]
        else:
            game, authors = with_sources(record, engine)
        if not (changes := known.add(game)):
            outcome.duplicate(where)
        for held, change in changes:
            for author in authors:
                if author.id in (change.source, change.opponent):
                    book.offer(author)
            book.unite(change)
            if held is None:
                outcome.games += 1
            elif _gist(held) != _gist(change):
                outcome.corrected += 1
            else:
                outcome.duplicate(where)


def _unless_retired(record: Record, book: Follower) -> Record:
    """A line that only retired sources hold gets a new id, so that a file can be replaced."""
    sources = book.weighting.sources
    while sources.retired and (text := book.text(record.id)):
        if sources.counts(decode_record(book.settings.grid, text).record):
            break
        record = replace(record, id=content_id(record.id, "again"))
    return record


def _gist(game: Played) -> tuple[object, ...]:
    if game.engine is None:
        return game.result[:1], len(game.moves)
    return game.result[:1], name_key(opponent_name(game))


def _name_of(paths: Sequence[Path]) -> str:
    """The last part of the first path, unless that is the user's name."""
    path = paths[0].resolve()
    # Some archivers unpack a Windows path as one name.
    name = "~" if path == Path("~").expanduser().resolve() else PureWindowsPath(path.name).name
    if len(paths) > 1:
        name += f" and {len(paths) - 1:,} more"
    return name.encode(errors="replace").decode()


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
