"""What runs on a cluster's worker: runners and advisors whose engines live on between calls."""

import asyncio
import pickle
import socket
import threading
import time
from dataclasses import dataclass

from autobook import __version__
from autobook.errors import AutobookError, EngineStartError
from autobook.play.advisor import Advisor
from autobook.play.runner import Runner

#: A coordinator that was killed cannot release its runners.
IDLE_SECONDS = 120.0


@dataclass(eq=False)
class _Kept:
    token: str
    #: The last caller of a runner, or the number of a copy of the advisor.
    caller: str | int
    engines: Runner | Advisor
    users: int = 0
    since: float = 0.0


_lock = threading.Lock()
_kept: list[_Kept] = []
_released: set[str] = set()
_cleaner: threading.Thread | None = None


def _take(token: str, caller: str | int, specs: bytes) -> _Kept:
    """An advisor is shared. The best runner is the caller's last, which is at its position."""
    global _cleaner
    with _lock:
        ours = [each for each in _kept if each.token == token]
        if isinstance(caller, int):
            ours = [each for each in ours if each.caller == caller]
        else:
            ours = [each for each in ours if isinstance(each.caller, str) and not each.users]
        best = min(ours, key=lambda each: (each.caller != caller, each.since), default=None)
        if best is None:
            kind = Advisor if isinstance(caller, int) else Runner
            best = _Kept(token, caller, kind(pickle.loads(specs), lambda: token in _released))
            _kept.append(best)
        best.caller, best.users = caller, best.users + 1
        if _cleaner is None:
            _cleaner = threading.Thread(target=_close_stale_periodically, daemon=True)
            _cleaner.start()
        return best


def _close_stale() -> None:
    with _lock:
        oldest = time.monotonic() - IDLE_SECONDS
        idle = [each for each in _kept if not each.users]
        stale = [each for each in idle if each.token in _released or each.since < oldest]
        _kept[:] = [each for each in _kept if each not in stale]
    for each in stale:
        each.engines.close()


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
    kept = None
    try:
        kept = _take(token, caller, specs)
        return getattr(kept.engines, method)(*arguments)
    except EngineStartError as error:
        return EngineStartError(f"{where}: {error}")
    except AutobookError as error:
        return error
    finally:
        if kept:
            with _lock:
                kept.users, kept.since = kept.users - 1, time.monotonic()
            _close_stale()


async def advise(version: str, token: str, specs: bytes, request: bytes) -> object:
    """`serve` from the worker's event loop, which must not be held up."""
    return await asyncio.to_thread(serve, version, token, specs, request)
