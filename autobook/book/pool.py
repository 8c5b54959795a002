"""The book by position: mirror images and transpositions pooled, straight from the records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, cycle
from operator import getitem
from random import Random

from autobook.book.extension import Extension
from autobook.book.node import Node, Tally
from autobook.book.records import Advice, Counts, Evaluation, OffTree, Played, Proof, Record, Steer
from autobook.book.settings import Settings
from autobook.book.steering import Steering
from autobook.go.grid import BLACK, PASS, WHITE, Line, Symmetry, preimage
from autobook.go.position import Key, Position

#: A canonical line, how far to follow it, and the record that it carries.
Traveller = tuple[Line, int, Record | None]


@dataclass(slots=True, eq=False)
class Place:
    """One position. Its moves are in the orientation of `line`, the least line that reaches it."""

    line: Line
    position: Position
    #: The symmetries from `position` onto its key.
    onto: Sequence[Symmetry]
    node: Node
    #: The games behind each move.
    games: defaultdict[int, list[Played]] = field(default_factory=lambda: defaultdict(list))
    #: Moves on the way to a pin, a ban or a line that was asked for.
    kept: frozenset[int] = frozenset()

    @classmethod
    def blank(cls, position: Position, onto: Sequence[Symmetry]) -> "Place":
        return cls((), position, onto, Node(position.to_move))

    def translate(self, onto: Sequence[Symmetry], move: int) -> int:
        """A move of some mirror image of this position, as this place names it."""
        image = onto[0][move]
        return min([preimage(symmetry, image) for symmetry in self.onto])

    def spellings(self, onto: Sequence[Symmetry], move: int) -> list[int]:
        """The reverse: every name that one of our moves has in that mirror image."""
        return sorted({preimage(symmetry, self.onto[0][move]) for symmetry in onto})


class Pool:
    """Positions that at least `floor` games reached, or that hold advice, priors or proofs.

    Lines in `keep` are followed whatever their counts.
    """

    def __init__(
        self,
        settings: Settings,
        records: Iterable[Record],
        *,
        floor: int = 2,
        keep: Sequence[Line] = (),
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        self.settings = settings
        self.places: dict[Key, Place] = {}
        self._tick = tick
        everything = list(records)
        self.steering = Steering(settings, [r for r in everything if isinstance(r, Steer)])
        self.extension = Extension(settings, [r for r in everything if isinstance(r, Advice)], tick)
        facts: list[Record] = [r for r in everything if not isinstance(r, OffTree)]
        keep = [*keep, *(order.moves for order in self.steering.orders)]
        self._spread(facts, self._reaches(facts, floor, keep), keep)
        self.root = self.places[settings.start.canonical()[0]]
        for record in facts:
            self.root.node.survey(record)
        self._back_up()

    def find(self, position: Position) -> tuple[Place | None, Sequence[Symmetry]]:
        key, onto = position.canonical()
        return None if position.passes > 1 else self.places.get(key), onto

    def anywhere(self, position: Position) -> tuple[Place, Sequence[Symmetry]]:
        """As `find`, with a blank place for a position that no game has reached."""
        place, onto = self.find(position)
        return place or Place.blank(position, onto), onto

    def child(self, place: Place, move: int) -> Place | None:
        return self.find(self.settings.ruleset.play(place.position, move))[0]

    def _reaches(self, facts: list[Record], floor: int, keep: Sequence[Line]) -> list[int]:
        """How far to follow each record.

        Replaying every game to full depth would take most of the time, nearly all of it in
        positions seen once. A sum over the moves, least under symmetry, finds the shared ones
        without a board. It misses only positions that coincide through different captures.
        """
        settings, rng = self.settings, Random(0)
        codes = [[rng.getrandbits(56) for _ in settings.grid.names] for _ in (BLACK, WHITE)]
        lanes = [[[code[p] for p in s] for code in codes] for s in settings.symmetries]

        def sums(line: Line) -> list[int]:
            self._tick()
            each = [accumulate(map(getitem, cycle(lane), line)) for lane in lanes]
            return list(map(min, zip(*each, strict=True)))

        seen: Counter[int] = Counter()
        for line in keep:
            seen.update(dict.fromkeys(sums(line), floor))
        trails = [sums(record.moves[: settings.depth]) for record in facts]
        for record, trail in zip(facts, trails, strict=True):
            seen.update(trail if isinstance(record, Played) else dict.fromkeys(trail, floor))

        def reach(record: Record, trail: list[int]) -> int:
            if not isinstance(record, Played):
                return len(record.moves)
            plies = (ply for ply in range(len(trail), 0, -1) if seen[trail[ply - 1]] >= floor)
            return max((next(plies, 0), *record.advised))

        return list(map(reach, facts, trails))

    def _spread(self, facts: list[Record], reaches: list[int], keep: Sequence[Line]) -> None:
        """Walk all lines in step, least first, so that the result ignores the records' order."""
        settings = self.settings
        travellers: list[Traveller] = [
            (settings.canonical(record.moves[: reach + 1]), reach, record)
            for record, reach in zip(facts, reaches, strict=True)
        ]
        travellers += [(settings.canonical(line), len(line), None) for line in keep]
        level: dict[Line, tuple[Position, list[Traveller]]] = {(): (settings.start, travellers)}
        while level:
            level = {
                line: onward
                for here in sorted(level)
                for line, onward in self._visit(here, *level[here]).items()
            }

    def _place(self, line: Line, position: Position) -> tuple[Place, Sequence[Symmetry]]:
        key, onto = position.canonical()
        if key not in self.places:
            self.places[key] = Place(line, position, onto, Node(position.to_move))
        return self.places[key], onto

    def _visit(
        self, line: Line, position: Position, travellers: list[Traveller]
    ) -> dict[Line, tuple[Position, list[Traveller]]]:
        self._tick()
        place, onto = self._place(line, position)
        node, depth = place.node, len(line)
        by_move = defaultdict(list)
        for traveller in travellers:
            path, _, record = traveller
            if record:
                node.total.count(record, depth - 1, 1 - node.to_move)
            if isinstance(record, Evaluation) and len(path) == depth:
                for move, weight in record.weights.items():
                    node.suggest(record.source, {place.translate(onto, move): weight})
            if len(path) > depth and (
                depth < self.settings.depth or not isinstance(record, Played)
            ):
                by_move[path[depth]].append(traveller)
        onward = {}
        for move, group in by_move.items():
            ours = place.translate(onto, move)
            for _, _, record in group:
                if isinstance(record, Played | Counts | Proof):
                    node.edges.setdefault(ours, Tally()).count(record, depth, node.to_move)
                if isinstance(record, Played):
                    place.games[ours].append(record)
                elif record is None:
                    place.kept |= {ours}
            # Two passes end the game; following them would count it twice in one position.
            ends = move == PASS and position.passes
            if not ends and (going := [traveller for traveller in group if traveller[1] > depth]):
                onward[*line, move] = self.settings.ruleset.play(position, move), going
        return onward

    def _back_up(self) -> None:
        """Deepest first. A move is worth what its position is, however games arrived there."""
        for place in reversed(self.places.values()):
            self._tick()
            node = place.node
            for move, edge in node.edges.items():
                child = self.child(place, move)
                below = child.node.total if child else Tally()
                edge.proof = below.proof
                for engine in (BLACK, WHITE):
                    if below.distinct[engine]:
                        edge.distinct[engine] = min(below.distinct[engine], edge.games[engine])
                        edge.value[engine] = below.value[engine]
                    elif edge.games[engine]:
                        rate = edge.wins[engine] / edge.games[engine]
                        edge.distinct[engine] = 1
                        edge.value[engine] = rate if engine == node.to_move else 1 - rate
            node.settle()
