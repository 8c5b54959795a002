"""A pack: a whole book, or its likeliest positions, in one file. `docs/store.md` has the format.

It is an SQLite table of compressed blocks. Every block has a known place and a checksum, so
damage can give an error but never another move. A look-up reads one block.
"""

import bz2
import contextlib
import sqlite3
import struct
import threading
import zlib
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

from cachetools import LRUCache, cached
from msgspec import DecodeError, Raw, Struct, json

from autobook.book.records import Declaration, Played, Record
from autobook.book.settings import Settings
from autobook.errors import AutobookError, DamagedError
from autobook.go.position import Key, Position
from autobook.model.graph import PositionGraph, Row
from autobook.model.overview import Contribution, Overview
from autobook.model.stats import PositionStats
from autobook.model.weighting import Weighting
from autobook.progress import tick
from autobook.store.codec import Logged, decode_record, encode_record
from autobook.store.folder import SQLITE, Folder
from autobook.store.index import GAME
from autobook.store.pack_rows import Amount, Count, decode_row, encode_row
from autobook.store.reader import Reader

PACK_VERSION = 1
RECORDS_A_BLOCK = 128
#: Positions a block, on average. Larger blocks compress better, and smaller ones are read sooner.
WHOLE_BLOCK, PLAY_BLOCK = 32, 128
#: Unpacked.
MAX_BLOCK_BYTES = 64 << 20
#: A pack up to this size is checked whole when it is opened, which takes a few milliseconds.
CHECKED_BYTES = 8 << 20
#: Of unpacked positions. It holds about 200,000.
CACHED_BYTES = 80 << 20

_APPLICATION = b"AUTB"
#: From SQLite's file header: its name, page size, pages, user version and application.
_FILE_HEADER = struct.Struct(">16sH10xI28xI4x4s")
_SCHEMA = (
    "CREATE TABLE blocks (part TEXT, number INTEGER, checksum INTEGER, data BLOB, "
    "PRIMARY KEY (part, number))"
)
_HEAD, _POSITIONS = "head", "positions"
_FAULTS = (sqlite3.Error, DecodeError, ValueError, TypeError, IndexError, AutobookError)
_decode_block = json.Decoder(dict[Key, Raw]).decode


class _Totals(Struct):
    """Of the book that was packed."""

    games: Count
    #: By source: games, opinions, values, replies and positions.
    sources: dict[str, tuple[Count, Count, Count, Count, Count]]
    #: By advisor: the engine's colour, the lead, the advised moves, the games and their points.
    exits: dict[str, list[tuple[int, int, int, Count, Amount]]]
    scored_by: dict[str, Count]
    notes: dict[str, Count]
    engines: dict[str, Count]
    opponents: dict[str, Count]


class _Head(Struct):
    settings: dict[str, int | float | str]
    #: Whether it has all of the book's records and positions.
    whole: bool
    #: The lines of the log that say how to read the rest.
    declarations: list[str]
    totals: _Totals
    #: Part of every other block's checksum, so that blocks of two packs cannot mix.
    seal: int = 0
    #: How many each part has.
    blocks: dict[str, Count] = {}


def _records_part(kind: str) -> str:
    return f"records {kind}"


def _checksum(seal: int, part: str, number: int, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(f"{seal}/{part}/{number}".encode(errors="replace")))


def _size_of(block: dict[Key, Raw] | list[bytes]) -> int:
    """Roughly, with the objects that hold each text."""
    texts = block.values() if isinstance(block, dict) else block
    return sum(map(len, texts)) + 150 * len(block) + 1


