"""The two ends of a session, and one command's exchange between them."""

import math
import os
import queue
import re
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from autobook.engines.process import FENCE, MAX_REPLY_BYTES, Process
from autobook.engines.server import MAX_COMMAND_BYTES, check_length, parse_command
from autobook.errors import AutobookError, EngineError
from autobook.front.commands import has_blank_lines, runs_until_input, streams

#: While the engine thinks, an interruption waits at most this long.
POLL_SECONDS = 0.02
INTERRUPT, _BOM = "# interrupt", "\ufeff"
# Text before the reply is a banner or search output. A ruler such as `=====` is not a reply.
# A prompt such as `gtp> ` has no end of line, so it comes just before the next reply.
_REPLY_START = re.compile(r"(?:\w*> ?)?([=?])(?![=?]) ?(.*)", re.DOTALL)


class Reply(NamedTuple):
    accepted: bool
    #: Without the lines that went to `on_line`.
    text: str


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


class Connection(Process):
    """The engine."""

    def __init__(self, command: str, log_folder: Path | None) -> None:
        super().__init__(command, share_stderr=True, log_folder=log_folder)
        #: Commands that have been sent, and whose exchanges have not begun.
        self.ahead = 0
        self._is_broken = False

    def send_line(self, line: str) -> None:
        """Unlike `send`, this passes on bytes that are not UTF-8."""
        self.write(line.encode(errors="surrogateescape") + b"\n")

    def send_ahead(self, lines: list[str]) -> None:
        """In one write. Their exchanges must be the next ones, and in this order."""
        self.discard_output(0)
        self.send_line("\n".join(lines))
        self.ahead = len(lines)

    def discard_output(self, seconds: float) -> None:
        """What comes between replies. An engine that ponders would stall on a full pipe."""
        deadline = time.monotonic() + seconds
        try:
            while not self._is_broken and self.read_line("", deadline) is not None:
                pass
        except EngineError:
            self._is_broken = True  # The next exchange fails in the same way.


class Exchange:
    """`on_line` gets a successful reply's lines as they come, except a closing `play VERTEX`.

    `controller` is None for a command of our own, which nobody may interrupt.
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
        if not self._engine.ahead:
            self._engine.send_ahead([self._line])
        self._engine.ahead -= 1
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
            # Leela Zero ponders after its move, and sends the blank line at the next command.
            if streams(self._command) and line.startswith("play "):
                break
            line = self._read()
            if self._ends_reply(line):
                break
        if self._fenced:
            if not _REPLY_START.match(line):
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
            if not self._engine.ahead:
                self._take_interruptions()
            line = self._engine.read_line(self._line, time.monotonic() + POLL_SECONDS)
            if time.monotonic() > self._deadline:
                raise self._engine.failure(
                    f"did not answer {self._line!r} within {self._timeout:g} seconds"
                )
            if line is not None:
                return line.decode(errors="surrogateescape")

    def _take_interruptions(self) -> None:
        controller = self._controller
        while controller and not self._fenced and controller.has_input():
            line = controller.lines[0] if controller.lines else None
            if line and line.strip() == INTERRUPT:
                self._engine.send_line(INTERRUPT)
            if self._open_ended:
                # The line stays waiting, so that it also stops a restarted engine.
                self._fence()
                self._deadline = time.monotonic() + self._timeout
            elif line is None or parse_command(line):
                return  # Whatever follows a waiting command is not meant for this one.
            else:
                controller.next_line()

    def _fence(self) -> None:
        """Any command ends an analysis, but Pachi takes no notice of a blank line."""
        self._engine.send_line(FENCE)
        self._fenced = True
