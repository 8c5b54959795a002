"""Reading one of KataGo's books in flat memory, through a temporary SQLite database."""

import sqlite3
from array import array
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path

from msgspec import msgpack
from msgspec.structs import replace

from autobook.book.analysis import MAX_VISITS, Identity
from autobook.book.records import ADVISOR, Opinion, Role, Source, Transposition, content_id
from autobook.book.settings import Settings
from autobook.errors import AutobookError, RecordError
from autobook.formats import katago_book as katago
from autobook.formats.katago_book import (
    Arrival,
    BackedUp,
    BookPosition,
    FileEntry,
    FurtherLine,
    damaged,
)
from autobook.go.rules import RULES
from autobook.importing.archives import FAULTS, InputFile, explained, input_files
from autobook.progress import tick

NAME = "KataGo's book"
_SUFFIXES = (".katabook", ".html", ".js")
#: A book is known by one of its first files. A style sheet or a note may come before it.
_FILES_TO_RECOGNISE = 8
#: The longest line of a `.katabook`, which bounds the memory for backing it up.
MAX_LINE_MOVES = 10_000
#: Of a page, or a line of a `.katabook`. A page with all 362 moves of 19x19 takes about 100 KB.
MAX_NODE_BYTES = 1 << 20

# Pages are stored as they come, and indexed afterwards by one sort.
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -8000;
CREATE TABLE entries (id INTEGER PRIMARY KEY, entry BLOB, backed_up BLOB);
CREATE TABLE nodes (key INTEGER, node BLOB);
CREATE TABLE arrivals (visits REAL, arrival BLOB);
CREATE TABLE visited (node INTEGER PRIMARY KEY);
CREATE TABLE positions (key INTEGER PRIMARY KEY);
CREATE TABLE records (line BLOB, record BLOB);
"""
_NODE, _ENTRY = msgpack.Decoder(katago.KatagoNode), msgpack.Decoder(FileEntry)
_RECORD: msgpack.Decoder[Opinion | Transposition] = msgpack.Decoder(Opinion | Transposition)
_VALUES, _ARRIVAL = msgpack.Decoder(BackedUp), msgpack.Decoder(Arrival)


def is_katago_book(path: Path) -> bool:
    """Whether this is a `.katabook`, a folder of pages, or an archive of either.

    It reads the start of the file, so a pipe is never taken for one.
    """
    if not path.is_file():
        return (path / "root" / "root.html").is_file()
    return any(
        katago.is_katabook(file.head) or katago.is_page(file.head) or katago.is_script(file.head)
        for file in islice(input_files(path, _SUFFIXES), _FILES_TO_RECOGNISE)
    )


@contextmanager
def open_katago_book(path: Path) -> Iterator["KatagoBook"]:
    try:
        # With no name, SQLite keeps the database in a temporary file that does not outlive us.
        with closing(sqlite3.connect("")) as database:
            yield KatagoBook(database, path)
    except sqlite3.IntegrityError:
        raise RecordError("several KataGo books", f"{path}: import one at a time") from None
    except sqlite3.OperationalError as error:
        raise AutobookError(f"cannot keep {path} in the temporary folder: {error}") from None


class KatagoBook:
    """It reads the whole source when it is made, and can then be walked once."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database, self._execute = database, database.execute
        self._script = b""
        self._katabook: katago.Katabook | None = None
        database.executescript(_SCHEMA)
        name = str(path)
        try:
            for file in input_files(path, _SUFFIXES):
                name = file.name
                self._load(file)
            name = str(path)
            if self._katabook:  # It says more than the pages beside it, which were made from it.
                self._execute("DELETE FROM nodes")
                self._back_up(self._katabook)
            elif not self._execute("SELECT 1 FROM nodes").fetchone():
                raise RecordError("not a KataGo book", "it has no .katabook file and no pages")
            self._execute("CREATE UNIQUE INDEX by_key ON nodes (key)")
            self._root = 0 if self._katabook else katago.ROOT_PAGE
            if (root := self._node(self._root)) is None:
                raise damaged("root/root.html is missing")
            self.header: katago.Header = (
                self._katabook.header if self._katabook else katago.pages_header(root, self._script)
            )
        except FAULTS as fault:
            error = explained(fault)
            raise RecordError(error.kind, f"{name}: {error.detail}") from None

    def _load(self, file: InputFile) -> None:
        name, content, head = file
        if isinstance(content, RecordError):
            if content.kind != "not a record by its name":
                raise content
        elif katago.is_page(head):
            stem = name.replace("\\", "/").rpartition("/")[2].partition(".")[0]
            node = katago.read_page(_bounded(content.read, "page"))
            self._store(katago.page_key(stem.encode(errors="replace")), node)
        elif katago.is_script(head):
            self._script = head
        elif katago.is_katabook(head):
            lines = iter(lambda: _bounded(content.readline, "line"), b"")
            self._katabook = katago.Katabook(next(lines))
            for entry in self._katabook.entries(lines):
                tick()
                row = entry.id, msgpack.encode(entry)
                self._execute("INSERT INTO entries VALUES (?, ?, NULL)", row)

    def _store(self, key: int, node: katago.KatagoNode) -> None:
        tick()
        self._execute("INSERT INTO nodes VALUES (?, ?)", (key, msgpack.encode(node)))

    def _node(self, key: int) -> katago.KatagoNode | None:
        found = self._execute("SELECT node FROM nodes WHERE key = ?", (key,)).fetchone()
        return _NODE.decode(found[0]) if found else None

    def _back_up(self, katabook: katago.Katabook) -> None:
        """Depth first, children before parents. The move that closes a cycle is left out."""
        path: dict[int, tuple[FileEntry, Iterator[int], dict[int, BackedUp]]] = {}

        def enter(node: int, siblings: dict[int, BackedUp]) -> None:
            query = "SELECT entry, backed_up FROM entries WHERE id = ?"
            packed, values = self._execute(query, (node,)).fetchone()
            if values:
                siblings[node] = _VALUES.decode(values)
            elif len(path) > MAX_LINE_MOVES:
                raise RecordError("too large", f"a line has over {MAX_LINE_MOVES:,} moves")
            elif node not in path:
                entry = _ENTRY.decode(packed)
                path[node] = entry, entry.children, {}

        enter(0, {})
        while path:
            entry, children, below = next(reversed(path.values()))
            if (child := next(children, None)) is not None:
                enter(child, below)
                continue
            node, values = katabook.backed_up(entry, below)
            self._store(entry.id, node)
            row = msgpack.encode(values), entry.id
            self._execute("UPDATE entries SET backed_up = ? WHERE id = ?", row)
            path.popitem()
            if path:
                next(reversed(path.values()))[2][entry.id] = values

    def positions(self, settings: Settings) -> Iterator[BookPosition | FurtherLine]:
        """Each position once, and each further line to one, shortest lines first.

        Lines are legal under `settings`, and no longer than its depth. Comparing the komi and the
        rules with `header` is left to the caller.
        """
        settings.require("the book", "KataGo's book", size=self.header.size, handicap=0)
        execute, done, missing = self._execute, 0, 0
        self._queue([(Arrival.start(settings, self._root), 0)])
        for depth in range(settings.depth + 1):
            (last,) = execute("SELECT max(rowid) FROM arrivals").fetchone()
            # KataGo tells apart positions that we take for one, such as those with another
            # history of ko. The one that it has searched most speaks for them.
            query = "SELECT arrival FROM arrivals WHERE rowid > ? AND rowid <= ?"
            for (packed,) in execute(f"{query} ORDER BY visits DESC, rowid", (done, last)):
                tick()
                arrival = _ARRIVAL.decode(packed)
                if not self._is_new("visited", arrival.node):
                    yield FurtherLine(arrival.line)
                elif node := self._node(arrival.node):
                    position, onward = katago.visit(settings, arrival, node)
                    if onward and depth < settings.depth:
                        self._queue(onward)
                    is_new = self._is_new("positions", arrival.position(settings).key)
                    yield position if is_new else FurtherLine(arrival.line)
                else:
                    missing += 1
            done = last
        if missing:
            raise damaged(f"pages that others link to are missing or damaged: {missing:,}")

    def _is_new(self, table: str, key: int) -> bool:
        return bool(self._execute(f"INSERT OR IGNORE INTO {table} VALUES (?)", (key,)).rowcount)

    def records(self, settings: Settings) -> tuple[Source, Iterator[Opinion | Transposition]]:
        """The book as an advisor, and its values. Any damage is found before this returns.

        They come in the order of their lines, so that neighbours share most of their back-up.
        """
        items = self.positions(settings)
        source = self._source(settings, root := next(items))
        records = (_record(item, source.id) for item in chain([root], items))
        rows = ((array("h", each.moves).tobytes(), msgpack.encode(each)) for each in records)
        self._database.executemany("INSERT INTO records VALUES (?, ?)", rows)
        ordered = self._execute("SELECT record FROM records ORDER BY line")
        return source, (_RECORD.decode(packed) for (packed,) in ordered)

    def _source(self, settings: Settings, root: object) -> Source:
        """The values at the root tell one edition from another."""
        source = Source.of(Role.ADVISOR, Identity(NAME, "", content_id(self.header, root)[:8]))
        if self.mismatch(settings):
            carried = content_id(source.id, settings.komi, settings.rules)[:8]
            return replace(source, id=carried, carried_from=source.id)
        return source

    def mismatch(self, settings: Settings) -> str | None:
        """How it is known to differ from the settings, if that changes its values."""
        komi, rules = self.header.komi, self.header.rules
        if komi is not None and komi != settings.komi:
            return f"komi {komi:g}, not {settings.komi:g}"
        if rules and RULES[rules].scoring != settings.ruleset.scoring:
            return f"{rules} rules, not {settings.rules}"
        return None

    def _queue(self, arrivals: list[tuple[Arrival, float]]) -> None:
        rows = [(visits, msgpack.encode(arrival)) for arrival, visits in arrivals]
        self._database.executemany("INSERT INTO arrivals VALUES (?, ?)", rows)


def _record(item: BookPosition | FurtherLine, source: str) -> Opinion | Transposition:
    if isinstance(item, FurtherLine):
        return Transposition(content_id("transposition", item.line), item.line)
    # One more digit than the pages have keeps the first-ranked move ahead.
    weights = {move: round(weight, 5) for move, weight in item.weights.items()}
    rates = {move: round(rate, 5) for move, rate in item.rates.items()}
    # A higher rate would be that of a move that the book cannot play, and would be credited to
    # letting the engine think.
    win_rate = max(rates.values(), default=round(item.win_rate, 5))
    effort = round(min(item.visits, MAX_VISITS))
    return Opinion(
        content_id(source, item.line, effort), item.line, ADVISOR, weights, source,
        win_rate, round(item.lead, 2), effort,
        error=item.error and round(item.error, 5), backed_up=True, rates=rates,
    )  # fmt: skip


def _bounded(read: Callable[[int], bytes], what: str) -> bytes:
    if len(data := read(MAX_NODE_BYTES + 1)) > MAX_NODE_BYTES:
        raise RecordError("too large", f"a {what} is over {MAX_NODE_BYTES >> 20} MB")
    return data
