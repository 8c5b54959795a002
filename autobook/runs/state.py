"""What a run has done so far: all that it needs to resume."""

import msgspec

from autobook.go.grid import Line
from autobook.matches.result import Performance
from autobook.runs.budget import Costs

#: By opponent; None before the first game.
Performances = list[Performance | None]


def games_played(performances: Performances) -> list[int]:
    return [each.games if each else 0 for each in performances]


class Stage(msgspec.Struct):
    """The book as it stood at one time, and the fresh games that were played with it."""

    built: float
    #: A digest of its moves.
    book: str
    positions: int
    performances: Performances
    complete: bool = False


class Exports(msgspec.Struct):
    """Of the final book."""

    games: int = 0
    values: int = 0
    solved: bool = False
    lines: list[Line] = []
    #: By opponent: whether this run's build or an earlier one has met it.
    met: list[bool] = []
    #: Names of files in the run's folder.
    fbook: str | None = None
    explorer: str | None = None
    warnings: list[str] = []


class Timing(msgspec.Struct):
    games: float = 0.0
    seconds: float = 0.0

    def add(self, games: int, seconds: float) -> None:
        """Earlier matches count for less, because a machine's load changes."""
        self.games = self.games / 2 + games
        self.seconds = self.seconds / 2 + seconds


class State(msgspec.Struct):
    #: A digest of the engines and the game's settings.
    setup: str
    #: Names the folder of its games, so that no new run takes over an earlier one's.
    id: str
    baselines: Performances
    timings: list[Timing]
    start_seconds: float = 0.0
    spent: float = 0.0
    built: float = 0.0
    #: How long the last reading of the book's moves took.
    reading_seconds: float = 0.0
    stages: list[Stage] = []
    #: The time limit under which the building ended. A longer one starts it again.
    closed_for: float | None = None
    exports: Exports | None = None
    finished: bool = False

    @classmethod
    def new(cls, setup: str, id: str, opponents: int) -> "State":
        return cls(setup, id, [None] * opponents, [Timing() for _ in range(opponents)])

    @property
    def costs(self) -> Costs:
        return Costs([each.seconds / each.games for each in self.timings], self.start_seconds)
