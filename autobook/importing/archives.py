"""The files inside whatever the user names: folders and archives are opened, as a stream."""

import bz2
import copy
import gzip
import io
import lzma
import os
import re
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, Self, cast

from autobook.errors import RecordError
from autobook.store.files import is_stray

MAX_NESTING = 3
#: Game records compress about fivefold, and a collection of near-copies perhaps a hundredfold.
MAX_EXPANSION = 500
EXPANSION_ALLOWANCE = 64 << 20
#: A tar's long name or extended header, and a zip's index, are read whole.
MAX_TAR_HEADER_BYTES = 64 << 10
MAX_ZIP_INDEX_BYTES = 64 << 20
RECORD_SUFFIXES = (".sgf", ".sgfs", ".mgt", ".ob", ".fbook")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".tbz2", ".xz", ".txz")
READ_ERRORS = (
    OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError,
    NotImplementedError, UnicodeDecodeError,
    MemoryError,  # An xz header may ask for a dictionary of 4 GB.
)  # fmt: skip
_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_UNSUPPORTED = {b"7z\xbc\xaf": "7z", b"Rar!": "RAR"}
HEAD_BYTES = 4096
#: zipfile expands all the LZMA data that it reads at once, which may be 7,000 times as much.
_READ_BYTES = 8192
#: How an SGF record or an fbook starts, after any byte order mark, and without UTF-16's zeros.
_RECORD_START = re.compile(
    rb"[\xef\xbb\xbf\xfe\xff\s]*+(?:\(\s*+;?\s*+[A-Z][A-Za-z]*+\s*+\[|\(\s*+;\s*+[;(]"
    rb"|(?:#.*+\s*+)*+\d[\w \t/]*+\|[ \t]*+(?i:[A-T]\d|pass))"
)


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
        data = self._pending[: len(buffer)] or self._stream.read(min(len(buffer), _READ_BYTES))
        self._pending = self._pending[len(data) :]
        self._budget[0] -= len(data)
        if self._budget[0] < 0:
            raise ExpansionError
        buffer[: len(data)] = data
        return len(data)


def unreadable(error: BaseException) -> RecordError:
    if isinstance(error, MemoryError):
        return RecordError("too large", "unpacking it needs more memory than there is")
    return RecordError("unreadable file", getattr(error, "strerror", None) or str(error))


def input_files(path: Path, suffixes: tuple[str, ...] = RECORD_SUFFIXES) -> Iterator[InputFile]:
    """A file named outright is always read.

    Inside a folder or archive, its name must fit, or it must start as a record does.
    """
    if not path.is_dir():
        yield from _on_disk(path, suffixes, named=True)
        return
    errors: list[OSError] = []
    for folder, folders, names in os.walk(path, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not is_stray(name))
        for name in sorted(name for name in names if not is_stray(name)):
            file, fits = Path(folder, name), _fits(name, suffixes)
            # Opening a pipe would wait for ever. A broken link is reported as unreadable.
            if file.is_file() or (fits and not file.exists()):
                yield from _on_disk(file, suffixes, fits)
            else:
                yield _no_record(str(file))
    yield from (InputFile(str(error.filename), unreadable(error)) for error in errors)


def _fits(name: str, suffixes: tuple[str, ...]) -> bool:
    name = name.lower()
    return name.endswith(suffixes + ARCHIVE_SUFFIXES) or ".sgf." in name


def _no_record(name: str) -> InputFile:
    return InputFile(name, RecordError("not a record by its name"))


def _on_disk(path: Path, suffixes: tuple[str, ...], named: bool) -> Iterator[InputFile]:
    name = str(path)
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            size = status.st_size if stat.S_ISREG(status.st_mode) else 1 << 50
            budget = [EXPANSION_ALLOWANCE + MAX_EXPANSION * size]
            yield from _unpack(name, file, named, suffixes, budget, 0)
    except ExpansionError:
        yield InputFile(name, too_expansive())
    except RecordError as error:
        yield InputFile(name, error)
    except READ_ERRORS as error:
        yield InputFile(name, unreadable(error))


def too_expansive() -> RecordError:
    return RecordError("too large", f"the archive expands over {MAX_EXPANSION} times")


