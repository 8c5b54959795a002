"""What a run has done so far, the folder that keeps it, and the time that it has spent."""

import contextlib
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from autobook.book.records import fresh_id
from autobook.errors import AutobookError, StoppedError, raise_if_set
from autobook.matches.result import Performance
from autobook.play.backend import Stop
from autobook.progress import logger
from autobook.runs.budget import Costs
from autobook.store.files import write_durably
from autobook.store.locks import claim_folder

STATE_FILE = "run.json"
REPORT, EXPLORER, FBOOK = "report.html", "explorer.html", "book.fbook"

#: By opponent; None before the first game.
Performances = list[Performance | None]


class RivalGames(msgspec.Struct):
    """The engine's games against a counter-book of so many positions, made against it."""

    #: Of the engine's book; None for the control, in which it has none.
    safety: float | None
    positions: int
    performance: Performance


class Stage(msgspec.Struct):
    """The book as it stood at one time, and the fresh games that were played with it."""

    built: float
    #: A digest of its moves.
    book: str
    positions: int
    #: With the book, and without. One match plays both, so that they are of the same engines.
    performances: Performances
    baselines: Performances
    complete: bool = False
    #: The control first. None until the rival has had its time.
    rival: list[RivalGames] | None = None

    @property
    def played(self) -> list[int]:
        return [each.games if each else 0 for each in self.performances]


class Timing(msgspec.Struct):
    games: float = 0.0
    seconds: float = 0.0

    def add(self, games: int, seconds: float) -> None:
        """Earlier matches count for less, because a machine's load changes."""
        self.games = self.games / 2 + games
        self.seconds = self.seconds / 2 + seconds


class _Owner(msgspec.Struct):
    #: A digest of the engines, their fingerprints and the game's settings.
    setup: str


class RunState(_Owner):
    #: By opponent.
    timings: list[Timing]
    tryouts: Performances
    #: Names the folder of its games.
    id: str = msgspec.field(default_factory=lambda: fresh_id()[:8])
    stages: list[Stage] = []
    start_seconds: float = 0.0
    #: How long the last reading of the book's moves took.
    reading_seconds: float = 0.0
    spent: float = 0.0
    built: float = 0.0
    #: The same two when the run last finished. A longer time limit shares out only the rest.
    spent_before: float = 0.0
    built_before: float = 0.0
    #: The time limit under which the building ended. A longer one starts it again.
    closed_for: float | None = None
    finished: bool = False
    #: The time limit of its last sitting.
    limit: float = 0.0

    def reopen(self) -> None:
        if self.finished:
            self.spent_before, self.built_before = self.spent, self.built
        self.closed_for, self.finished = None, False
        self.stages = [stage for stage in self.stages if stage.complete]

    @property
    def costs(self) -> Costs:
        return Costs([each.seconds / each.games for each in self.timings], self.start_seconds)


def folder_beside(book: Path) -> Path:
    if book.name in ("", ".."):
        book = book.resolve()
    return book.parent / f"{book.name}-run"


class RunFolder:
    """It lies beside the book, because it holds commands and a book never does."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, claim_folder(path, "run")

    def load(self, setup: str) -> RunState | None:
        """None if there is no run yet, or if it has another setup."""
        if not (file := self.path / STATE_FILE).exists():
            return None
        try:
            if msgspec.json.decode(data := file.read_bytes(), type=_Owner).setup == setup:
                return msgspec.json.decode(data, type=RunState)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise AutobookError(
                f"{file} is damaged; delete it to start a new run on the same book"
            ) from None
        logger.info("the engines or settings have changed, so this is a new run on the same book")
        return None

    def save(self, state: RunState) -> None:
        write_durably(self.path / STATE_FILE, msgspec.json.encode(state))

    def write(self, name: str, text: str) -> Path:
        write_durably(self.path / name, text.encode(errors="replace"))
        return self.path / name

    def remove(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)

    def close(self) -> None:
        self._lock.release()


class Stopwatch:
    """Counts the seconds of the whole run, earlier sittings included."""

    def __init__(self, stop: threading.Event) -> None:
        self.stop, self._origin = stop, time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self._origin

    def add(self, seconds: float) -> None:
        self._origin -= seconds

    @contextlib.contextmanager
    def until(self, deadline: float) -> Iterator[threading.Event]:
        """Yields the event that stops one job. Only the user's stop raises StoppedError."""
        with contextlib.suppress(StoppedError):
            yield Stop(lambda: self.stop.is_set() or self.now() >= deadline)
        raise_if_set(self.stop)
