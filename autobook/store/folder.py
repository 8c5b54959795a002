"""A BOOKDIR: where its parts are, and reading them. Nothing here writes or locks."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from autobook.book.records import Record
from autobook.book.settings import Settings
from autobook.book.tree import Node
from autobook.errors import AutobookError, DamagedError
from autobook.go.grid import Line
from autobook.progress import tick
from autobook.store import shell
from autobook.store.codec import Logged, decode_node
from autobook.store.files import names_in, read_bounded
from autobook.store.locks import is_held, slot_path
from autobook.store.log import Applied, Damage, log_files, read_log

FORMAT_VERSION = 3
MAX_STATS_BYTES = 1 << 20
MAX_SETTINGS_BYTES = 1 << 16
SETTINGS_FILE = "book.json"
#: The format version of a book that Pachi's shell scripts built.
SHELL_FORMAT = 0
#: How a pack's name ends, and how its file starts.
PACK_SUFFIX, SQLITE = ".pack", b"SQLite format 3\0"

T = TypeVar("T")
#: How far to read each file of the log. None is to the end.
Limits = Mapping[str, Applied] | None


@dataclass
class Scan:
    """What a pass over the log has found."""

    damage: list[Damage] = field(default_factory=list)
    #: How far each file was read.
    logs: dict[str, Applied] = field(default_factory=dict)
    #: Only `Folder.contents` keeps them: each record once, by id.
    lines: dict[str, Logged] = field(default_factory=dict)

    @property
    def records(self) -> dict[str, Record]:
        return {record_id: line.record for record_id, line in self.lines.items()}


@dataclass
class Folder:
    path: Path
    settings: Settings
    version: int = FORMAT_VERSION
    #: Whether the log is known to hold no folders or environment values.
    is_scrubbed: bool = False
    #: An interrupted write that is taken as finished: the contents of files, by name.
    pending: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.is_shell = self.version == SHELL_FORMAT
        #: Before format 3 it was logged raw, and only the engine knew which words were secrets.
        self.keeps_stderr = self.version >= 3
        self.log_folder = self.path / "games"
        self.lock_folder = self.path / "locks"
        self.aside_folder = self.path / "set-aside"

    @classmethod
    def find(cls, path: Path) -> "Folder | None":
        """The book at `path`; None if there is room for a new one."""
        try:
            names = names_in(path)
        except FileNotFoundError:
            return None
        except NotADirectoryError:
            pack = "a pack, and this needs a BOOKDIR; `autobook merge PACK BOOKDIR` makes one"
            raise AutobookError(f"{path} is {pack if is_pack(path) else 'not a folder'}") from None
        # A book being created has its settings before anything but its locks. So look for them
        # after listing, and again before any refusal.
        if not (path / SETTINGS_FILE).exists():
            if names <= {"locks"} and all(
                p.suffix in (".lock", ".pulse") for p in path.glob("locks/*")
            ):
                return None
            if shell.is_shell_book(path):
                return cls(path, shell.SETTINGS, SHELL_FORMAT)
        if (path / SETTINGS_FILE).exists():
            return _with_settings(path / SETTINGS_FILE)
        if log_files(path / "games"):
            raise AutobookError(f"{path} has a log but no {SETTINGS_FILE}; restore that file")
        raise AutobookError(f"{path} is not a book: it holds other things, such as {min(names)!r}")

    @classmethod
    def open(cls, path: Path) -> "Folder":
        folder = cls.find(path)
        if folder is None:
            raise AutobookError(f"there is no book at {path}; `autobook build` makes one")
        return folder

    def require(self, wanted: Mapping[str, object]) -> None:
        self.settings.require(f"the book {self.path}", "the command line", **wanted)

    def stats_name(self, line: Line) -> str:
        names = self.settings.grid.names
        return "/".join([*(names[move] for move in line), "stats"])

    def read_file(self, name: str, limit: int = MAX_STATS_BYTES) -> bytes:
        return self.pending.get(name, "").encode() or read_bounded(f"{self.path}/{name}", limit)

    def read(self, line: Line) -> Node:
        text = self.read_file(name := self.stats_name(line))
        try:
            return decode_node(self.settings.grid, text)
        except DamagedError as error:
            raise DamagedError(f"{self.path / name} {error}") from None

    def scan(self, scan: Scan, limits: Limits = None) -> Iterator[Logged]:
        """Every line of the log, repeats included."""
        grid = self.settings.grid
        if self.is_shell:
            yield from (Logged.of(grid, record) for record in shell.read_counts(self.path))
            return
        for path in log_files(self.log_folder):
            reached = count = 0
            for item, end in read_log(grid, path, keep_stderr=self.keeps_stderr):
                tick()
                if limits is not None and end > limits.get(path.name, Applied()).end:
                    break
                if isinstance(item, Damage):
                    scan.damage.append(item)
                    reached = reached if item.torn else end
                else:
                    reached, count = end, count + 1
                    yield item
            scan.logs[path.name] = Applied.at(path, reached, count)

    def contents(self, limits: Limits = None) -> Scan:
        """Of two lines with one id, the least text stands."""
        found = Scan()
        for line in self.scan(found, limits):
            if line.text <= found.lines.get(line.record.id, line).text:
                found.lines[line.record.id] = line
        return found

    def aside_path(self, damage: Damage) -> Path:
        return self.aside_folder / f"{damage.path.name}.{damage.start}-{damage.end}"

    def unseen_damage(self, damage: list[Damage]) -> list[Damage]:
        """Damage that no repair has set aside yet."""
        return [d for d in damage if not d.torn and not self.aside_path(d).exists()]

    def has_writers(self) -> bool:
        return any(map(is_held, self.lock_folder.glob("worker-*.lock")))

    def live(self, reservations: Mapping[str, T]) -> dict[str, T]:
        """A reservation's name starts with its worker's slot, which a live worker has locked."""
        slots = {name.partition(" ")[0] for name in reservations}
        alive = {
            slot for slot in slots if slot.isdigit() and is_held(slot_path(self.lock_folder, slot))
        }
        return {
            name: each for name, each in reservations.items() if name.partition(" ")[0] in alive
        }


def encode_settings(settings: Settings) -> bytes:
    data = {"format": FORMAT_VERSION, **settings.as_dict(), "scrubbed": True}
    return (json.dumps(data, indent=2) + "\n").encode()


def is_pack(path: Path) -> bool:
    """By its name or its first bytes, so that a damaged one is not taken for an fbook."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == PACK_SUFFIX or file.read(len(SQLITE)) == SQLITE


def _with_settings(file: Path) -> Folder:
    try:
        data = json.loads(read_bounded(file, MAX_SETTINGS_BYTES))
        if data["format"] not in range(1, FORMAT_VERSION + 1):
            raise DamagedError(
                f"{file.parent} has format version {data['format']!r}, and this autobook reads up "
                f"to version {FORMAT_VERSION}; upgrade autobook"
            )
        settings = Settings(**{name: data[name] for name in Settings().as_dict()})
        return Folder(file.parent, settings, data["format"], bool(data.get("scrubbed")))
    except DamagedError:
        raise
    except KeyError as error:
        raise DamagedError(f"{file} is not a book's settings: it lacks {error}") from None
    except (ValueError, TypeError, RecursionError, AutobookError) as error:
        raise DamagedError(f"{file} is not a book's settings: {error}") from None
