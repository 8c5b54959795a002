"""Threads that each keep one table busy. The engines are processes, so threads are enough."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Protocol

from autobook.book.records import Weights
from autobook.errors import AutobookError, EngineError, StoppedError
from autobook.games.table import Lineup, Outcome, Seating, Table
from autobook.go.grid import Line

MAX_FAILURES = 8
TICK_SECONDS = 0.2
SLOW_START_SECONDS = 15


class AnyTable(Protocol):
    """A `Table`, here or far away."""

    def reply(self, seating: Seating, moves: Line) -> int: ...
    def evaluate(self, seating: Seating, moves: Line, source: str) -> Weights: ...
    def finish(self, seating: Seating, moves: Line, resigned: bool = False) -> Outcome: ...
    def close(self) -> None: ...


class Venue(Protocol):
    """Where games are played."""

    def open(self) -> list[str]:
        """Check that every engine starts, and return the players' names."""

    def slots(self) -> int:
        """How many games can be played at once, for now."""

    def table(self) -> AnyTable: ...
    def close(self) -> None: ...


class LocalVenue:
    def __init__(
        self, lineup: Lineup, workers: int, stop: threading.Event, warn: Callable[[str], None]
    ) -> None:
        self._lineup, self._workers, self._stop = lineup, workers, stop
        self._warn = warn
        self._ready: list[Table] = []

    def open(self) -> list[str]:
        self._ready.append(self.table())
        hint = "still waiting for the engines to start; do their commands select GTP mode?"
        timer = threading.Timer(SLOW_START_SECONDS, self._warn, [hint])
        timer.start()
        try:
            return self._ready[0].start()
        finally:
            timer.cancel()

    def slots(self) -> int:
        return self._workers

    def table(self) -> Table:
        return self._ready.pop() if self._ready else Table(self._lineup, self._stop.is_set)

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


def run_crew(
    venue: Venue, job: Callable[[AnyTable], bool], stop: threading.Event, tick: Callable[[], None]
) -> None:
    """Repeat `job` at every table until it returns False. The first error stops them all."""
    errors: list[BaseException] = []
    exhausted = threading.Event()

    def work(table: AnyTable) -> None:
        try:
            while not stop.is_set() and job(table):
                pass
        except StoppedError:
            pass
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            exhausted.set()
            table.close()

    threads: list[threading.Thread] = []
    try:
        while True:
            while not (exhausted.is_set() or stop.is_set()) and len(threads) < venue.slots():
                threads.append(threading.Thread(target=work, args=(venue.table(),)))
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
