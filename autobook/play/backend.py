"""Threads that each keep one runner busy. The engines are processes, so threads are enough."""

import contextlib
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from autobook.errors import EngineError, StoppedError
from autobook.play.advisor import Advisor
from autobook.play.lineup import MAX_FAILURES, EngineSpecs, Roster, giving_up
from autobook.play.runner import Runner
from autobook.progress import logger

TICK_SECONDS = 0.2
SLOW_START_SECONDS = 15
STDERR_LINES = 10


class Backend:
    """A job's engines, on this machine."""

    roster: Roster

    def __init__(self, specs: EngineSpecs, stop: threading.Event) -> None:
        self.specs, self._stop, self._idle = specs, stop, list[Runner]()
        #: With no advisor named, it is a copy of the first player.
        self.advisor = Advisor(specs, stop.is_set)

    def slots(self) -> int:
        """How many games can be played at once, for now."""
        return self.specs.workers or 1

    def runner(self) -> Runner:
        """The caller closes it."""
        return self._idle.pop() if self._idle else Runner(self.specs, self._stop.is_set)

    def start(self) -> None:
        """Check that every engine starts, and pass on their warnings."""
        hint = "still waiting for the engines to start; do their commands select GTP mode?"
        timer = threading.Timer(SLOW_START_SECONDS, logger.info, [hint])
        timer.start()
        try:
            # The first worker gets this runner, so that no engine starts twice.
            self._idle.append(runner := self.runner())
            roster = runner.start()
            advisor, warnings = self.advisor.start() if self.specs.advisor else (None, [])
        finally:
            timer.cancel()
        warnings = list(dict.fromkeys(roster.warnings + warnings))
        self.roster = roster._replace(advisor=advisor, warnings=warnings)
        for warning in warnings:
            logger.warning(warning)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self.advisor.close()


@contextlib.contextmanager
def open_backend(specs: EngineSpecs, stop: threading.Event) -> Iterator[Backend]:
    """With its engines started."""
    kind = Backend
    if specs.scheduler:
        from autobook.play.cluster import ClusterBackend

        kind = ClusterBackend
    with contextlib.closing(kind(specs, stop)) as backend:
        backend.start()
        yield backend


class Stop(threading.Event):
    """Ends one part of the work. It also counts as set whenever `is_due` says so."""

    def __init__(self, is_due: Callable[[], bool]) -> None:
        super().__init__()
        self._is_due = is_due

    def is_set(self) -> bool:
        return super().is_set() or self._is_due()

    def wait(self, timeout: float | None = None) -> bool:
        return super().wait(timeout) or self._is_due()


class Failures:
    """Tells a stray crash from an engine that cannot play."""

    def __init__(self) -> None:
        self._in_a_row: Counter[Hashable] = Counter()

    def note(self, pairing: Hashable, failure: EngineError | None) -> None:
        if failure is None:
            self._in_a_row[pairing] = 0
            return
        self._in_a_row[pairing] += 1
        if self._in_a_row[pairing] >= MAX_FAILURES:
            raise giving_up(f"{MAX_FAILURES} games in a row were voided", failure)
        stderr = "".join(f"\n  {line}" for line in failure.stderr.splitlines()[-STDERR_LINES:])
        logger.info(f"game voided: {failure}{stderr}")


def run_workers(
    backend: Backend,
    job: Callable[[Runner], bool],
    stop: threading.Event,
    report: Callable[[], None],
) -> None:
    """Repeat `job` at every runner until it returns False. The first error stops them all."""
    errors: list[BaseException] = []
    exhausted = threading.Event()

    def work(runner: Runner) -> None:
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
            report()
    except BaseException:
        stop.set()
        raise
    finally:
        for thread in threads:
            thread.join()
    if errors:
        raise errors[0]
