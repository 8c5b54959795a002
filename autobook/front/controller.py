"""The controller's end of the session: its lines come in, and replies go out."""

import os
from collections import deque
from collections.abc import Callable
from typing import BinaryIO

from autobook.engines.server import MAX_COMMAND_BYTES, check_length


class Controller:
    """It reads a descriptor unbuffered, so that a wait can cover both this and the engine."""

    def __init__(self, source: int, sink: BinaryIO) -> None:
        self.source, self._sink = source, sink
        self.lines: deque[str] = deque()
        self.ended = False
        self._partial = b""

    def receive(self) -> None:
        """Wait for more input, and add any whole lines to `lines`."""
        data = os.read(self.source, MAX_COMMAND_BYTES)
        self.ended = not data
        *whole, self._partial = (self._partial + (data or b"\n")).split(b"\n")
        for raw in (*whole, self._partial):
            check_length(raw)
        if self.ended and not whole[0]:
            return
        # Bytes that are not UTF-8, as in a file's name, reach the engine as they came.
        self.lines.extend(raw.decode("utf-8-sig", errors="surrogateescape") for raw in whole)

    def next_line(self, wait: Callable[[int], None]) -> str | None:
        """`wait` returns once the descriptor that it is given has input."""
        while not self.lines and not self.ended:
            wait(self.source)
            self.receive()
        return self.lines.popleft() if self.lines else None

    def write(self, text: str) -> None:
        self._sink.write(text.encode(errors="surrogateescape"))
        self._sink.flush()


class Response:
    """The answer to one command, which may go out a line at a time."""

    def __init__(self, controller: Controller, number: str) -> None:
        self._controller, self._number = controller, number
        self._begun = False

    def add(self, line: str) -> None:
        """One more line of a successful answer. The first shares a line with the `=`."""
        if not self._begun:
            self._controller.write(f"={self._number} {line}\n")
        elif line.strip():
            self._controller.write(f"{line}\n")
        self._begun = True

    def finish(self, text: str, *, accepted: bool = True) -> None:
        """The rest of the answer. A failure after the `=` has gone out can only end it."""
        first, *rest = text.split("\n")
        lines = [line for line in rest if line.strip()]
        if not self._begun:
            lines.insert(0, f"{'=' if accepted else '?'}{self._number} {first}")
        elif not accepted:
            lines = []
        elif first.strip():
            lines.insert(0, first)
        self._controller.write("".join(f"{line}\n" for line in lines) + "\n")
