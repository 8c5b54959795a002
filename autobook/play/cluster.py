"""Runners on a Dask cluster. Each question is one task; only the coordinator touches the book."""

import contextlib
import gc
import logging
import pickle
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, wait
from dataclasses import replace
from functools import partialmethod
from typing import Any, cast

from autobook import __version__
from autobook.book.analysis import Analysis, Identity
from autobook.book.records import fresh_id
from autobook.errors import AutobookError, StoppedError, Warn
from autobook.go.grid import Line
from autobook.play import remote
from autobook.play.advisor import Copies
from autobook.play.backend import TICK_SECONDS, Backend, Placement
from autobook.play.lineup import EngineSpecs, GameRunner, Roster

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 1.0
#: Dask itself retries a task whose worker dies a few times before each of these.
MAX_RESUBMITS = 3
_VERSIONS = "the scheduler and every worker need this version of autobook"


class ClusterBackend(Backend):
    def __init__(
        self, specs: EngineSpecs, placement: Placement, stop: threading.Event, warn: Warn
    ) -> None:
        address, tls = placement.scheduler, placement.tls
        try:
            import distributed
        except ImportError:
            raise AutobookError("--scheduler needs Dask: install autobook[cluster]") from None
        super().__init__(specs, stop, warn)
        self._address, self._most = address, placement.workers
        self._killed = distributed.KilledWorker
        # We explain its failures ourselves, without its tracebacks.
        logging.disable(logging.CRITICAL)
        if any(tls) and not (tls[0] and tls[1]):
            raise AutobookError("TLS needs both --tls-ca-file and --tls-cert")
        problem = ""
        try:
            security = any(tls) and distributed.Security(
                tls_ca_file=tls[0],
                tls_client_cert=tls[1],
                tls_client_key=tls[2],
                require_encryption=True,
            )
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, security=security or None, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            problem = f"cannot reach the Dask scheduler at {address}: {error}"
        if problem:
            # A half-made client that is collected only at exit hangs there, then complains.
            gc.collect()
            raise AutobookError(problem)
        self._token = fresh_id()
        # A book may be large, so it travels once, as a task that Dask can repeat if it is lost.
        playing = pickle.dumps(specs)
        self._playing = self._client.submit(bytes, playing, key=f"specs-{self._token}")
        self._advising = pickle.dumps(replace(specs, books=()))
        self._advisor = RemoteAdvisor(self, placement.advisors)
        #: The worker of each copy of the advisor.
        self._hosts: dict[int, str] = {}
        self._lock = threading.Lock()
        self._threads: dict[str, int] = {}
        self._busy: Counter[str] = Counter()
        self._counted = 0.0

    def _lost(self) -> AutobookError:
        return AutobookError(f"lost the Dask scheduler at {self._address}; run the command again")

    def slots(self) -> int:
        if time.monotonic() - self._counted > RECOUNT_SECONDS:
            had = bool(self._threads) or not self._counted
            try:
                self._threads = self._client.nthreads()
            except (OSError, AttributeError, RuntimeError):
                raise self._lost() from None
            self._counted = time.monotonic()
            if had and not self._threads:
                self._warn(f"waiting for workers to join {self._address}")
        total = sum(self._threads.values())
        return min(total, self._most or total)

    def _pause(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise StoppedError("stopped")

    def open(self) -> Roster:
        while not self.slots():
            self._pause(RECOUNT_SECONDS)
        return super().open()

    def _new_runner(self) -> "RemoteRunner":
        return RemoteRunner(self)

    def advisor(self) -> "RemoteAdvisor":
        return self._advisor

    def _host(self, copy: int) -> str:
        """A copy stays on its worker for as long as that lives."""
        while True:
            self.slots()
            with self._lock:
                if threads := self._threads:
                    if self._hosts.get(copy) not in threads:
                        self._hosts[copy] = min(threads, key=[*self._hosts.values()].count)
                    return self._hosts[copy]
            self._pause(RECOUNT_SECONDS)

    def advise(self, copy: int, method: str, *arguments: object) -> Any:
        """This is no task, since a task would wait for a thread that a long game holds."""
        request = __version__, self._token, self._advising, pickle.dumps((copy, method, arguments))
        problem: object = None
        for _ in range(MAX_RESUBMITS):
            worker, call = self._host(copy), Future[Any]()
            threading.Thread(target=self._call, args=[call, worker, request], daemon=True).start()
            while not wait([call], TICK_SECONDS).done and worker == self._host(copy):
                self._pause(0)
            if call.done() and not (problem := call.exception()):
                if isinstance(answer := call.result(), AutobookError):
                    raise answer
                return answer
            # The scheduler may not yet know that the worker is gone.
            self._pause(2 * RECOUNT_SECONDS)
        raise AutobookError(f"the cluster could not run the advisor ({problem!r}); {_VERSIONS}")

    def _call(self, call: Future[Any], worker: str, request: tuple[object, ...]) -> None:
        try:
            call.set_result(self._client.run(remote.advise, *request, workers=[worker])[worker])
        except BaseException as error:
            call.set_exception(error)

    def run(self, preferred: str, *request: object) -> tuple[str, Any]:
        """Dask cannot tell a long game from a short question, so we hint at an idle worker."""
        with self._lock:
            threads = self._threads
            worker = preferred
            if self._busy[worker] >= threads.get(worker, 0):
                worker = min(threads, key=lambda w: self._busy[w] / threads[w], default="")
            self._busy[worker] += 1
        try:
            for _ in range(MAX_RESUBMITS):
                with contextlib.suppress(self._killed):
                    return worker, self._result(worker, request)
            raise AutobookError("Dask workers keep dying in mid-game; see their logs")
        finally:
            with self._lock:
                self._busy[worker] -= 1

    def _result(self, worker: str, request: tuple[object, ...]) -> Any:
        if self._client.status != "running":
            raise self._lost()
        future = self._client.submit(
            remote.serve,
            __version__,
            self._token,
            self._playing,
            pickle.dumps(request),
            key=f"autobook-{fresh_id()}",
            workers=[worker] if worker else None,
            allow_other_workers=bool(worker),
        )
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        while not done.wait(TICK_SECONDS):
            self._pause(0)
        try:
            answer = future.result()
        except self._killed:
            raise
        except (CancelledError, OSError):
            raise self._lost() from None
        except Exception as error:
            problem = f"the cluster could not run a game ({error!r}); {_VERSIONS}"
            raise AutobookError(problem) from None
        if isinstance(answer, AutobookError):
            raise answer
        return answer

    def close(self) -> None:
        # Workers that miss this end their engines after a while anyway.
        with contextlib.suppress(Exception):
            self._client.run(remote.release, self._token, on_error="ignore", callback_timeout=5)
        with contextlib.suppress(Exception):
            self._client.close(timeout=2)


class RemoteAdvisor:
    def __init__(self, backend: ClusterBackend, copies: int) -> None:
        self._backend, self._copies = backend, Copies(copies)

    def start(self) -> tuple[Identity, list[str]]:
        return cast("tuple[Identity, list[str]]", self._backend.advise(0, "start"))

    def analyse(self, requests: Sequence[tuple[Line, int]]) -> list[Analysis]:
        with self._copies.least_busy() as copy:
            return cast("list[Analysis]", self._backend.advise(copy, "analyse", list(requests)))


class RemoteRunner(GameRunner):
    def __init__(self, backend: ClusterBackend) -> None:
        super().__init__()
        self._backend, self._worker, self._id = backend, "", fresh_id()

    def _call(self, method: str, *arguments: object) -> Any:
        self._worker, answer = self._backend.run(self._worker, self._id, method, arguments)
        return answer

    start: Any = partialmethod(_call, "start")
    replies: Any = partialmethod(_call, "replies")
    evaluate: Any = partialmethod(_call, "evaluate")
    timed_reply: Any = partialmethod(_call, "timed_reply")
    timed_finish: Any = partialmethod(_call, "timed_finish")

    def close(self) -> None:
        pass
