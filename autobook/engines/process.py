"""One engine process: commands go in, replies come out, and every wait has a deadline."""

import contextlib
import os
import re
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from autobook.engines import reaper, traffic
from autobook.engines.output import KEPT_BYTES, Excerpt, printable
from autobook.engines.spec import EngineSpec
from autobook.errors import EngineError, EngineStartError, NoAnswerError, RefusalError, StoppedError

MAX_REPLY_BYTES = 1 << 20
POLL_MS = 100
QUIT_SECONDS = 1.0
#: Follows an analysis command, which Pachi leaves unterminated when it has nothing to say.
FENCE = "protocol_version"

# Text before the reply is a banner or search output. A ruler such as `=====` is not a reply.
_REPLY = re.compile(rb"^([=?])(?![=?])(.*?)\n[ \t]*\n", re.MULTILINE | re.DOTALL)
_FENCED_REPLY = re.compile(rb"^([=?])(?![=?])(.*?)\n[=?][^\n]*\n[ \t]*\n", re.MULTILINE | re.DOTALL)
_EMPTY_REPLY = b"= \n\n"
_EMPTY_REPLIES = re.compile(b"(?:%s)*" % _EMPTY_REPLY)


def split_command(command: str) -> list[str]:
    """The argument list for a command line. No shell ever sees it."""
    return EngineSpec(command).arguments()


def _describe_exit(status: int) -> str:
    return f"died of signal {-status}" if status < 0 else f"exited with status {status}"


def _copy_stderr(descriptor: int, log: traffic.TrafficLog) -> None:
    with os.fdopen(descriptor, "rb", buffering=0) as pipe:
        while data := pipe.read(65536):
            # The engine blocks unless we read on, whatever becomes of the copies.
            with contextlib.suppress(EngineStartError, ValueError):
                log.add(traffic.STDERR, data)
            with contextlib.suppress(OSError):
                os.write(2, data)