class PackWriter:
    """Makes a new file. Add each kind of record once, and the positions once, and then finish."""

    def __init__(self, path: Path, settings: Settings, overview: Overview, *, whole: bool) -> None:
        texts = [encode_record(settings.grid, each).decode() for each in declarations(overview)]
        self._head = _Head(settings.as_dict(), whole, texts, _totals(overview))
        self._head.seal = zlib.crc32(json.encode(self._head))
        self._connection = sqlite3.connect(path, isolation_level=None)
        self._connection.executescript(
            "PRAGMA page_size = 512; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; "
            f"PRAGMA application_id = {int.from_bytes(_APPLICATION)}; "
            f"PRAGMA user_version = {PACK_VERSION}; {_SCHEMA}; BEGIN"
        )

    def _add(self, part: str, text: bytes, seal: int) -> None:
        if len(text) > MAX_BLOCK_BYTES:
            raise AutobookError(f"the book's {part} are too large for a pack")
        # bzip2 is a fifth smaller, and ten times as slow to unpack.
        data = zlib.compress(text) if self._head.whole else bz2.compress(text)
        number = self._head.blocks.get(part, 0)
        row = part, number, _checksum(seal, part, number, data), data
        self._connection.execute("INSERT INTO blocks VALUES (?, ?, ?, ?)", row)
        self._head.blocks[part] = number + 1

    def add_records(self, kind: str, texts: Iterable[bytes]) -> None:
        """`kind` is as for `Reader.records`."""
        texts = iter(texts)
        while block := list(islice(texts, RECORDS_A_BLOCK)):
            self._add(_records_part(kind), b"\n".join(block), self._head.seal)

    def add_positions(self, keys: Collection[Key], row: Callable[[Key], Row]) -> None:
        size = WHOLE_BLOCK if self._head.whole else PLAY_BLOCK
        # A key is the least of eight hashes, so only its low digits are evenly spread.
        blocks = [array("q") for _ in range(len(keys) // size + 1)]
        for key in keys:
            blocks[key % len(blocks)].append(key)
        for block in blocks:
            rows = {key: Raw(encode_row(row(key))) for key in sorted(block)}
            self._add(_POSITIONS, json.encode(rows), self._head.seal)

    def finish(self) -> None:
        self._add(_HEAD, json.encode(self._head), 0)
        self._connection.execute("COMMIT")

    def close(self) -> None:
        self._connection.close()


def declarations(overview: Overview) -> list[Declaration]:
    kinds = overview.sources, overview.decisions, overview.orders, overview.calibrations
    return [record for kind in kinds for record in kind.values()]


def _totals(overview: Overview) -> _Totals:
    sources = {
        source: (each.games, each.opinions, each.values, each.replies, each.positions)
        for source, each in overview.contributions.items()
    }
    exits = {
        advisor: [(*place, *results) for place, results in cells.items()]
        for advisor, cells in overview.exits.items()
    }
    named = overview.scored_by, overview.notes, overview.engines, overview.opponents
    return _Totals(overview.games, sources, exits, *named)


def _overview(settings: Settings, head: _Head) -> Overview:
    totals = head.totals
    overview = Overview(
        games=totals.games, scored_by=totals.scored_by, notes=totals.notes,
        engines=totals.engines, opponents=totals.opponents,
        contributions={source: Contribution(*each) for source, each in totals.sources.items()},
        exits={
            advisor: {cell[:3]: cell[3:] for cell in cells}
            for advisor, cells in totals.exits.items()
        },
    )  # fmt: skip
    for text in head.declarations:
        if isinstance(record := decode_record(settings.grid, text.encode()).record, Declaration):
            overview.declare(record)
    return overview


class Pack(Reader):
    """Reads as a BOOKDIR does. It opens the file alone, and only to read. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.RLock()
        self._require_readable()
        # An immutable database has no journal and takes no locks.
        self._connection = sqlite3.connect(
            f"{path.absolute().as_uri()}?mode=ro&immutable=1", check_same_thread=False, uri=True
        )
        self._positions = cached(LRUCache(CACHED_BYTES, _size_of))(self._read_positions)
        self._lines = cached(LRUCache(CACHED_BYTES // 4, _size_of))(self._read_lines)
        try:
            with self._checking():
                self._read_head()
            if path.stat().st_size <= CHECKED_BYTES:
                self.check()
        except BaseException:
            self.close()
            raise
        #: Its path is a file, so it has no tree, no locks and no games in flight.
        self.folder = Folder(path, self.settings)

    def _require_readable(self) -> None:
        path, size = self.path, self.path.stat().st_size
        with path.open("rb") as file:
            start = file.read(_FILE_HEADER.size)
        if not SQLITE.startswith(start[: len(SQLITE)]):
            raise DamagedError(f"{path} is not a pack: it does not start as one")
        if len(start) < _FILE_HEADER.size:
            raise DamagedError(f"{path} is cut short: it has only {size:,} bytes")
        _, page_size, pages, version, application = _FILE_HEADER.unpack(start)
        if application != _APPLICATION:
            raise DamagedError(f"{path} is not a pack, but another SQLite database")
        if version > PACK_VERSION:
            raise DamagedError(
                f"{path} has pack version {version}, and this autobook reads up to version "
                f"{PACK_VERSION}; upgrade autobook"
            )
        if size < page_size * pages:
            raise DamagedError(
                f"{path} is cut short: it has {size:,} of {page_size * pages:,} bytes"
            )

    def _read_head(self) -> None:
        execute = self._connection.execute
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_BLOCK_BYTES)
        execute("PRAGMA trusted_schema = OFF")
        execute("PRAGMA cell_size_check = ON")
        # A view in the table's place would run the file's own SQL.
        if execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL").fetchall() != [(_SCHEMA,)]:
            raise ValueError("its tables are not a pack's")
        self._seal = 0
        head = json.decode(self._unpacked(_HEAD, 0), type=_Head)
        self._seal, self._blocks, self.is_whole = head.seal, head.blocks, head.whole
        if not self._blocks.get(_POSITIONS):
            raise ValueError("it lists no positions")
        self.settings = Settings(**head.settings)  # type: ignore[arg-type]
        self._graph = PositionGraph(self.settings, _overview(self.settings, head), self)

    @contextlib.contextmanager
    def _checking(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except _FAULTS as error:
            raise DamagedError(f"{self.path} is damaged: {error}") from None

    def _stored(self, part: str, number: int) -> bytes:
        query = "SELECT checksum, data FROM blocks WHERE part = ? AND number = ?"
        if (found := self._connection.execute(query, (part, number)).fetchone()) is None:
            raise ValueError(f"block {number:,} of its {part} is missing")
        checksum, data = found
        if not isinstance(data, bytes) or checksum != _checksum(self._seal, part, number, data):
            raise ValueError(f"block {number:,} of its {part} fails its checksum")
        return data

    def _unpacked(self, part: str, number: int) -> bytes:
        data = self._stored(part, number)
        unpacker = bz2.BZ2Decompressor() if data.startswith(b"BZh") else zlib.decompressobj()
        try:
            text = unpacker.decompress(data, MAX_BLOCK_BYTES)
        except (zlib.error, OSError):
            raise ValueError(f"block {number:,} of its {part} cannot be unpacked") from None
        if not unpacker.eof:
            raise ValueError(f"block {number:,} of its {part} does not end within the limit")
        return text

    def _read_positions(self, number: int) -> dict[Key, Raw]:
        return _decode_block(self._unpacked(_POSITIONS, number))

    def _read_lines(self, part: str, number: int) -> list[bytes]:
        return self._unpacked(part, number).split(b"\n")

    def check(self) -> None:
        """Every block's checksum."""
        for part, blocks in self._blocks.items():
            for number in range(blocks):
                with self._checking():
                    self._stored(part, number)

    def row(self, key: Key) -> Row | None:
        text = self._positions(key % self._blocks[_POSITIONS]).get(key)
        return None if text is None else decode_row(self.settings, key, bytes(text))

    def holds(self, key: Key) -> bool:
        with self._checking():
            return key in self._positions(key % self._blocks[_POSITIONS])

    def game(self, game_id: str) -> Played:
        block, place = divmod(int(game_id), RECORDS_A_BLOCK)
        text = self._lines(_records_part(GAME), block)[place]
        if not isinstance(game := decode_record(self.settings.grid, text).record, Played):
            raise ValueError(f"its game {game_id} is not a game")
        return game

    def analysed(self) -> Iterable[list[Key]]:
        """Nothing is ever added to a pack, so nothing is backed up again."""
        return ()

    def find(self, position: Position) -> PositionStats:
        with self._checking():
            stats = self._graph.figures(position, self.row(position.key))
        # A row need not have the line that would say so.
        stats.to_move = position.to_move
        return stats

    def lines(self, kind: str | None = None) -> Iterator[Logged]:
        """Its records of a kind, or all, each with its line of the log."""
        for part, blocks in self._blocks.items():
            if part == _records_part(kind) if kind is not None else part != _POSITIONS:
                for number in range(blocks):
                    tick()
                    with self._checking():
                        texts = self._lines(part, number)
                        lines = [decode_record(self.settings.grid, text) for text in texts]
                    yield from lines

    def records(self, kind: str | None = None) -> Iterator[Record]:
        return (line.record for line in self.lines(kind))

    @property
    def weighting(self) -> Weighting:
        return self._graph.weighting

    @property
    def overview(self) -> Overview:
        return self._graph.overview

    def snapshot(self) -> Overview:
        return self.overview

    def refresh(self) -> None:
        """A pack never changes."""

    def warnings(self) -> list[str]:
        return []

    def close(self) -> None:
        with self._lock:
            self._connection.close()
