"""What `build` and `match` share: where engines run, and a clean stop on a signal."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any

from autobook.play.backend import Placement


@contextlib.contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """A second signal kills at once, which the store survives too."""
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Leave nohup's choice alone.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def placement_of(options: dict[str, Any]) -> Placement:
    """From the values of `playing_options`."""
    tls = options["tls_ca_file"], options["tls_cert"], options["tls_key"]
    return Placement(options["workers"], options["scheduler"], tls)
