"""A BOOKDIR: where its parts are, and reading them. Nothing here writes or locks."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from autobook.book.records import Record
from autobook.book.settings import Settings
from autobook.book.tree import Node
from autobook.errors import AutobookError, DamagedError
from autobook.go.grid import Line
from autobook.store import shell
from autobook.store.codec import Logged, decode_node
from autobook.store.files import is_stray, read_bounded
from autobook.store.locks import is_held, slot_path
from autobook.store.log import Damage, log_files, read_log

FORMAT_VERSION = 3
MAX_STATS_BYTES = 1 << 20
MAX_SETTINGS_BYTES = 1 << 16
SETTINGS_FILE = "book.json"
#: The format version of a book that Pachi's shell scripts built.
SHELL_FORMAT = 0

T = TypeVar("T")
#: Called for each step of long work. It may raise, to stop the work.
Tick = Callable[[], None]


def no_progress() -> None:
    pass


@dataclass
class Scan:
    """What a pass over the log has found, beside the records."""

    damage: list[Damage] = field(default_factory=list)
    #: How far each file was read, and how many records it held.
    ends: dict[str, tuple[int, int]] = field(default_factory=dict)


@dataclass
class Contents(Scan):
    records: dict[str, Record] = field(default_factory=dict)


class Folder:
    def __init__(
        self, path: Path, settings: Settings, version: int = FORMAT_VERSION, scrubbed: bool = False
    ) -> None:
        self.path, self.settings, self.version = path, settings, version
        #: Whether the log is known to hold no folders or environment values.
        self.is_scrubbed = scrubbed
        #: Before format 3 it was logged raw, and only the engine knew which words were secrets.
        self.keeps_stderr = version >= 3
        self.is_shell = version == SHELL_FORMAT
        self.log_folder = path / "games"
        self.lock_folder = path / "locks"
        self.aside_folder = path / "set-aside"

    @classmethod
    def find(cls, path: Path) -> "Folder | None":
        """The book at `path`; None if there is room for a new one."""
        try:
            names = {entry.name for entry in path.iterdir() if not is_stray(entry.name)}
        except FileNotFoundError:
            return None
        except NotADirectoryError:
            raise AutobookError(f"{path} is not a folder") from None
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
            return cls(path, *_read_settings(path / SETTINGS_FILE))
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

    def read_stats(self, line: Line) -> bytes:
        return read_bounded(f"{self.path}/{self.stats_name(line)}", MAX_STATS_BYTES)

    def read(self, line: Line) -> Node:
        text = self.read_stats(line)
        try:
            return decode_node(self.settings.grid, text)
        except DamagedError as error:
            raise DamagedError(f"{self.path / self.stats_name(line)} {error}") from None

    def scan(
        self, scan: Scan, tick: Tick, limits: Mapping[str, int] | None = None
    ) -> Iterator[Logged]:
        """Every line of the log, repeats included. With `limits`, only so far into each file."""
        grid = self.settings.grid
        if self.is_shell:
            yield from (Logged.of(grid, record) for record in shell.read_counts(self.path))
        for path in () if self.is_shell else log_files(self.log_folder):
            limit, count = None if limits is None else limits.get(path.name, 0), 0
            scan.ends[path.name] = 0, 0
            for item, end in read_log(grid, path, keep_stderr=self.keeps_stderr):
                tick()
                if isinstance(item, Damage):
                    scan.damage.append(item)
                    if item.torn:
                        break
                if limit is not None and end > limit:
                    continue
                if isinstance(item, Logged):
                    count += 1
                    yield item
                scan.ends[path.name] = end, count

    def standing(
        self, scan: Scan, tick: Tick, limits: Mapping[str, int] | None = None
    ) -> dict[str, Logged]:
        """Every record once, by id. Of two lines with one id, the least text stands."""
        lines: dict[str, Logged] = {}
        for line in self.scan(scan, tick, limits):
            if line.text <= lines.get(line.record.id, line).text:
                lines[line.record.id] = line
        return lines

    def contents(
        self, tick: Tick = no_progress, limits: Mapping[str, int] | None = None
    ) -> Contents:
        contents = Contents()
        lines = self.standing(contents, tick, limits)
        contents.records = {record_id: line.record for record_id, line in lines.items()}
        return contents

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


def _read_settings(file: Path) -> tuple[Settings, int, bool]:
    try:
        data = json.loads(read_bounded(file, MAX_SETTINGS_BYTES))
        if data["format"] not in range(1, FORMAT_VERSION + 1):
            raise DamagedError(
                f"{file.parent} has format version {data['format']!r}, and this autobook reads up "
                f"to version {FORMAT_VERSION}; upgrade autobook"
            )
        settings = Settings(**{name: data[name] for name in Settings().as_dict()})
        return settings, data["format"], bool(data.get("scrubbed"))
    except DamagedError:
        raise
    except KeyError as error:
        raise DamagedError(f"{file} is not a book's settings: it lacks {error}") from None
    except (ValueError, TypeError, RecursionError, AutobookError) as error:
        raise DamagedError(f"{file} is not a book's settings: {error}") from None
