"""The engine's side of GTP."""

import re
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from autobook.errors import AutobookError
from autobook.go.grid import BLACK, WHITE

MAX_COMMAND_BYTES = 1 << 16


class Request(NamedTuple):
    #: The command's id, or "".
    number: str
    command: str
    words: list[str]


def parse_command(line: str) -> Request | None:
    """None for a blank line or a comment."""
    words = line.partition("#")[0].split()
    number = words.pop(0) if words and words[0].isdigit() else ""
    return Request(number, words[0], words[1:]) if words else None


def check_length(raw: bytes) -> None:
    if len(raw) >= MAX_COMMAND_BYTES:
        raise AutobookError(f"a GTP command is longer than {MAX_COMMAND_BYTES:,} bytes")


def colour_named(word: str) -> int | None:
    return {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}.get(word.lower())


def parse_colour(word: str) -> int:
    colour = colour_named(word)
    if colour is None:
        raise AutobookError("syntax error")
    return colour


def serve(answer: Callable[[str, list[str]], str], source: BinaryIO, sink: BinaryIO) -> None:
    """Answer commands until `quit` or the end of input."""
    while raw := source.readline(MAX_COMMAND_BYTES):
        check_length(raw)
        if (request := parse_command(raw.decode("utf-8-sig", errors="replace"))) is None:
            continue
        number, command, words = request
        try:
            mark, text = "=", "" if command == "quit" else answer(command, words)
        except AutobookError as error:
            mark, text = "?", str(error)
        except (IndexError, ValueError):
            mark, text = "?", "syntax error"
        text = re.sub(r"\n\s*\n", "\n", text)
        sink.write(f"{mark}{number} {text}\n\n".encode())
        sink.flush()
        if command == "quit":
            return
