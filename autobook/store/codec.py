"""Records and nodes as text. `docs/store.md` describes both."""

import json
import zlib
from collections import Counter
from typing import Any

from autobook.book.node import Node, Tally
from autobook.book.records import Advice, Counts, Evaluation, Played, Proof, Record, Steer, Voided
from autobook.book.settings import Settings
from autobook.book.tree import leaf
from autobook.errors import DamagedError
from autobook.go.grid import Grid, Line

_KINDS: dict[str, Any] = {
    "game": Played,
    "void": Voided,
    "counts": Counts,
    "evaluation": Evaluation,
    "advice": Advice,
    "proof": Proof,
    "steer": Steer,
}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError, RecursionError)
_CRC_BYTES = len(',"crc":"00000000"}')
_dumps = json.JSONEncoder(separators=(",", ":")).encode


def _line(grid: Grid, text: str) -> Line:
    return tuple(map(grid.by_name.__getitem__, text.split()))


def _named(grid: Grid, by_move: dict[int, Any]) -> dict[str, Any]:
    return {grid.names[move]: by_move[move] for move in sorted(by_move)}


def _numbered(grid: Grid, by_name: dict[str, Any]) -> dict[int, Any]:
    return {grid.by_name[name]: value for name, value in by_name.items()}


def _record_to_json(grid: Grid, record: Record) -> dict[str, Any]:
    defaults = record._field_defaults
    data: dict[str, Any] = {"type": _KIND_NAMES[type(record)]}
    for name, value in zip(record._fields, record, strict=True):
        if name not in defaults or value != defaults[name]:
            data[name] = value
    data["moves"] = grid.spell(record.moves)
    if isinstance(record, Evaluation):
        data["weights"] = _named(grid, record.weights)
    return data


def _record_from_json(grid: Grid, data: dict[str, Any]) -> Record:
    kind = _KINDS[data.pop("type")]
    data["moves"] = _line(grid, data["moves"])
    if kind is Evaluation:
        data["weights"] = _numbered(grid, data["weights"])
    elif kind is Played:
        for name in ("forced", "notes", "advised"):
            data[name] = tuple(data.get(name, ()))
        data["details"] = tuple(map(tuple, data.get("details", ())))
    record: Record = kind(**data)
    return record


def encode_record(grid: Grid, record: Record) -> bytes:
    """One line of JSON, whose last member is a checksum of all that comes before it."""
    body = _dumps(_record_to_json(grid, record)).encode()[:-1]
    return b'%s,"crc":"%08x"}\n' % (body, zlib.crc32(body))


def decode_record(grid: Grid, line: bytes) -> Record:
    line = line.strip().removeprefix(b"\xef\xbb\xbf")
    body = line[:-_CRC_BYTES]
    if line[-_CRC_BYTES:] != b',"crc":"%08x"}' % zlib.crc32(body):
        raise DamagedError("fails its checksum")
    try:
        return _record_from_json(grid, json.loads(body + b"}"))
    except _MALFORMED:
        raise DamagedError("is not a record of this book") from None


def _tally_to_json(t: Tally) -> list[Any]:
    return [
        *t.games,
        *t.wins,
        *t.free,
        *t.distinct,
        *t.value,
        t.advised,
        t.undecided,
        t.records,
        t.nodes,
        t.proof,
    ]


def _tally_from_json(row: list[Any]) -> Tally:
    if len(row) != 17:
        raise ValueError
    sum(row[:16])  # Raises unless they are all numbers.
    return Tally(row[0:3], row[3:6], row[6:8], row[8:10], row[10:12], *row[12:])


def encode_node(grid: Grid, node: Node) -> str:
    data: dict[str, Any] = {}
    if node.rest:
        data["rest"] = [_record_to_json(grid, record) for record in node.rest]
    else:
        data["total"] = _tally_to_json(node.total)
        data["moves"] = _named(grid, {m: _tally_to_json(edge) for m, edge in node.edges.items()})
        if node.priors:
            data["priors"] = {s: _named(grid, node.priors[s]) for s in sorted(node.priors)}
    if node.steering:
        data["steering"] = [_record_to_json(grid, order) for order in node.steering]
    if node.census:
        data["census"] = dict(sorted(node.census.items()))
    if node.flights:
        data["flights"] = {key: grid.spell(line) for key, line in node.flights.items()}
    return f"{node.total.all_wins:.15g}\n{node.total.all_games}\n{_dumps(data)}\n"


def decode_node(settings: Settings, depth: int, text: bytes) -> Node:
    grid, to_move = settings.grid, settings.mover(depth)
    try:
        wins, games, rest = text.split(b"\n", 2)
        data = json.loads(rest)
        if "rest" in data:
            node = leaf([_record_from_json(grid, each) for each in data["rest"]], depth, to_move)
        else:
            edges = {
                grid.by_name[name]: _tally_from_json(row) for name, row in data["moves"].items()
            }
            node = Node(to_move, _tally_from_json(data["total"]), edges)
            node.priors = {s: _numbered(grid, w) for s, w in data.get("priors", {}).items()}
        if not depth:
            orders = [_record_from_json(grid, order) for order in data.get("steering", ())]
            node.steering = [order for order in orders if isinstance(order, Steer)]
            node.census = Counter(data.get("census", {}))
        node.flights = {key: _line(grid, line) for key, line in data.get("flights", {}).items()}
        if (float(wins), int(games)) != (node.total.all_wins, node.total.all_games):
            raise DamagedError("has first lines that disagree with its tallies")
    except _MALFORMED:
        raise DamagedError("is unreadable" if text else "is empty") from None
    return node
