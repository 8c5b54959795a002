"""An engine process that is read a line at a time, alongside another descriptor."""

import contextlib
import os
import select

from autobook.engines.process import MAX_REPLY_BYTES, POLL_MS, Process


class Connection(Process):
    #: Whether the last `poll_line` found input on its `wake` descriptor.
    woken = False

    def send_line(self, line: str) -> None:
        data = line.encode(errors="surrogateescape") + b"\n"
        try:
            with contextlib.suppress(BrokenPipeError):  # The next read reports the death.
                os.write(self._input, data)
        except BlockingIOError:
            raise self.failure(f"stopped reading before {line!r}") from None

    def poll_line(self, command: str, wake: int | None) -> str | None:
        """The next line, or None after a short wait or as soon as `wake` has input."""
        self.woken = False
        if b"\n" not in self._stdout:
            if self._ended:
                raise self.failure(f"{self._ending()} during {command!r}")
            if len(self._stdout) > MAX_REPLY_BYTES:
                raise self.failure(f"sent over {MAX_REPLY_BYTES:,} bytes in reply to {command!r}")
            watched = [self._output] if wake is None else [self._output, wake]
            ready = select.select(watched, [], [], POLL_MS / 1000)[0]
            self.woken = wake in ready
            if self._output in ready or self._child.poll() is not None:
                self._read()
            return None
        raw, _, self._stdout = self._stdout.partition(b"\n")
        return raw.decode(errors="surrogateescape")

    def _ending(self) -> str:
        status = self._exit_status()
        if status is None:
            return "closed its output"
        return f"died of signal {-status}" if status < 0 else f"exited with status {status}"
