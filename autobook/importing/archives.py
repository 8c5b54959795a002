"""The files inside whatever the user names: folders and archives are opened, as a stream."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, cast

from autobook.errors import RecordError
from autobook.store.files import is_stray

MAX_NESTING = 3
#: Game records compress about fivefold, and a collection of near-copies perhaps a hundredfold.
MAX_EXPANSION = 500
EXPANSION_ALLOWANCE = 64 << 20
RECORD_SUFFIXES = (".sgf", ".sgfs", ".mgt", ".fbook")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".tbz2", ".xz", ".txz")
READ_ERRORS = (
    OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError,
    NotImplementedError, UnicodeDecodeError,
)  # fmt: skip
_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_UNSUPPORTED = {b"7z\xbc\xaf": "7z", b"Rar!": "RAR"}
HEAD_BYTES = 4096


class InputFile(NamedTuple):
    name: str
    #: Valid only until the next file is asked for.
    content: "IO[bytes] | RecordError"
    head: bytes = b""


class ExpansionError(Exception):
    """Abandons a whole archive, from however deep inside it."""


class _LimitedReader(io.RawIOBase):
    """Counts what is unpacked from one file on disk, and gives back a head that was peeked at."""

    def __init__(self, stream: IO[bytes], budget: list[int]) -> None:
        self._stream, self._budget = stream, budget
        self._pending = self.head = stream.read(HEAD_BYTES)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pending[: len(buffer)] or self._stream.read(len(buffer))
        self._pending = self._pending[len(data) :]
        self._budget[0] -= len(data)
        if self._budget[0] < 0:
            raise ExpansionError
        buffer[: len(data)] = data
        return len(data)


def unreadable(error: BaseException) -> RecordError:
    return RecordError("unreadable file", getattr(error, "strerror", None) or str(error))


def input_files(path: Path) -> Iterator[InputFile]:
    """A file named outright is always read. Inside a folder or archive, its name must fit."""
    if not path.is_dir():
        yield from _on_disk(path)
        return
    errors: list[OSError] = []
    for folder, folders, names in os.walk(path, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not is_stray(name))
        for file in (Path(folder, name) for name in sorted(names) if not is_stray(name)):
            if _looks_useful(file.name) and (file.is_file() or not file.exists()):
                yield from _on_disk(file)
            else:
                yield InputFile(str(file), RecordError("not a record by its name"))
    yield from (InputFile(str(error.filename), unreadable(error)) for error in errors)


def _looks_useful(name: str) -> bool:
    name = name.lower()
    return name.endswith(RECORD_SUFFIXES + ARCHIVE_SUFFIXES) or ".sgf." in name


def _on_disk(path: Path) -> Iterator[InputFile]:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size if path.is_file() else 1 << 50
            yield from _unpack(str(path), file, [EXPANSION_ALLOWANCE + MAX_EXPANSION * size], 0)
    except ExpansionError:
        yield InputFile(str(path), too_expansive())
    except READ_ERRORS as error:
        yield InputFile(str(path), unreadable(error))


def too_expansive() -> RecordError:
    return RecordError("too large", f"the archive expands over {MAX_EXPANSION} times")


def _unpack(name: str, raw: IO[bytes], budget: list[int], nesting: float) -> Iterator[InputFile]:
    limited = _LimitedReader(raw, budget)
    stream, head = io.BufferedReader(limited), limited.head
    opener = next((opener for magic, opener in _COMPRESSED.items() if head.startswith(magic)), None)
    is_zip, is_tar = head.startswith((b"PK\3\4", b"PK\5\6")), head[257:262] == b"ustar"
    if kind := next((kind for magic, kind in _UNSUPPORTED.items() if head.startswith(magic)), None):
        yield InputFile(name, RecordError("unreadable file", f"unpack this {kind} archive first"))
    elif not (opener or is_zip or is_tar):
        yield InputFile(name, stream, head)
    elif nesting >= MAX_NESTING:
        yield InputFile(name, RecordError("too large", f"archives nest over {MAX_NESTING} deep"))
    elif opener:
        # A .tar.gz is two layers but one archive.
        yield from _unpack(name, opener(stream), budget, nesting + 0.5)
    else:
        members = _zip_members(stream, raw, nesting) if is_zip else _tar_members(stream)
        for inner, content in members:
            label = f"{name}/{inner}"
            if any(is_stray(part) for part in PurePosixPath(inner).parts if part != ".."):
                continue
            if not _looks_useful(inner):
                yield InputFile(label, RecordError("not a record by its name"))
                continue
            try:
                yield from _unpack(label, content(), budget, int(nesting) + 1)
            except (*READ_ERRORS, RuntimeError) as error:  # zipfile's word for a password
                yield InputFile(label, unreadable(error))


Members = Iterator[tuple[str, Callable[[], IO[bytes]]]]


def _zip_members(stream: IO[bytes], raw: IO[bytes], nesting: float) -> Members:
    with tempfile.TemporaryFile() as copy:
        # A zip's index is at its end, so one that arrives as a stream is spooled to disk.
        if nesting or not raw.seekable():
            shutil.copyfileobj(stream, copy)
            raw = copy
        with zipfile.ZipFile(raw) as archive:
            for info in archive.infolist():
                if not info.is_dir():
                    yield info.filename, partial(archive.open, info)


def _tar_members(stream: IO[bytes]) -> Members:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # Or it remembers every one.
            if member.isfile():
                yield (
                    member.name,
                    partial(cast("Callable[..., IO[bytes]]", archive.extractfile), member),
                )
