"""A clean stop on Ctrl-C, SIGTERM or a closed terminal."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """A second Ctrl-C or SIGTERM kills at once, which the files on disk survive too."""
    stop = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        numbers.append(signal.SIGHUP)

    def handle(number: int, _: object) -> None:
        if number == signal.SIGHUP:
            # One hang-up comes twice: from the shell, then from the kernel when the shell exits.
            signal.signal(number, signal.SIG_IGN)
            previous.pop(signal.SIGHUP, None)
        else:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    previous = {number: signal.getsignal(number) for number in numbers}
    for number in numbers:
        signal.signal(number, handle)
    try:
        yield stop
    finally:
        for number, handler in list(previous.items()):
            signal.signal(number, handler)
