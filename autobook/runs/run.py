"""`run`: tries the engines, builds a book, measures it and reports, within a time limit."""

import contextlib
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from autobook.book.records import content_id, fresh_id
from autobook.book.settings import Settings
from autobook.errors import AutobookError, Warn
from autobook.options.config_file import Config
from autobook.options.durations import spell_duration
from autobook.play.backend import open_backend
from autobook.play.runner import EngineSpecs, Roster
from autobook.reading.books import settings_at
from autobook.runs.budget import closing_margin
from autobook.runs.clock import Clock
from autobook.runs.folder import REPORT, RunFolder, folder_beside
from autobook.runs.report import to_html
from autobook.runs.result import (
    Growth,
    Measurement,
    RunProgress,
    RunResult,
    Tryout,
)
from autobook.runs.results import result_of, tryout_of
from autobook.runs.stages import Stages
from autobook.runs.state import State
from autobook.store.folder import Folder

DEFAULT_SECONDS = 3600.0


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Listener:
    """`warn` may be called from any thread, and the others only from the caller's."""

    warn: Warn = _ignore
    on_tryout: Callable[[Tryout], None] = _ignore
    on_progress: Callable[[RunProgress], None] = _ignore
    on_measurement: Callable[[Measurement, Growth | None], None] = _ignore


def try_engines(
    config: Config, listener: Listener, stop: threading.Event, gtp_log: Path | None = None
) -> Tryout:
    """The start of a run alone. It leaves no book and no games behind."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        _started(config, Path(scratch), listener, stop, gtp_log) as stages,
    ):
        return tryout_of(stages)


def run(
    config: Config, listener: Listener, stop: threading.Event, gtp_log: Path | None = None
) -> RunResult:
    """Do the run, or what is left of it. Setting `stop` raises StoppedError, and loses no game."""
    with _started(config, folder_beside(config.book), listener, stop, gtp_log) as stages:
        stages.finish()
        result = result_of(stages)
        stages.folder.write(REPORT, to_html(result))
        return result


@contextlib.contextmanager
def _started(
    config: Config, path: Path, listener: Listener, stop: threading.Event, gtp_log: Path | None
) -> Iterator[Stages]:
    clock, seconds = Clock(stop, time.monotonic()), config.seconds or DEFAULT_SECONDS
    settings, warn = settings_at(config.book, config.settings), _without_repeats(listener.warn)
    roster, workers = _start_engines(config, settings, clock, seconds, gtp_log, warn)
    with contextlib.closing(RunFolder(path)) as folder:
        state = _state(folder, config, settings, roster, seconds, warn)
        stages = Stages(
            config, settings, roster, workers, seconds, state, folder, clock, gtp_log,
            warn, listener.on_progress, listener.on_measurement,
        )  # fmt: skip
        if _is_over(state, seconds):
            yield stages
            return
        with clock.recording(folder, state):
            stages.try_out()
            listener.on_tryout(tryout_of(stages))
            yield stages


def _without_repeats(warn: Warn) -> Warn:
    """Every build and match of the run starts the engines, and gives the same warnings."""
    said = set[str]()

    def warn_once(message: str) -> None:
        if message not in said:
            said.add(message)
            warn(message)

    return warn_once


def _start_engines(
    config: Config,
    settings: Settings,
    clock: Clock,
    seconds: float,
    gtp_log: Path | None,
    warn: Warn,
) -> tuple[Roster, int]:
    """What they say of themselves, and how many games can be played at once."""
    specs = EngineSpecs(
        settings, (config.engine, *config.all_opponents), config.move_timeout,
        referee=config.referee, advisor=config.advisor, gtp_log=gtp_log, clock=config.clock,
    )  # fmt: skip
    with (
        clock.until(seconds - closing_margin(seconds)) as stop,
        contextlib.closing(open_backend(specs, config.placement, stop, warn)) as backend,
    ):
        return backend.open(), max(1, backend.slots())
    raise AutobookError("the time ran out before the engines had started; give a longer --time")


def _is_over(state: State, seconds: float) -> bool:
    return state.finished and seconds <= (state.closed_for or 0)


def _state(
    folder: RunFolder,
    config: Config,
    settings: Settings,
    roster: Roster,
    seconds: float,
    warn: Warn,
) -> State:
    engines = config.engine, config.opponents, config.test_opponents, config.advisor, config.referee
    names = [each.title for each in (*roster.players, roster.advisor) if each]
    # With no clock, the digest must stay that of runs from before there were clocks.
    clocks = [str(config.clock)] if config.clock else []
    setup, state = content_id(repr(engines), names, settings.as_dict(), *clocks)[:8], folder.load()
    new = State.new(setup, fresh_id()[:8], len(config.all_opponents))
    if state is None:
        return new
    if state.setup != setup:
        warn("the engines or settings have changed, so this is a new run on the same book")
        return new
    if any(stage.positions for stage in state.stages) and not Folder.find(config.book):
        warn(f"{config.book} is gone, so this is a new run")
        return new
    if _is_over(state, seconds):
        limit = spell_duration(state.closed_for or seconds)
        warn(f"this run has had its {limit}; a longer --time builds on")
    else:
        warn(f"resuming after {spell_duration(state.spent)} of {spell_duration(seconds)}")
    return state
