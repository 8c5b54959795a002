"""Which engines a job runs, and what it can ask of them."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from autobook.book.analysis import Identity, Weights
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.engines.katago_json import is_json_engine
from autobook.engines.player import Engine
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError, EngineError, EngineStartError, RefusalError
from autobook.go.grid import Line
from autobook.go.time_control import TimeControl
from autobook.play.adjudication import Adjudication
from autobook.play.scoring import Verdict

#: The seconds that each searched move took, by ply. Any other move took none.
ThinkingTimes = Mapping[int, float]


@dataclass(frozen=True)
class EngineSpecs:
    """Everything that a runner needs, so that another machine can set one up."""

    settings: Settings
    #: In a build the first is the book's engine.
    players: tuple[str | EngineSpec, ...]
    timeout: float
    referee: str | EngineSpec | None = None
    advisor: str | EngineSpec | None = None
    twogtp: str | None = None
    #: In a match, each player's book.
    books: tuple[Repertoire | None, ...] = ()
    vary_book: bool = False
    adjudication: Adjudication | None = None
    #: The folder for each process's traffic, on the machine that runs it.
    gtp_log: Path | None = None
    #: For each player. The referee and the advisor have none.
    clock: TimeControl | None = None

    def __post_init__(self) -> None:
        if self.clock and self.twogtp:
            raise AutobookError("gogui-twogtp cannot keep our clocks; give --clock or --twogtp")

    def engine(
        self,
        command: str | EngineSpec,
        stopped: Callable[[], bool],
        clock: TimeControl | None = None,
    ) -> Engine:
        spec = EngineSpec.of(command)
        if is_json_engine(spec):
            raise EngineStartError(
                f"{spec.command!r} can only be an advisor; to play, use `katago gtp`"
            )
        return Engine(spec, self.settings, self.timeout, stopped, self.gtp_log, clock)


class Roster(NamedTuple):
    players: list[Identity]
    advisor: Identity | None
    warnings: list[str]
    referee: Identity | None = None


@contextlib.contextmanager
def starting() -> Iterator[None]:
    """An engine that fails here cannot run at all."""
    try:
        yield
    except RefusalError as refusal:
        raise EngineStartError(str(refusal)) from None
    except EngineError as error:
        raise EngineStartError("\n  ".join([str(error), *error.stderr.splitlines()])) from None


class Pairing(NamedTuple):
    """Who plays one game."""

    #: Indexes into `EngineSpecs.players`: Black, then White.
    players: tuple[int, int]
    seed: int
    #: Whether the first player uses its book. The others always do.
    use_book: bool = False
    #: Whether the first player searches before each book move, and so saves no time by it.
    charge_book: bool = False


class Outcome(NamedTuple):
    moves: Line
    #: Black's, then White's.
    names: tuple[str, str]
    #: None if an engine spoiled the game, and then `failure` says how.
    verdict: Verdict | None
    failure: EngineError | None = None
    #: Indexes of the moves that came from the book.
    book_moves: tuple[int, ...] = ()
    #: Each colour's mean time over its first few searched moves.
    opening_seconds: tuple[float, ...] = (0.0, 0.0)
    #: Each colour's thinking time, and the part of the first player's that went on book moves.
    seconds: tuple[float, ...] = (0.0, 0.0)
    charged_seconds: float = 0.0


class GameRunner(ABC):
    """One worker's engines, here or on a cluster. Any question may come at any time.

    A game's thinking times travel with each question, because the next may reach another machine.
    """

    def __init__(self) -> None:
        self._timed: Pairing | None = None
        self._times: dict[int, float] = {}

    def _times_before(self, pairing: Pairing, ply: int) -> dict[int, float]:
        earlier = self._times if pairing == self._timed else {}
        return {each: seconds for each, seconds in earlier.items() if each < ply}

    def reply(self, pairing: Pairing, moves: Line) -> int:
        """RESIGN if the mover resigns or runs out of time. `finish` tells which."""
        times = self._times_before(pairing, len(moves))
        move, times[len(moves)] = self.timed_reply(pairing, moves, times)
        self._timed, self._times = pairing, times
        return move

    def finish(self, pairing: Pairing, moves: Line, resigned: bool = False) -> Outcome:
        """Play on from `moves`. An engine's failure comes back in the outcome, with the game."""
        times = self._times_before(pairing, len(moves) + 1 if resigned else len(moves))
        self._timed = None
        return self.timed_finish(pairing, moves, resigned, times)

    @abstractmethod
    def start(self) -> Roster:
        """Start every engine now, so that a wrong command shows at once."""

    @abstractmethod
    def replies(self, requests: Sequence[tuple[int, Line]], seed: int) -> list[int]:
        """Each player's move after its line, or RESIGN, asked in a random orientation."""

    @abstractmethod
    def evaluate(self, pairing: Pairing, moves: Line, kind: str) -> Weights:
        """The first player's opinion of that kind."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def timed_reply(self, pairing: Pairing, moves: Line, times: ThinkingTimes) -> tuple[int, float]:
        """The move, and the seconds that it took."""

    @abstractmethod
    def timed_finish(
        self, pairing: Pairing, moves: Line, resigned: bool, times: ThinkingTimes
    ) -> Outcome: ...
