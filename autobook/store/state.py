"""`state.json`: which part of the log the tree holds, and so whether any of the log is gone."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from autobook.errors import AutobookError, DamagedError
from autobook.store.codec import Logged
from autobook.store.folder import Folder
from autobook.store.log import Applied, Damage, read_log

#: Raise it when `stats` changes its form or its meaning: older trees are then rebuilt.
TREE_VERSION = 2
STATE_FILE = "state.json"
#: Of this file, and of the journal.
MAX_BYTES = 1 << 28


class State(msgspec.Struct):
    version: int = TREE_VERSION
    #: Records of games, as the root counts them.
    records: int = 0
    logs: dict[str, Applied] = {}
    #: Each host's boot when it last wrote.
    boots: dict[str, str] = {}

    @classmethod
    def read(cls, folder: Folder) -> "State":
        """Of any version."""
        try:
            return msgspec.json.decode(folder.read_file(STATE_FILE, MAX_BYTES), type=cls)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise DamagedError(f"{folder.path / STATE_FILE} is unreadable") from None

    def encode(self) -> str:
        return msgspec.json.encode(self).decode() + "\n"

    def applied(self, log: Path) -> Applied:
        return self.logs.get(log.name, Applied())


def losses(folder: Folder) -> Iterator[str]:
    """The log files that hold less than the tree has counted from them."""
    try:
        logs = State.read(folder).logs
    except DamagedError:
        return
    for name, applied in logs.items():
        log = folder.log_folder / name
        if applied.end and not log.is_file():
            held = f"{applied.records:,} records" if applied.records else f"{applied.end:,} bytes"
            yield f"the log {log} is missing, with its {held}"
        elif (
            applied.end and (size := log.stat().st_size) != applied.end and not applied.matches(log)
        ):
            # Other line endings change its size, and lose nothing.
            left = sum(isinstance(item, Logged) for item, _ in read_log(folder.settings.grid, log))
            if applied.records is None and size < applied.end:
                yield f"the log {log} has lost {applied.end - size:,} of its {applied.end:,} bytes"
            elif applied.records and left < applied.records:
                gone = f"{applied.records - left:,} of its {applied.records:,} records"
                yield f"the log {log} has lost {gone}"


def require_whole_log(folder: Folder) -> None:
    for loss in losses(folder):
        raise AutobookError(
            f"{loss}; restore it, or give up what is gone with `autobook check --repair`"
        )


def log_warnings(folder: Folder, damage: list[Damage]) -> list[str]:
    """About parts of the log that a reader lacks."""
    found = list(losses(folder))
    if unseen := folder.unseen_damage(damage):
        found.append(f"{unseen[0]}; skipped {len(unseen)} such. Run `autobook check --repair`.")
    return found
