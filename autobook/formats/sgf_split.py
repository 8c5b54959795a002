"""Cutting a stream of SGF into single games in UTF-8, whatever it was saved as.

Decoding must come before parsing: in Shift JIS, GBK and Big5 the second byte of a character can
be a backslash or a bracket. Games in one collection may differ in encoding, so each is found in
the raw bytes and then decoded alone.
"""

import codecs
import re
from collections.abc import Iterator
from typing import IO

from autobook.errors import RecordError

MAX_GAME_BYTES = 16 << 20
CHUNK_BYTES = 1 << 20
_ROOT_BYTES = 400

_START = re.compile(rb"\(\s*(?:;|[A-Z][A-Za-z]{0,15}\s*\[)")
_VALUE = rb"\[(?:[^\]\\]++|\\.)*+\]"
_TO_BRACKET = rb"(?:[^()\[]++|%s)*+([()])"
_NARROW = re.compile(_TO_BRACKET % _VALUE, re.DOTALL)
_SHIFT_JIS_VALUE = rb"\[(?:[\x81-\x9f\xe0-\xfc].|\\[\x81-\x9f\xe0-\xfc]?.|[^\]\\])*+\]"
_DOUBLE_BYTE_VALUE = rb"\[(?:[\x81-\xfe].|\\[\x81-\xfe]?.|[^\]\\])*+\]"
_WIDE = {
    "cp932": re.compile(_TO_BRACKET % _SHIFT_JIS_VALUE, re.DOTALL),
    "gb18030": re.compile(_TO_BRACKET % _DOUBLE_BYTE_VALUE, re.DOTALL),
}
_WIDE["cp950"] = _WIDE["gb18030"]
#: Only a game's root has these, so this marks a new game even after one that was cut short.
_ROOT = re.compile(
    rb"\(\s*+;?\s*+(?:(?![BW]\[)[A-Z]{1,8}\s*+\[[^\]\n]{0,200}+\]\s*+){0,30}?(?:GM|FF|SZ)\s*\[\d{1,2}\]"
)
_STRAY_MOVE = re.compile(rb"[^(]{0,2000}?;\s*[BW]\[[a-t]{2}\]")
_CHARSET = re.compile(rb"(?<![A-Z])CA\s*\[\s*([\w. -]{1,30}?)\s*\]")
#: Editors write the narrow standard's name, and use its vendor's extensions.
_SUPERSETS = {
    "shift_jis": "cp932", "gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950",
    "euc_kr": "cp949", "iso8859-1": "cp1252", "ascii": "utf-8",
}  # fmt: skip
#: Words that records in each encoding are likely to hold: ranks, results and common surnames.
_TELLTALES = {
    "gb18030": "段级胜盘黑白围棋战赛中王李张刘陈杨",
    "cp932": "段級勝黒白押半目戦棋因坊山田藤井のしち",
    "cp949": "단급승흑백집불계국기전김이박조최",
    "cp950": "段級勝盤黑白圍棋戰賽中王李張劉陳林",
    "euc_jp": "段級勝黒白押半目戦棋因坊山田藤井のしち",
}
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"),
)  # fmt: skip