class Process:
    """A program in its own process group, so that its children end with it.

    After any error but RefusalError the process is useless.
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
        self._stopped = stopped
        try:
            self._child = subprocess.Popen(
                spec.arguments(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if share_stderr and not log_folder else subprocess.PIPE,
                cwd=spec.folder,
                env={**os.environ, **dict(spec.environment)} if spec.environment else None,
                bufsize=0,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise EngineStartError(f"cannot start {self.command!r}: {reason}") from None
        reaper.watch(self._child.pid)
        assert self._child.stdin and self._child.stdout
        self._input, self._output = self._child.stdin.fileno(), self._child.stdout.fileno()
        os.set_blocking(self._input, False)
        self._poller = select.poll()
        self._poller.register(self._output, select.POLLIN)
        self._stdout = self._unsent = b""
        self._stderr, self._stray = Excerpt(), Excerpt()
        self._copier: threading.Thread | None = None
        self._ended = False
        self._log: traffic.TrafficLog | None = None
        if log_folder:
            try:
                self._log = traffic.TrafficLog(log_folder, self.name, self._child.pid)
                self._log.add(traffic.EVENT, self.command.encode(errors="replace") + b"\n")
            except EngineStartError:
                self.close(politely=False)
                raise
        if self._child.stderr and share_stderr:
            # Shared stderr must flow even while nobody waits for a reply.
            arguments = [os.dup(self._child.stderr.fileno()), self._log]
            self._copier = threading.Thread(target=_copy_stderr, args=arguments, daemon=True)
            self._copier.start()
        elif self._child.stderr:
            self._poller.register(self._child.stderr, select.POLLIN)

    def ask(self, command: str, timeout: float, *, fenced: bool = False) -> str:
        """The reply's text. `fenced` sends FENCE after the command, and reads up to its reply."""
        self.send([command, FENCE] if fenced else [command])
        return self.receive(command, timeout, fenced=fenced)

    def send(self, commands: Sequence[str]) -> None:
        """Send them in one write, and drop any output that is still unread."""
        data = ("\n".join(commands) + "\n").encode(errors="replace")
        self._stdout = b""
        if self._log:
            self._log.add(traffic.SENT, data)
        if self._unsent:
            self._unsent += data
        elif rest := self._write(data):
            self._unsent = rest
            self._poller.register(self._input, select.POLLOUT)

    def receive(self, command: str, timeout: float, *, fenced: bool = False) -> str:
        """The next reply. `command` only names it in errors."""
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
        self._stdout = self._stdout[reply.end() :]
        text = printable(reply[2]).strip() if reply[2] != b" " else ""
        if reply[1] == b"?":
            problem = f"refused {command!r}: {text[:200]}"
            raise RefusalError(f"{self.command!r} {problem}", text, f"{self.name} {problem}")
        return text

    def skip_empty_replies(self, most: int) -> int:
        """Take up to that many plain successes that have already arrived, and count them."""
        run = _EMPTY_REPLIES.match(self._stdout, 0, most * len(_EMPTY_REPLY))
        assert run
        self._stdout = self._stdout[run.end() :]
        return run.end() // len(_EMPTY_REPLY)

    def read_line(self, command: str, deadline: float) -> bytes | None:
        """The next line of output, or None once `time.monotonic()` passes the deadline."""
        while (end := self._stdout.find(b"\n")) < 0:
            self._check_health(command)
            if time.monotonic() > deadline:
                return None
            self._read()
        line, self._stdout = self._stdout[:end], self._stdout[end + 1 :]
        return line

    def run(self, silence: float) -> int:
        """Wait for a batch program to exit, giving up if it says nothing for that long."""
        heard = time.monotonic()
        while not self._ended:
            self._stdout = self._stdout[-KEPT_BYTES:]
            if self._read():
                heard = time.monotonic()
            elif time.monotonic() - heard > silence:
                raise self.failure(f"was silent for {silence:g} seconds")
        return self._exit_status() or 0

    def failure(self, problem: str, kind: type[EngineError] = EngineError) -> EngineError:
        stderr = self._stderr.end()
        return kind(f"{self.command!r} {problem}", stderr, f"{self.name} {problem}")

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

    def _write(self, data: bytes) -> bytes:
        """Returns what did not fit in the pipe."""
        try:
            return data[os.write(self._input, data) :]
        except BlockingIOError:
            return data
        except BrokenPipeError:
            return b""  # The next read reports the death, with its stderr.

    def _read(self) -> bool:
        if self._stopped():
            raise StoppedError("stopped")
        events = self._poller.poll(POLL_MS)
        self._transfer(events)
        # A grandchild may hold the pipe open after the engine itself has died.
        if not events and self._child.poll() is not None:
            self._ended = True
        return bool(events)

    def _transfer(self, events: list[tuple[int, int]]) -> None:
        for descriptor, _ in events:
            if descriptor == self._input:
                data = self._unsent = self._write(self._unsent)
            elif descriptor == self._output:
                data = os.read(descriptor, 65536)
                self._stdout += data.replace(b"\r", b"")
                self._ended = not data
                if self._log:
                    self._log.add(traffic.STDOUT, data)
            else:
                data = os.read(descriptor, 65536)
                self._stderr.add(data)
                if self._log:
                    self._log.add(traffic.STDERR, data)
            if not data:
                self._poller.unregister(descriptor)

    def _exit_status(self) -> int | None:
        deadline = time.monotonic() + QUIT_SECONDS
        while self._read() and time.monotonic() < deadline:
            pass
        self._ended = True
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._child.wait(QUIT_SECONDS)
        return None

    def close(self, *, politely: bool = True) -> None:
        if politely:
            with contextlib.suppress(EngineStartError, OSError, subprocess.TimeoutExpired):
                self.send(["quit"])
                self._child.wait(QUIT_SECONDS)
        reaper.kill_group(self._child.pid)
        status = self._child.wait()
        reaper.forget(self._child.pid)
        if self._copier:
            self._copier.join(QUIT_SECONDS)
        if self._log:
            with contextlib.suppress(EngineStartError):
                self._transfer(self._poller.poll(0))
            with contextlib.suppress(EngineStartError):
                self._log.close(_describe_exit(status))
            self._log = None
        for pipe in filter(None, (self._child.stdin, self._child.stdout, self._child.stderr)):
            pipe.close()
