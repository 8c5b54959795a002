"""The real engine, restarted and brought up to date when it dies or hangs."""

import time
from collections.abc import Callable
from typing import NamedTuple

from autobook.engines.server import parse_colour
from autobook.errors import AutobookError, EngineError, EngineStartError
from autobook.front.relay import Connection, Controller, Exchange, Reply

#: For one command. An engine that recovers may be restarted again later.
MAX_RESTARTS = 2


class Step(NamedTuple):
    line: str
    #: A step with a key outlasts its game, until a later one has the same key.
    key: str | None = None
    #: Whether the state is lost if a fresh engine refuses it.
    required: bool = True


class _TimeLeft(NamedTuple):
    seconds: float
    stones: str


class Journal:
    """The commands that bring a fresh engine to the state of the one that died."""

    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._time_left: dict[int, _TimeLeft] = {}
        #: A command of this game whose effect no replay would repeat.
        self.unrepeatable: str | None = None

    def add(self, step: Step) -> None:
        self._steps.append(step)

    def set_time_left(self, words: list[str]) -> None:
        try:
            colour, seconds, stones = words
            self._time_left[parse_colour(colour)] = _TimeLeft(float(seconds), stones)
        except (AutobookError, ValueError):
            self._time_left.clear()

    def start_game(self) -> None:
        """Forget the moves, and the settings that later ones replaced."""
        last = {step.key: step for step in self._steps if step.key}
        self._steps = [step for step in self._steps if step.key and last[step.key] is step]
        self._time_left.clear()
        self.unrepeatable = None

    def steps(self) -> list[Step]:
        return list(self._steps)

    def clock_steps(self, lost_seconds: float) -> list[Step]:
        """Both clocks lose the time, since the engine heeds only that of the colour it plays."""
        steps = []
        for colour, (seconds, stones) in self._time_left.items():
            left = min(seconds, max(1, seconds - lost_seconds))
            steps.append(Step(f"time_left {'bw'[colour]} {left:.0f} {stones}", required=False))
        return steps


class RestartingEngine:
    def __init__(
        self, start: Callable[[], Connection], timeout: float, say: Callable[[str], None]
    ) -> None:
        self._start, self._timeout, self._say = start, timeout, say
        self.journal = Journal()
        self.connection = start()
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
                reply = Exchange(self.connection, line, self._timeout, controller, on_line).run()
            except EngineError as error:
                self._check_restart(error, restarts)
                restarts += 1
                self._say(f"{error}; restarting it ({restarts} of {MAX_RESTARTS})")
            except EngineStartError as error:
                raise EngineError(str(error)) from None
            else:
                self._has_answered = True
                return reply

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
        self.connection.close(politely=False)
        self.connection = self._start()
        self._replay(self.journal.steps())
        self._replay(self.journal.clock_steps(time.monotonic() - asked_at))

    def _replay(self, steps: list[Step]) -> None:
        for step in steps:
            reply = Exchange(self.connection, step.line, self._timeout).run()
            if step.required and not reply.accepted:
                raise self.connection.failure(f"refused {step.line!r} in the replay: {reply.text}")

    def close(self) -> None:
        self.connection.close()
