"""What is kept of a program's output: an excerpt to explain its failure, and `--gtp-log`."""

import re
import time
from pathlib import Path

from autobook.errors import EngineStartError
from autobook.text import printable

KEPT_BYTES = 2000
#: A usage text puts the cause first, and a log puts it last.
FIRST_LINES, LAST_LINES = 8, 6
MAX_LINE = 300

SENT, STDOUT, STDERR, EVENT = b">", b"<", b"!", b"#"
MAX_LINE_BYTES = 1 << 16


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
        return printable(self._tail.decode(errors="replace")).strip()

    def both_ends(self) -> list[str]:
        rest = self._length - len(self._head)
        if rest <= KEPT_BYTES:
            text = self._head + self._tail[len(self._tail) - rest :]
        else:
            text = self._head + b"\n...\n" + self._tail
        lines = printable(text.decode(errors="replace")).splitlines()
        lines = [line.rstrip()[:MAX_LINE] for line in lines if line.strip()]
        if len(lines) <= FIRST_LINES + LAST_LINES + 1:
            return lines
        return [*lines[:FIRST_LINES], "...", *lines[-LAST_LINES:]]


class TrafficLog:
    """Each line has the seconds since the start, a mark for its stream, and the text."""

    def __init__(self, folder: Path, program: str, pid: int) -> None:
        stem = re.sub(r"[^\w.-]", "_", program)[:40]
        self._path = folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{stem}-{pid}.log"
        self._started = time.monotonic()
        self._partial: dict[bytes, bytes] = {}
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Unbuffered, so that the log is whole even if we are killed.
            self._file = self._path.open("ab", buffering=0)
        except OSError as error:
            raise EngineStartError(f"cannot keep GTP logs in {folder}: {error.strerror}") from None

    def add(self, mark: bytes, data: bytes) -> None:
        *lines, rest = (self._partial.pop(mark, b"") + data).split(b"\n")
        if len(rest) > MAX_LINE_BYTES:
            lines.append(rest)
        elif rest:
            self._partial[mark] = rest
        prefix = b"%10.4f %s " % (time.monotonic() - self._started, mark)
        text = b"".join([prefix + line + b"\n" for line in lines])
        try:
            while text:
                text = text[self._file.write(text) :]
        except OSError as error:
            raise EngineStartError(f"cannot write {self._path}: {error.strerror}") from None

    def close(self, ending: str) -> None:
        with self._file:
            for mark in list(self._partial):
                self.add(mark, b"\n")
            self.add(EVENT, ending.encode() + b"\n")
