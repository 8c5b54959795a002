"""A run's folder. It lies beside the book, because it holds commands and a book never does."""

import threading
from pathlib import Path

import msgspec

from autobook.errors import AutobookError
from autobook.runs.state import State
from autobook.store.files import is_stray, write_durably
from autobook.store.locks import Lock

STATE_FILE, LOCK_FILE = "run.json", "run.lock"
REPORT, EXPLORER, FBOOK = "report.html", "explorer.html", "book.fbook"


def folder_beside(book: Path) -> Path:
    if book.name in ("", ".."):
        book = book.resolve()
    return book.parent / f"{book.name}-run"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._writing = path, threading.Lock()
        path.mkdir(parents=True, exist_ok=True)
        names = {each.name for each in path.iterdir() if not is_stray(each.name)}
        if names and not names & {STATE_FILE, LOCK_FILE}:
            raise AutobookError(f"{path} holds something other than a run; move it away")
        self._lock = Lock(path / LOCK_FILE)
        if not self._lock.try_acquire():
            raise AutobookError(f"another run is using {path}")

    def load(self) -> State | None:
        file = self.path / STATE_FILE
        try:
            return msgspec.json.decode(file.read_bytes(), type=State)
        except FileNotFoundError:
            return None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise AutobookError(
                f"{file} is damaged; delete it to start a new run on the same book"
            ) from None

    def save(self, state: State) -> None:
        """From any thread."""
        with self._writing:
            write_durably(self.path / STATE_FILE, msgspec.json.encode(state))

    def write(self, name: str, text: str) -> None:
        write_durably(self.path / name, text.encode(errors="replace"))

    def remove_outputs(self) -> None:
        for name in (REPORT, EXPLORER, FBOOK):
            (self.path / name).unlink(missing_ok=True)

    def close(self) -> None:
        self._lock.release()
