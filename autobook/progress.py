"""How work tells its caller that it is going on: by messages, and by a tick for each step.

The command line shows both. A lock's holder uses the ticks to show waiters that it is alive.
"""

import contextlib
import logging
from collections.abc import Callable, Iterator
from contextvars import ContextVar

logger = logging.getLogger("autobook")
logger.addHandler(logging.NullHandler())

_listeners = ContextVar[tuple[Callable[[], None], ...]]("listeners", default=())


def tick() -> None:
    """For each step of long work. A listener may raise, to stop the work."""
    for listener in _listeners.get():
        listener()


@contextlib.contextmanager
def on_tick(listener: Callable[[], None]) -> Iterator[None]:
    """It hears this thread's ticks."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


@contextlib.contextmanager
def without_repeats() -> Iterator[None]:
    """For work that starts the same engines many times, and so would repeat their warnings."""
    said = set[str]()

    def is_new(record: logging.LogRecord) -> bool:
        is_known = record.msg in said
        said.add(record.msg)
        return not is_known

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)
