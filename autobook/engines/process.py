"""One engine process: commands go in, replies come out, and every wait has a deadline."""

import contextlib
import os
import re
import select
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from autobook.engines import reaper
from autobook.errors import EngineError, EngineStartError, RefusalError, StoppedError

MAX_REPLY_BYTES = 1 << 20
STDERR_BYTES = 2000
POLL_MS = 100
QUIT_SECONDS = 1.0

# Text before the reply is a banner or search output. A ruler such as `=====` is not a reply.
_REPLY_START = re.compile(rb"^([=?])(?![=?])", re.MULTILINE)
_REPLY_END = re.compile(rb"\n[ \t]*\n")
_FENCE = b"protocol_version\n"
_FENCE_REPLY = re.compile(rb"\n[=?].*\n[ \t]*\n")


def split_command(command: str) -> list[str]:
    """The argument list for a command line. No shell ever sees it."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise EngineStartError(f"cannot read the command {command!r}: {error}") from None
    if not words:
        raise EngineStartError("an engine command is empty")
    if words[0] == "builtin":
        return [sys.executable, "-P", "-m", "autobook", *words]
    # Debian installs game programs outside most people's PATH.
    search = os.pathsep.join([*os.get_exec_path(), "/usr/games"])
    program = shutil.which(os.path.expanduser(words[0]), path=search)  # noqa: PTH111
    if program is None:
        problem = "is not an executable file" if Path(words[0]).exists() else "was not found"
        raise EngineStartError(f"cannot start {command!r}: the program {problem}")
    return [program, *words[1:]]


def printable(data: bytes) -> str:
    """Text that is safe to show in a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", data.decode(errors="replace"))


class Process:
    """A program in its own process group, so that its children end with it."""

    def __init__(
        self, command: str, stopped: Callable[[], bool] = bool, *, share_stderr: bool = False
    ) -> None:
        self.command = command
        self._stopped = stopped
        try:
            self._child = subprocess.Popen(
                split_command(command),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if share_stderr else subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            raise EngineStartError(f"cannot start {command!r}: {error.strerror}") from None
        reaper.watch(self._child.pid)
        assert self._child.stdin and self._child.stdout
        self._input, self._output = self._child.stdin.fileno(), self._child.stdout.fileno()
        os.set_blocking(self._input, False)
        self._poller = select.poll()
        for pipe in filter(None, (self._child.stdout, self._child.stderr)):
            self._poller.register(pipe, select.POLLIN)
        self._stdout = self._stderr = b""
        self._ended = False

    def ask(self, command: str, timeout: float, *, fenced: bool = False) -> str:
        """The reply's text. After any error but RefusalError the process is useless.

        `fenced` follows the command with a second one, and reads up to that one's reply. It is
        for analysis commands, which Pachi leaves unterminated when it has nothing to say.
        """
        deadline = time.monotonic() + timeout
        self._stdout, ending = b"", _FENCE_REPLY if fenced else _REPLY_END
        try:
            os.write(self._input, command.encode(errors="replace") + b"\n" + _FENCE * fenced)
        except BlockingIOError:
            raise self.failure(f"stopped reading before {command!r}") from None
        except BrokenPipeError:
            pass  # The read below reports the death, with its stderr.
        while True:
            self._read()
            start = _REPLY_START.search(self._stdout)
            if end := start and ending.search(self._stdout, start.end()):
                assert start
                break
            if len(self._stdout) > MAX_REPLY_BYTES:
                raise self.failure(f"sent over {MAX_REPLY_BYTES:,} bytes in reply to {command!r}")
            if self._ended:
                raise self.failure(f"{self._death()} during {command!r}")
            if time.monotonic() > deadline:
                raise self.failure(f"did not answer {command!r} within {timeout:g} seconds")
        text = printable(self._stdout[start.end() : end.start()]).strip()
        if start[1] == b"?":
            raise RefusalError(f"{self.command!r} refused {command!r}: {text[:200]}", text)
        return text

    def run(self, silence: float) -> int:
        """Wait for a batch program to exit, giving up if it says nothing for that long."""
        heard = time.monotonic()
        while not self._ended:
            self._stdout = b""
            if self._read():
                heard = time.monotonic()
            elif time.monotonic() - heard > silence:
                raise self.failure(f"was silent for {silence:g} seconds")
        return self._exit_status() or 0

    def failure(self, problem: str) -> EngineError:
        return EngineError(f"{self.command!r} {problem}", printable(self._stderr).strip())

    def _read(self) -> bool:
        if self._stopped():
            raise StoppedError("stopped")
        events = self._poller.poll(POLL_MS)
        for descriptor, _ in events:
            data = os.read(descriptor, 65536)
            if not data:
                self._poller.unregister(descriptor)
            if descriptor == self._output:
                self._stdout += data.replace(b"\r", b"")
                self._ended = not data
            else:
                self._stderr = (self._stderr + data)[-STDERR_BYTES:]
        # A grandchild may hold the pipe open after the engine itself has died.
        if not events and self._child.poll() is not None:
            self._ended = True
        return bool(events)

    def _exit_status(self) -> int | None:
        deadline = time.monotonic() + QUIT_SECONDS
        while self._read() and time.monotonic() < deadline:
            pass
        self._ended = True
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._child.wait(QUIT_SECONDS)
        return None

    def _death(self) -> str:
        status = self._exit_status()
        if status is None:
            return "closed its output"
        return f"died of signal {-status}" if status < 0 else f"exited with status {status}"

    def close(self, *, politely: bool = True) -> None:
        if politely:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                os.write(self._input, b"quit\n")
                self._child.wait(QUIT_SECONDS)
        reaper.kill_group(self._child.pid)
        self._child.wait()
        reaper.forget(self._child.pid)
        for pipe in filter(None, (self._child.stdin, self._child.stdout, self._child.stderr)):
            pipe.close()
