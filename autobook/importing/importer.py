"""`import`: reads every source, and accounts for every game in it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from autobook.book.records import FBOOK, Evaluation, Played, Record, content_id
from autobook.book.repertoire import Entry
from autobook.book.settings import Settings
from autobook.errors import AutobookError, RecordError
from autobook.formats import fbook
from autobook.formats.sgf_read import SgfGame, read_game
from autobook.formats.sgf_split import split_games
from autobook.importing.archives import (
    READ_ERRORS,
    ExpansionError,
    Source,
    sources,
    too_expansive,
    unreadable,
)
from autobook.importing.conversion import Duplicates, Filters, convert

#: A new book takes the settings that are commonest in this many records.
SAMPLE = 300
_FBOOK_LINE = re.compile(r"^[\w \t/]*\|[ \t]*(?:[A-Ta-t]\d|pass)", re.MULTILINE | re.IGNORECASE)

#: Where it came from, and what was there.
Item = tuple[str, SgfGame | fbook.Fbook | RecordError]


def read_items(paths: Iterable[Path], tick: Callable[[], None]) -> Iterator[Item]:
    for path in paths:
        for source in sources(path):
            try:
                for item in _items_of(source):
                    tick()
                    yield item
            except ExpansionError:
                yield source.name, too_expansive()
            except READ_ERRORS as error:
                yield source.name, unreadable(error)


def _items_of(source: Source) -> Iterator[Item]:
    name, content = source.name, source.content
    if isinstance(content, RecordError):
        yield name, content
        return
    head = fbook.decode(source.head)
    if name.endswith(".fbook") or (_FBOOK_LINE.search(head) and not re.search(r"\(\s*;", head)):
        try:
            yield name, fbook.Fbook(name, content.read(fbook.MAX_BYTES + 1))
        except AutobookError as error:
            yield name, RecordError("too large", str(error))
        return
    number = 0
    for number, game in enumerate(split_games(content), 1):
        item: SgfGame | RecordError
        try:
            item = game if isinstance(game, RecordError) else read_game(game)
        except RecordError as error:
            item = error
        yield f"{name}, game {number}", item
    if not number:
        yield name, RecordError("not SGF", "" if source.head else "the file is empty")


def settings_for(
    items: Iterator[Item], wanted: dict[str, Any], any_komi: bool
) -> tuple[Settings, Iterator[Item]]:
    """A new book's settings: what the user gave, and the rest from the first records."""
    sample = list(islice(items, SAMPLE))
    games = [item for _, item in sample if isinstance(item, SgfGame)]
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
        sizes = book.sizes()
        chosen["size"] = chosen.get("size") or (
            Settings.size if Settings.size in sizes else next(iter(sizes), None)
        )
        chosen["rules"] = chosen.get("rules") or book.rules
    try:
        settings = Settings.choose(**chosen)
    except AutobookError:
        # The records' commonest values make no book; they will be skipped with their reasons.
        settings = Settings.choose(**wanted)
    return settings, chain(sample, items)


@dataclass
class Tally:
    games: int = 0
    positions: int = 0
    duplicates: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    #: The first example of each kind.
    examples: dict[str, str] = field(default_factory=dict)


class Importer:
    def __init__(self, settings: Settings, filters: Filters, report: Callable[[str], None]) -> None:
        """`report` gets one line for everything that is left out."""
        self._settings, self._filters, self._report = settings, filters, report
        self.tally = Tally()

    def _skip(self, where: str, error: RecordError) -> None:
        self.tally.skipped[error.kind] += 1
        self.tally.examples.setdefault(error.kind, f"{where}: {error}")
        self._report(f"{where}: {error}")

    def records(self, items: Iterable[Item]) -> Iterator[tuple[str, Record]]:
        for where, item in items:
            try:
                if isinstance(item, RecordError):
                    raise item
                if isinstance(item, SgfGame):
                    yield where, convert(item, self._settings, self._filters)
                else:
                    yield from self._suggestions(item)
            except RecordError as error:
                self._skip(where, error)

    def _suggestions(self, book: fbook.Fbook) -> Iterator[tuple[str, Record]]:
        settings = self._settings
        try:
            rows = book.rows_for(settings)
        except AutobookError as error:
            raise RecordError("another game", str(error)) from None
        for problem in book.unreadable:
            self._skip(book.name, RecordError("unreadable fbook line", problem))
        numbers = {row.number for row in rows}
        for row in book.rows:
            where = f"{book.name}, line {row.number}"
            if row.number not in numbers:
                self._skip(where, RecordError("fbook line for another size or handicap"))
                continue
            try:
                yield where, _suggestion(settings, book.entry(settings, row))
            except AutobookError as error:
                self._skip(where, RecordError("illegal fbook line", str(error)))

    def take(
        self,
        records: Iterable[tuple[str, Record]],
        known: Iterable[Record],
        offer: Callable[[Record], bool],
    ) -> None:
        duplicates = Duplicates(self._settings)
        for record in known:
            if isinstance(record, Played):
                duplicates.seen_before(record)
        for where, record in records:
            if not isinstance(record, Played):
                self.tally.positions += offer(record)
            elif not duplicates.seen_before(record) and offer(record):
                self.tally.games += 1
            else:
                self.tally.duplicates += 1
                self._report(f"{where}: duplicate")


def _suggestion(settings: Settings, entry: Entry) -> Evaluation:
    line = settings.canonical(entry.line)
    weights: dict[int, float] = {}
    for rank, reply in enumerate(entry.replies):
        weights.setdefault(settings.canonical((*entry.line, reply))[-1], round(0.9**rank, 6))
    return Evaluation(content_id(FBOOK, line, weights), line, FBOOK, weights)
