"""The tree as a function of the records: any order and any batching give the same nodes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from autobook.book.node import Node, Tally
from autobook.book.records import Played, Record, Steer, Voided, placed
from autobook.book.settings import Settings
from autobook.go.grid import Line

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


def leaf(record: Record, depth: int, to_move: int) -> Node:
    """The node of a position that only this record has reached."""
    node = Node(to_move, rest=record)
    node.absorb(record, depth)
    node.total = _alone(record, depth, to_move)
    if len(record.moves) > depth:
        node.edges[record.moves[depth]] = _alone(record, depth + 1, 1 - to_move)
    return node


def child_of(reader: TreeReader, node: Node, line: Line) -> Node:
    """The node at `line`, whose parent is `node`; an empty one if nothing has been there."""
    if line[-1] not in node.edges:
        return Node(1 - node.to_move)
    if node.rest:
        return leaf(node.rest, len(line), 1 - node.to_move)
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
        records, node = [node.rest, *records], Node(node.to_move, flights=node.flights)
    elif depth and len(records) == 1 and not node.total.records:
        yield line, leaf(records[0], depth, node.to_move)
        return
    onward: defaultdict[int, list[Record]] = defaultdict(list)
    for record in records:
        node.absorb(record, depth)
        if len(record.moves) > depth and not isinstance(record, Steer | Voided):
            onward[record.moves[depth]].append(record)
    for move, group in onward.items():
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
