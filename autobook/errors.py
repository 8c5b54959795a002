"""Errors, typed by what the caller can do about them."""

import threading
from collections.abc import Sequence

from autobook.text import scrubbed

#: The most characters of an engine's stderr that a shared file holds.
PUBLIC_STDERR = 1500


class AutobookError(Exception):
    """A failure whose message is all that the user needs."""


class IllegalMoveError(AutobookError):
    """The rules forbid the move."""


class EngineError(AutobookError):
    """An engine spoiled the game in hand; restarting it may help."""

    def __init__(self, message: str, stderr: str = "", public: str = "") -> None:
        super().__init__(message)
        self.stderr = stderr
        #: For shared files: the message, with the engine's name in place of its command.
        self.public = public or message
        self.conceal(())

    def conceal(self, secrets: Sequence[str]) -> None:
        """Keep these out of `public` and `public_stderr` too."""
        stderr = self.stderr
        if len(stderr) > PUBLIC_STDERR:
            # A line that was cut could begin inside a secret, which would then go unnoticed.
            stderr = stderr[-PUBLIC_STDERR:].partition("\n")[2]
        self.public, self.public_stderr = scrubbed(self.public, secrets), scrubbed(stderr, secrets)


class RefusalError(EngineError):
    """The engine answered `?` and is still usable. `stderr` holds its reason."""


class NoAnswerError(EngineError):
    """The engine was still running, but had not answered by the deadline."""


class EngineStartError(AutobookError):
    """The engine cannot run at all, so trying again is pointless."""


class StoppedError(AutobookError):
    """The work in hand was abandoned because the user asked to stop."""


def raise_if_set(stop: threading.Event) -> None:
    if stop.is_set():
        raise StoppedError("stopped")


class LockError(AutobookError):
    """A lock is stuck, or the file system cannot lock."""


class DamagedError(AutobookError):
    """A file of the book is unreadable or disagrees with the others."""


class RecountError(DamagedError):
    """The derived figures are out of date, and only a replay of the log can renew them."""


class RecordError(AutobookError):
    """One game record cannot be used. `kind` groups such errors in a summary."""

    def __init__(self, kind: str, detail: str = "") -> None:
        super().__init__(f"{kind}: {detail}" if detail else kind)
        self.kind, self.detail = kind, detail
