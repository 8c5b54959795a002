"""One command's exchange with the engine, during which the controller can interrupt."""

import math
import re
import time
from collections.abc import Callable
from typing import NamedTuple

from autobook.engines.process import FENCE, MAX_REPLY_BYTES
from autobook.engines.server import parse_command
from autobook.front.commands import has_blank_lines, runs_until_input
from autobook.front.connection import Connection
from autobook.front.controller import Controller

INTERRUPT = "# interrupt"
# Text before the reply is a banner or search output. A ruler such as `=====` is not a reply.
_REPLY_START = re.compile(r"([=?])(?![=?]) ?(.*)", re.DOTALL)


class Reply(NamedTuple):
    accepted: bool
    #: Without the lines that went to `on_line`.
    text: str


class Exchange:
    """`on_line` gets a successful reply's lines as they come, except a closing `play VERTEX`.

    That one is kept back, so that a controller never sees a move which the engine did not live
    to complete. `controller` is None for a command of our own, which nobody may interrupt.
    """

    def __init__(
        self,
        engine: Connection,
        line: str,
        timeout: float,
        controller: Controller | None = None,
        on_line: Callable[[str], None] | None = None,
    ) -> None:
        self._engine, self._line, self._timeout = engine, line, timeout
        self._controller, self._on_line = controller, on_line
        self._command = line.partition(" ")[0]
        self._open_ended = runs_until_input(self._command)
        self._fenced = False
        self._size = 0
        self._deadline = math.inf if self._open_ended else time.monotonic() + timeout

    def run(self) -> Reply:
        self._engine.send_line(self._line)
        if has_blank_lines(self._command):
            self._fence()
        start = self._await_reply()
        accepted, line = start[1] == "=", start[2]
        kept: list[str] = []
        while True:
            if self._on_line and accepted and not line.startswith("play "):
                self._on_line(line)
            else:
                kept.append(line)
                self._count(line)
            line = self._read()
            if self._ends_reply(line):
                break
        if self._fenced:
            if not line.strip():
                self._await_reply()
            while self._read().strip():
                pass
        return Reply(accepted, "\n".join(kept))

    def _await_reply(self) -> re.Match[str]:
        while not (start := _REPLY_START.match(line := self._read())):
            self._count(line)
        return start

    def _ends_reply(self, line: str) -> bool:
        if not line.strip():
            return not has_blank_lines(self._command)
        return self._fenced and bool(_REPLY_START.match(line))

    def _count(self, line: str) -> None:
        """Only a stream may go on without end."""
        self._size += len(line) + 1
        if self._size > MAX_REPLY_BYTES:
            raise self._engine.failure(
                f"sent over {MAX_REPLY_BYTES:,} bytes in reply to {self._line!r}"
            )

    def _read(self) -> str:
        while True:
            self._take_interruptions()
            controller = self._controller
            # Once a command is waiting, whatever follows it is not meant for this one.
            listening = controller and not controller.lines and not controller.ended
            wake = controller.source if controller and listening else None
            line = self._engine.poll_line(self._line, wake)
            if time.monotonic() > self._deadline:
                raise self._engine.failure(
                    f"did not answer {self._line!r} within {self._timeout:g} seconds"
                )
            if line is not None:
                return line
            if controller and self._engine.woken:
                controller.receive()

    def _take_interruptions(self) -> None:
        controller = self._controller
        if controller is None:
            return
        lines = controller.lines
        if not self._open_ended:
            while lines and parse_command(lines[0]) is None:
                if lines.popleft().strip() == INTERRUPT:
                    self._engine.send_line(INTERRUPT)
        elif (lines or controller.ended) and not self._fenced:
            # The line stays waiting, so that it also stops a restarted engine.
            if lines and lines[0].strip() == INTERRUPT:
                self._engine.send_line(INTERRUPT)
            self._fence()
            self._deadline = time.monotonic() + self._timeout

    def _fence(self) -> None:
        """Any command ends an analysis, but Pachi takes no notice of a blank line."""
        self._engine.send_line(FENCE)
        self._fenced = True
