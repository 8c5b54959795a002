"""Every change that the store makes on disk, as steps that a crash cannot leave half done."""

import os
from pathlib import Path

from autobook.errors import DamagedError


def is_stray(name: str) -> bool:
    """Litter from file managers, editors and file systems."""
    litter = ("Thumbs.db", "desktop.ini", "lost+found", "__MACOSX")
    return name in litter or name[:1] in ".#" or name.endswith(("~", ".bak", ".swp", ".orig"))


def read_bounded(path: Path | str, limit: int) -> bytes:
    """A file that is missing, or larger than any that we write, is damaged."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            if (size := os.fstat(file.fileno()).st_size) > limit:
                raise DamagedError(f"{path} is larger than the limit of {limit:,} bytes")
            return file.read(size)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise DamagedError(f"{path} is missing") from None


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def replace(path: Path | str, data: bytes, scratch: Path | str, *, sync: bool = False) -> None:
    """Readers see the old contents or the new. The caller must have `scratch` to itself."""
    descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    try:
        write_all(descriptor, data)
        if sync:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
    os.replace(scratch, path)  # noqa: PTH105


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_durably(path: Path, data: bytes) -> None:
    """For what cannot be rebuilt: the contents and the name both survive a power cut."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        replace(path, data, scratch, sync=True)
    finally:
        scratch.unlink(missing_ok=True)
    sync_folder(path.parent)
