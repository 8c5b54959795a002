"""A clean stop on Ctrl-C, Ctrl-Break, SIGTERM or a closed terminal."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_HANG_UP = getattr(signal, "SIGHUP", None)
_BREAK = getattr(signal, "SIGBREAK", None)


def stop_signals() -> list[int]:
    """Those that this system has. Under nohup, a hang-up stays ignored."""
    hang_up = _HANG_UP if _HANG_UP and signal.getsignal(_HANG_UP) != signal.SIG_IGN else None
    return [number for number in (signal.SIGINT, signal.SIGTERM, _BREAK, hang_up) if number]


@contextlib.contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """A second Ctrl-C or SIGTERM kills at once, which the files on disk survive too.

    Windows runs the handler only between waits, so the main thread must wait in short steps.
    """
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        if number == _HANG_UP:
            # One hang-up comes twice: from the shell, then from the kernel when the shell exits.
            signal.signal(number, signal.SIG_IGN)
            previous.pop(number, None)
        else:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    previous = {number: signal.getsignal(number) for number in stop_signals()}
    for number in previous:
        signal.signal(number, handle)
    try:
        yield stop
    finally:
        for number, handler in list(previous.items()):
            signal.signal(number, handler)
