"""Making a folder ready to be written to: a new book, or one of an earlier format."""

import functools
import io
import shutil
import tarfile
from pathlib import Path

from autobook.book.settings import Settings
from autobook.store import shell
from autobook.store.codec import encode_record
from autobook.store.files import patiently, remove, sync_folder, unlimited, write_durably
from autobook.store.folder import FORMAT_VERSION, SETTINGS_FILE, Folder, encode_settings
from autobook.store.locks import Lock, require_locking

ORIGINAL = "shell-original.tar.gz"


def book_lock(folder: Path) -> Lock:
    return Lock(folder / "locks" / "book.lock")


def prepare(path: Path, settings: Settings) -> Folder:
    """The book at `path`. If another process creates it first, its settings stand."""
    existing = Folder.find(path)
    require_locking(path)
    if existing and existing.version == FORMAT_VERSION:
        existing.lock_folder.mkdir(exist_ok=True)
        return existing
    (path / "locks").mkdir(parents=True, exist_ok=True)
    with book_lock(path).held():
        folder = Folder.find(path)
        if folder is None:
            write_durably(path / SETTINGS_FILE, encode_settings(settings))
            sync_folder(path.resolve().parent)
        elif folder.is_shell:
            _convert(folder)
        elif folder.version != FORMAT_VERSION:
            # Older records stay as they are. Older programs must not meet the new ones.
            write_durably(path / SETTINGS_FILE, encode_settings(folder.settings))
    return Folder.open(path)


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
