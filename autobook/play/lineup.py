"""Which engines a job runs, and what they said when they started."""

import contextlib
from collections.abc import Callable, Iterator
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
from autobook.go.time_control import TimeControl
from autobook.play.adjudication import Adjudication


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

    def advised_by(self, advisor: Identity, warnings: list[str]) -> "Roster":
        return Roster(self.players, advisor, list(dict.fromkeys(self.warnings + warnings)))


@contextlib.contextmanager
def starting() -> Iterator[None]:
    """An engine that fails here cannot run at all."""
    try:
        yield
    except RefusalError as refusal:
        raise EngineStartError(str(refusal)) from None
    except EngineError as error:
        raise EngineStartError("\n  ".join([str(error), *error.stderr.splitlines()])) from None
