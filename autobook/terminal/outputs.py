"""Writing a command's data to stdout or to files, without replacing anything that matters."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from autobook.errors import AutobookError

#: The names that each kind of folder keeps for itself, with everything below them. Other names
#: there are free, so an fbook may lie beside its book's log.
_OWN_NAMES = {
    "book": r"book\.json|state\.json|index\..*|stats|games|locks|set-aside|shell-original\..*"
    r"|pass|[a-t]\d\d?",
    "match": r"match\.(json|lock)|results\.jsonl|.*\.sgf",
    "run": r"run\.(json|lock)|games-\w+",
}


def require_free(path: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output file or folder that is an input, or part of any book, match or run.

    `inputs` are the files and folders that the command reads, books included. Call this before
    long work, so that a refusal comes at once. None and "-" stand for stdout.
    """
    if path is None or str(path) == "-":
        return
    sources = [each for each in inputs if each.exists()]
    # A link may lead into a book, and a book's own folders may be links that lead out of it.
    for spelling in (Path(os.path.realpath(path)), Path(os.path.abspath(path))):  # noqa: PTH100
        for member in (spelling, *spelling.parents):
            for kind in _kinds_of(member.parent, sources):
                if re.fullmatch(_OWN_NAMES[kind], member.name, re.IGNORECASE):
                    raise _refusal(path, f"it belongs to the {kind} in {member.parent}")
    if path.is_file() or path.is_dir():
        for source in sources:
            if any(each.exists() and each.samefile(path) for each in _files_of(source, path)):
                where = "the" if source.samefile(path) else "part of the"
                raise _refusal(path, f"it is {where} input {source}")


def require_writable(file: Path, inputs: Sequence[Path] = ()) -> None:
    """As `require_free`, for a file that is written only after long work."""
    require_free(file, inputs)
    # An input that does not exist yet is about to become a book.
    if file.is_dir() or any(
        not each.exists() and each.resolve() == file.resolve() for each in inputs
    ):
        raise _refusal(file, "it is a folder")
    if not (file.exists() or Path(os.path.realpath(file)).parent.is_dir()):
        raise _refusal(file, "its folder does not exist")


def _kinds_of(folder: Path, inputs: Iterable[Path] = ()) -> Iterator[str]:
    from autobook.store.shell import is_shell_book

    def holds(*names: str) -> bool:
        return any(os.path.isfile(folder / name) for name in names)  # noqa: PTH113

    if not os.path.isdir(folder):  # noqa: PTH112
        return
    # An input that is an empty folder is about to become a book.
    if (
        holds("book.json", "locks/book.lock")
        or (holds("stats") and is_shell_book(folder))
        or any(each.samefile(folder) and not any(folder.iterdir()) for each in inputs)
    ):
        yield "book"
    yield from (kind for kind in ("match", "run") if holds(f"{kind}.json", f"{kind}.lock"))


def _files_of(source: Path, output: Path) -> Iterator[Path]:
    """Everything in `source` that `output` might be."""
    yield source
    if not (source.is_dir() and output.is_file()):
        return
    if "book" not in _kinds_of(source):
        yield from source.rglob("*")
        return
    yield from source.glob("games/*")
    # Walking a large tree is slow, and only a hard link can hide one of its files.
    if output.stat().st_nlink > 1:
        for member in source.iterdir():
            if re.fullmatch(_OWN_NAMES["book"], member.name, re.IGNORECASE):
                yield from (member, *member.rglob("*"))


def _refusal(path: Path, reason: str) -> AutobookError:
    return AutobookError(f"cannot write {path}: {reason}")


def _encoded(data: str | bytes) -> bytes:
    return data.encode(errors="replace") if isinstance(data, str) else data


@contextlib.contextmanager
def delivering(output: Path | None, inputs: Iterable[Path] = ()) -> Iterator[IO[bytes]]:
    """A file is replaced whole or not at all. Its other hard links keep the old contents."""
    from autobook.store.files import writing_durably

    if output is None or str(output) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    require_writable(output, [each for each in inputs if each.exists()])
    is_device = output.exists() and not output.is_file()
    with (
        output.open("wb") if is_device else writing_durably(Path(os.path.realpath(output))) as file
    ):
        yield file


def deliver(data: str | bytes, output: Path | None, inputs: Iterable[Path] = ()) -> None:
    with delivering(output, inputs) as file:
        file.write(_encoded(data))


def deliver_files(
    files: Mapping[str, str | bytes], folder: Path, inputs: Iterable[Path] = ()
) -> None:
    """Add files to a folder, by name. If one is there with other contents, none is written."""
    require_free(folder, inputs)
    new = {}
    for name, data in files.items():
        path, contents = folder / name, _encoded(data)
        if not os.path.lexists(path):
            new[path] = contents
        elif not path.is_file() or path.read_bytes() != contents:
            raise _refusal(path, "another file has that name; choose an empty folder")
    require_free(next(iter(new), None))
    folder.mkdir(parents=True, exist_ok=True)
    for path, contents in new.items():
        with path.open("xb") as file:
            file.write(contents)
