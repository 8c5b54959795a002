"""One position of the tree, and the figures kept about it."""

from collections import Counter
from dataclasses import dataclass, field

from autobook.book.records import (
    Advice,
    Counts,
    Evaluation,
    Played,
    Proof,
    Record,
    Steer,
    Voided,
    Weights,
)
from autobook.go.grid import BLACK, WHITE, Line

#: Tallies are indexed by the engine's colour, or by this for other players' games.
OTHERS = 2


@dataclass(slots=True)
class Tally:
    """Everything at or below one move. A node and its parent each hold a copy."""

    games: list[int] = field(default_factory=lambda: [0, 0, 0])
    #: For the player who made the move.
    wins: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    #: Games in which the player chose the move unforced.
    free: list[int] = field(default_factory=lambda: [0, 0])
    #: Games that differ within the tree's depth. Repeats are not evidence.
    distinct: list[int] = field(default_factory=lambda: [0, 0])
    #: The engine's win rate over those distinct games.
    value: list[float] = field(default_factory=lambda: [0.0, 0.0])
    #: Games in which the move was played on the advisor's word.
    advised: int = 0
    #: Other players' games with no known winner.
    undecided: int = 0
    records: int = 0
    nodes: int = 1
    #: The winner under perfect play.
    proof: int | None = None

    @property
    def all_games(self) -> int:
        return sum(self.games)

    @property
    def all_wins(self) -> float:
        return sum(self.wins)

    @property
    def decided(self) -> int:
        return sum(self.games) - self.undecided

    def count(self, record: Record, ply: int, mover: int) -> None:
        """Add a record whose move number `ply`, from 0, is this one, made by `mover`."""
        self.records += 1
        if isinstance(record, Played):
            side = OTHERS if record.engine is None else record.engine
            self.games[side] += 1
            share = record.share(mover)
            if share is None:
                self.undecided += 1
            else:
                self.wins[side] += share
            if side != OTHERS and ply not in record.forced:
                self.free[side] += 1
            elif ply in record.advised:
                self.advised += 1
        elif isinstance(record, Counts):
            self.games[OTHERS] += record.games
            won = record.black_wins
            self.wins[OTHERS] += won if mover == BLACK else record.games - won
        elif isinstance(record, Proof) and len(record.moves) == ply + 1:
            self.proof = record.winner


@dataclass(slots=True)
class Node:
    to_move: int
    total: Tally = field(default_factory=Tally)
    edges: dict[int, Tally] = field(default_factory=dict)
    #: Candidates by source.
    priors: dict[str, Weights] = field(default_factory=dict)
    #: In a leaf, the few records that have come this way. Its children exist only in memory.
    rest: tuple[Record, ...] = ()
    #: Virtual loss: the lines of the games in flight through here, by id.
    flights: dict[str, Line] = field(default_factory=dict)
    #: At the root only: pins and bans, and counts for `status`.
    steering: list[Steer] = field(default_factory=list)
    census: Counter[str] = field(default_factory=Counter)

    def absorb(self, record: Record, depth: int) -> None:
        self.total.count(record, depth - 1, 1 - self.to_move)
        if isinstance(record, Evaluation) and len(record.moves) == depth:
            self.suggest(record.source, record.weights)
        if depth == 0:
            self.survey(record)

    def suggest(self, source: str, weights: Weights) -> None:
        known = self.priors.setdefault(source, {})
        for move, weight in weights.items():
            # A maximum, unlike the latest or a float sum, is the same in any order.
            known[move] = max(weight, known.get(move, weight))

    def survey(self, record: Record) -> None:
        if isinstance(record, Steer):
            self.steering.append(record)
            self.steering.sort(key=lambda order: (order.serial, order.id))
        elif isinstance(record, Voided):
            self.census["voided"] += 1
        elif isinstance(record, Advice):
            self.census["advice"] += 1
        elif isinstance(record, Played) and record.engine is not None:
            names = (record.black, record.white)
            self.census[f"engine:{names[record.engine]}"] += 1
            self.census[f"opponent:{names[1 - record.engine]}"] += 1
            self.census[f"scored_by:{record.scored_by}"] += 1
            for note in record.notes:
                self.census[f"note:{note}"] += 1
                self.census[f"half-points:{note}"] += int(2 * (record.share(record.engine) or 0))

    def settle(self) -> None:
        """Derive the node's own figures from those of its moves."""
        edges = [self.edges[move] for move in sorted(self.edges)]
        self.total.nodes = 1 if self.rest else 1 + sum(edge.nodes for edge in edges)
        for engine in (BLACK, WHITE):
            if self.total.games[engine]:
                self._back_up(engine, [edge for edge in edges if edge.games[engine]])

    def _back_up(self, engine: int, edges: list[Tally]) -> None:
        total = self.total
        branches = [(edge.distinct[engine], edge.value[engine]) for edge in edges]
        if ended := total.games[engine] - sum(edge.games[engine] for edge in edges):
            lost_later = sum(edge.games[engine] - edge.wins[engine] for edge in edges)
            rate = (total.wins[engine] - lost_later) / ended
            # The same moves with different results are not one game repeated.
            weight = 1 if rate in (0, 0.5, 1) else ended
            branches.append((weight, 1 - rate if engine == self.to_move else rate))
        total.distinct[engine] = sum(weight for weight, _ in branches)
        total.value[engine] = round(sum(w * v for w, v in branches) / total.distinct[engine], 5)
