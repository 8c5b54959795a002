"""An engine process that is read a line at a time, alongside the controller's input."""

import select

from autobook.engines import traffic
from autobook.engines.process import POLL_MS, Process


class Connection(Process):
    #: Whether the last wait found input on its `wake` descriptor.
    woken = False

    def send_line(self, line: str) -> None:
        """Unlike `send`, this keeps unread output, and passes on bytes that are not UTF-8."""
        data = line.encode(errors="surrogateescape") + b"\n"
        if self._log:
            self._log.add(traffic.SENT, data)
        if self._write(data):
            raise self.failure(f"stopped reading before {line[:60]!r}")

    def poll_line(self, command: str, wake: int | None) -> str | None:
        """The next line, or None after a short wait or as soon as `wake` has input."""
        self.woken = False
        if b"\n" in self._stdout:
            raw, _, self._stdout = self._stdout.partition(b"\n")
            return raw.decode(errors="surrogateescape")
        self._check_health(command)
        # A grandchild may hold the pipe open after the engine itself has died.
        if not self._wait(wake, POLL_MS) and self._child.poll() is not None:
            self._ended = True
        return None

    def idle_until(self, wake: int) -> None:
        """Keep reading, since an engine that ponders would stall on a full pipe."""
        self.woken = False
        while not self.woken:
            self._wait(wake, None)
            self._stdout = b""

    def _wait(self, wake: int | None, milliseconds: int | None) -> bool:
        if wake is not None:
            self._poller.register(wake, select.POLLIN)
        events = self._poller.poll(milliseconds)
        if wake is not None:
            self._poller.unregister(wake)
        self.woken = any(descriptor == wake for descriptor, _ in events)
        self._transfer([event for event in events if event[0] != wake])
        return bool(events)
