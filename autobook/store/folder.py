"""A BOOKDIR: where its parts are, and reading them. Nothing here writes or locks."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from autobook.book.node import Node
from autobook.book.records import Record
from autobook.book.settings import Settings
from autobook.errors import AutobookError, DamagedError
from autobook.go.grid import Line
from autobook.store import shell
from autobook.store.codec import decode_node, encode_record
from autobook.store.files import is_stray, read_bounded
from autobook.store.locks import is_held
from autobook.store.log import Damage, log_files, read_log

FORMAT_VERSION = 1
MAX_STATS_BYTES = 1 << 20
MAX_SETTINGS_BYTES = 1 << 16
SETTINGS_FILE = "book.json"


def no_progress() -> None:
    pass


@dataclass
class Contents:
    """What the log holds."""

    records: dict[str, Record] = field(default_factory=dict)
    damage: list[Damage] = field(default_factory=list)
    #: How far each file was read.
    ends: dict[str, int] = field(default_factory=dict)


class Folder:
    def __init__(self, path: Path, settings: Settings, *, is_shell: bool = False) -> None:
        self.path, self.settings = path, settings
        #: Built by Pachi's shell scripts, and not yet converted.
        self.is_shell = is_shell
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
                return cls(path, shell.SETTINGS, is_shell=True)
        if (path / SETTINGS_FILE).exists():
            return cls(path, _read_settings(path / SETTINGS_FILE))
        if log_files(path / "games"):
            raise AutobookError(f"{path} has a log but no {SETTINGS_FILE}; restore that file")
        raise AutobookError(f"{path} is not a book: it holds other things, such as {min(names)!r}")

    @classmethod
    def open(cls, path: Path) -> "Folder":
        folder = cls.find(path)
        if folder is None:
            raise AutobookError(f"there is no book at {path}; `autobook build` makes one")
        return folder

    def require(self, wanted: dict[str, object]) -> None:
        self.settings.require(f"the book {self.path}", "the command line", **wanted)

    def stats_name(self, line: Line) -> str:
        names = self.settings.grid.names
        return "/".join([*(names[move] for move in line), "stats"])

    def read_stats(self, line: Line) -> bytes:
        return read_bounded(f"{self.path}/{self.stats_name(line)}", MAX_STATS_BYTES)

    def read(self, line: Line) -> Node:
        text = self.read_stats(line)
        try:
            return decode_node(self.settings, len(line), text)
        except DamagedError as error:
            raise DamagedError(f"{self.path / self.stats_name(line)} {error}") from None

    def contents(
        self, tick: Callable[[], None] = no_progress, limits: dict[str, int] | None = None
    ) -> Contents:
        """Every record once. `limits` stops early in the files that it names."""
        if self.is_shell:
            return Contents({record.id: record for record in shell.read_counts(self.path)})
        contents, grid = Contents(), self.settings.grid
        for path in log_files(self.log_folder):
            contents.ends[path.name] = 0
            limit = limits.get(path.name) if limits else None
            for item, end in read_log(grid, path):
                tick()
                if limit is not None and end > limit:
                    break
                if isinstance(item, Damage):
                    contents.damage.append(item)
                    if item.torn:
                        break
                elif self.supersedes(item, contents.records.get(item.id)):
                    contents.records[item.id] = item
                contents.ends[path.name] = end
        return contents

    def supersedes(self, record: Record, known: Record | None) -> bool:
        """Two archives may spell one game differently. The least spelling wins, in any order."""
        if known is None or known == record:
            return known is None
        grid = self.settings.grid
        return encode_record(grid, record) < encode_record(grid, known)

    def aside_path(self, damage: Damage) -> Path:
        return self.aside_folder / f"{damage.path.name}.{damage.start}-{damage.end}"

    def unseen_damage(self, contents: Contents) -> list[Damage]:
        """Damage that no repair has set aside yet."""
        return [d for d in contents.damage if not d.torn and not self.aside_path(d).exists()]

    def slot_path(self, slot: str) -> Path:
        return self.lock_folder / f"worker-{slot}.lock"

    def has_writers(self) -> bool:
        return any(map(is_held, self.lock_folder.glob("worker-*.lock")))

    def live_flights(self, node: Node) -> dict[str, Line]:
        """A flight's key starts with its worker's slot, and a worker lives while it holds that."""
        slots = {key.partition(" ")[0] for key in node.flights}
        alive = {slot for slot in slots if slot.isdigit() and is_held(self.slot_path(slot))}
        return {key: line for key, line in node.flights.items() if key.partition(" ")[0] in alive}


def encode_settings(settings: Settings) -> bytes:
    return (json.dumps({"format": FORMAT_VERSION, **settings.as_dict()}, indent=2) + "\n").encode()


def _read_settings(file: Path) -> Settings:
    try:
        data = json.loads(read_bounded(file, MAX_SETTINGS_BYTES))
        if data["format"] != FORMAT_VERSION:
            raise DamagedError(
                f"{file.parent} has format version {data['format']!r}, and this autobook reads up "
                f"to version {FORMAT_VERSION}; upgrade autobook"
            )
        return Settings(**{name: data[name] for name in Settings().as_dict()})
    except DamagedError:
        raise
    except KeyError as error:
        raise DamagedError(f"{file} is not a book's settings: it lacks {error}") from None
    except (ValueError, TypeError, RecursionError, AutobookError) as error:
        raise DamagedError(f"{file} is not a book's settings: {error}") from None
