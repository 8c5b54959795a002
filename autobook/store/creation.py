"""Making a folder ready to be written to: a new book, or one of an earlier format."""

import functools
import io
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path

from autobook.book.settings import Settings
from autobook.errors import AutobookError
from autobook.progress import tick
from autobook.store import shell
from autobook.store.codec import encode_record
from autobook.store.files import (
    patiently,
    remove,
    sync_folder,
    unlimited,
    write_durably,
    writing_durably,
)
from autobook.store.folder import FORMAT_VERSION, SETTINGS_FILE, Folder, encode_settings
from autobook.store.locks import Lock, require_locking
from autobook.store.log import log_files, scrubbed_lines
from autobook.store.state import STATE_FILE, State, require_whole_log

ORIGINAL = "shell-original.tar.gz"


def book_lock(folder: Path) -> Lock:
    return Lock(folder / "locks" / "book.lock")


def prepare(path: Path, settings: Settings, *, repairing: bool = False) -> Folder:
    """The book at `path`. If another process creates it first, its settings stand."""
    existing = Folder.find(path)
    if existing and not repairing:
        require_whole_log(existing)
    require_locking(path)
    (path / "locks").mkdir(parents=True, exist_ok=True)
    if existing and existing.is_scrubbed:
        return existing
    with book_lock(path).held():
        folder = Folder.find(path)
        if folder is None:
            write_durably(path / SETTINGS_FILE, encode_settings(settings))
            sync_folder(path.resolve().parent)
        elif folder.is_shell:
            _convert(folder)
        elif not folder.is_scrubbed and not folder.has_writers():
            _scrub(folder)
        elif folder.version != FORMAT_VERSION:
            raise AutobookError(
                f"an earlier version of autobook is writing to {path}; end it first"
            )
    return Folder.open(path)


def _scrub(folder: Folder) -> None:
    """Rewrite the lines that quote folders or environment values. It can be run again."""
    for log in log_files(folder.log_folder):

        def lines(log: Path = log) -> Iterator[tuple[bytes, bytes]]:
            for pair in scrubbed_lines(folder.settings.grid, log, keep_stderr=folder.keeps_stderr):
                tick()
                yield pair

        if sum(old != new for old, new in lines()):
            # The tree has followed the log by offsets that are about to change.
            write_durably(folder.path / STATE_FILE, State(version=0).encode().encode())
            with writing_durably(log) as file:
                file.writelines(new for _, new in lines())
    write_durably(folder.path / SETTINGS_FILE, encode_settings(folder.settings))


def _convert(folder: Folder) -> None:
    """Until the settings are written it is still a shell book, so this can be run again."""
    path, records = folder.path, folder.contents().records.values()
    original = [path / "stats", *shell.move_folders(path).values()]
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for item in original:
            tar.add(unlimited(item), f"shell-original/{item.name}")
    write_durably(path / ORIGINAL, archive.getvalue())
    folder.log_folder.mkdir(exist_ok=True)
    lines = b"".join(encode_record(folder.settings.grid, record) + b"\n" for record in records)
    write_durably(folder.log_folder / "shell.jsonl", lines)
    write_durably(path / SETTINGS_FILE, encode_settings(folder.settings))
    remove(original[0])
    for item in original[1:]:
        patiently(functools.partial(shutil.rmtree, unlimited(item)), item)
