"""Standard streams that never cut a write short.

Python's own drop the rest of a partial write when they are unbuffered, give up on a non-blocking
pipe, and report a failed buffered write only at exit. Replacing `sys.stdout` and `sys.stderr`
covers every writer, including click and rich.
"""

import contextlib
import errno
import functools
import io
import os
import sys
import time
from collections.abc import Callable
from typing import Any, TextIO

STDIN, STDOUT, STDERR = 0, 1, 2
FULL_PIPE_SECONDS = 0.002


class _Output(io.RawIOBase):
    """`write` writes every byte, or raises an OSError that names the stream."""

    def __init__(self, descriptor: int, name: str) -> None:
        self.name = name
        self._descriptor = descriptor
        self._write: Callable[[memoryview], int | None] = functools.partial(os.write, descriptor)
        if os.isatty(descriptor):
            # A Windows console takes text, not bytes, and `open` gives a file that converts.
            self._write = open(descriptor, "wb", buffering=0, closefd=False).write  # noqa: SIM115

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
            written = None
            try:
                with contextlib.suppress(BlockingIOError):
                    written = self._write(unwritten)
            except OSError as error:
                # Windows gives EINVAL for a pipe whose reader has left.
                number = errno.EPIPE if error.errno == errno.EINVAL else error.errno or errno.EIO
                raise OSError(number, os.strerror(number), self.name) from None
            if written is None:
                time.sleep(FULL_PIPE_SECONDS)
            unwritten = unwritten[written:]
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
    """A file or a pipe gets the same bytes on every system."""
    encoding = original.encoding if original and output.isatty() else "utf-8"
    return io.TextIOWrapper(output, encoding, "backslashreplace", "\n", write_through=True)


def install_streams() -> None:
    """Call once, before any file is opened."""
    if sys.__stdin__ is None:
        _reserve(STDIN, os.devnull, os.O_RDONLY)
        sys.stdin = os.fdopen(STDIN, closefd=False)
    if sys.__stdout__ is None:
        # A folder, so that writing still fails, even by way of /dev/stdout.
        _reserve(STDOUT, "/" if os.name == "posix" else os.devnull, os.O_RDONLY)
    if sys.__stderr__ is None:
        _reserve(STDERR, os.devnull, os.O_WRONLY)
    sys.stdout = _as_text(_Output(STDOUT, "stdout"), sys.__stdout__)
    sys.stderr = _as_text(_Messages(STDERR, "stderr"), sys.__stderr__)
