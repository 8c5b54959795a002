"""Progress and messages. They go to stderr: stdout is for data."""

import contextlib
import json
import logging
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from autobook.progress import logger, on_tick
from autobook.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

#: Quick commands show nothing.
QUIET_SECONDS = 1.0
REFRESH_SECONDS = 0.2
PIPE_SECONDS = 15.0
MAX_PIPE_SECONDS = 600.0
BAR_WIDTH = 20


def say(message: str) -> None:
    sys.stderr.write(printable(message) + "\n")
    sys.stderr.flush()


def show_messages(prefix: str = "") -> None:
    """From now on, the logger's messages go to stderr."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(prefix + "warning: " * (record.levelno >= logging.WARNING) + record.getMessage())

    logger.handlers[:] = [Handler()]
    logger.setLevel(logging.INFO)


def emit(text: str) -> None:
    sys.stdout.buffer.write(printable(text).encode())
    sys.stdout.buffer.flush()


def emit_json(data: object) -> None:
    emit(json.dumps(data, indent=2) + "\n")


def spell_elapsed(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


class _Display:
    """A live line in a terminal; a plain one now and then in a pipe."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._started = time.monotonic()
        self._due = self._started + (QUIET_SECONDS if self._terminal else PIPE_SECONDS / 3)
        self._bar: Progress | None = None

    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def show(self, text: str, fraction: float | None = None) -> None:
        """`fraction` is how much of the work is done, if that is known."""
        if not self._terminal:
            # The pause grows, so that a night's log stays short.
            pause = min(MAX_PIPE_SECONDS, max(PIPE_SECONDS, self.elapsed() / 10))
            self._due = time.monotonic() + pause
            say(text)
            return
        self._due = time.monotonic() + REFRESH_SECONDS
        if self._bar is None:
            self._bar = _start_bar()
        task, total = self._bar.task_ids[0], None if fraction is None else 1
        self._bar.update(
            task, description=printable(text), completed=fraction, total=total, refresh=True
        )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()


def _start_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn
    from rich.table import Column

    bar = Progress(
        BarColumn(BAR_WIDTH, table_column=Column(no_wrap=True)),
        TextColumn("{task.description}", markup=False, table_column=Column()),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    )
    bar.add_task("", total=None)
    bar.start()
    return bar


@contextlib.contextmanager
def progress(
    total: int | None, seconds: float | None, unit: str, *, start: int = 0
) -> Iterator[Callable[[int, str], None]]:
    """Yields `update(done, note)`, to be called often and from one thread.

    The job ends at `total` units or after `seconds`, if either is given. `start` of them were
    done in an earlier run, and do not count towards the rate.
    """

    def update(done: int, note: str) -> None:
        if not display.is_due():
            return
        elapsed = display.elapsed()
        rate = (done - start) / elapsed
        parts = [f"{done:,}/{total:,} {unit}" if total else f"{done:,} {unit}"]
        parts.append(f"{rate * 60:,.1f}/min" if rate > 1 / 60 else f"{rate * 3600:.1f}/h")
        ends = [seconds - elapsed] if seconds else []
        ends += [(total - done) / rate] if total and rate else []
        if ends:
            parts.append(f"{spell_elapsed(max(0.0, min(ends)))} left")
        fractions = [used / limit for used, limit in ((done, total), (elapsed, seconds)) if limit]
        display.show(", ".join(filter(None, [*parts, note])), max(fractions, default=None))

    with contextlib.closing(_Display()) as display:
        yield update


@contextlib.contextmanager
def counting(activity: str) -> Iterator[None]:
    """Shows the ticks of a long task."""
    steps = 0

    def step() -> None:
        nonlocal steps
        steps += 1
        if display.is_due():
            display.show(f"{activity}: {steps:,} steps, {spell_elapsed(display.elapsed())}")

    with contextlib.closing(_Display()) as display, on_tick(step):
        yield
