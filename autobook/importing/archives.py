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
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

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
_READ_ERRORS = (
    OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError,
    NotImplementedError, UnicodeDecodeError, RecordError,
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
_TAR_BLOCK = 512
#: A line of an extended tar header: its length, a key and a value.
_PAX = re.compile(rb"(?m)^\d+ (path|size|GNU\.sparse)[.\w]*=(.*)")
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


def _spend(budget: list[int], data: bytes) -> None:
    """`budget` holds the bytes that may still be unpacked from one file on disk."""
    budget[0] -= len(data)
    if budget[0] < 0:
        raise ExpansionError


class _LimitedReader(io.RawIOBase):
    """Gives back the head that was peeked at, and then the rest of the stream."""

    def __init__(self, head: bytes, stream: IO[bytes], budget: list[int]) -> None:
        self._pending, self._stream, self._budget = head, stream, budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pending[: len(buffer)] or self._stream.read(min(len(buffer), _READ_BYTES))
        self._pending = self._pending[len(data) :]
        _spend(self._budget, data)
        buffer[: len(data)] = data
        return len(data)


#: What reading an input can raise. `explained` words each.
FAULTS = (*_READ_ERRORS, ExpansionError)


def explained(error: BaseException) -> RecordError:
    if isinstance(error, RecordError):
        return error
    if isinstance(error, ExpansionError):
        return RecordError("too large", f"the archive expands over {MAX_EXPANSION} times")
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
    yield from (InputFile(str(error.filename), explained(error)) for error in errors)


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
    except FAULTS as error:
        yield InputFile(name, explained(error))


def _unpack(
    name: str,
    raw: IO[bytes],
    named: bool,
    suffixes: tuple[str, ...],
    budget: list[int],
    nesting: float,
) -> Iterator[InputFile]:
    """`named` says that the user named the file, or that its name fits."""
    head = raw.read(HEAD_BYTES)
    stream: IO[bytes] = io.BytesIO(head)
    if len(head) == HEAD_BYTES:
        stream = io.BufferedReader(_LimitedReader(head, raw, budget))
    else:
        _spend(budget, head)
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
            except (*_READ_ERRORS, RuntimeError) as error:  # zipfile's word for a password
                yield InputFile(label, explained(error))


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


def _tar_members(stream: IO[bytes]) -> Members:
    """tarfile reads a header of any size, takes a damaged one for the archive's end, and would
    take a fifth of the time of importing KataGo's pages."""
    extended: dict[bytes, bytes] = {}
    while (header := stream.read(_TAR_BLOCK)) != bytes(_TAR_BLOCK):
        try:
            name, kind, size = _tar_header(header)
            size = 0 if kind in b"123456" else int(extended.get(b"size", size))
        except ValueError:
            raise _damaged_tar() from None
        data = _Part(stream, size)
        if kind in b"LKxX":
            if size > MAX_TAR_HEADER_BYTES:
                raise RecordError(
                    "too large", f"a tar header is over {MAX_TAR_HEADER_BYTES >> 10} KB"
                )
            text = data.read(size)
            extended |= {b"path": text.rstrip(b"\0")} if kind == b"L" else dict(_PAX.findall(text))
        elif kind == b"S" or b"GNU.sparse" in extended:
            raise RecordError("unreadable file", "unpack this tar archive of sparse files first")
        else:
            name, extended = extended.get(b"path", name), {}
            if kind in b"07\0" and not name.endswith(b"/"):
                yield name.decode(errors="replace"), partial(cast, "IO[bytes]", data)
        while data.read(_READ_BYTES):
            pass
        stream.read(-size % _TAR_BLOCK)
    # A compressed stream's checksum is at its end.
    while stream.read(_READ_BYTES):
        pass


def _tar_header(header: bytes) -> tuple[bytes, bytes, int]:
    """A member's name, type and size, by POSIX's ustar layout. ValueError if it is damaged."""
    name, size, checksum, prefix = header[:100], header[124:136], header[148:156], header[345:500]
    # The checksum counts its own place as spaces.
    if len(header) < _TAR_BLOCK or int(checksum.strip(b" \0"), 8) != (
        sum(header) - sum(checksum) + sum(b" " * 8)
    ):
        raise ValueError
    name = name.partition(b"\0")[0]
    if header[257:263] == b"ustar\0" and prefix[0]:
        name = b"%s/%s" % (prefix.partition(b"\0")[0], name)
    # GNU tar writes a size of 8 GB or more in binary.
    count = int.from_bytes(size[1:]) if size[0] == 0x80 else int(size.strip(b" \0") or b"0", 8)
    return name, header[156:157], count


def _damaged_tar() -> RecordError:
    return RecordError("unreadable file", "the tar archive is damaged or cut short")


class _Part:
    """The next `size` bytes of a stream."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        if size < 0:
            raise _damaged_tar()
        self._stream, self._left = stream, size

    def read(self, size: int) -> bytes:
        size = min(size, self._left)
        self._left -= size
        if len(data := self._stream.read(size)) < size:
            raise _damaged_tar()
        return data
