"""A run's clock: it counts earlier sittings, saves itself, and stops work at deadlines."""

import contextlib
import threading
import time
from collections.abc import Iterator

from autobook.errors import StoppedError
from autobook.runs.folder import RunFolder
from autobook.runs.state import State

POLL_SECONDS = 0.05
#: A kill loses at most this much of the count.
SAVE_SECONDS = 1.0


class Clock:
    """Times are seconds of the whole run."""

    def __init__(self, stop: threading.Event, started: float) -> None:
        """`started` is when this process began its part, on the monotonic clock."""
        self._stop, self._origin = stop, started

    def now(self) -> float:
        return time.monotonic() - self._origin

    @contextlib.contextmanager
    def recording(self, folder: RunFolder, state: State) -> Iterator[None]:
        """Adds the time that `state` has spent already, and keeps it saved."""
        self._origin -= state.spent
        done = threading.Event()

        def save() -> None:
            state.spent = self.now()
            folder.save(state)

        def keep_saving() -> None:
            while not done.wait(SAVE_SECONDS):
                # The last save reports a failure that lasts.
                with contextlib.suppress(OSError):
                    save()

        save()
        thread = threading.Thread(target=keep_saving)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            save()

    @contextlib.contextmanager
    def until(self, deadline: float) -> Iterator[threading.Event]:
        """Yields the event that stops one job. Only the user's stop raises StoppedError."""
        stop = threading.Event()

        def watch() -> None:
            while not (self._stop.is_set() or self.now() >= deadline or stop.wait(POLL_SECONDS)):
                pass
            stop.set()

        thread = threading.Thread(target=watch)
        thread.start()
        try:
            with contextlib.suppress(StoppedError):
                yield stop
        finally:
            stop.set()
            thread.join()
        if self._stop.is_set():
            raise StoppedError("stopped")
