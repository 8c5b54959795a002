"""One engine process: commands go in, replies come out, and every wait has a deadline.

Windows cannot wait on a pipe with a timeout, so on every system each pipe has a thread.
"""

import contextlib
import math
import os
import queue
import re
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

from autobook.book.records import fresh_id
from autobook.engines import reaper
from autobook.engines.output import EVENT, KEPT_BYTES, SENT, STDERR, STDOUT, Excerpt, TrafficLog
from autobook.engines.spec import EngineSpec
from autobook.errors import EngineError, EngineStartError, NoAnswerError, RefusalError, StoppedError
from autobook.text import printable

MAX_REPLY_BYTES = 1 << 20
POLL_MS = 100
CHUNK_BYTES = 1 << 16
#: With this many chunks unread we stop reading, so that a babbling engine fills no memory.
MAX_CHUNKS = 256
#: After a small read, more replies are left to gather: for so long each, and at most.
SMALL_CHUNK_BYTES, GATHER_SECONDS, MAX_GATHER_SECONDS = 4096, 0.00005, 0.01
#: Loading a network can take far longer than a move.
START_SECONDS = 120.0
QUIT_SECONDS = 1.0
_MISSING_DLL = 0xC0000135
#: Follows an analysis command, which Pachi leaves unterminated when it has nothing to say.
FENCE = "protocol_version"

# Text before the reply is a banner or search output. A ruler such as `=====` is not a reply.
_REPLY = re.compile(rb"^([=?])(?![=?])(.*?)\n[ \t]*\n", re.MULTILINE | re.DOTALL)
_FENCED_REPLY = re.compile(rb"^([=?])(?![=?])(.*?)\n[=?][^\n]*\n[ \t]*\n", re.MULTILINE | re.DOTALL)
_EMPTY_REPLY = b"= \n\n"
_EMPTY_REPLIES = re.compile(b"(?:%s)*" % _EMPTY_REPLY)


def start_timeout(move_timeout: float) -> float:
    return min(START_SECONDS, 10 * move_timeout) + move_timeout


def _describe_exit(status: int) -> str:
    if status < 0:
        return f"died of signal {-status}"
    if status == _MISSING_DLL:
        return "exited because a DLL that it needs is missing"
    return f"exited with status {status if status < 1 << 31 else hex(status)}"


def _in_thread(work: Callable[[IO[bytes]], None], pipe: IO[bytes] | None) -> threading.Thread:
    """The thread owns the pipe, and closes it."""
    thread = threading.Thread(target=work, args=[pipe], daemon=True)
    try:
        thread.start()
    except RuntimeError:
        raise EngineStartError("the system allows no more threads; use fewer --workers") from None
    return thread


