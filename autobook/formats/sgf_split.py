"""SGF's syntax: from a stream to single games in UTF-8, and from a game to its nodes.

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
#: Nodes, values and parentheses that are read of one game. Each costs up to 300 bytes of memory.
MAX_TOKENS = 500_000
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

_GAME_INFO = re.compile(rb"(?<![A-Za-z])(?:P[BW]|RE|KM)\s*\[")

#: What mail, forums and downloads leave between properties. None of it can be part of a move.
_FILLER = rb"(?:[-\s=*#_~>\x00\x1a]++|\\[rn])*+"
_TOKEN = re.compile(
    _FILLER
    + rb"(?:;([BW])\[([a-t]{0,2})\]|([;()])|([A-Za-z]{1,64})?\s*+\[((?:[^\]\\]++|\\.)*+)\])",
    re.DOTALL,
)
_VARIATION_START = re.compile(_FILLER + rb";")
_AFTER_VARIATION = re.compile(_FILLER + rb"(?:[()]|\Z)")
_TEXT_NAME = re.compile(rb"C|N|P[BWC]|[BW][RT]|G[NC]|EV|RO|SO|US|AN|CP|O[NT]|DT|RU|RE|AP")
#: A text value, up to a bracket that SGF follows. Servers write `name [3d]` without escaping it.
_BRACKETED = re.compile(
    rb"(?:(?!;\s*[BW]\[|(?<![A-Z])(?:C|KM|RE|HA|SZ|A[BW])\[).){0,20000}?(?<!\\)(?:\\\\)*+"
    rb"(?=\]%s(?:[;()]%s)*+(?:[A-Z]{1,2}\s*\[|(?<=[\]\n])[A-Z][A-Za-z]{2,15}\[[^\]]*+\](?!\])|\Z))"
    % (_FILLER, _FILLER),
    re.DOTALL,
)
_LOWER_CASE = bytes(range(ord("a"), ord("z") + 1))

Properties = dict[str, list[bytes]]


class Tree(NamedTuple):
    """The nodes in the file's order, so the main line comes first."""

    nodes: list[Properties]
    #: For each node that starts a variation, the index of the node before it.
    branches: dict[int, int]


class GameText(NamedTuple):
    utf8: bytes
    #: The charset is UTF-8 or the whole file's, so text that means nothing to us is not garbled.
    charset_certain: bool = True
    #: The text stops inside a side variation, after the whole main line.
    cut: bool = False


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
            yield from _games(_decoded(section, encoding))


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
    while depth <= MAX_TOKENS and (match := _TO_PARENTHESIS.match(data, position)):
        position = match.end()
        depth += 1 if match[1] == b"(" else -1
        if not depth:
            return position
    return None


def _is_cut_after_main_line(game: bytes) -> bool:
    """The first closing parenthesis ends the main line.

    Games that follow a cut one would pass for its variations, but for their players or result.
    """
    position = 0
    for _ in range(MAX_TOKENS):
        if not (match := _TO_PARENTHESIS.match(game, position)):
            return False
        position = match.end()
        if match[1] == b")":
            return b"(" in game[position:] and not _GAME_INFO.search(game, position)
    raise _too_many_tokens()


def _too_many_tokens() -> RecordError:
    return RecordError("too large", f"a game has over {MAX_TOKENS:,} nodes, values and variations")


def _malformed(game: bytes, detail: str) -> RecordError:
    return (RecordError if charsets.is_plain_ascii(game) else charsets.CharsetDoubtError)(
        "malformed SGF", detail
    )


def _games(section: GameText) -> Iterator[GameText | RecordError]:
    data, position = section.utf8, 0
    while opening := _START.search(data, position):
        end = _end_of_game(data, opening.start())
        game = data[opening.start() : end]
        position = end or len(data)
        run_ons = set() if game.isascii() else {m.lastgroup for m in _RUN_ON.finditer(game)}
        try:
            if "variation" in run_ons:
                position = len(data)  # Its remaining variations would pass for games.
            if end is None and not _is_cut_after_main_line(game):
                raise _malformed(game, "the game is cut short, or a bracket is missing")
            if run_ons:
                raise _malformed(game, "a value runs on into the next property")
            if _STRAY_MOVE.match(data, position):
                raise _malformed(game, "moves follow the game's closing bracket")
        except RecordError as error:
            yield error
        else:
            yield GameText(game, section.charset_certain, cut=end is None)


def parse(game: GameText, variations: bool = False) -> Tree:
    """Without `variations`, nothing after the main line is read."""
    if variations and game.cut:
        raise _malformed(game.utf8, "the game is cut short in a variation")
    try:
        return _parse(game.utf8, variations, bare_brackets=False)
    except ValueError:
        try:
            return _parse(game.utf8, variations, bare_brackets=True)
        except ValueError as error:
            text = game.utf8[error.args[0] :].lstrip()[:20].decode(errors="ignore")
            raise _malformed(game.utf8, f"unexpected {text!r}") from None


def _parse(game: bytes, variations: bool, bare_brackets: bool) -> Tree:
    """ValueError holds the offset of a fault. sgfmill's parser cannot stop early, or be limited."""
    node: Properties = {}
    tree = Tree([node], {})
    nodes, forks = tree.nodes, list[int]()
    values: list[bytes] | None = None
    position = start.end() if (start := re.match(rb"\(\s*;?", game)) else 0
    fork = None
    for _ in range(MAX_TOKENS):
        if not (token := _TOKEN.match(game, position)):
            raise ValueError(position)
        position = token.end()
        colour, point, mark, name, value = token.groups()
        if colour:
            values = [point]
            nodes.append(node := {colour.decode(): values})
        elif not mark:
            if name:
                values = node.setdefault(name.translate(None, _LOWER_CASE).decode(), [])
                loose = bare_brackets and _TEXT_NAME.fullmatch(name)
                if loose and (text := _BRACKETED.match(game, token.start(5))):
                    value, position = text[0], text.end() + 1
            if values is None:
                raise ValueError(token.start())
            values.append(value)
        elif mark == b";":
            nodes.append(node := {})
            values = None
        elif mark == b"(":
            forks.append(len(nodes) - 1 if fork is None else fork)
            tree.branches[len(nodes)], fork = forks[-1], None
            if not _VARIATION_START.match(game, position):
                raise ValueError(token.start())
        elif forks and not _AFTER_VARIATION.match(game, position):
            raise ValueError(position)
        elif forks and variations:
            fork = forks.pop()
        elif not forks and position < len(game):
            raise ValueError(token.start())
        else:
            return tree
    raise _too_many_tokens()
