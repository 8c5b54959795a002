"""The tree as a function of the records: any order and any batching give the same nodes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from autobook.book.node import Node, Tally
from autobook.book.records import OffTree, Played, Record, placed
from autobook.book.settings import Settings
from autobook.go.grid import Line

#: Deterministic engines play long stretches alike. From this depth a leaf holds several records,
#: so that such a stretch does not cost a directory a move.
DEEP, DEEP_LEAF_RECORDS = 4, 4

#: Gives the stored node at a line, where its parent holds this tally for it.
Loader = Callable[[Line, Tally], Node]


class TreeReader(Protocol):
    def read(self, line: Line) -> Node:
        """The node at a canonical line that has a directory of its own."""


def _alone(record: Record, depth: int, to_move: int) -> Tally:
    tally = Tally()
    tally.count(record, depth - 1, 1 - to_move)
    if isinstance(record, Played) and record.engine is not None:
        tally.distinct[record.engine] = 1
        tally.value[record.engine] = record.share(record.engine) or 0.0
    return tally


def _by_next_move(records: Iterable[Record], depth: int) -> dict[int, list[Record]]:
    groups: defaultdict[int, list[Record]] = defaultdict(list)
    for record in records:
        if len(record.moves) > depth and not isinstance(record, OffTree):
            groups[record.moves[depth]].append(record)
    return groups


def leaf(records: Sequence[Record], depth: int, to_move: int) -> Node:
    """A node that keeps the few records that have reached it, in place of children."""
    node = Node(to_move, rest=tuple(sorted(records, key=lambda record: record.id)))
    for record in records:
        node.absorb(record, depth)
    for move, group in _by_next_move(records, depth).items():
        if len(group) == 1:
            node.edges[move] = _alone(group[0], depth + 1, 1 - to_move)
        else:
            node.edges[move] = leaf(group, depth + 1, 1 - to_move).total
    node.settle()
    return node


def child_of(reader: TreeReader, node: Node, line: Line) -> Node:
    """The node at `line`, whose parent is `node`; an empty one if nothing has been there."""
    if line[-1] not in node.edges:
        return Node(1 - node.to_move)
    if node.rest:
        return leaf(_by_next_move(node.rest, len(line) - 1)[line[-1]], len(line), 1 - node.to_move)
    return reader.read(line)


def main_line(reader: TreeReader, most: int = 8) -> Line:
    """The most-played moves, for as long as games agree on them."""
    line: Line = ()
    node = reader.read(line)
    while node.edges and len(line) < most:
        games, move = max((edge.all_games, -move) for move, edge in node.edges.items())
        if games < 2:
            break
        line = (*line, -move)
        node = child_of(reader, node, line)
    return line


def grow(
    node: Node, line: Line, records: list[Record], load: Loader | None = None
) -> Iterator[tuple[Line, Node]]:
    """Add placed records at and below `node`. Yields each changed node, children first."""
    depth = len(line)
    if node.rest:
        records, node = [*node.rest, *records], Node(node.to_move, flights=node.flights)
    room = 0 if not depth else 1 if depth < DEEP else DEEP_LEAF_RECORDS
    if 0 < len(records) <= room and not node.total.records:
        flights, node = node.flights, leaf(records, depth, node.to_move)
        node.flights = flights
        yield line, node
        return
    for record in records:
        node.absorb(record, depth)
    for move, group in _by_next_move(records, depth).items():
        below = (*line, move)
        stored = node.edges.get(move)
        child = load(below, stored) if load and stored else Node(1 - node.to_move)
        for changed in grow(child, below, group, load):
            yield changed
        node.edges[move] = changed[1].total
    node.settle()
    yield line, node


def replay(settings: Settings, records: Iterable[Record]) -> Iterator[tuple[Line, Node]]:
    """Every node of the records' tree, the root last."""
    root = Node(settings.start.to_move)
    return grow(root, (), [placed(record, settings) for record in records])


class MemoryTree:
    """A tree with no directory, for simulations and for comparing with the store."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.nodes: dict[Line, Node] = {(): Node(settings.start.to_move)}

    def read(self, line: Line) -> Node:
        return self.nodes[line]

    def add(self, records: Iterable[Record]) -> None:
        batch = [placed(record, self.settings) for record in records]
        self.nodes.update(list(grow(self.nodes[()], (), batch, lambda line, _: self.nodes[line])))
