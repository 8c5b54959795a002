"""Cutting a stream of SGF into single games in UTF-8.

Decoding must come before parsing: in Shift JIS, GBK and Big5 the second byte of a character can
be a backslash or a bracket. Games in one collection may differ in charset, so the stream is first
cut into sections at the games' root nodes, and each section is decoded alone.
"""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO, NamedTuple

from autobook.errors import RecordError
from autobook.formats import charsets

MAX_GAME_BYTES = 16 << 20
CHUNK_BYTES = 1 << 20
#: More than `_ROOT` matches in practice, so that a root across two chunks is found.
_ROOT_BYTES = 8000

#: UTF-32's little-endian mark starts with UTF-16's.
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_START = re.compile(rb"\(\s*(?:;|[A-Z][A-Za-z]{0,15}\s*\[)")
_TO_PARENTHESIS = re.compile(rb"(?:[^()\[]++|\[(?:[^\]\\]++|\\.)*+\])*+([()])", re.DOTALL)
#: Only a game's root has these, so this marks a new game even after one that was cut short.
_ROOT = re.compile(
    rb"\(\s*+;?\s*+(?:(?![BW]\[)[A-Z]{1,8}\s*+\[[^\]\n]{0,200}+\]\]?\s*+){0,30}?"
    rb"(?:(?:GM|FF|SZ)\s*\[\d{1,2}\]|CA\s*\[[\w-]{1,30}\])"
)
_STRAY_MOVE = re.compile(rb"[^(]{0,2000}?;\s*[BW]\[[a-t]{2}\]")
_CHARSET = re.compile(rb"CA(?<![A-Z]CA)\s*\[\s*([\w. -]{1,30}?)\s*\]")

#: A value that runs on into a variation, or into a property that decides the game. A wrong charset
#: does that: it takes the closing bracket for half a character, or half a character for an escape.
_RUN_ON = re.compile(
    rb"[\x80-\xff](?:\\\])?[\s;]*+(?:(?P<variation>[()])[\s;()]*+[A-Z]{1,2}"
    rb"|[BW]|A[BWEP]|KM|RE|HA|SZ|GM|RU|Black|White|KoMi|REsult|HAndicap|SiZe)"
    rb"\s*\[(?![^\]\x80-\xff]*+(?<=\\)\])"
)


class GameText(NamedTuple):
    utf8: bytes
    #: The charset is UTF-8 or the whole file's, so text that means nothing to us is not garbled.
    charset_certain: bool = True


def split_games(stream: IO[bytes], encoding: str | None = None) -> Iterator[GameText | RecordError]:
    """Text around and between games is ignored. A broken game does not take the next with it.

    `encoding` is a codec, and overrides what the games declare.
    """
    head = stream.read(len(codecs.BOM_UTF32))
    chunks: Iterator[bytes] = chain([head], iter(partial(stream.read, CHUNK_BYTES), b""))
    # A byte order mark stands for the whole file, as the user's choice does.
    if encoding or head.startswith(_MARKS):
        text = codecs.iterdecode(chunks, encoding or charsets.of_file(head), errors="replace")
        chunks, encoding = (part.encode(errors="replace") for part in text), "utf-8"
    for section in _sections(chunks):
        if isinstance(section, RecordError):
            yield section
        else:
            yield from _games(*_decoded(section, encoding))


def _sections(chunks: Iterator[bytes]) -> Iterator[bytes | RecordError]:
    """From one root to the next: one game, or several where their roots are not marked."""
    data, dropping = b"", False
    for chunk in chunks:
        searched, start = max(1, len(data) - _ROOT_BYTES), 0
        data += chunk
        for root in _ROOT.finditer(data, searched):
            if not dropping:
                yield data[start : root.start()]
            start, dropping = root.start(), False
        data = data[start:]
        if len(data) > MAX_GAME_BYTES and not dropping:
            if end := _end_of_whole_games(data):
                yield data[:end]
                data = data[end:]
            else:
                yield RecordError("too large", f"a game is over {MAX_GAME_BYTES >> 20} MB")
                dropping = True
        if dropping:
            data = data[-_ROOT_BYTES:]
    if not dropping:
        yield data


def _end_of_whole_games(data: bytes) -> int:
    position = 0
    while opening := _START.search(data, position):
        end = _end_of_game(data, opening.start())
        if end is None:
            return opening.start()
        position = end
    return max(position, len(data) - _ROOT_BYTES)


def _decoded(section: bytes, encoding: str | None) -> GameText:
    if charsets.is_plain_ascii(section):
        return GameText(section)
    label = _CHARSET.search(section)
    declared = charsets.declared_as(label[1].decode()) if label else None
    codec = encoding or declared or charsets.of_file(section)
    text = section.decode(codec, errors="replace")
    return GameText(text.encode(errors="replace"), codec == "utf-8")


def _end_of_game(data: bytes, start: int) -> int | None:
    depth, position = 0, start
    while match := _TO_PARENTHESIS.match(data, position):
        position = match.end()
        depth += 1 if match[1] == b"(" else -1
        if not depth:
            return position
    return None


def _games(section: bytes, charset_certain: bool) -> Iterator[GameText | RecordError]:
    position = 0
    while opening := _START.search(section, position):
        end = _end_of_game(section, opening.start())
        if end is None:
            yield RecordError("malformed SGF", "the game is cut short, or a bracket is missing")
            return
        game = section[opening.start() : end]
        if not game.isascii() and (run_ons := list(_RUN_ON.finditer(game))):
            yield RecordError("malformed SGF", "a value runs on into the next property")
            if any(run_on["variation"] for run_on in run_ons):
                return  # Its remaining variations would pass for games.
        elif _STRAY_MOVE.match(section, end):
            yield RecordError("malformed SGF", "moves follow the game's closing bracket")
        else:
            yield GameText(game, charset_certain)
        position = end
