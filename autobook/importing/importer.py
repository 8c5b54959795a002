"""`import`: reads every input file, and accounts for every game in it."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from autobook.book.records import Played, Record
from autobook.book.repertoire import Entry, suggestion
from autobook.book.replay import Replayer
from autobook.book.settings import Settings
from autobook.errors import AutobookError, RecordError
from autobook.formats import charsets, fbook
from autobook.formats.sgf_read import SgfGame, read_game
from autobook.formats.sgf_split import GameText, split_games
from autobook.formats.sgf_tree import SgfTree
from autobook.importing.archives import FAULTS, InputFile, explained, input_files
from autobook.importing.conversion import Filters, another_komi, convert

#: A new book takes the settings that are commonest in this many records.
SAMPLE = 300
#: The kinds of `RecordError` that a wrong charset can cause.
_CHARSET_FAULTS = (
    "not SGF", "malformed SGF", "unreadable result", "unreadable komi", "unreadable handicap",
    "unsupported board size", "rank unknown", "unreadable fbook line",
)  # fmt: skip
#: What a match keeps beside its games.
_MATCH_FILES = ("match.json", "match.lock", "results.jsonl", "report.json")
_FBOOK_LINE = re.compile(r"^[\w \t/\ufeff]*\|[ \t]*(?:[A-T]\d|pass)", re.MULTILINE | re.IGNORECASE)

#: Where it came from, and what was there.
Item = tuple[str, SgfGame | SgfTree | fbook.Fbook | RecordError]


def read_items(
    paths: Iterable[Path], encoding: str | None, tick: Callable[[], None], *, trees: bool = False
) -> Iterator[Item]:
    """With `trees`, SGF is read with its variations."""
    for path in paths:
        for file in input_files(path):
            if isinstance(file.content, RecordError) and Path(file.name).name in _MATCH_FILES:
                continue
            try:
                for item in _items_of(file, encoding, SgfTree if trees else read_game):
                    tick()
                    yield item
            except FAULTS as error:
                yield file.name, explained(error)


def _is_fbook(file: InputFile, encoding: str | None) -> bool:
    if file.name.lower().endswith(".fbook"):
        return True
    if b"|" not in file.head:
        return False
    head = file.head.decode(encoding or charsets.of_file(file.head), errors="replace")
    return bool(_FBOOK_LINE.search(head)) and not re.search(r"\(\s*;", head)


def _items_of(
    file: InputFile, encoding: str | None, read: Callable[[GameText], SgfGame | SgfTree]
) -> Iterator[Item]:
    name, content = file.name, file.content
    if isinstance(content, RecordError):
        yield name, content
        return
    try:
        # Python's utf-16 and utf-32 refuse a stream that has no byte order mark.
        codecs.getincrementaldecoder(encoding or "utf-8")("replace").decode(file.head)
    except UnicodeError as error:
        yield name, RecordError("unreadable file", f"{error}; try --encoding {encoding}-le")
        return
    if _is_fbook(file, encoding):
        try:
            yield name, fbook.Fbook(name, content.read(fbook.MAX_BYTES + 1), encoding)
        except AutobookError as error:
            yield name, RecordError("too large", str(error))
        return
    number = 0
    for number, game in enumerate(split_games(content, encoding), 1):
        item: SgfGame | SgfTree | RecordError
        try:
            item = game if isinstance(game, RecordError) else read(game)
        except RecordError as error:
            item = error
        yield f"{name}, game {number}", item
    if not number:
        kind = RecordError if charsets.is_plain_ascii(file.head) else charsets.CharsetDoubtError
        yield name, kind("not SGF", "" if file.head else "the file is empty")


def _sample(items: Iterator[Item]) -> list[Item]:
    sample, held = [], 0
    for where, item in items:
        sample.append((where, item))
        if isinstance(item, fbook.Fbook):
            held += len(item.data)
        if len(sample) == SAMPLE or held > fbook.MAX_BYTES:
            break
    return sample


def settings_for(
    items: Iterator[Item], wanted: Mapping[str, Any], any_komi: bool
) -> tuple[Settings, Iterator[Item]]:
    """A new book's settings: what the user gave, and the rest from the first records."""
    sample = _sample(items)
    games = [item for _, item in sample if isinstance(item, SgfGame)]
    games += [item.opening for _, item in sample if isinstance(item, SgfTree)]
    books = [item for _, item in sample if isinstance(item, fbook.Fbook)]
    chosen = dict(wanted)

    def komi(game: SgfGame) -> float | None:
        try:
            return None if any_komi or game.is_nogo else game.komi
        except RecordError:
            return None

    readers: dict[str, Callable[[SgfGame], object]] = {
        "size": lambda game: game.size,
        "handicap": lambda game: len(game.stones),
        "komi": komi,
    }
    for name, read in readers.items():
        votes = Counter(value for value in map(read, games) if value is not None)
        if chosen.get(name) is None and votes:
            chosen[name] = votes.most_common(1)[0][0]
        games = [game for game in games if read(game) == chosen.get(name)]
    if games and all(game.is_nogo for game in games):
        chosen["rules"] = chosen.get("rules") or "nogo"
    for book in books:
        if not chosen.get("size") and (sizes := book.sizes()):
            chosen["size"] = Settings.size if Settings.size in sizes else sizes[0]
        for name, value in book.stated(chosen.get("size")).items():
            if chosen.get(name) is None:
                chosen[name] = value
    try:
        settings = Settings.choose(**chosen)
    except AutobookError:
        # The records' commonest values make no book; they will be skipped with their reasons.
        settings = Settings.choose(**wanted)
    return settings, chain(sample, items)


