"""The real engine: one command's exchange with it, and its restart when it dies or hangs."""

import math
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from autobook.engines.process import FENCE, MAX_REPLY_BYTES, Process, start_timeout
from autobook.engines.server import parse_colour, parse_command
from autobook.errors import AutobookError, EngineError, EngineStartError
from autobook.front.commands import MOVE_REQUESTS, has_blank_lines, runs_until_input, streams
from autobook.front.controller import Controller
from autobook.front.options import GtpOptions
from autobook.progress import logger
from autobook.store.files import read_bounded

#: For one command. An engine that recovers may be restarted again later.
MAX_RESTARTS = 2
#: While the engine thinks, an interruption waits at most this long.
POLL_SECONDS = 0.02
INTERRUPT = "# interrupt"
# Text before the reply is a banner or search output. A ruler such as `=====` is not a reply.
# A prompt such as `gtp> ` has no end of line, so it comes just before the next reply.
_REPLY_START = re.compile(r"(?:\w*> ?)?([=?])(?![=?]) ?(.*)", re.DOTALL)

#: Gets a successful reply's lines as they come, except a closing `play VERTEX`.
OnLine = Callable[[str], None]


class Reply(NamedTuple):
    accepted: bool
    #: Without the lines that went to `on_line`.
    text: str


class Step(NamedTuple):
    line: str
    #: A step with a key outlasts its game, until a later one has the same key.
    key: str | None = None
    #: Whether the state is lost if a fresh engine refuses it.
    required: bool = True
    #: What the file of a `loadsgf` held.
    record: bytes | None = None


