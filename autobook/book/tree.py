"""The tree of `stats` files as a function of the games: any order and batching give the same.

It goes by line, counts every logged game whatever its source, and holds the virtual loss.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct, field

from autobook.book.records import Counts, Played, Record
from autobook.book.settings import Settings
from autobook.go.grid import BLACK, WHITE, Line
from autobook.go.position import Key

#: Deterministic engines play long stretches alike. From this depth a leaf holds several records,
#: so that such a stretch does not cost a directory a move.
DEEP, DEEP_LEAF_RECORDS = 4, 4


class TreeRecord(NamedTuple):
    """A record of games, as far as the tree needs it."""

    line: Line
    games: int
    #: Black's, then White's.
    wins: tuple[float, float]


class Count(NamedTuple):
    """Everything at or below one move. A node and its parent each hold a copy."""

    #: For the player who made the move.
    wins: float = 0.0
    games: int = 0
    records: int = 0
    nodes: int = 1


class Node(Struct):
    total: Count = field(default_factory=Count)
    #: Those that have directories.
    children: dict[int, Count] = field(default_factory=dict)
    #: In a leaf, the few records that have come this way.
    leaf_records: tuple[TreeRecord, ...] = ()
    #: Virtual loss: the lines of the games in flight through here, by reservation.
    reservations: dict[str, Line] = field(default_factory=dict)
    #: At the root only: the positions that engines are being asked about, by reservation.
    questions: dict[str, list[Key]] = field(default_factory=dict)


#: Gives the stored node at a line, where its parent holds this count for it.
Loader = Callable[[Line, Count], Node]


class TreeReader(Protocol):
    def read(self, line: Line) -> Node:
        """The node at a canonical line that has a directory of its own."""


def tree_records(settings: Settings, records: Iterable[Record]) -> Iterator[TreeRecord]:
    for record in records:
        if isinstance(record, Played):
            wins = record.share(BLACK) or 0.0, record.share(WHITE) or 0.0
            yield TreeRecord(settings.canonical(record.moves[: settings.depth]), 1, wins)
        elif isinstance(record, Counts):
            wins = float(record.black_wins), float(record.games - record.black_wins)
            yield TreeRecord(settings.canonical(record.moves), record.games, wins)


def grow(
    settings: Settings,
    node: Node,
    line: Line,
    records: Sequence[TreeRecord],
    load: Loader | None = None,
) -> Iterator[tuple[Line, Node]]:
    """Add records at and below `node`. Yields each changed node, children first."""
    depth, mover, total = len(line), settings.mover(len(line) - 1), node.total
    wins = total.wins + sum([record.wins[mover] for record in records])
    games = total.games + sum([record.games for record in records])
    count = total.records + len(records)
    records = [*node.leaf_records, *records]
    room = 0 if not depth else 1 if depth < DEEP else DEEP_LEAF_RECORDS
    node.leaf_records = tuple(sorted(records)) if count <= room else ()
    groups: defaultdict[int, list[TreeRecord]] = defaultdict(list)
    for record in records if count > room else ():
        if len(record.line) > depth:
            groups[record.line[depth]].append(record)
    for move, group in groups.items():
        below, stored = (*line, move), node.children.get(move)
        child = load(below, stored) if load and stored else Node()
        yield from grow(settings, child, below, group, load)
        node.children[move] = child.total
    node.total = Count(wins, games, count, 1 + sum([c.nodes for c in node.children.values()]))
    yield line, node


def replay(settings: Settings, records: Iterable[Record]) -> Iterator[tuple[Line, Node]]:
    """Every node of the records' tree, the root last."""
    return grow(settings, Node(), (), list(tree_records(settings, records)))
