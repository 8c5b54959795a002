"""Threads that each keep one runner busy. The engines are processes, so threads are enough."""

import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable
from typing import NamedTuple

from autobook.errors import AutobookError, EngineError, StoppedError, Warn
from autobook.play.advisor import Advisor, LocalAdvisor
from autobook.play.lineup import EngineSpecs, GameRunner, Roster
from autobook.play.runner import LocalRunner

MAX_FAILURES = 8
TICK_SECONDS = 0.2
SLOW_START_SECONDS = 15
STDERR_LINES = 10


class Placement(NamedTuple):
    """Where the engines run, and how many sets of them."""

    #: None is one here, or as many as the cluster has threads.
    workers: int | None = None
    #: The address of a Dask scheduler.
    scheduler: str | None = None
    #: The certificate authority, our certificate and its key.
    tls: tuple[str | None, str | None, str | None] = (None, None, None)
    #: Copies of the advisor. Each serves the calls of other threads.
    advisors: int = 1


class Backend(ABC):
    """Where engines run."""

    def __init__(self, specs: EngineSpecs, stop: threading.Event, warn: Warn) -> None:
        self._specs, self._stop, self._warn = specs, stop, warn
        self._idle: list[GameRunner] = []

    @abstractmethod
    def slots(self) -> int:
        """How many games can be played at once, for now."""

    @abstractmethod
    def advisor(self) -> Advisor:
        """The same for every caller. With no advisor named, it is a copy of the first player."""

    @abstractmethod
    def _new_runner(self) -> GameRunner: ...

    def runner(self) -> GameRunner:
        """The caller closes it."""
        return self._idle.pop() if self._idle else self._new_runner()

    def open(self) -> Roster:
        """Check that every engine starts, and pass on their warnings."""
        # The first worker gets this runner, so that no engine starts twice.
        self._idle.append(runner := self.runner())
        roster = runner.start()
        advisor, warnings = self.advisor().start() if self._specs.advisor else (None, [])
        warnings = list(dict.fromkeys(roster.warnings + warnings))
        for warning in warnings:
            self._warn(f"warning: {warning}")
        return roster._replace(advisor=advisor, warnings=warnings)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class LocalBackend(Backend):
    def __init__(
        self, specs: EngineSpecs, placement: Placement, stop: threading.Event, warn: Warn
    ) -> None:
        super().__init__(specs, stop, warn)
        self._workers = placement.workers or 1
        self._advisor = LocalAdvisor(specs, stop.is_set, placement.advisors)

    def open(self) -> Roster:
        hint = "still waiting for the engines to start; do their commands select GTP mode?"
        timer = threading.Timer(SLOW_START_SECONDS, self._warn, [hint])
        timer.start()
        try:
            return super().open()
        finally:
            timer.cancel()

    def slots(self) -> int:
        return self._workers

    def advisor(self) -> Advisor:
        return self._advisor

    def _new_runner(self) -> LocalRunner:
        return LocalRunner(self._specs, self._stop.is_set)

    def close(self) -> None:
        super().close()
        self._advisor.close()


def open_backend(
    specs: EngineSpecs, placement: Placement, stop: threading.Event, warn: Warn
) -> Backend:
    """No engine runs until the backend's `open`. The caller closes it."""
    if not placement.scheduler:
        if any(placement.tls):
            raise AutobookError("the --tls options need --scheduler")
        return LocalBackend(specs, placement, stop, warn)
    from autobook.play.cluster import ClusterBackend

    return ClusterBackend(specs, placement, stop, warn)


class Failures:
    """Tells a stray crash from an engine that cannot play."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._in_a_row: Counter[Hashable] = Counter()

    def note(self, pairing: Hashable, failure: EngineError | None) -> None:
        if failure is None:
            self._in_a_row[pairing] = 0
            return
        self._in_a_row[pairing] += 1
        if self._in_a_row[pairing] >= MAX_FAILURES:
            stderr = f"The end of its stderr:\n{failure.stderr}" if failure.stderr else ""
            raise AutobookError(
                f"{MAX_FAILURES} games in a row were voided. In the last, {failure}.\n"
                + (stderr or "It wrote nothing to stderr.")
            )
        stderr = "".join(f"\n  {line}" for line in failure.stderr.splitlines()[-STDERR_LINES:])
        self._warn(f"game voided: {failure}{stderr}")


def run_workers(
    backend: Backend,
    job: Callable[[GameRunner], bool],
    stop: threading.Event,
    tick: Callable[[], None],
) -> None:
    """Repeat `job` at every runner until it returns False. The first error stops them all."""
    errors: list[BaseException] = []
    exhausted = threading.Event()

    def work(runner: GameRunner) -> None:
        try:
            while not stop.is_set() and job(runner):
                pass
        except StoppedError:
            pass
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            exhausted.set()
            runner.close()

    threads: list[threading.Thread] = []
    try:
        while True:
            while not (exhausted.is_set() or stop.is_set()) and len(threads) < backend.slots():
                threads.append(threading.Thread(target=work, args=(backend.runner(),)))
                threads[-1].start()
            if busy := [thread for thread in threads if thread.is_alive()]:
                busy[0].join(TICK_SECONDS)
            elif exhausted.is_set() or stop.wait(TICK_SECONDS):
                break
            tick()
    except BaseException:
        stop.set()
        raise
    finally:
        for thread in threads:
            thread.join()
    if errors:
        raise errors[0]
