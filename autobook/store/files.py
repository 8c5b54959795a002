"""Every change that the store makes on disk, as steps that a crash cannot leave half done."""

import contextlib
import errno
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TypeVar

from autobook.errors import AutobookError, DamagedError

T = TypeVar("T")

WINDOWS = sys.platform == "win32"
#: Without it, Windows changes the line endings of what is written to a descriptor.
BINARY = getattr(os, "O_BINARY", 0)
#: How long another program may keep a file open that we need to change.
BUSY_SECONDS = 10.0
_OBTAIN_DIRECTORY = 0x2000
_LITTER = {
    "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information",
    "lost+found", "__macosx",
}  # fmt: skip


def is_stray(name: str) -> bool:
    """Litter from file managers, editors and file systems."""
    backup = name.endswith(("~", ".bak", ".swp", ".orig"))
    return backup or name[:1] in ".#" or name.lower() in _LITTER


def unlimited(path: Path | str) -> str:
    """The spelling that lifts Windows's limit of 260 characters, which a deep tree passes."""
    if not WINDOWS:
        return os.fspath(path)
    whole = os.path.abspath(path)  # noqa: PTH100
    if whole.startswith(("\\\\?\\", "\\\\.\\")):
        return whole
    return "\\\\?\\UNC" + whole[1:] if whole.startswith("\\\\") else "\\\\?\\" + whole


@contextlib.contextmanager
def naming_errors(path: Path) -> Iterator[Path]:
    """A failed write does not say which file it was to."""
    try:
        yield path
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def patiently(action: Callable[[], T], path: Path | str) -> T:
    """Windows refuses to replace, move or remove an open file, or to open one being replaced.

    Our readers, virus scanners and search indexers all hold files for a moment, so try again.
    """
    deadline, nap = time.monotonic() + BUSY_SECONDS, 0.001
    while True:
        try:
            return action()
        except PermissionError:
            if not WINDOWS:
                raise
            if time.monotonic() > deadline:
                problem = "another program keeps it open, or it is read-only"
                raise OSError(errno.EBUSY, problem, os.fspath(path)) from None
        time.sleep(nap)
        nap = min(0.02, nap * 2)


def move(source: Path | str, target: Path | str) -> None:
    """In one step, and over any file that is there."""
    patiently(lambda: os.replace(unlimited(source), unlimited(target)), target)  # noqa: PTH105


def remove(path: Path) -> None:
    patiently(lambda: Path(unlimited(path)).unlink(missing_ok=True), path)


def make_folder(path: Path) -> None:
    Path(unlimited(path)).mkdir(parents=True, exist_ok=True)


def read_bounded(path: Path | str, limit: int) -> bytes:
    """A file that is missing, or larger than any that we write, is damaged."""
    name = unlimited(path)

    def read() -> bytes:
        try:
            with open(name, "rb", buffering=0) as file:  # noqa: PTH123
                if (size := os.fstat(file.fileno()).st_size) > limit:
                    raise DamagedError(f"{Path(path)} is larger than the limit of {limit:,} bytes")
                return file.read(size)
        except OSError as error:
            if isinstance(error, FileNotFoundError | NotADirectoryError) or os.path.isdir(name):  # noqa: PTH112
                raise DamagedError(f"{Path(path)} is missing") from None
            raise

    return patiently(read, path)


def read_input(path: Path, limit: int) -> bytes:
    """A user's file, which may be a pipe."""
    with path.open("rb") as file:
        if len(data := file.read(limit + 1)) > limit:
            raise AutobookError(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def names_in(folder: Path) -> set[str]:
    """Without litter."""
    return {entry.name for entry in folder.iterdir() if not is_stray(entry.name)}


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def replace(path: Path | str, data: bytes, scratch: Path | str) -> None:
    """Readers see the old contents or the new. The caller must have `scratch` to itself."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | BINARY
    descriptor = os.open(unlimited(scratch), flags, 0o666)
    try:
        write_all(descriptor, data)
    finally:
        os.close(descriptor)
    move(scratch, path)


def sync_folder(folder: Path) -> None:
    """Windows syncs a folder only on some drives, and only if we may write to it."""
    with contextlib.suppress(OSError) if WINDOWS else contextlib.nullcontext():
        descriptor = os.open(folder, os.O_RDWR | _OBTAIN_DIRECTORY if WINDOWS else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def writing_durably(path: Path) -> Iterator[IO[bytes]]:
    """For what cannot be rebuilt. It is replaced whole or not at all, and survives a power cut."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with Path(unlimited(scratch)).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(scratch, path)
    finally:
        remove(scratch)
    sync_folder(path.parent)


def write_durably(path: Path, data: bytes) -> None:
    with writing_durably(path) as file:
        file.write(data)
