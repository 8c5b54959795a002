"""Runners on a Dask cluster. Each question is one task; only the coordinator touches the book."""

import contextlib
import gc
import logging
import pickle
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from dataclasses import replace
from functools import partial
from typing import Any, cast

from autobook import __version__
from autobook.book.records import fresh_id
from autobook.errors import AutobookError, raise_if_set
from autobook.play import remote
from autobook.play.advisor import Advisor, Copies
from autobook.play.backend import TICK_SECONDS, Backend
from autobook.play.lineup import EngineSpecs
from autobook.play.runner import Runner
from autobook.progress import logger

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 1.0
#: Dask itself retries a task whose worker dies a few times before each of these.
MAX_RESUBMITS = 3
_VERSIONS = "the scheduler and every worker need this version of autobook"


class ClusterBackend(Backend):
    def __init__(self, specs: EngineSpecs, stop: threading.Event) -> None:
        address = specs.scheduler
        try:
            import distributed
        except ImportError:
            raise AutobookError("--scheduler needs Dask: install autobook[cluster]") from None
        super().__init__(specs, stop)
        self._address, self._most = address, specs.workers
        self._killed = distributed.KilledWorker
        # We explain its failures ourselves, without its tracebacks.
        for name in ("distributed", "distributed.client", "tornado.application"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        problem = ""
        try:
            security = specs.tls_cert and distributed.Security(
                tls_ca_file=specs.tls_ca_file,
                tls_client_cert=specs.tls_cert,
                tls_client_key=specs.tls_key,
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
        self._advising = pickle.dumps(replace(specs, books=(), advisors=1))
        self.advisor = cast(Advisor, _Remote(self._advise))
        self._copies = Copies(specs.advisors)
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
                logger.info(f"waiting for workers to join {self._address}")
        total = sum(self._threads.values())
        return min(total, self._most or total)

    def _pause(self, seconds: float) -> None:
        self._stop.wait(seconds)
        raise_if_set(self._stop)

    def start(self) -> None:
        while not self.slots():
            self._pause(RECOUNT_SECONDS)
        super().start()

    def runner(self) -> Runner:
        caller, worker = fresh_id(), ""

        def call(method: str, *arguments: object) -> Any:
            nonlocal worker
            worker, answer = self._run(worker, caller, method, arguments)
            return answer

        return cast(Runner, _Remote(call))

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

    def _advise(self, method: str, *arguments: object) -> Any:
        with self._copies.least_busy() as copy:
            return self._ask_copy(copy, method, arguments)

    def _ask_copy(self, copy: int, method: str, arguments: tuple[object, ...]) -> Any:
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

    def _run(self, preferred: str, *request: object) -> tuple[str, Any]:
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


class _Remote:
    """Stands for a runner or an advisor on a worker. `call` takes a method's name and arguments."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def close(self) -> None:
        """The worker keeps the engines until the backend closes."""
