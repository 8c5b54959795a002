"""Records and nodes as text. `docs/store.md` describes both."""

import json
import zlib
from typing import Any, NamedTuple

import msgspec

from autobook.book import records
from autobook.book.records import ADVISOR, Opinion, Record, Unknown
from autobook.book.tree import Count, Node, TreeRecord
from autobook.errors import DamagedError
from autobook.go.grid import Grid, Line
from autobook.store.sense import sensible, shareable

_KINDS: dict[object, type[Record]] = {
    kind.__struct_config__.tag: kind
    for kind in (
        records.Played, records.Voided, records.Counts, Opinion, records.Replies, records.Proof,
        records.Steer, records.Source, records.Decision, records.Calibration,
        records.Transposition, records.Milestone,
    )
}  # fmt: skip
_LINES = ("moves", "answers")
_BY_MOVE = ("weights", "rates")
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError, RecursionError)
_CRC_BYTES = len(',"crc":"00000000"}')
# Names may hold lone surrogates, which only the standard library's JSON takes.
_dumps = json.JSONEncoder(separators=(",", ":")).encode


class Logged(NamedTuple):
    """A record with its text, which keeps any fields that this version does not know."""

    record: Record
    text: bytes

    @classmethod
    def of(cls, grid: Grid, record: Record) -> "Logged":
        return cls(record, encode_record(grid, record))


def _line(grid: Grid, text: str) -> Line:
    return tuple(map(grid.by_name.__getitem__, text.split()))


def encode_record(grid: Grid, record: Record) -> bytes:
    """One line of JSON, whose last member is a checksum of all that comes before it."""
    data = msgspec.to_builtins(record)
    for name in data.keys() & _LINES:
        data[name] = grid.spell(data[name])
    for name in data.keys() & _BY_MOVE:
        data[name] = {grid.names[move]: figure for move, figure in getattr(record, name).items()}
    if "absorbed" in data:
        # The least text stands. In this place, a longer list sorts before a shorter one or none.
        data = {name: data[name] for name in ("type", "id", "absorbed")} | data
    body = _dumps(data).encode()[:-1]
    return b'%s,"crc":"%08x"}' % (body, zlib.crc32(body))


def _from_format_1(data: dict[str, Any]) -> None:
    """Opinions replace two kinds of record."""
    if data["type"] == "evaluation":
        data.update(type="opinion", kind=data.pop("source"))
    elif data["type"] == "advice":
        moves, _, advised = data["moves"].rpartition(" ")
        data.update(type="opinion", kind=ADVISOR, moves=moves, weights={advised: 1}, extends=True)


def decode_line(grid: Grid, line: bytes, *, keep_stderr: bool = True) -> list[Logged]:
    """Its record comes last. The text is the line's own, unless that is not fit to be shared."""
    text = line.strip().removeprefix(b"\xef\xbb\xbf")
    if text[-_CRC_BYTES:] != b',"crc":"%08x"}' % zlib.crc32(text[:-_CRC_BYTES]):
        raise DamagedError("fails its checksum")
    try:
        data = json.loads(text)
        _from_format_1(data)
        if (kind := _KINDS.get(data["type"])) is None:
            return [Logged(Unknown(str(data["id"])), text)]
        for name in _LINES:
            if name in kind.__struct_fields__:
                data[name] = _line(grid, data[name])
        for name in data.keys() & _BY_MOVE if kind is Opinion else ():
            data[name] = {grid.by_name[vertex]: figure for vertex, figure in data[name].items()}
        record = sensible(msgspec.convert(data, kind), len(grid.points))
    except (*_MALFORMED, msgspec.ValidationError):
        raise DamagedError("is not a record of this book") from None
    if (kept := shareable(record, keep_stderr=keep_stderr)) == [record]:
        return [Logged(record, text)]
    return [Logged.of(grid, each) for each in kept]


def decode_record(grid: Grid, line: bytes) -> Logged:
    return decode_line(grid, line)[-1]


class _Details(msgspec.Struct, omit_defaults=True):
    """Line 3 of `stats`."""

    total: Count
    moves: dict[str, Count] = {}
    leaf_records: list[tuple[str, int, tuple[float, float]]] = []
    reservations: dict[str, str] = {}
    questions: dict[str, list[int]] = {}


_decode_details = msgspec.json.Decoder(_Details).decode


def encode_node(grid: Grid, node: Node) -> str:
    details = _Details(
        node.total,
        {grid.names[move]: node.children[move] for move in sorted(node.children)},
        [(grid.spell(line), games, wins) for line, games, wins in node.leaf_records],
        {name: grid.spell(line) for name, line in node.reservations.items()},
        node.questions,
    )
    return f"{node.total.wins:.15g}\n{node.total.games}\n{msgspec.json.encode(details).decode()}\n"


def decode_node(grid: Grid, text: bytes) -> Node:
    try:
        wins, games, third = text.split(b"\n", 2)
        details = _decode_details(third)
        if (float(wins), int(games)) != details.total[:2]:
            raise DamagedError("has first lines that disagree with its third")
        return Node(
            details.total,
            {grid.by_name[name]: count for name, count in details.moves.items()},
            tuple([TreeRecord(_line(grid, each[0]), *each[1:]) for each in details.leaf_records]),
            {name: _line(grid, line) for name, line in details.reservations.items()},
            details.questions,
        )
    except (*_MALFORMED, msgspec.DecodeError):
        raise DamagedError("is unreadable" if text else "is empty") from None