class Process:
    """A program that ends with its children when we close it, or die.

    One thread may send while another reads. After any error but RefusalError it is useless.
    """

    def __init__(
        self,
        command: str | EngineSpec,
        stopped: Callable[[], bool] = bool,
        *,
        share_stderr: bool = False,
        log_folder: Path | None = None,
    ) -> None:
        spec = EngineSpec.of(command)
        self.command = spec.command
        #: Stands for the command in errors that are stored.
        self.name = spec.program_name
        self._spec, self._stopped, self._share_stderr = spec, stopped, share_stderr
        mark = f"engine-{fresh_id()}"
        try:
            reaper.prepare(mark)
            self._child = subprocess.Popen(
                spec.arguments(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=spec.folder,
                env={**os.environ, **dict(spec.environment), reaper.MARK: mark},
                bufsize=0,
                **reaper.APART,
            )
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise EngineStartError(f"cannot start {self.command!r}: {reason}") from None
        self.pid = self._child.pid
        #: In both queues, empty bytes end the stream.
        self._unsent = queue.SimpleQueue[bytes]()
        self._unread = queue.SimpleQueue[bytes]()
        self._stdout = b""
        self._sent = self._answered = 0
        self._stderr, self._stray = Excerpt(), Excerpt()
        self._heard = time.monotonic()
        self._ended = self._closed = False
        self._log: TrafficLog | None = None
        self._readers: list[threading.Thread] = []
        try:
            reaper.watch(mark, self.pid)
            if log_folder:
                self._log = TrafficLog(log_folder, self.name, self.pid)
                self._log.add(EVENT, self.command.encode(errors="replace") + b"\n")
            _in_thread(self._write_stdin, self._child.stdin)
            self._readers.append(_in_thread(self._read_stdout, self._child.stdout))
            self._readers.append(_in_thread(self._read_stderr, self._child.stderr))
        except BaseException:
            self.close(politely=False)
            raise

    def _write_stdin(self, pipe: IO[bytes]) -> None:
        # If the engine has died, the next read reports that, with its stderr.
        with contextlib.suppress(OSError), pipe:
            while data := self._unsent.get():
                while data := data[pipe.write(data) :]:
                    pass

    def _read_stdout(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while data := pipe.read(CHUNK_BYTES):
                self._note(STDOUT, data)
                self._unread.put(data)
                # Engines flush every reply, and waking for each was a third of a build's own CPU.
                if len(data) < SMALL_CHUNK_BYTES and (due := self._sent - self._answered) > 4:
                    time.sleep(min(MAX_GATHER_SECONDS, due * GATHER_SECONDS))
                while self._unread.qsize() > MAX_CHUNKS and not self._closed:
                    time.sleep(POLL_MS / 10_000)
        self._unread.put(b"")

    def _read_stderr(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while data := pipe.read(CHUNK_BYTES):
                self._heard = time.monotonic()
                self._note(STDERR, data)
                if self._share_stderr:
                    with contextlib.suppress(OSError):
                        os.write(2, data)
                else:
                    self._stderr.add(data)

    def _note(self, mark: bytes, data: bytes) -> None:
        """The engine blocks unless we read on. The next `write` reports a log that fails."""
        if log := self._log:
            with contextlib.suppress(EngineStartError, ValueError):
                log.add(mark, data)

    def ask(self, command: str, timeout: float) -> str:
        self.send([command])
        return self.receive(command, timeout)

    def send(self, commands: Sequence[str]) -> None:
        """Send them in one write, without waiting."""
        self.write(("\n".join(commands) + "\n").encode(errors="replace"))

    def write(self, data: bytes) -> None:
        self._sent += data.count(b"\n")
        if self._log:
            self._log.add(SENT, data)
        if data:
            self._unsent.put(data)

    def receive(self, command: str, timeout: float, *, fenced: bool = False) -> str:
        """The next reply. `command` only names it in errors. `fenced`: FENCE was sent after it."""
        pattern = _FENCED_REPLY if fenced else _REPLY
        reply = pattern.search(self._stdout)
        if reply is None:
            deadline = time.monotonic() + timeout
            self._read()
            while (reply := pattern.search(self._stdout)) is None:
                self._check_health(command)
                if time.monotonic() > deadline:
                    problem = f"did not answer {command!r} within {timeout:g} seconds"
                    raise self.failure(problem, NoAnswerError)
                self._read()
        self._take_replies(1 + fenced, reply.end())
        text = printable(reply[2].decode(errors="replace")).strip()
        if reply[1] == b"?":
            raise self._error(RefusalError, f"refused {command!r}: {text[:200]}", text)
        return text

    def skip_empty_replies(self, most: int) -> int:
        """Take up to that many plain successes that have already arrived, and count them."""
        run = _EMPTY_REPLIES.match(self._stdout, 0, most * len(_EMPTY_REPLY))
        assert run
        if count := run.end() // len(_EMPTY_REPLY):
            self._take_replies(count, run.end())
        return count

    def _take_replies(self, count: int, end: int) -> None:
        """What follows the last reply that is due, such as a prompt, would spoil the next."""
        self._answered += count
        self._stdout = b"" if self._answered == self._sent else self._stdout[end:]

    def read_line(self, command: str, deadline: float) -> bytes | None:
        """The next line of output, or None once `time.monotonic()` passes the deadline."""
        while (end := self._stdout.find(b"\n")) < 0:
            self._check_health(command)
            if time.monotonic() > deadline:
                return None
            self._read(deadline)
        line, self._stdout = self._stdout[:end], self._stdout[end + 1 :]
        self._answered += line.startswith((b"=", b"?"))
        return line

    def run(self, silence: float) -> int:
        """Wait for a batch program to exit, giving up if it says nothing for that long."""
        while not self._ended:
            self._stdout = self._stdout[-KEPT_BYTES:]
            if self._read():
                self._heard = time.monotonic()
            elif time.monotonic() - self._heard > silence:
                raise self.failure(f"was silent for {silence:g} seconds")
        return self._exit_status() or 0

    def failure(self, problem: str, kind: type[EngineError] = EngineError) -> EngineError:
        return self._error(kind, problem, self._stderr.end())

    def _error(self, kind: type[EngineError], problem: str, stderr: str) -> EngineError:
        error = kind(f"{self.command!r} {problem}", stderr, f"{self.name} {problem}")
        error.conceal(self._spec.secrets)
        return error

    def opening_output(self) -> str:
        """Why a program did not start: both ends of its stdout, outside replies, and stderr."""
        self._stray.add(self._stdout)
        return "\n".join(self._stray.both_ends() + self._stderr.both_ends())

    def keep_for_errors(self, line: bytes) -> None:
        """A line from `read_line` that was no answer, and may be an explanation."""
        self._stray.add(line + b"\n")

    def _check_health(self, command: str) -> None:
        if len(self._stdout) > MAX_REPLY_BYTES:
            raise self.failure(f"sent over {MAX_REPLY_BYTES:,} bytes in reply to {command!r}")
        if self._ended:
            status = self._exit_status()
            if status in (-signal.SIGTERM, 128 + signal.SIGTERM):
                self._wait_for_stop()
            death = "closed its output" if status is None else _describe_exit(status)
            raise self.failure(f"{death} during {command!r}")

    def _wait_for_stop(self) -> None:
        """Slurm and systemd end a job by signalling all its processes, in no set order."""
        deadline = time.monotonic() + QUIT_SECONDS
        while time.monotonic() < deadline:
            if self._stopped():
                raise StoppedError("stopped")
            time.sleep(POLL_MS / 1000)

    def _read(self, deadline: float = math.inf) -> bool:
        """Wait a moment for more output. True if any came."""
        if self._stopped():
            raise StoppedError("stopped")
        if self._ended:
            return False
        exited = self._child.returncode is not None
        patience = QUIT_SECONDS if exited else min(POLL_MS / 1000, deadline - time.monotonic())
        try:
            data = self._unread.get(timeout=max(0, patience))
        except queue.Empty:
            # A grandchild may hold the pipe open after the engine itself has died.
            self._ended = exited
            self._child.poll()
            return False
        self._stdout += data.replace(b"\r", b"")
        self._ended = not data
        return bool(data)

    def _exit_status(self) -> int | None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(QUIT_SECONDS)
            reaper.kill_group(self.pid)
            self._finish_reading()
        return self._child.returncode

    def _finish_reading(self) -> None:
        for thread in self._readers:
            thread.join(QUIT_SECONDS)

    def close(self, *, politely: bool = True) -> None:
        if self._closed:
            return
        if politely:
            with contextlib.suppress(EngineStartError, subprocess.TimeoutExpired):
                self.send(["quit"])
                self._child.wait(QUIT_SECONDS)
        self._closed = True
        reaper.kill_group(self.pid)
        self._child.kill()
        status = self._child.wait()
        reaper.forget(self.pid)
        self._unsent.put(b"")
        self._finish_reading()
        log, self._log = self._log, None
        if log:
            with contextlib.suppress(EngineStartError):
                log.close(_describe_exit(status))