def _unpack(
    name: str,
    raw: IO[bytes],
    named: bool,
    suffixes: tuple[str, ...],
    budget: list[int],
    nesting: float,
) -> Iterator[InputFile]:
    """`named` says that the user named the file, or that its name fits."""
    limited = _LimitedReader(raw, budget)
    stream, head = io.BufferedReader(limited), limited.head
    opener = next((opener for magic, opener in _COMPRESSED.items() if head.startswith(magic)), None)
    is_zip, is_tar = head.startswith((b"PK\3\4", b"PK\5\6")), head[257:262] == b"ustar"
    if not named and not _RECORD_START.match(head.replace(b"\0", b"")):
        yield _no_record(name)
    elif kind := _UNSUPPORTED.get(head[:4]):
        yield InputFile(name, RecordError("unreadable file", f"unpack this {kind} archive first"))
    elif not (opener or is_zip or is_tar):
        yield InputFile(name, stream, head)
    elif nesting >= MAX_NESTING:
        yield InputFile(name, RecordError("too large", f"archives nest over {MAX_NESTING} deep"))
    elif opener:
        # A .tar.gz is two layers but one archive.
        yield from _unpack(name, opener(stream), True, suffixes, budget, nesting + 0.5)
    else:
        members = _zip_members(stream, raw, nesting) if is_zip else _tar_members(stream)
        for inner, content in members:
            if any(is_stray(part) for part in inner.split("/") if part.strip(".")):
                continue
            label, fits = f"{name}/{inner}", _fits(inner, suffixes)
            try:
                yield from _unpack(label, content(), fits, suffixes, budget, int(nesting) + 1)
            except RecordError as error:
                yield InputFile(label, error)
            except (*READ_ERRORS, RuntimeError) as error:  # zipfile's word for a password
                yield InputFile(label, unreadable(error))


Members = Iterator[tuple[str, Callable[[], IO[bytes]]]]


class _ZipSource:
    """Refuses zipfile's one large read, which is of the index."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > MAX_ZIP_INDEX_BYTES:
            raise RecordError("too large", f"a zip's index is over {MAX_ZIP_INDEX_BYTES >> 20} MB")
        return self._file.read(size)


def _zip_members(stream: IO[bytes], raw: IO[bytes], nesting: float) -> Members:
    with tempfile.TemporaryFile() as spool:
        # A zip's index is at its end, so one that arrives as a stream is spooled to disk.
        if nesting or not raw.seekable():
            shutil.copyfileobj(stream, spool)
            raw = spool
        with zipfile.ZipFile(cast("IO[bytes]", _ZipSource(raw))) as archive:
            for info in archive.infolist():
                if not info.filename.endswith("/"):
                    yield info.filename, partial(_open_member, archive, info)


def _open_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.compress_type != zipfile.ZIP_BZIP2:
        return archive.open(info)
    # zipfile would expand a kilobyte of bzip2 to a gigabyte in one step. bzip2 has its own CRC.
    stored = copy.copy(info)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, info.compress_size
    del stored.CRC
    return cast("IO[bytes]", bz2.open(archive.open(stored)))


class _TarHeader(tarfile.TarInfo):
    """tarfile reads a header of any size, and takes a damaged one for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except (tarfile.HeaderError, ValueError, RecursionError):
            raise RecordError(
                "unreadable file", "the tar archive is damaged or cut short"
            ) from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """The method that tarfile offers to subclasses, called before any data is read."""
        if self.type in b"LKxgX" and not 0 <= self.size <= MAX_TAR_HEADER_BYTES:
            raise RecordError("too large", f"a tar header is over {MAX_TAR_HEADER_BYTES >> 10} KB")
        return super()._proc_member(archive)  # type: ignore[misc]

    def _refuse_sparse(self, *_: object) -> None:
        raise RecordError("unreadable file", "unpack this tar archive of sparse files first")

    # These read a map of a file's holes, of any size.
    _proc_sparse = _proc_gnusparse_10 = _refuse_sparse


def _tar_members(stream: IO[bytes]) -> Members:
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_TarHeader) as archive:
        while member := archive.next():
            # Or it remembers every member and global header.
            archive.members.clear()  # type: ignore[attr-defined]
            archive.pax_headers = {}
            if member.isfile():
                yield (
                    member.name,
                    partial(cast("Callable[..., IO[bytes]]", archive.extractfile), member),
                )
    # A compressed stream's checksum is at its end.
    while stream.read(_READ_BYTES):
        pass
