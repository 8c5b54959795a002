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
        self._number, self._has_begun = "", False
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

    def take_id(self, number: str) -> None:
        """Of the command that is to be answered next, which may be a line at a time."""
        self._number, self._has_begun = number, False

    def add_line(self, line: str) -> None:
        """One more line of a successful answer. The first shares a line with the `=`."""
        if not self._has_begun:
            self._write(f"={self._number} {line}\n")
        elif line.strip():
            self._write(f"{line}\n")
        self._has_begun = True

    def finish(self, text: str, *, accepted: bool, hold: bool = False) -> None:
        """The rest of the answer. One that is held goes out with the next that is not."""
        first, *rest = text.split("\n")
        if not self._has_begun:
            lines = [f"{'=' if accepted else '?'}{self._number} {first}", *rest]
        else:  # A failure after the `=` has gone out can only end the answer.
            lines = [first, *rest] if accepted else []
        self._unsent += "".join(f"{line}\n" for line in lines if line.strip()) + "\n"
        if not hold:
            self._write("")

    def _write(self, text: str) -> None:
        self._sink.write((self._unsent + text).encode(errors="surrogateescape"))
        self._sink.flush()
        self._unsent = ""