@dataclass
class ImportCounts:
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


class Importer:
    def __init__(self, settings: Settings, filters: Filters, report: Callable[[str], None]) -> None:
        """`report` gets one line for everything that is left out."""
        self._settings, self._filters, self._report = settings, filters, report
        self.counts = ImportCounts()

    def _skip(self, where: str, error: RecordError) -> None:
        self.counts.skipped[error.kind] += 1
        self.counts.maybe_misdecoded += isinstance(error, charsets.CharsetDoubtError) or (
            error.kind in _CHARSET_FAULTS and not error.detail.isascii()
        )
        example = f"{where}: {error.detail}" if error.detail else where
        self.counts.examples.setdefault(error.kind, example)
        self._report(f"{where}: {error}")

    def records(
        self,
        items: Iterable[Item],
        amend: Callable[[str, SgfGame, Played], Played] = lambda where, sgf, game: game,
    ) -> Iterator[tuple[str, Record]]:
        """`amend` may change a converted game, or refuse it with RecordError."""
        for where, item in items:
            try:
                if isinstance(item, RecordError):
                    raise item
                if isinstance(item, SgfGame):
                    yield where, amend(where, item, convert(item, self._settings, self._filters))
                elif isinstance(item, SgfTree):
                    yield from self._variations(where, item)
                else:
                    yield from self._suggestions(item)
            except RecordError as error:
                self._skip(where, error)

    def _variations(self, where: str, tree: SgfTree) -> Iterator[tuple[str, Record]]:
        """A tree that states no komi is taken, as an fbook is."""
        settings, opening, is_empty = self._settings, tree.opening, True
        if opening.is_nogo and settings.ruleset.counted:
            raise RecordError("another game", "a NoGo record, and this is a Go book")
        matters = settings.ruleset.counted and not self._filters.any_komi
        if matters and (komi := opening.komi) is not None and komi != settings.komi:
            raise another_komi(komi, settings)
        for choice in tree.choices(settings, self._filters.colours):
            is_empty = False
            if isinstance(choice, RecordError):
                self._skip(where, choice)
            else:
                yield where, suggestion(settings, Entry(*choice))
        if is_empty:
            raise RecordError("too few moves", "0")

    def _suggestions(self, book: fbook.Fbook) -> Iterator[tuple[str, Record]]:
        settings, replayer = self._settings, Replayer(self._settings)
        try:
            book.require_game(settings)
        except AutobookError as error:
            raise RecordError("another game", str(error)) from None
        komi = book.stated(settings.size).get("komi", settings.komi)
        if komi != settings.komi and not self._filters.any_komi:
            raise another_komi(komi, settings)
        for row in book.rows():
            where = f"{book.name}, line {row.number}"
            if not row.replies:
                problem = str(book.format_error(row))
                self._skip(book.name, RecordError("unreadable fbook line", problem))
            elif (row.size, row.handicap) != (settings.size, settings.handicap):
                self._skip(where, RecordError("fbook line for another size or handicap"))
            else:
                try:
                    _, entry = book.entry(replayer, row)
                except AutobookError as error:
                    self._skip(where, RecordError("illegal fbook line", str(error)))
                else:
                    yield where, suggestion(settings, entry)

    def note_duplicate(self, where: str) -> None:
        self.counts.duplicates += 1
        self._report(f"{where}: duplicate")
