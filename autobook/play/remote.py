"""What runs on a cluster's worker: runners that keep their engines alive between tasks."""

import pickle
import socket
import threading
import time
from dataclasses import dataclass

from autobook import __version__
from autobook.errors import AutobookError, EngineStartError
from autobook.play.runner import LocalRunner

#: A coordinator that was killed never says goodbye.
IDLE_SECONDS = 120.0


@dataclass(eq=False)
class _Parked:
    token: str
    caller: str
    runner: LocalRunner
    since: float


_lock = threading.Lock()
_parked: list[_Parked] = []
_dismissed: set[str] = set()
_janitor: threading.Thread | None = None


def _take(token: str, caller: str) -> LocalRunner | None:
    """Best is the caller's last runner, whose engines are already at its position."""
    with _lock:
        ours = [parked for parked in _parked if parked.token == token]
        if not ours:
            return None
        best = min(ours, key=lambda parked: (parked.caller != caller, parked.since))
        _parked.remove(best)
        return best.runner


def _park(parked: _Parked) -> None:
    global _janitor
    with _lock:
        _parked.append(parked)
        if _janitor is None:
            _janitor = threading.Thread(target=_sweep_for_ever, daemon=True)
            _janitor.start()
    _sweep()


def _sweep() -> None:
    with _lock:
        now = time.monotonic()
        stale = [p for p in _parked if p.token in _dismissed or now - p.since > IDLE_SECONDS]
        _parked[:] = [parked for parked in _parked if parked not in stale]
    for parked in stale:
        parked.runner.close()


def _sweep_for_ever() -> None:
    while True:
        time.sleep(IDLE_SECONDS / 4)
        _sweep()


def dismiss(token: str) -> None:
    _dismissed.add(token)
    _sweep()


def serve(version: str, token: str, specs: bytes, request: bytes) -> object:
    """Our own errors are returned, not raised, to keep tracebacks out of the worker's log."""
    where = f"the worker on {socket.gethostname()}"
    if version != __version__:
        return AutobookError(f"{where} has autobook {__version__}, and we have {version}")
    caller, method, arguments = pickle.loads(request)
    runner = _take(token, caller) or LocalRunner(pickle.loads(specs), lambda: token in _dismissed)
    try:
        return getattr(runner, method)(*arguments)
    except EngineStartError as error:
        return EngineStartError(f"{where}: {error}")
    except AutobookError as error:
        return error
    finally:
        _park(_Parked(token, caller, runner, time.monotonic()))
