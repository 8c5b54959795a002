"""Reading a suite of openings from a file or a folder."""

import io
from collections.abc import Iterator
from pathlib import Path

from autobook.errors import AutobookError
from autobook.formats import charsets
from autobook.formats.openings import Opening, read_sgf, read_text
from autobook.store.files import is_stray

MAX_BYTES = 64 << 20
SGF_SUFFIXES = (".sgf", ".sgfs")


def read_suite(path: Path) -> list[Opening]:
    """A text file, an SGF collection, or a folder of SGF files in the order of their names."""
    if not path.exists():
        raise AutobookError(f"there are no openings at {path}")
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if _is_sgf(file) and not is_stray(file.name))
    if not files:
        raise AutobookError(f"{path} holds no SGF files")
    suite = []
    for file in files:
        if not (openings := list(_read_file(file))):
            raise AutobookError(f"{file} holds no openings")
        suite += openings
    return suite


def _is_sgf(path: Path) -> bool:
    return path.suffix.lower() in SGF_SUFFIXES


def _read_file(path: Path) -> Iterator[Opening]:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise AutobookError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
    text = data.decode(charsets.of_file(data), errors="replace").replace("\ufeff", "")
    if _is_sgf(path) or text.lstrip().startswith("("):
        return read_sgf(str(path), io.BytesIO(data))
    return read_text(str(path), text)