def _chunks(stream: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    """The stream in an ASCII-compatible encoding, and whether we had to convert it."""
    chunk = stream.read(CHUNK_BYTES)
    wide = next((name for mark, name in _BYTE_ORDER_MARKS if chunk.startswith(mark)), None)
    head = chunk[:400]
    if not wide and head.count(0) > len(head) / 4:
        wide = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    decoder = codecs.getincrementaldecoder(wide)("replace") if wide else None
    while chunk:
        yield (decoder.decode(chunk).encode() if decoder else chunk), bool(wide)
        chunk = stream.read(CHUNK_BYTES)


def _declared(data: bytes) -> str | None:
    match = _CHARSET.search(data)
    try:
        name = codecs.lookup(match[1].decode()).name if match else None
        # Refuses codecs that are not for text, or that would change ASCII.
        if name is None or b"(;A[]".decode(name) != "(;A[]":
            return None
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(name, name)


def _attempt(data: bytes, encoding: str | None) -> str | None:
    try:
        return data.decode(encoding) if encoding else None
    except ValueError:
        return None


def _guess(data: bytes) -> str:
    """For a game that is neither UTF-8 nor what it declares."""
    readings = {name: _attempt(data, name) or "" for name in _TELLTALES}
    best = max(readings, key=lambda name: sum(map(readings[name].count, _TELLTALES[name])))
    if any(word in readings[best] for word in _TELLTALES[best]):
        return best
    # Accents stand alone among ASCII letters; other scripts come in runs.
    if not re.search(rb"[\x80-\xff]{3}|[\x81-\x9f][\\\]]", data):
        return "cp1252"
    from charset_normalizer import from_bytes

    values = b" ".join(re.findall(rb"\[[^\]\x80-\xff]*+([\x80-\xff][^\[]*)\]", data[:20000]))
    guess = from_bytes(values, cp_isolation=[*_TELLTALES, "cp1251", "koi8_r", "cp1252"]).best()
    return (
        guess.encoding if guess else next((name for name in readings if readings[name]), "cp1252")
    )


def _encoding(data: bytes) -> str:
    # Text that is valid UTF-8 almost always is UTF-8, whatever it declares.
    if _attempt(data, "utf-8") is not None:
        return "utf-8"
    declared = _declared(data)
    # A wrong Latin-1 is the format's default, and decodes anything, so it proves nothing.
    if declared and declared != "cp1252" and _attempt(data, declared) is not None:
        return declared
    if declared == "utf-8":
        text = data.decode(errors="replace")
        if text.count("\ufffd") < sum(character > "\x7f" for character in text) / 3:
            return declared
    return _guess(data)


def _end_of_game(data: bytes, start: int, limit: int, scanner: re.Pattern[bytes]) -> int | None:
    depth, position = 0, start
    while match := scanner.match(data, position, limit):
        position = match.end()
        depth += 1 if match[1] == b"(" else -1
        if not depth:
            return position
    return None


def _cut(data: bytes, start: int, limit: int, converted: bool) -> tuple[bytes, int] | None:
    """The game at `start` in UTF-8, and its end; None if it does not end before `limit`."""
    end = _end_of_game(data, start, limit, _NARROW)
    game = data[start : end or limit]
    encoding = "utf-8" if converted or game.isascii() else _encoding(game)
    if encoding in _WIDE:
        end = _end_of_game(data, start, limit, _WIDE[encoding]) or end
    if end is None:
        return None
    return data[start:end].decode(encoding, errors="replace").encode(errors="replace"), end


def split_games(stream: IO[bytes]) -> Iterator[bytes | RecordError]:
    """Text around and between games is ignored. A broken game does not take the next with it."""
    chunks, data, position, converted, finished = _chunks(stream), b"", 0, False, False
    limit = 0
    while True:
        opening = _START.search(data, position)
        start = opening.start() if opening else max(position, len(data) - 64)
        # Searching afresh for each game would be quadratic where none has a marked root.
        if limit <= start and opening:
            following = _ROOT.search(data, start + 1)
            limit = following.start() if following else len(data)
        if opening and (cut := _cut(data, start, limit, converted)):
            game, position = cut
            if _STRAY_MOVE.match(data, position):
                yield RecordError("malformed SGF", "moves follow the game's closing bracket")
                position = limit if limit < len(data) else position
            else:
                yield game
        elif opening and (finished or limit < len(data)):
            yield RecordError("malformed SGF", "the game is cut short, or a bracket is missing")
            position = limit
        elif finished:
            return
        elif len(data) - start > MAX_GAME_BYTES:
            yield RecordError("too large", f"a game is over {MAX_GAME_BYTES >> 20} MB")
            # Drop the rest of it unread, up to the next game's root.
            while not (following := _ROOT.search(data, 1 + start)):
                chunk, _ = next(chunks, (b"", False))
                if not chunk:
                    return
                data, start = data[-_ROOT_BYTES:] + chunk, 0
            position, limit = following.start(), 0
        else:
            chunk, wide = next(chunks, (b"", converted))
            data, position, converted, finished = data[start:] + chunk, 0, wide, not chunk
            limit = 0
