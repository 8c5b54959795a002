"""The real engine, restarted and brought up to date when it dies or hangs."""

import time
from collections.abc import Callable

from autobook.errors import EngineError, EngineStartError
from autobook.front.connection import Connection
from autobook.front.controller import Controller
from autobook.front.journal import Journal, Step
from autobook.front.relay import Exchange, Reply

#: For one command. An engine that recovers may be restarted again later.
MAX_RESTARTS = 2


class RestartingEngine:
    def __init__(
        self, start: Callable[[], Connection], timeout: float, say: Callable[[str], None]
    ) -> None:
        self._start, self._timeout, self._say = start, timeout, say
        self.journal = Journal()
        self._connection = start()
        self._has_answered = False

    def ask(
        self,
        line: str,
        controller: Controller | None = None,
        on_line: Callable[[str], None] | None = None,
    ) -> Reply:
        """As `Exchange`. EngineError means that restarting did not help, or cannot."""
        restarts, asked_at = 0, time.monotonic()
        while True:
            try:
                if restarts:
                    self._restart(asked_at)
                reply = Exchange(self._connection, line, self._timeout, controller, on_line).run()
            except EngineError as error:
                self._check_restart(error, restarts)
                restarts += 1
                self._say(f"{error}; restarting it ({restarts} of {MAX_RESTARTS})")
            except EngineStartError as error:
                raise EngineError(str(error)) from None
            else:
                self._has_answered = True
                return reply

    def idle_until(self, wake: int) -> None:
        self._connection.idle_until(wake)

    def _check_restart(self, error: EngineError, restarts: int) -> None:
        # An engine that has never answered has a bad command line or configuration.
        if not self._has_answered:
            raise error
        if restarts == MAX_RESTARTS:
            raise EngineError(f"{error}, after {restarts} restarts", error.stderr)
        if command := self.journal.unrepeatable:
            raise EngineError(f"{error}; the game cannot be replayed past `{command}`")

    def _restart(self, asked_at: float) -> None:
        # The old one goes first: two may not fit in a GPU's memory.
        self._connection.close(politely=False)
        self._connection = self._start()
        self._replay(self.journal.steps())
        self._replay(self.journal.clock_steps(time.monotonic() - asked_at))

    def _replay(self, steps: list[Step]) -> None:
        for step in steps:
            reply = Exchange(self._connection, step.line, self._timeout).run()
            if step.required and not reply.accepted:
                raise self._connection.failure(f"refused {step.line!r} in the replay: {reply.text}")

    def close(self) -> None:
        self._connection.close()
