"""The engine's side of GTP."""

import re
from collections.abc import Callable
from typing import BinaryIO

from autobook.errors import AutobookError, EngineError, RefusalError
from autobook.go.grid import BLACK, WHITE

MAX_COMMAND_BYTES = 1 << 16


def parse_colour(word: str) -> int:
    colour = {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}.get(word.lower())
    if colour is None:
        raise AutobookError("syntax error")
    return colour


def serve(answer: Callable[[str, list[str]], str], source: BinaryIO, sink: BinaryIO) -> None:
    """Answer commands until `quit` or the end of input. A broken engine ends the session."""
    while raw := source.readline(MAX_COMMAND_BYTES):
        if len(raw) == MAX_COMMAND_BYTES:
            raise AutobookError(f"a GTP command is longer than {MAX_COMMAND_BYTES:,} bytes")
        words = raw.decode("utf-8-sig", errors="replace").partition("#")[0].split()
        number = words.pop(0) if words and words[0].isdigit() else ""
        if not words:
            continue
        fatal = None
        try:
            mark, text = "=", "" if words[0] == "quit" else answer(words[0], words[1:])
        except RefusalError as refusal:
            mark, text = "?", refusal.stderr
        except EngineError as error:
            mark, text, fatal = "?", str(error), error
        except AutobookError as error:
            mark, text = "?", str(error)
        except (IndexError, ValueError):
            mark, text = "?", "syntax error"
        text = re.sub(r"\n\s*\n", "\n", text)
        sink.write(f"{mark}{number} {text}\n\n".encode())
        sink.flush()
        if fatal:
            raise fatal
        if words[0] == "quit":
            return
