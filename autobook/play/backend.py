"""Threads that each keep one runner busy. The engines are processes, so threads are enough."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Protocol

from autobook.book.records import Weights
from autobook.errors import AutobookError, EngineError, StoppedError
from autobook.go.grid import Line
from autobook.play.runner import EngineSpecs, LocalRunner, Outcome, Pairing

MAX_FAILURES = 8
TICK_SECONDS = 0.2
SLOW_START_SECONDS = 15


class GameRunner(Protocol):
    """A `LocalRunner`, here or far away."""

    def reply(self, pairing: Pairing, moves: Line) -> int: ...
    def evaluate(self, pairing: Pairing, moves: Line, source: str) -> Weights: ...
    def finish(self, pairing: Pairing, moves: Line, resigned: bool = False) -> Outcome: ...
    def close(self) -> None: ...


class Backend(Protocol):
    """Where games are played."""

    def open(self) -> list[str]:
        """Check that every engine starts, and return the players' names."""

    def slots(self) -> int:
        """How many games can be played at once, for now."""

    def runner(self) -> GameRunner: ...
    def close(self) -> None: ...


class LocalBackend:
    def __init__(
        self, specs: EngineSpecs, workers: int, stop: threading.Event, warn: Callable[[str], None]
    ) -> None:
        self._specs, self._workers, self._stop = specs, workers, stop
        self._warn = warn
        self._ready: list[LocalRunner] = []

    def open(self) -> list[str]:
        self._ready.append(self.runner())
        hint = "still waiting for the engines to start; do their commands select GTP mode?"
        timer = threading.Timer(SLOW_START_SECONDS, self._warn, [hint])
        timer.start()
        try:
            return self._ready[0].start()
        finally:
            timer.cancel()

    def slots(self) -> int:
        return self._workers

    def runner(self) -> LocalRunner:
        return self._ready.pop() if self._ready else LocalRunner(self._specs, self._stop.is_set)

    def close(self) -> None:
        while self._ready:
            self._ready.pop().close()


class Failures:
    """Tells a stray crash from an engine that cannot play."""

    def __init__(self, warn: Callable[[str], None]) -> None:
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
        self._warn(f"game voided: {failure}")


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
