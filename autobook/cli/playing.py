"""What `build` and `match` share: a backend, and a clean stop on a signal."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any

from autobook.cli.terminal import say
from autobook.errors import AutobookError
from autobook.play.backend import Backend, LocalBackend
from autobook.play.runner import EngineSpecs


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


def backend_for(specs: EngineSpecs, options: dict[str, Any], stop: threading.Event) -> Backend:
    tls = options["tls_ca_file"], options["tls_cert"], options["tls_key"]
    if not options["scheduler"]:
        if any(tls):
            raise AutobookError("the --tls options need --scheduler")
        return LocalBackend(specs, options["workers"] or 1, stop, say)
    from autobook.play.cluster import ClusterBackend

    return ClusterBackend(specs, options["scheduler"], tls, options["workers"], stop, say)
