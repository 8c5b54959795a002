"""A digest of what an engine really is: its command, and the contents of the files that it uses.

The files are those that the command names, those that they name in turn if they are text, and
those that the running processes show. Files that the engine writes are left out.
"""

import contextlib
import glob
import hashlib
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import psutil

import autobook
from autobook.engines.spec import WINDOWS, EngineSpec

#: File times come from a clock that may lag by this many seconds.
FILE_CLOCK_TICK = 0.02
#: Only a file this small is searched for the names of others.
MAX_SCRIPT_BYTES = 1 << 18
#: A wrapper may name a script that names a config that names a network.
MAX_NESTING = 4

#: To Pachi, `-t =10` is playouts and `-t 10` is seconds.
_PIECE = re.compile(r"(?:(?<!\w)[A-Za-z]:(?=[\\/])|^=)?[^=,:;]+")
_WORD = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|(>+|(?:\b[A-Za-z]:\\)?[^\s"'=,:;()<>|&\[\]]+)""")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_QUOTED = re.compile(
    r"""(?:(\w+)\s*[=:]\s*(?:\w+\()?)?["']([^"'\n]+)["'](\s*,\s*["'][wax]b?["'])?"""
)
_IMPORT = re.compile(r"^\s*(?:from|import)\s+([\w., ]+)", re.MULTILINE)
#: Whatever begins a path with a variable, as in `$HERE/net` and `%~dp0net`.
_VARIABLE_FOLDER = re.compile(r".*(?:[$%][^\\/]*[\\/]|%~dp0)|^[\\/]")
_OUTPUT_NAME = re.compile(r"(?i)(?:^|[._-])logs?(?:$|[._-])|\.(?:err|pid|sgf|lock|tmp)$")
_OUTPUT_KEY = re.compile(
    r"(?:(?<![A-Za-z])(?i:log|out|std(?:err|out)|pids?|tee)|Log|Out)"
    r"(?i:s|ging|put|file|dir|path)?(?![a-z])|^>"
)
_NEGATION = re.compile(r"^-*(?:no|disable|without)[_-]")
_DATA_KEY = re.compile(r"(?i)data|model|weight|net|pattern|config|checkpoint|python")
_LIBRARY_FOLDER = re.compile(
    r"(?i)^/(?:usr/(?!local/)|lib|System/|dev/)|^\w:\\windows\\|site-packages|lib-dynload"
)


def start_time() -> float:
    """Call it just before starting an engine. Whatever the engine writes has a later time."""
    now = time.time()
    time.sleep(FILE_CLOCK_TICK)
    return now


def fingerprint(spec: EngineSpec, pid: int, started: float) -> str:
    """For the engine that has been running as `pid` since `start_time` returned `started`."""
    folder, processes = Path(spec.folder or "").absolute(), _tree(pid)
    written = {Path(path) for each in processes for path, mode in _open_files(each) if mode != "r"}
    files = _Files(started, written)
    if spec.is_builtin:
        package = Path(autobook.__file__).parent
        sources = sorted([*package.glob("builtin/*.py"), *package.glob("go/*.py")])
        program = [autobook.__version__, *(_digest(path) for path in sources)]
    else:
        program = [files.add_program(Path(spec.arguments()[0]), folder)]
    command = [
        program,
        files.add_words(spec.words[1:], folder),
        [files.add_words(text.split(), folder) for text in spec.setup],
        [files.add_words([f"{name}={value}"], folder) for name, value in sorted(spec.environment)],
    ]
    for process in [] if spec.is_builtin else processes:
        with contextlib.suppress(psutil.Error, OSError):
            files.add_process(process)
    contents = sorted(set(files.digests.values()))
    return hashlib.sha256(json.dumps([command, contents]).encode()).hexdigest()


def _tree(pid: int) -> list[psutil.Process]:
    try:
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    except psutil.Error:
        return []


def _open_files(process: psutil.Process) -> list[tuple[str, str]]:
    """Paths and modes. On Windows psutil gives no modes, and under Wine asking disables Ctrl-C."""
    with contextlib.suppress(psutil.Error, OSError):
        files = [] if WINDOWS else process.open_files()
        return [(each.path, getattr(each, "mode", "r")) for each in files]
    return []


def _says(pattern: re.Pattern[str], key: str) -> bool:
    """Of an option or a setting, and not of a path such as `out/bot`."""
    return not re.search(r"[\\/]", key) and bool(pattern.search(key))


def _looks_like_a_log(path: Path, key: str) -> bool:
    """For files that are written only later, in a game. An input may follow `--no-log`."""
    if (_says(_OUTPUT_KEY, key) and not _says(_NEGATION, key)) or _OUTPUT_NAME.search(path.name):
        with contextlib.suppress(OSError), path.open("rb") as file:
            return b"\0" not in file.read(MAX_SCRIPT_BYTES)
    return False


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(256)
def _large_digest(path: Path, size: int, changed: int) -> str:
    """Engines often share a network, and it is then read once."""
    return _digest(path)


class _Files:
    def __init__(self, started: float, written: set[Path]) -> None:
        self._started, self._written = started, written
        self.digests: dict[Path, str] = {}

    def add_program(self, path: Path, folder: Path) -> str:
        """It counts even if it is new, since a wrapper may have compiled it."""
        return self._read(path.resolve(), folder, 0)

    def add_process(self, process: psutil.Process) -> None:
        folder = Path(process.cwd())
        self.add_program(Path(process.exe()), folder)
        self.add_words(process.cmdline()[1:], folder)
        paths = [path for path, _ in _open_files(process)]
        if hasattr(process, "memory_maps"):  # macOS has none.
            paths += [each.path for each in process.memory_maps()]
        for path in paths:
            if not _LIBRARY_FOLDER.search(path):
                self._add(Path(path), "", folder, MAX_NESTING)

    def add_words(self, words: Sequence[str], folder: Path) -> list[str]:
        """Returns their pieces, with each path replaced by what does not depend on its place."""
        pieces, key = [], ""
        for piece in (piece for word in words for piece in _PIECE.findall(word)):
            path = folder / os.path.expanduser(piece)  # noqa: PTH111
            if key == "-m":
                self._add_module(piece, folder, folder, 0)
            if digest := self._add(path, key, folder, 0):
                pieces.append(digest)
            elif os.path.isdir(path) and _says(_DATA_KEY, key):  # noqa: PTH112
                pieces.append(self._add_folder(path, folder))
            else:
                # A path that is not here may be on another machine, and then all of it matters.
                pieces.append(path.name if os.path.isdir(path.parent) else piece)  # noqa: PTH112
                if _says(_DATA_KEY, key):
                    self._add_parts(path, folder)
                if " " in piece:
                    self._add_names(piece, folder, folder, 0)
            key = piece
        return pieces

    def _add_folder(self, path: Path, folder: Path) -> str:
        """The files directly in it, unless the user works there and so keeps other things in it."""
        with contextlib.suppress(OSError):
            if not any(each.is_relative_to(path.resolve()) for each in (folder, Path.cwd())):
                digests = (self._add(each, "", folder, MAX_NESTING) for each in path.iterdir())
                return " ".join(sorted(filter(None, digests)))
        return ""

    def _add_parts(self, prefix: Path, folder: Path) -> None:
        """A TensorFlow checkpoint `ckpt` is the files `ckpt.index` and `ckpt.data-00000`."""
        with contextlib.suppress(OSError, ValueError):
            for ending in ("index", "meta", "data-*"):
                for path in prefix.parent.glob(f"{glob.escape(prefix.name)}.{ending}"):
                    self._add(path, "", folder, MAX_NESTING)

    def _add(self, path: Path, key: str, folder: Path, depth: int) -> str:
        """The digest of an input file, and else "". `key` is the word before its name."""
        try:
            status = path.stat()
        except (OSError, ValueError):
            return ""
        if not status.st_size or not path.is_file() or (path := path.resolve()) in self._written:
            return ""
        is_new = self._started < status.st_mtime <= time.time()
        return "" if is_new or _looks_like_a_log(path, key) else self._read(path, folder, depth)

    def _read(self, path: Path, folder: Path, depth: int) -> str:
        if path in self.digests:
            return self.digests[path]
        try:
            status = path.stat()
            if status.st_size > MAX_SCRIPT_BYTES:
                self.digests[path] = _large_digest(path, status.st_size, status.st_mtime_ns)
                return self.digests[path]
            data = path.read_bytes()
        except OSError:
            return ""
        self.digests[path] = hashlib.sha256(data).hexdigest()
        if depth < MAX_NESTING and b"\0" not in data:
            text = _COMMENT.sub("", data.decode(errors="replace"))
            add = self._add_python_names if path.suffix == ".py" else self._add_names
            add(text, path.parent, folder, depth + 1)
        return self.digests[path]

    def _add_names(self, text: str, beside: Path, folder: Path, depth: int) -> None:
        for line in text.splitlines():
            key = ""
            for word in _words(line):
                self._add_named(word, key, beside, folder, depth)
                key = key if word == "-a" else word  # As in `tee -a FILE`.

    def _add_python_names(self, text: str, beside: Path, folder: Path, depth: int) -> None:
        for key, name, is_written in _QUOTED.findall(text):
            if not is_written:
                self._add_named(name, key, beside, folder, depth)
        for imported in _IMPORT.findall(text):
            names = re.findall(r"[\w.]+", imported)
            # In `from lib import search`, lib may be a folder with no `__init__.py`.
            for name in (*names, *(f"{names[0]}.{each}" for each in names[1:])):
                self._add_module(name, beside, folder, depth - 1)

    def _add_module(self, name: str, beside: Path, folder: Path, depth: int) -> None:
        top = beside / name.lstrip(".").partition(".")[0]
        is_package = top != beside and os.path.isfile(top / "__init__.py")  # noqa: PTH113
        module = beside / f"{name.lstrip('.').replace('.', '/')}.py"
        for path in sorted(top.rglob("*.py")) if is_package else [module]:
            self._add(path, "", folder, depth)

    def _add_named(self, name: str, key: str, beside: Path, folder: Path, depth: int) -> None:
        """A name may start at the working folder, or beside the file that holds it."""
        name = os.path.expanduser(os.path.expandvars(name))  # noqa: PTH111
        for path in {folder / name, beside / name, beside / _VARIABLE_FOLDER.sub("", name)}:
            self._add(path, key, folder, depth)


def _words(line: str) -> Iterator[str]:
    """Quoted text may be one name with spaces, or a whole command."""
    for double, single, bare in _WORD.findall(line):
        if quoted := double or single:
            yield quoted
            yield from _words(quoted) if " " in quoted or "=" in quoted else ()
        else:
            yield bare
