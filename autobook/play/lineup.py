"""Which engines a job runs, and what it can ask of them."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from autobook.book.analysis import Identity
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

#: So many failures in a row show that an engine cannot do its job.
MAX_FAILURES = 8

#: The seconds that each searched move took, by ply. Any other move took none. They travel with
#: each question, because the next may reach another machine.
ThinkingTimes = Mapping[int, float]


@dataclass(frozen=True)
class EngineSpecs:
    """Everything that a runner needs, so that another machine can set one up.

    A field with the name of an option takes its value in `EngineOptions.specs`.
    """

    settings: Settings
    #: In a build the first is the book's engine.
    players: tuple[str | EngineSpec, ...]
    move_timeout: float
    referee: str | EngineSpec | None = None
    advisor: str | EngineSpec | None = None
    twogtp: str | None = None
    #: Each player's book.
    books: tuple[Repertoire | None, ...] = ()
    adjudication: Adjudication | None = None
    #: The folder for each process's traffic, on the machine that runs it.
    gtp_log: Path | None = None
    #: For each player. The referee and the advisor have none.
    clock: TimeControl | None = None
    #: Sets of engines. None is one here, or as many as the cluster has threads.
    workers: int | None = None
    #: Copies of the advisor. Each serves the calls of other threads.
    advisors: int = 1
    #: The address of a Dask scheduler.
    scheduler: str | None = None
    tls_ca_file: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None

    def __post_init__(self) -> None:
        if self.clock and self.twogtp:
            raise AutobookError("gogui-twogtp cannot keep our clocks; give --clock or --twogtp")

    def book_of(self, player: int) -> Repertoire | None:
        return self.books[player] if self.books else None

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
        return Engine(spec, self.settings, self.move_timeout, stopped, self.gtp_log, clock)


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


def giving_up(problem: str, last: EngineError) -> AutobookError:
    stderr = (
        f"The end of its stderr:\n{last.stderr}" if last.stderr else "It wrote nothing to stderr."
    )
    return AutobookError(f"{problem}. In the last, {last}.\n{stderr}")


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
