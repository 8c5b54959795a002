"""Reading one of KataGo's books in flat memory, through a temporary SQLite database."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

from msgspec import msgpack
from msgspec.structs import replace

from autobook.book.analysis import MAX_VISITS, Identity
from autobook.book.records import ADVISOR, Opinion, Role, Source, Transposition, content_id
from autobook.book.settings import Settings
from autobook.errors import AutobookError, RecordError
from autobook.formats import katago_book as katago
from autobook.formats.katago_book import (
    MAX_NODE_BYTES,
    Arrival,
    BookPosition,
    Entry,
    FurtherLine,
    Header,
    Katabook,
    Node,
    Values,
    damaged,
)
from autobook.go.rules import RULES
from autobook.importing.archives import (
    READ_ERRORS,
    ExpansionError,
    input_files,
    too_expansive,
    unreadable,
)

NAME = "KataGo's book"
_SUFFIXES = (".katabook", ".html", ".js")
#: A book is known by one of its first files. A style sheet or a note may come before it.
_FILES_TO_RECOGNISE = 8
#: The longest line of a `.katabook`, which bounds the memory for backing it up.
MAX_LINE_MOVES = 10_000

# Pages are stored as they come, and indexed afterwards by one sort.
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE entries (id INTEGER PRIMARY KEY, entry BLOB);
CREATE TABLE backed_up (id INTEGER PRIMARY KEY, figures BLOB);
CREATE TABLE nodes (key INTEGER, node BLOB);
CREATE TABLE links (child INTEGER);
CREATE TABLE arrivals (visits REAL, arrival BLOB);
CREATE TABLE visited (node INTEGER PRIMARY KEY);
CREATE TABLE positions (key INTEGER PRIMARY KEY);
CREATE TABLE records (line BLOB, record BLOB);
"""
_NODE, _ENTRY = msgpack.Decoder(Node), msgpack.Decoder(Entry)
_RECORD: msgpack.Decoder[Opinion | Transposition] = msgpack.Decoder(Opinion | Transposition)
_VALUES, _ARRIVAL = msgpack.Decoder(Values), msgpack.Decoder(Arrival)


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


class KatagoBook:
    def __init__(self, database: sqlite3.Connection, header: Header, root: int) -> None:
        self._database, self._root = database, root
        self.header = header

    def positions(self, settings: Settings) -> Iterator[BookPosition | FurtherLine]:
        """Each position once, and each further line to one, shortest lines first.

        Lines are legal under `settings`, and no longer than its depth. Comparing the komi and the
        rules with `header` is left to the caller.
        """
        settings.require("the book", "KataGo's book", size=self.header.size, handicap=0)
        execute = self._database.execute
        for table in ("arrivals", "visited", "positions"):
            execute(f"DELETE FROM {table}")
        self._queue([(Arrival.start(settings, self._root), 0)])
        done = 0
        for depth in range(settings.depth + 1):
            (last,) = execute("SELECT max(rowid) FROM arrivals").fetchone()
            # KataGo tells apart positions that we take for one, such as those with another
            # history of ko. The one that it has searched most speaks for them.
            level = execute(
                "SELECT arrival FROM arrivals WHERE rowid > ? AND rowid <= ? "
                "ORDER BY visits DESC, rowid",
                (done, last),
            )
            for (packed,) in level:
                arrival = _ARRIVAL.decode(packed)
                if not execute(
                    "INSERT OR IGNORE INTO visited VALUES (?)", (arrival.node,)
                ).rowcount:
                    yield FurtherLine(arrival.line)
                    continue
                position, onward = katago.visit(
                    settings, arrival, _node(self._database, arrival.node)
                )
                if depth < settings.depth:
                    self._queue(onward)
                key = arrival.position(settings).key
                new = execute("INSERT OR IGNORE INTO positions VALUES (?)", (key,)).rowcount
                yield position if new else FurtherLine(arrival.line)
            done = last

    def records(
        self, settings: Settings, tick: Callable[[], None]
    ) -> tuple[Source, Iterator[Opinion | Transposition]]:
        """The book as an advisor, and its values. Any damage is found before this returns.

        They come in the order of their lines, so that neighbours share most of their back-up.
        """
        items = self.positions(settings)
        source = self._source(settings, root := next(items))

        def rows() -> Iterator[tuple[bytes, bytes]]:
            for item in chain([root], items):
                tick()
                order = b"".join([(move + 1).to_bytes(2) for move in item.line])
                yield order, msgpack.encode(_record(item, source.id))

        with _in_temporary_folder("the book"):
            self._database.execute("DELETE FROM records")
            self._database.executemany("INSERT INTO records VALUES (?, ?)", rows())
            ordered = self._database.execute("SELECT record FROM records ORDER BY line")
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


@contextmanager
def _in_temporary_folder(name: object) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise AutobookError(f"cannot keep {name} in the temporary folder: {error}") from None


@contextmanager
def open_katago_book(path: Path, tick: Callable[[], None] = lambda: None) -> Iterator[KatagoBook]:
    """Reads the whole source first, so that a cut one raises RecordError before any of it is used.

    `tick` is called for each node read.
    """
    # With no name, SQLite keeps the database in a temporary file that does not outlive us.
    with closing(sqlite3.connect("")) as database:
        with _in_temporary_folder(path):
            database.executescript(_SCHEMA)
            book = _load(database, path, tick)
        yield book


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        try:
            yield
        except ExpansionError:
            raise too_expansive() from None
        except READ_ERRORS as error:
            raise unreadable(error) from None
    except RecordError as error:
        raise RecordError(error.kind, f"{name}: {error.detail}") from None


