"""What is kept of a program's output, to explain its failure."""

import re

KEPT_BYTES = 2000
#: A usage text puts the cause first, and a log puts it last.
FIRST_LINES, LAST_LINES = 8, 6
MAX_LINE = 300

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(data: bytes) -> str:
    """Text that is safe to show in a terminal."""
    return _CONTROLS.sub("", data.decode(errors="replace"))


class Excerpt:
    """The start and the end of a stream."""

    def __init__(self) -> None:
        self._head = self._tail = b""
        self._length = 0

    def add(self, data: bytes) -> None:
        self._head += data[: KEPT_BYTES - len(self._head)]
        self._tail = (self._tail + data)[-KEPT_BYTES:]
        self._length += len(data)

    def end(self) -> str:
        return printable(self._tail).strip()

    def both_ends(self) -> list[str]:
        rest = self._length - len(self._head)
        if rest <= KEPT_BYTES:
            text = self._head + self._tail[len(self._tail) - rest :]
        else:
            text = self._head + b"\n...\n" + self._tail
        lines = [line.rstrip()[:MAX_LINE] for line in printable(text).splitlines() if line.strip()]
        if len(lines) <= FIRST_LINES + LAST_LINES + 1:
            return lines
        return [*lines[:FIRST_LINES], "...", *lines[-LAST_LINES:]]
