"""The index by position: the graph's rows in SQLite, with how much of each log they hold.

It is derived, so it has no migrations: one that is unreadable or of another version is rebuilt.
It uses a rollback journal, because the write-ahead log does not work across a network mount.
"""

import contextlib
import errno
import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import msgspec

from autobook import __version__
from autobook.book.records import Declaration, Opinion, Played, Record, Unknown, Voided
from autobook.errors import DamagedError, LockError
from autobook.go.position import Key
from autobook.model.graph import PositionGraph, Row, SingleVisit
from autobook.model.overview import Overview
from autobook.model.stats import PositionStats
from autobook.store.codec import Logged, decode_record
from autobook.store.folder import Folder
from autobook.store.log import BATCH, Applied

INDEX_FILE = "index.sqlite"
#: Raise it when the tables, the rows or the back-up change.
INDEX_VERSION = 6
BUSY_SECONDS = 20.0
#: Rows that a writer keeps decoded between transactions.
CACHED_ROWS = 30_000
#: A transaction that changes more rows is part of an import, a merge or a replay.
BULK_ROWS = 2000
#: Kinds of record, beside the kinds of opinion. The ignored ones count for nothing.
GAME, DECLARATION, IGNORED, OTHER = "game", "declaration", "ignored", ""
_KINDS: dict[type[Record], str] = {Played: GAME, Voided: IGNORED, Unknown: IGNORED}

# `game` is set where one game alone has been: then `ply` is its move number, and `stats` is null.
# Otherwise `ply` is set only where there is advice.
_SCHEMA = """
CREATE TABLE header (header BLOB, overview BLOB);
CREATE TABLE records (number INTEGER PRIMARY KEY, hash INTEGER UNIQUE, kind TEXT, text BLOB);
CREATE TABLE positions (key INTEGER PRIMARY KEY, game TEXT, ply INTEGER, stats BLOB);
"""
_encode = msgspec.msgpack.Encoder().encode
_decode_stats = msgspec.msgpack.Decoder(PositionStats).decode


class IndexHeader(msgspec.Struct):
    #: The versions and the settings that the rows depend on.
    made_for: str
    logs: dict[str, Applied] = {}
    #: Lines that are not records: the file, start, end and problem of each.
    damage: list[tuple[str, int, int, str]] = []
    #: The boots of the hosts whose writes may not have reached the disk.
    boots: dict[str, str] = {}


def _hash(record_id: str) -> int:
    digest = hashlib.blake2b(record_id.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def _kind(record: Record) -> str:
    if isinstance(record, Opinion):
        return record.kind
    if isinstance(record, Declaration):
        return DECLARATION
    return _KINDS.get(type(record), OTHER)


@contextlib.contextmanager
def translated(path: Path | None) -> Iterator[None]:
    """A refused write gives OSError, a busy index LockError, and any other fault DamagedError."""
    name = str(path or "the temporary index")
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            raise _busy(path) from None
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):
            number = errno.ENOSPC if code == sqlite3.SQLITE_FULL else errno.EIO
            raise OSError(number, os.strerror(number), name) from None
        raise DamagedError(f"{name} is unusable ({error})") from None
    except (msgspec.DecodeError, TypeError) as error:
        raise DamagedError(f"{name} is unreadable ({error})") from None


def _busy(path: Path | None) -> LockError:
    return LockError(
        f"another process has kept {path} locked for {BUSY_SECONDS:g} seconds; if it is "
        "suspended, resume it or end it"
    )


def copy_database(
    source: sqlite3.Connection, target: sqlite3.Connection, path: Path | None
) -> None:
    """In one transaction. One of the two is the book's index, at `path`."""

    def give_up_if_busy(status: int, *_: int) -> None:
        # Python would try again for ever.
        if status == sqlite3.SQLITE_BUSY:
            raise _busy(path)

    source.backup(target, progress=give_up_if_busy)