def _load(database: sqlite3.Connection, path: Path, tick: Callable[[], None]) -> KatagoBook:
    script, katabook, pages = b"", None, 0
    for file in input_files(path, _SUFFIXES):
        with _naming(file.name):
            if isinstance(file.content, RecordError):
                if file.content.kind != "not a record by its name":
                    raise file.content
            elif katago.is_page(file.head):
                _load_page(database, file.name, file.content)
                pages += 1
                tick()
            elif katago.is_script(file.head):
                script = file.head
            elif katago.is_katabook(file.head):
                if katabook:
                    raise RecordError("several KataGo books", "import one at a time")
                katabook = _load_katabook(database, file.content, tick)
    with _naming(str(path)):
        if katabook:  # It says more than the pages beside it, which were made from it.
            database.execute("DELETE FROM nodes")
            _back_up(database, katabook)
            _index(database)
            return KatagoBook(database, katabook.header, 0)
        if not pages:
            raise RecordError("not a KataGo book", "it has no .katabook file and no pages")
        _index(database)
        _require_all_pages(database)
        header = katago.pages_header(_node(database, katago.ROOT_PAGE), script)
        return KatagoBook(database, header, katago.ROOT_PAGE)


def _node(database: sqlite3.Connection, key: int) -> Node:
    return _NODE.decode(
        database.execute("SELECT node FROM nodes WHERE key = ?", (key,)).fetchone()[0]
    )


def _index(database: sqlite3.Connection) -> None:
    try:
        database.execute("CREATE UNIQUE INDEX by_key ON nodes (key)")
    except sqlite3.IntegrityError:
        raise RecordError("several KataGo books", "import one at a time") from None


def _load_page(database: sqlite3.Connection, name: str, content: IO[bytes]) -> None:
    if len(page := content.read(MAX_NODE_BYTES + 1)) > MAX_NODE_BYTES:
        raise RecordError("too large", f"a page is over {MAX_NODE_BYTES >> 20} MB")
    node = katago.read_page(page)
    stem = name.replace("\\", "/").rpartition("/")[2].partition(".")[0]
    key = katago.page_key(stem.encode(errors="replace"))
    database.execute("INSERT INTO nodes VALUES (?, ?)", (key, msgpack.encode(node)))
    links = [(row.child,) for row in node.rows if row.child is not None]
    database.executemany("INSERT INTO links VALUES (?)", links)


def _require_all_pages(database: sqlite3.Connection) -> None:
    if not database.execute("SELECT 1 FROM nodes WHERE key = ?", (katago.ROOT_PAGE,)).fetchone():
        raise damaged("root/root.html is missing")
    (missing,) = database.execute(
        "SELECT count(DISTINCT child) FROM links WHERE child NOT IN (SELECT key FROM nodes)"
    ).fetchone()
    if missing:
        raise damaged(f"pages that others link to are missing or damaged: {missing:,}")


def _lines(content: IO[bytes]) -> Iterator[bytes]:
    for line in iter(partial(content.readline, MAX_NODE_BYTES + 1), b""):
        if len(line) > MAX_NODE_BYTES:
            raise RecordError("too large", f"a line is over {MAX_NODE_BYTES >> 20} MB")
        yield line


def _load_katabook(
    database: sqlite3.Connection, content: IO[bytes], tick: Callable[[], None]
) -> Katabook:
    lines = _lines(content)
    katabook = Katabook(next(lines))
    for entry in katabook.entries(lines):
        database.execute("INSERT INTO entries VALUES (?, ?)", (entry.id, msgpack.encode(entry)))
        tick()
    return katabook


def _back_up(database: sqlite3.Connection, katabook: Katabook) -> None:
    """Depth first, children before parents. The move that closes a cycle is left out."""

    def opened(node: int) -> tuple[Entry, Iterator[int], dict[int, Values]]:
        (packed,) = database.execute("SELECT entry FROM entries WHERE id = ?", (node,)).fetchone()
        entry = _ENTRY.decode(packed)
        return entry, (move.id for move in entry.mvs), {}

    path = {0: opened(0)}
    while path:
        entry, children, below = next(reversed(path.values()))
        if (child := next(children, None)) is None:
            node, values = katabook.backed_up(entry, below)
            database.execute("INSERT INTO nodes VALUES (?, ?)", (entry.id, msgpack.encode(node)))
            database.execute(
                "INSERT INTO backed_up VALUES (?, ?)", (entry.id, msgpack.encode(values))
            )
            path.popitem()
            if path:
                next(reversed(path.values()))[2][entry.id] = values
        elif known := database.execute(
            "SELECT figures FROM backed_up WHERE id = ?", (child,)
        ).fetchone():
            below[child] = _VALUES.decode(known[0])
        elif len(path) > MAX_LINE_MOVES:
            raise RecordError("too large", f"a line has over {MAX_LINE_MOVES:,} moves")
        elif child not in path:
            path[child] = opened(child)
