"""Standard streams that never cut a write short.

Python's own drop the rest of a partial write when they are unbuffered, give up on a non-blocking
pipe, and report a failed buffered write only at exit. Replacing `sys.stdout` and `sys.stderr`
covers every writer, including click and rich.
"""

import contextlib
import io
import os
import select
import sys
from typing import Any, TextIO

STDIN, STDOUT, STDERR = 0, 1, 2


class _Output(io.RawIOBase):
    """`write` writes every byte, or raises an OSError that names the stream."""

    def __init__(self, descriptor: int, name: str) -> None:
        self._descriptor, self.name = descriptor, name

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return os.isatty(self._descriptor)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        unwritten = memoryview(data).cast("B")
        size = len(unwritten)
        while unwritten:
            try:
                unwritten = unwritten[os.write(self.fileno(), unwritten) :]
            except BlockingIOError:
                select.select([], [self], [])
            except OSError as error:
                raise OSError(error.errno, error.strerror, self.name) from None
        return size


class _Messages(_Output):
    """A message that cannot be delivered is dropped, so that the work can finish cleanly."""

    def write(self, data: Any) -> int:
        with contextlib.suppress(OSError):
            super().write(data)
        return len(data)


def _reserve(descriptor: int, path: str, flags: int) -> None:
    """Occupy a closed descriptor, which the next file opened would otherwise get."""
    opened = os.open(path, flags)
    if opened != descriptor:
        os.dup2(opened, descriptor)
        os.close(opened)
    os.set_inheritable(descriptor, True)


def _as_text(output: _Output, original: TextIO | None) -> TextIO:
    encoding = original.encoding if original else "utf-8"
    return io.TextIOWrapper(output, encoding, errors="backslashreplace", write_through=True)


def install_streams() -> None:
    """Call once, before any file is opened."""
    if sys.__stdin__ is None:
        _reserve(STDIN, os.devnull, os.O_RDONLY)
        sys.stdin = os.fdopen(STDIN, closefd=False)
    if sys.__stdout__ is None:
        # A folder, so that writing still fails, even by way of /dev/stdout.
        _reserve(STDOUT, "/", os.O_RDONLY)
    if sys.__stderr__ is None:
        _reserve(STDERR, os.devnull, os.O_WRONLY)
    sys.stdout = _as_text(_Output(STDOUT, "stdout"), sys.__stdout__)
    sys.stderr = _as_text(_Messages(STDERR, "stderr"), sys.__stderr__)