class Index:
    """One connection, for one thread at a time. Use it inside `translated`."""

    def __init__(self, folder: Folder, path: Path | None, mode: str) -> None:
        """With no path it is temporary. `mode` is SQLite's: `ro`, `rw`, or `rwc` for a new one."""
        self.folder, self.path = folder, path
        self._made_for = f"{INDEX_VERSION} {__version__} {folder.settings.as_dict()}"
        self.connection = sqlite3.connect(
            f"{path.absolute().as_uri()}?mode={mode}" if path else "",
            timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True,
        )  # fmt: skip
        self._same_file = {_identity(path)} if path else set()
        if mode == "ro":
            self._same_file.add(None)
        self._seen_version: int | None = None
        self.connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF")
        if mode == "rwc":
            self.connection.executescript(_SCHEMA)
            empty = _encode(IndexHeader(self._made_for)), _encode(Overview())
            self.connection.execute("INSERT INTO header VALUES (?, ?)", empty)
        self.refresh()

    @property
    def is_replaced(self) -> bool:
        """A reader goes on with a deleted file, which spares it a replay in mid-game."""
        return self.path is not None and _identity(self.path) not in self._same_file

    def refresh(self) -> None:
        """Take in what other connections have written."""
        (version,) = self.connection.execute("PRAGMA data_version").fetchone()
        if version != self._seen_version:
            self.reload()
            self._seen_version = version

    def reload(self) -> None:
        header, overview = self.connection.execute("SELECT * FROM header").fetchone()
        self.header = msgspec.msgpack.decode(header, type=IndexHeader)
        if self.header.made_for != self._made_for:
            raise DamagedError(f"{self.path} was made by another version, or for other settings")
        overview = msgspec.msgpack.decode(overview, type=Overview)
        self.graph = PositionGraph(self.folder.settings, overview, self)

    def row(self, key: Key) -> Row | None:
        query = "SELECT game, ply, stats FROM positions WHERE key = ?"
        if (found := self.connection.execute(query, (key,)).fetchone()) is None:
            return None
        game, ply, stats = found
        return SingleVisit(game, ply) if stats is None else _decode_stats(stats)

    def texts(self, record_ids: Iterable[str]) -> dict[str, bytes]:
        """By id, for those of a batch of records that it holds."""
        ids = {_hash(each): each for each in record_ids}
        query = f"SELECT hash, text FROM records WHERE hash IN ({', '.join('?' * len(ids))})"
        return {ids[hashed]: text for hashed, text in self.connection.execute(query, [*ids])}

    def game(self, game_id: str) -> Played:
        query = "SELECT text FROM records WHERE hash = ?"
        (text,) = self.connection.execute(query, (_hash(game_id),)).fetchone() or [b""]
        record = decode_record(self.folder.settings.grid, text).record
        if not isinstance(record, Played):
            raise DamagedError(f"{self.path} takes the record {game_id} for a game")
        return record

    def page(self, kind: str | None, after: int) -> tuple[list[Record], int]:
        """The next records of a kind, or of all, and where to go on. No lock outlasts the call."""
        query = "SELECT number, text FROM records WHERE number > ? AND kind = coalesce(?, kind)"
        rows = self.connection.execute(f"{query} ORDER BY number LIMIT {BATCH}", (after, kind))
        found, grid = rows.fetchall(), self.folder.settings.grid
        return [decode_record(grid, text).record for _, text in found], found[-1][0] if found else 0

    def analysed(self) -> Iterator[list[Key]]:
        self.save_rows()
        query = "SELECT key FROM positions WHERE game IS NULL AND ply NOT NULL ORDER BY ply DESC"
        keys = iter([key for (key,) in self.connection.execute(query)])
        while batch := list(islice(keys, BATCH)):
            yield batch
            self.save_rows()

    def insert(self, lines: Iterable[Logged]) -> int:
        """Of two texts for one record the least stands. Returns how many rows changed."""
        return self.connection.executemany(
            "INSERT INTO records (hash, kind, text) VALUES (?, ?, ?) ON CONFLICT (hash) "
            "DO UPDATE SET kind = excluded.kind, text = excluded.text WHERE excluded.text < text",
            ((_hash(record.id), _kind(record), text) for record, text in lines),
        ).rowcount

    def save_rows(self) -> None:
        graph = self.graph

        def columns(key: Key) -> tuple[object, ...]:
            row = graph.rows[key]
            if isinstance(row, SingleVisit):
                return key, *graph.rows.pop(key), None  # type: ignore[misc]
            return key, None, len(row.line) if row.advice else None, _encode(row)

        rows = map(columns, sorted(graph.changed))
        self.connection.executemany("REPLACE INTO positions VALUES (?, ?, ?, ?)", rows)
        # A build comes back to the same rows. A bulk load does not, and would only fill the cache.
        if len(graph.rows) > CACHED_ROWS or len(graph.changed) > BULK_ROWS:
            graph.rows.clear()
        graph.changed.clear()

    @contextlib.contextmanager
    def writing(self, *, sync: bool = False) -> Iterator[None]:
        """One transaction, which holds the figures and how far they have followed the log."""
        execute = self.connection.execute
        if sync:
            execute("PRAGMA synchronous = FULL")
        execute("BEGIN IMMEDIATE")
        try:
            self.refresh()
            yield
            self.save_rows()
            header = _encode(self.header), _encode(self.graph.overview)
            execute("UPDATE header SET header = ?, overview = ?", header)
            execute("COMMIT")
        except BaseException:
            self._seen_version = None
            with contextlib.suppress(sqlite3.Error):
                execute("ROLLBACK")
            raise
        if sync:
            execute("PRAGMA synchronous = OFF")

    def copy(self) -> "Index":
        """A temporary one, which the caller closes."""
        copy = Index(self.folder, None, "rwc")
        copy_database(self.connection, copy.connection, self.path)
        copy.reload()
        return copy

    def close(self) -> None:
        self.connection.close()


def _identity(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None
