"""`state.json`: which part of the log the tree holds, and so whether any of the log is gone."""

import contextlib
from pathlib import Path

import msgspec

from autobook.errors import AutobookError, DamagedError
from autobook.store.codec import Logged
from autobook.store.files import read_bounded
from autobook.store.folder import Folder
from autobook.store.log import Applied, read_log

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
    def read(cls, book: Path, pending: dict[str, str] | None = None) -> "State":
        """Of any version. `pending` is an interrupted write, which is taken as finished."""
        file = book / STATE_FILE
        text = (pending or {}).get(STATE_FILE) or read_bounded(file, MAX_BYTES)
        try:
            return msgspec.json.decode(text, type=cls)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise DamagedError(f"{file} is unreadable") from None

    def encode(self) -> str:
        return msgspec.json.encode(self).decode() + "\n"

    def applied(self, log: Path) -> Applied:
        return self.logs.get(log.name, Applied())


def losses(folder: Folder, state: State | None = None) -> list[str]:
    """The log files that hold less than the tree has counted from them."""
    if state is None:
        with contextlib.suppress(DamagedError):
            state = State.read(folder.path)
    found = []
    for name, applied in state.logs.items() if state else ():
        log = folder.log_folder / name
        if not applied.end:
            continue
        if not log.is_file():
            held = f"{applied.records:,} records" if applied.records else f"{applied.end:,} bytes"
            found.append(f"the log {log} is missing, with its {held}")
        elif (size := log.stat().st_size) != applied.end and not applied.matches(log):
            # Other line endings change its size, and lose nothing.
            left = sum(isinstance(item, Logged) for item, _ in read_log(folder.settings.grid, log))
            if applied.records is None and size < applied.end:
                gone = f"{applied.end - size:,} of its {applied.end:,} bytes"
                found.append(f"the log {log} has lost {gone}, and holds {left:,} records")
            elif applied.records and left < applied.records:
                gone = f"{applied.records - left:,} of its {applied.records:,} records"
                found.append(f"the log {log} has lost {gone}")
    return found


def require_whole_log(folder: Folder, state: State | None = None) -> None:
    if lost := losses(folder, state):
        raise AutobookError(
            f"{lost[0]}; restore it, or give up what is gone with `autobook check --repair`"
        )
