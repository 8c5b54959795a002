"""The log of one engine process, for `--gtp-log`."""

import re
import time
from pathlib import Path

from autobook.errors import EngineStartError

SENT, STDOUT, STDERR, EVENT = b">", b"<", b"!", b"#"
MAX_LINE_BYTES = 1 << 16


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
