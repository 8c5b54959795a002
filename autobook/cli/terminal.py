"""Progress and messages. They go to stderr: stdout is for data."""

import contextlib
import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.live import Live

#: Quick commands show nothing.
QUIET_SECONDS = 1.0
REFRESH_SECONDS = 0.2
PIPE_SECONDS = 15.0
BAR_WIDTH = 20


def plain(text: str) -> str:
    """Names come from engines and records, and must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def say(message: str) -> None:
    sys.stderr.write(plain(message) + "\n")
    sys.stderr.flush()


def emit(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def emit_json(data: object) -> None:
    emit(json.dumps(data, indent=2) + "\n")


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def pace(
    done: int, total: int | None, elapsed: float, limit: float | None = None, unit: str = "games"
) -> str:
    """Count, rate and time left."""
    rate = done / elapsed if elapsed else 0.0
    parts = [f"{done:,}{f'/{total:,}' if total else ''} {unit}"]
    parts.append(f"{rate * 60:,.1f}/min" if rate > 1 / 60 else f"{rate * 3600:.1f}/h")
    ends = [limit - elapsed] if limit else []
    ends += [(total - done) / rate] if total and rate else []
    if ends:
        left = max(0.0, min(ends))
        filled = round(BAR_WIDTH * elapsed / (elapsed + left))
        if sys.stderr.isatty():
            parts[0] = f"{'█' * filled}{'░' * (BAR_WIDTH - filled)} {parts[0]}"
        parts.append(f"{clock(left)} left")
    return ", ".join(parts)


class Meter:
    """A live line in a terminal; a plain one now and then in a pipe."""

    def __init__(self, describe: Callable[[], str]) -> None:
        self._describe = describe
        self._terminal = sys.stderr.isatty()
        self._started = time.monotonic()
        self._due = self._started + (QUIET_SECONDS if self._terminal else PIPE_SECONDS / 3)
        self._live: Live | None = None

    def tick(self) -> None:
        if (now := time.monotonic()) < self._due:
            return
        if not self._terminal:
            # A night's log stays short.
            self._due = now + min(600, max(PIPE_SECONDS, (now - self._started) / 10))
            say(self._describe())
            return
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        self._due = now + REFRESH_SECONDS
        if self._live is None:
            console = Console(stderr=True)
            self._live = Live(
                console=console, transient=True, auto_refresh=False, redirect_stdout=False
            )
            self._live.start()
        self._live.update(Text(plain(self._describe())), refresh=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()


@contextlib.contextmanager
def metered(describe: Callable[[], str]) -> Iterator[Callable[[], None]]:
    with contextlib.closing(Meter(describe)) as meter:
        yield meter.tick


@contextlib.contextmanager
def counting(activity: str, unit: str) -> Iterator[Callable[[], None]]:
    """Yields a function to call once for each step of a long task."""
    steps, started = 0, time.monotonic()

    def step() -> None:
        nonlocal steps
        steps += 1
        tick()

    with metered(
        lambda: f"{activity}: {steps:,} {unit}, {clock(time.monotonic() - started)}"
    ) as tick:
        yield step
