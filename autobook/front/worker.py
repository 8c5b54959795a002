"""Work that may stall, done in a thread so that the session can stop waiting for it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """Does its jobs in order. Unlike an executor's, its thread does not hold up the exit."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()
        self._overdue: Future[Any] | None = None
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            future, job = self._jobs.get()
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

    @property
    def is_overdue(self) -> bool:
        """Whether a job that missed its deadline is still unfinished."""
        return self._overdue is not None and not self._overdue.done()

    def submit(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._jobs.put((future, job))
        return future

    def run(self, job: Callable[[], T], seconds: float) -> T:
        """After TimeoutError the job is still done. One stall costs only one wait."""
        seconds = 0 if self.is_overdue else seconds
        future = self.submit(job)
        try:
            return future.result(seconds)
        except TimeoutError:
            self._overdue = future
            raise