class Journal:
    """The commands that bring a fresh engine to the state of the one that died."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        #: By colour, the seconds and the stones.
        self._time_left: dict[int, tuple[float, str]] = {}
        #: A command of this game whose effect no replay would repeat.
        self.unrepeatable: str | None = None

    def set_time_left(self, words: list[str]) -> None:
        try:
            colour, seconds, stones = words
            self._time_left[parse_colour(colour)] = float(seconds), stones
        except (AutobookError, ValueError):
            self._time_left.clear()

    def start_game(self) -> None:
        """Forget the moves, and the settings that later ones replaced."""
        last = {step.key: step for step in self.steps if step.key}
        self.steps = [step for step in self.steps if step.key and last[step.key] is step]
        self._time_left.clear()
        self.unrepeatable = None

    def clock_steps(self, lost_seconds: float) -> Iterator[Step]:
        """Both clocks lose the time, since the engine heeds only that of the colour it plays."""
        for colour, (seconds, stones) in self._time_left.items():
            left = min(seconds, max(1, seconds - lost_seconds))
            yield Step(f"time_left {'bw'[colour]} {left:.0f} {stones}", required=False)


class RelayedEngine:
    def __init__(self, command: str, options: GtpOptions) -> None:
        self._command, self._log_folder = command, options.gtp_log
        self._timeout = options.move_timeout or math.inf
        self.journal = Journal()
        self._has_answered = False
        #: Of the exchange in hand: whether FENCE has been sent, and the bytes not yet passed on.
        self._is_fenced, self._held = False, 0
        self._start()

    def _start(self) -> None:
        self._process = Process(self._command, share_stderr=True, log_folder=self._log_folder)
        #: Commands that have been sent, and not yet asked.
        self.ahead = 0
        self._is_broken = False
        #: It may load a network as it starts, or in its first search.
        self._has_started = self._has_searched = False

    def close(self) -> None:
        self._process.close()

    def ask(
        self, line: str, controller: Controller | None = None, on_line: OnLine | None = None
    ) -> Reply:
        """`controller` may interrupt it. EngineError means that no restart helps."""
        restarts, asked_at = 0, time.monotonic()
        while True:
            try:
                if restarts:
                    self._restart(asked_at)
                reply = self._exchange(line, controller, on_line)
            except EngineError as error:
                self._check_restart(error, restarts)
                restarts += 1
                logger.info(f"{error}; restarting it ({restarts} of {MAX_RESTARTS})")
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
        self._process.close(politely=False)
        self._start()
        for step in self.journal.steps:
            reply = self._replay(step)
            if step.required and not reply.accepted:
                raise self._process.failure(f"refused {step.line!r} in the replay: {reply.text}")
        for step in self.journal.clock_steps(time.monotonic() - asked_at):
            self._exchange(step.line)

    def _replay(self, step: Step) -> Reply:
        """A controller may reuse or delete a record's file once it is loaded."""
        command, *words = step.line.split()
        if step.record is None or step.record == record_in(words[0]):
            return self._exchange(step.line)
        with tempfile.TemporaryDirectory() as folder:
            (copy := Path(folder, "game.sgf")).write_bytes(step.record)
            return self._exchange(" ".join([command, str(copy), *words[1:]]))

    def send_ahead(self, lines: list[str]) -> None:
        """In one write. They must be the next to be asked, and in this order."""
        self.discard_output(0)
        self._send("\n".join(lines))
        self.ahead = len(lines)

    def discard_output(self, seconds: float) -> None:
        """What comes between replies. An engine that ponders would stall on a full pipe."""
        deadline = time.monotonic() + seconds
        try:
            while not self._is_broken and self._process.read_line("", deadline) is not None:
                pass
        except EngineError:
            self._is_broken = True  # The next exchange fails in the same way.

    def _send(self, line: str) -> None:
        """Bytes that are not UTF-8 pass as they came."""
        self._process.write(line.encode(errors="surrogateescape") + b"\n")

    def _fence(self) -> None:
        """Any command ends an analysis, but Pachi takes no notice of a blank line."""
        self._send(FENCE)
        self._is_fenced = True

    def _exchange(
        self, line: str, controller: Controller | None = None, on_line: OnLine | None = None
    ) -> Reply:
        if not self.ahead:
            self.send_ahead([line])
        self.ahead, self._is_fenced, self._held = self.ahead - 1, False, 0
        command, output, kept = line.partition(" ")[0], self._output(line, controller), []
        if has_blank_lines(command):
            self._fence()
        mark, text = _start_of_reply(output)
        while True:
            if on_line and mark == "=" and not text.startswith("play "):
                on_line(text)
                self._held = 0
            else:
                kept.append(text)
            # Leela Zero ponders after its move, and sends the blank line at the next command.
            if streams(command) and text.startswith("play "):
                break
            text = next(output)
            is_end = not (text.strip() or has_blank_lines(command))
            if is_end or (self._is_fenced and _REPLY_START.match(text)):
                break
        if self._is_fenced:
            if not _REPLY_START.match(text):
                _start_of_reply(output)
            while next(output).strip():
                pass
        return Reply(mark == "=", "\n".join(kept))

    def _output(self, line: str, controller: Controller | None) -> Iterator[str]:
        """The engine's lines while it answers this one."""
        process, command, timeout = self._process, line.partition(" ")[0], self._timeout
        is_open_ended, searches = runs_until_input(command), command in MOVE_REQUESTS
        if not self._has_started or (searches and not self._has_searched):
            timeout = start_timeout(timeout)
        self._has_started, self._has_searched = True, self._has_searched or searches
        deadline = math.inf if is_open_ended else time.monotonic() + timeout
        while True:
            while controller and not (self.ahead or self._is_fenced) and controller.has_input():
                waiting = controller.lines[0] if controller.lines else None
                if waiting and waiting.strip() == INTERRUPT:
                    self._send(INTERRUPT)
                if is_open_ended:
                    # The line stays waiting, so that it also stops a restarted engine.
                    self._fence()
                    deadline = time.monotonic() + timeout
                elif waiting is None or parse_command(waiting):
                    break  # Whatever follows a waiting command is not meant for this one.
                else:
                    controller.next_line()
            raw = process.read_line(line, time.monotonic() + POLL_SECONDS)
            if time.monotonic() > deadline:
                raise process.failure(f"did not answer {line!r} within {timeout:g} seconds")
            if self._held > MAX_REPLY_BYTES:
                raise process.failure(f"sent over {MAX_REPLY_BYTES:,} bytes in reply to {line!r}")
            if raw is not None:
                self._held += len(raw) + 1
                yield raw.decode(errors="surrogateescape")


def record_in(name: str) -> bytes | None:
    """None if the file is not here, as with a remote engine."""
    try:
        return read_bounded(name, MAX_REPLY_BYTES) if Path(name).is_file() else None
    except (AutobookError, OSError, ValueError):
        return None


def _start_of_reply(output: Iterator[str]) -> tuple[str, ...]:
    """The `=` or `?` of the next reply, and the rest of its first line."""
    return next(filter(None, map(_REPLY_START.match, output))).groups()
