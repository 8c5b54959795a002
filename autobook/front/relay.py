"""The two ends of a session, and one command's exchange between them.

A thread reads each end, and both signal one condition, so that a wait can cover the two.
"""

import math
import os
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

#: On Windows, Ctrl-C does not end a wait.
WAKE_SECONDS = 0.5
#: How soon the thread that reads an engine notices that it is no longer wanted.
READ_SECONDS = 0.05
#: Reading pauses at this many unread lines, so that memory stays bounded.
MAX_WAITING = 100
INTERRUPT = "# interrupt"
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
        self._sink = sink
        self.lines: deque[str] = deque()
        self.changed = threading.Condition()
        self._ended = False
        self._error: Exception | None = None
        threading.Thread(target=self._receive, args=[source], daemon=True).start()

    def _receive(self, source: int) -> None:
        """Unbuffered, because a thread that holds a buffer's lock would abort the exit."""
        partial = b""
        try:
            while data := os.read(source, MAX_COMMAND_BYTES) or (partial and b"\n"):
                *whole, partial = (partial + data).split(b"\n")
                for raw in (*whole, partial):
                    check_length(raw)
                with self.changed:
                    self.lines.extend(raw.decode("utf-8-sig", "surrogateescape") for raw in whole)
                    self.changed.notify_all()
                    self.changed.wait_for(lambda: len(self.lines) < MAX_WAITING)
        except (AutobookError, OSError) as error:
            self._error = error
        with self.changed:
            self._ended = True
            self.changed.notify_all()

    @property
    def has_input(self) -> bool:
        """A line, or the end."""
        return bool(self.lines) or self._ended

    def await_input(self, seconds: float) -> bool:
        with self.changed:
            return self.changed.wait_for(lambda: self.has_input, seconds)

    def next_line(self) -> str | None:
        """None at the end of input."""
        while not self.await_input(WAKE_SECONDS):
            pass
        with self.changed:
            if not self.lines and self._error:
                raise self._error
            self.changed.notify_all()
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


class Connection(Process):
    """The engine. Its output is always read, since one that ponders would stall on a full pipe."""

    def __init__(self, command: str, changed: threading.Condition, log_folder: Path | None) -> None:
        self._changed = changed
        #: None between replies, when the output is dropped.
        self._reply_lines: deque[bytes] | None = None
        self._reading_error: AutobookError | None = None
        self._wanted = True
        self._line_reader = threading.Thread(target=self._receive_lines, daemon=True)
        super().__init__(command, share_stderr=True, log_folder=log_folder)
        self._line_reader.start()

    def _receive_lines(self) -> None:
        try:
            while self._wanted:
                line = self.read_line("", time.monotonic() + READ_SECONDS)
                with self._changed:
                    if line is not None and self._reply_lines is not None:
                        self._reply_lines.append(line)
                        self._changed.notify_all()
                    self._changed.wait_for(lambda: len(self._reply_lines or ()) < MAX_WAITING)
        except AutobookError as error:
            with self._changed:
                self._reading_error = error
                self._changed.notify_all()

    def keep_output(self, keep: bool) -> None:
        with self._changed:
            self._reply_lines = deque() if keep else None
            self._changed.notify_all()

    def send_line(self, line: str) -> None:
        """Unlike `send`, this passes on bytes that are not UTF-8."""
        self.write(line.encode(errors="surrogateescape") + b"\n")

    def poll_line(self, command: str, wake: Callable[[], bool]) -> str | None:
        """The next line, or None after a short wait or as soon as `wake` is true."""
        with self._changed:
            lines = self._reply_lines
            self._changed.wait_for(lambda: lines or self._reading_error or wake(), WAKE_SECONDS)
            if lines:
                self._changed.notify_all()
                return lines.popleft().decode(errors="surrogateescape")
            error = self._reading_error
        if isinstance(error, EngineError):
            self.read_line(command, time.monotonic())  # It fails again, and names the command.
        if error:
            raise error
        return None

    def close(self, *, politely: bool = True) -> None:
        self._wanted = False
        self.keep_output(False)
        if self._line_reader.is_alive():
            self._line_reader.join()
        super().close(politely=politely)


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
        self._engine.keep_output(True)
        try:
            return self._run()
        finally:
            self._engine.keep_output(False)

    def _run(self) -> Reply:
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
            self._take_interruptions()
            line = self._engine.poll_line(self._line, self._is_interrupted)
            if time.monotonic() > self._deadline:
                raise self._engine.failure(
                    f"did not answer {self._line!r} within {self._timeout:g} seconds"
                )
            if line is not None:
                return line

    def _is_interrupted(self) -> bool:
        controller = self._controller
        if controller is None:
            return False
        if self._open_ended:
            return controller.has_input and not self._fenced
        # Once a command is waiting, whatever follows it is not meant for this one.
        return bool(controller.lines) and parse_command(controller.lines[0]) is None

    def _take_interruptions(self) -> None:
        while self._controller and self._is_interrupted():
            lines = self._controller.lines
            if lines and lines[0].strip() == INTERRUPT:
                self._engine.send_line(INTERRUPT)
            if self._open_ended:
                # The line stays waiting, so that it also stops a restarted engine.
                self._fence()
                self._deadline = time.monotonic() + self._timeout
            else:
                self._controller.next_line()

    def _fence(self) -> None:
        """Any command ends an analysis, but Pachi takes no notice of a blank line."""
        self._engine.send_line(FENCE)
        self._fenced = True
