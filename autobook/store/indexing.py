"""Making an index equal the log: from nothing, or by following the log's new lines."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from autobook.book.records import games_in
from autobook.errors import DamagedError, RecountError
from autobook.go.grid import Grid
from autobook.progress import tick
from autobook.store.folder import Folder, Limits, Scan
from autobook.store.index import (
    BUSY_SECONDS,
    DECLARATION,
    IGNORED,
    INDEX_FILE,
    Index,
    copy_database,
    translated,
)
from autobook.store.locks import has_restarted, this_boot
from autobook.store.log import BATCH, Applied, Batch, Damage, log_files

#: Page cache while a whole index is built, in KiB.
BUILD_CACHE = 32_000
DRAFT_FILE = ".index.draft"
MAX_DAMAGE = 100


@contextlib.contextmanager
def closed_on_error(index: Index) -> Iterator[Index]:
    """Windows cannot replace a file that is open."""
    try:
        yield index
    except BaseException:
        index.close()
        raise


def build(folder: Folder, path: Path | None, limits: Limits = None) -> Index:
    index, scan = Index(folder, path, "rwc"), Scan()
    index.connection.executescript(f"PRAGMA cache_size = -{BUILD_CACHE}; PRAGMA journal_mode = OFF")
    with closed_on_error(index), index.writing():
        index.insert(folder.scan(scan, limits))
        for kind, take in ((DECLARATION, index.graph.declare), (None, index.graph.add)):
            records, after = index.page(kind, 0)
            while records:
                take(records)
                index.save_rows()
                tick()
                records, after = index.page(kind, after)
        index.header.logs = scan.logs
        _note_damage(index, scan.damage)
    return index


def rebuild(folder: Folder) -> None:
    """Under the book's lock. Readers see the old index or the new one, never a part."""
    path, draft = folder.path / INDEX_FILE, folder.path / DRAFT_FILE
    draft.unlink(missing_ok=True)
    draft.touch()  # SQLite would not say why it cannot.
    try:
        with translated(path), contextlib.closing(build(folder, draft)) as index:
            if _overwrite(path, index):
                return
            with index.writing(sync=True):
                pass
        # SQLite would roll the new file back by the old one's journal.
        path.unlink(missing_ok=True)
        Path(f"{path}-journal").unlink(missing_ok=True)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _overwrite(path: Path, fresh: Index) -> bool:
    """Windows cannot replace a file that a reader has open. False if there is no database."""
    address = f"{path.absolute().as_uri()}?mode=rw"
    with (
        contextlib.suppress(DamagedError),
        translated(path),
        contextlib.closing(sqlite3.connect(address, timeout=BUSY_SECONDS, uri=True)) as stored,
    ):
        copy_database(fresh.connection, stored, path)
        return True
    return False


def open_stored(folder: Folder, mode: str) -> Index:
    """The book's own index, which may be behind the log but does not contradict it."""
    with closed_on_error(Index(folder, folder.path / INDEX_FILE, mode)) as index:
        if has_restarted(index.header.boots):
            raise RecountError(f"{index.path} was being written when this host restarted")
        logs_behind(index)
    return index


def logs_behind(index: Index) -> dict[Path, int]:
    """The bytes that each log holds beyond the index, where there are any."""
    folder, applied = index.folder, index.header.logs
    logs = {log.name: log for log in log_files(folder.log_folder)}
    for name, (end, _, _) in applied.items():
        if end and not (name in logs and applied[name].matches(logs[name])):
            raise RecountError(f"{folder.log_folder / name} has changed")
    sizes = {
        log: log.stat().st_size - applied.get(log.name, Applied()).end for log in logs.values()
    }
    return {log: size for log, size in sizes.items() if size}


def follow(
    index: Index, logs: Iterable[Path], read: Callable[[Grid, Path, Applied], Batch]
) -> bool:
    """Apply the logs' new lines. True if any of them repeated a game."""
    repeats = False
    for log in logs:
        while True:
            applied = index.header.logs.get(log.name, Applied())
            batch = read(index.folder.settings.grid, log, applied)
            if batch.applied.end == applied.end:
                break
            if index.path:
                mark_writing(index, writing=True)
            with index.writing():
                records = [line.record for line in batch.lines]
                known = index.texts(record.id for record in records)
                new = {record.id: record for record in records if record.id not in known}
                repeats = repeats or games_in(new.values()) < games_in(records)
                if index.insert(batch.lines) != len(new):
                    raise RecountError("a record has come again in another spelling")
                index.graph.add(list(new.values()), tick)
                index.header.logs[log.name] = batch.applied
                _note_damage(index, batch.damage)
            if len(batch.lines) < BATCH:
                break
    return repeats


def _note_damage(index: Index, damage: list[Damage]) -> None:
    found = [
        (each.path.name, each.start, each.end, each.problem) for each in damage if not each.torn
    ]
    index.header.damage = sorted([*index.header.damage, *found])[-MAX_DAMAGE:]


def mark_writing(index: Index, *, writing: bool) -> None:
    """Other writes are not synced, so after a power cut an index with this mark is rebuilt."""
    index.refresh()
    boots = {host: boot for host, boot in index.header.boots.items() if host not in this_boot()}
    if writing:
        boots |= this_boot()
    if boots != index.header.boots:
        with index.writing(sync=True):
            index.header.boots = boots


def require_equal_to_replay(stored: Index) -> None:
    """DamagedError if it differs from a fresh index that has followed the log as far."""
    # How much of a voided game's text is hidden depends on the reader's environment.
    text = f"CASE kind WHEN '{IGNORED}' THEN '' ELSE text END"
    with contextlib.closing(build(stored.folder, None, stored.header.logs)) as fresh:
        if stored.graph.overview != fresh.graph.overview:
            raise DamagedError(f"{stored.path} has counts that disagree with the log")
        for table, query in (
            ("records", f"SELECT hash, kind, {text} FROM records ORDER BY hash"),
            ("positions", "SELECT * FROM positions ORDER BY key"),
        ):
            for ours, expected in zip_longest(
                *(i.connection.execute(query) for i in (stored, fresh))
            ):
                tick()
                if ours != expected:
                    raise DamagedError(f"{stored.path} has {table} that disagree with the log")
