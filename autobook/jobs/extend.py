"""Putting the frontier's questions to the advisor, and logging its moves."""

import contextlib
import threading
import time
from collections.abc import Callable

from autobook.book.records import ADVISOR, Advice, Weights
from autobook.errors import EngineError
from autobook.play.backend import TICK_SECONDS, GameRunner
from autobook.play.runner import Pairing
from autobook.search.frontier import Frontier, Question

#: An answer is cheap beside a sync, so a kill may lose this many seconds' worth.
COMMIT_SECONDS = 5.0
RETRIES = 2
_PAIRING = Pairing((0, 0), 0)


class Extend:
    """Shared by all workers. Each runner's first player is the advisor."""

    def __init__(
        self,
        frontier: Frontier,
        commit: Callable[[list[Advice]], None],
        positions: int,
        seconds: float | None,
    ) -> None:
        self._frontier, self._commit = frontier, commit
        self._positions, self._seconds = positions, seconds
        self._changed = threading.Condition()
        self._asking = self.added = 0
        self.exhausted = False
        self._unsaved: list[Advice] = []
        self.started = self._saved = time.monotonic()

    def ask_one(self, runner: GameRunner) -> bool:
        """False when there is no more to do."""
        if self._seconds is not None and time.monotonic() - self.started >= self._seconds:
            return False
        with self._changed:
            wanted = self.added + self._asking < self._positions
            question = self._frontier.pop() if wanted else None
            if question is None:
                if not self._asking:
                    self.exhausted = wanted
                    return False
                self._changed.wait(TICK_SECONDS)
                return True
            self._asking += 1
        weights = _consult(runner, question)
        with self._changed:
            self._asking -= 1
            if advice := self._frontier.answer(question, weights):
                self._unsaved.append(advice)
                self.added += 1
            self._changed.notify_all()
            if time.monotonic() - self._saved > COMMIT_SECONDS:
                self.save()
        return True

    def save(self) -> None:
        batch, self._unsaved, self._saved = self._unsaved, [], time.monotonic()
        if batch:
            self._commit(batch)


def _consult(runner: GameRunner, question: Question) -> Weights:
    for _ in range(RETRIES):
        with contextlib.suppress(EngineError):
            return runner.evaluate(_PAIRING, question.line, ADVISOR)
    return runner.evaluate(_PAIRING, question.line, ADVISOR)
