"""`import`: reads every input file, and accounts for every game in it."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from autobook.book.records import Record
from autobook.book.repertoire import Entry, Replayer, suggestion
from autobook.book.settings import Settings
from autobook.errors import AutobookError, RecordError
from autobook.formats import charsets, fbook
from autobook.formats.sgf_read import SgfGame, read_game
from autobook.formats.sgf_split import GameText, split_games
from autobook.formats.sgf_tree import SgfTree
from autobook.importing.archives import FAULTS, InputFile, explained, input_files
from autobook.importing.conversion import Filters, convert, readable_komi, require_komi
from autobook.progress import tick

#: A new book takes the settings that are commonest in this many records.
SAMPLE = 300
#: What a match keeps beside its games.
_MATCH_FILES = ("match.json", "match.lock", "results.jsonl", "report.json")
_FBOOK_LINE = re.compile(r"^[\w \t/\ufeff]*\|[ \t]*(?:[A-T]\d|pass)", re.MULTILINE | re.IGNORECASE)

Content = SgfGame | SgfTree | fbook.Fbook
#: Where it came from, and what was there.
Item = tuple[str, Content | RecordError]
#: Is told where each unusable record is, and why.
Skip = Callable[[str, RecordError], None]


def read_items(
    paths: Sequence[Path], encoding: str | None, *, trees: bool = False
) -> Iterator[Item]:
    """With `trees`, SGF is read with its variations. A wrong path or charset fails at once."""
    for path in paths:
        if not path.exists():
            raise AutobookError(f"there is no file or folder {path}")
    codec = None if encoding is None else charsets.named(encoding)

    def items() -> Iterator[Item]:
        for file in chain.from_iterable(map(input_files, paths)):
            try:
                for item in _items_of(file, codec, SgfTree if trees else read_game):
                    tick()
                    yield item
            except FAULTS as error:
                if Path(file.name).name not in _MATCH_FILES:
                    yield file.name, explained(error)

    return items()


def _is_fbook(file: InputFile, encoding: str | None) -> bool:
    if file.name.lower().endswith(".fbook"):
        return True
    if b"|" not in file.head:
        return False
    head = file.head.decode(encoding or charsets.of_file(file.head), errors="replace")
    return bool(_FBOOK_LINE.search(head)) and not re.search(r"\(\s*;", head)


def _items_of(
    file: InputFile, encoding: str | None, read: Callable[[GameText], Content]
) -> Iterator[Item]:
    name, content, head = file
    if isinstance(content, RecordError):
        raise content
    try:
        # Python's utf-16 and utf-32 refuse a stream that has no byte order mark.
        codecs.getincrementaldecoder(encoding or "utf-8")("replace").decode(head)
    except UnicodeError as error:
        raise RecordError("unreadable file", f"{error}; try --encoding {encoding}-le") from None
    if _is_fbook(file, encoding):
        data = content.read(fbook.MAX_BYTES + 1)
        try:
            yield name, fbook.Fbook(name, data, encoding)
        except AutobookError as error:
            raise RecordError("too large", str(error)) from None
        return
    number = 0
    for number, game in enumerate(split_games(content, encoding), 1):
        try:
            yield f"{name}, game {number}", game if isinstance(game, RecordError) else read(game)
        except RecordError as error:
            yield f"{name}, game {number}", error
    if not number:
        kind = RecordError if charsets.is_plain_ascii(head) else charsets.CharsetDoubtError
        raise kind("not SGF", "" if head else "the file is empty")


def settings_for(
    items: Iterator[Item], wanted: Mapping[str, Any], any_komi: bool
) -> tuple[Settings, Iterator[Item]]:
    """A new book's settings: what the user gave, and the rest from the first records."""
    sample, held = list[Item](), 0
    while len(sample) < SAMPLE and held <= fbook.MAX_BYTES and (item := next(items, None)):
        sample.append(item)
        held += len(item[1].data) if isinstance(item[1], fbook.Fbook) else 0
    games = [item for _, item in sample if isinstance(item, SgfGame)]
    games += [item.opening for _, item in sample if isinstance(item, SgfTree)]
    books = [item for _, item in sample if isinstance(item, fbook.Fbook)]
    chosen = dict(wanted)
    readers: dict[str, Callable[[SgfGame], object]] = {
        "size": lambda game: game.size,
        "handicap": lambda game: len(game.stones),
        "komi": lambda game: None if any_komi or game.is_nogo else readable_komi(game),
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


def converted(
    items: Iterable[Item], settings: Settings, filters: Filters, skip: Skip
) -> Iterator[tuple[str, Content, Record]]:
    """Every record that suits the book, with where and what it came from."""
    for where, item in items:
        try:
            if isinstance(item, RecordError):
                raise item
            if isinstance(item, SgfGame):
                yield where, item, convert(item, settings, filters)
                continue
            if isinstance(item, SgfTree):
                entries = _variations(item, settings, filters)
            else:
                entries = _lines(item, settings, filters)
            for entry in entries:
                if isinstance(entry, RecordError):
                    skip(where, entry)
                else:
                    yield where, item, suggestion(settings, entry)
        except RecordError as error:
            skip(where, error)


def _variations(
    tree: SgfTree, settings: Settings, filters: Filters
) -> Iterator[Entry | RecordError]:
    """A tree that states no komi is taken, as an fbook is."""
    tree.opening.onto(settings)
    if settings.ruleset.counted and not filters.any_komi:
        require_komi(tree.opening.komi, settings)
    choice = None
    for choice in tree.choices(settings, filters.colours):
        yield choice if isinstance(choice, RecordError) else Entry(*choice)
    if choice is None:
        raise RecordError("too few moves", "0")


def _lines(
    book: fbook.Fbook, settings: Settings, filters: Filters
) -> Iterator[Entry | RecordError]:
    try:
        book.require_game(settings)
    except AutobookError as error:
        raise RecordError("another game", str(error)) from None
    if not filters.any_komi:
        require_komi(book.stated(settings.size).get("komi"), settings)
    replayer = Replayer(settings)
    for row in book.rows():
        if not row.replies:
            yield RecordError("unreadable fbook line", str(book.format_error(row)))
        elif (row.size, row.handicap) != (settings.size, settings.handicap):
            detail = f"line {row.number}: size {row.size}, handicap {row.handicap}"
            yield RecordError("fbook line for another size or handicap", detail)
        else:
            try:
                yield book.entry(replayer, row)[1]
            except AutobookError as error:
                yield RecordError("illegal fbook line", str(error))
