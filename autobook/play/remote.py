"""What runs on a cluster's worker: runners that keep their engines alive between tasks."""

import pickle
import socket
import threading
import time
from dataclasses import dataclass

from autobook import __version__
from autobook.errors import AutobookError, EngineStartError
from autobook.play.runner import LocalRunner

#: A coordinator that was killed cannot release its runners.
IDLE_SECONDS = 120.0


@dataclass(eq=False)
class _IdleRunner:
    token: str
    caller: str
    runner: LocalRunner
    since: float


_lock = threading.Lock()
_idle: list[_IdleRunner] = []
_released: set[str] = set()
_cleaner: threading.Thread | None = None


def _take(token: str, caller: str) -> LocalRunner | None:
    """Best is the caller's last runner, whose engines are already at its position."""
    with _lock:
        ours = [idle for idle in _idle if idle.token == token]
        if not ours:
            return None
        best = min(ours, key=lambda idle: (idle.caller != caller, idle.since))
        _idle.remove(best)
        return best.runner


def _keep(idle: _IdleRunner) -> None:
    global _cleaner
    with _lock:
        _idle.append(idle)
        if _cleaner is None:
            _cleaner = threading.Thread(target=_close_stale_periodically, daemon=True)
            _cleaner.start()
    _close_stale()


def _close_stale() -> None:
    with _lock:
        now = time.monotonic()
        stale = [p for p in _idle if p.token in _released or now - p.since > IDLE_SECONDS]
        _idle[:] = [idle for idle in _idle if idle not in stale]
    for idle in stale:
        idle.runner.close()


def _close_stale_periodically() -> None:
    while True:
        time.sleep(IDLE_SECONDS / 4)
        _close_stale()


def release(token: str) -> None:
    _released.add(token)
    _close_stale()


def serve(version: str, token: str, specs: bytes, request: bytes) -> object:
    """Our own errors are returned, not raised, to keep tracebacks out of the worker's log."""
    where = f"the worker on {socket.gethostname()}"
    if version != __version__:
        return AutobookError(f"{where} has autobook {__version__}, and we have {version}")
    caller, method, arguments = pickle.loads(request)
    runner = _take(token, caller)
    try:
        runner = runner or LocalRunner(pickle.loads(specs), lambda: token in _released)
        return getattr(runner, method)(*arguments)
    except EngineStartError as error:
        return EngineStartError(f"{where}: {error}")
    except AutobookError as error:
        return error
    finally:
        if runner:
            _keep(_IdleRunner(token, caller, runner, time.monotonic()))
