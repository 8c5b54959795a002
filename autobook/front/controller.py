"""The controller's end of a session. A thread reads its lines, so that a wait can end."""

import os
import queue
import threading
from collections import deque
from typing import BinaryIO

from autobook.engines.server import MAX_COMMAND_BYTES, check_length
from autobook.errors import AutobookError

_BOM = "\ufeff"


class Controller:
    """Its lines come in, and replies go out. Bytes that are not UTF-8 pass as they came."""

    def __init__(self, source: int, sink: BinaryIO) -> None:
        self._sink, self._unsent = sink, ""
        self.lines: deque[str] = deque()
        #: The lines of each read; then None at the end of input, or the error that ended it.
        self._arrivals = queue.Queue[list[str] | Exception | None](maxsize=1)
        self._ended = False
        self._error: Exception | None = None
        threading.Thread(target=self._receive, args=[source], daemon=True).start()

    def _receive(self, source: int) -> None:
        """Unbuffered, because a thread that holds a buffer's lock would abort the exit."""
        partial = b""
        try:
            while data := os.read(source, MAX_COMMAND_BYTES) or (partial and b"\n"):
                *whole, partial = (partial + data).split(b"\n")
                check_length(max([partial, *whole], key=len))
                if whole:
                    text = b"\n".join(whole).decode(errors="surrogateescape")
                    self._arrivals.put([line.removeprefix(_BOM) for line in text.split("\n")])
        except (AutobookError, OSError) as error:
            self._arrivals.put(error)
        else:
            self._arrivals.put(None)

    def has_input(self, seconds: float = 0) -> bool:
        """Whether a line, or the end, comes within that time."""
        if not (self.lines or self._ended):
            try:
                arrival = self._arrivals.get(timeout=seconds)
            except queue.Empty:
                return False
            if isinstance(arrival, list):
                self.lines.extend(arrival)
            else:
                self._ended, self._error = True, arrival
        return True

    def next_line(self) -> str | None:
        """Once `has_input`. None at the end of input."""
        if self._error:
            raise self._error
        return self.lines.popleft() if self.lines else None

    def write(self, text: str, *, hold: bool = False) -> None:
        """Text that is held goes out with the next that is not."""
        self._unsent += text
        if not hold:
            self._sink.write(self._unsent.encode(errors="surrogateescape"))
            self._sink.flush()
            self._unsent = ""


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

    def finish(self, text: str, *, accepted: bool = True, hold: bool = False) -> None:
        """The rest of the answer. A failure after the `=` has gone out can only end it."""
        first, *rest = text.split("\n")
        lines = [line for line in rest if line.strip()]
        if not self._begun:
            lines.insert(0, f"{'=' if accepted else '?'}{self._number} {first}")
        elif not accepted:
            lines = []
        elif first.strip():
            lines.insert(0, first)
        self._controller.write("".join(f"{line}\n" for line in lines) + "\n", hold=hold)
