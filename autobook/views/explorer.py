"""The figures about one position, which the table, the graph, the page and SGF all show."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from autobook.book.node import Tally
from autobook.book.pool import Place
from autobook.go.grid import Line
from autobook.go.position import Key, Position
from autobook.go.solver import QUICK_REACH, Solver
from autobook.matches.rating import Estimate, wilson
from autobook.search.estimate import Estimator
from autobook.search.picking import Picker


@dataclass
class Row:
    """One move. Wins and rates are for the player who makes it."""

    #: The move, and then its mirror images.
    spellings: list[int]
    tally: Tally
    mover: int
    prior: float
    #: The search's estimate if the book's engine plays the move, and how widely it samples.
    score: float
    exploration: float
    in_flight: int
    proof: int | None
    picked: bool
    pinned: bool
    banned: bool

    @property
    def move(self) -> int:
        return self.spellings[0]

    @property
    def games(self) -> int:
        return self.tally.all_games

    @property
    def rate(self) -> Estimate | None:
        tally = self.tally
        if not tally.decided:
            return None
        repeats = sum(tally.games[:2]) - sum(tally.distinct)
        return wilson(tally.all_wins / tally.decided, tally.decided - repeats)

    @property
    def engine_rate(self) -> float | None:
        """Over the games in which it was the book's engine that played it."""
        games = self.tally.games[self.mover]
        return self.tally.wins[self.mover] / games if games else None

    @property
    def marks(self) -> list[str]:
        proof = "proven win" if self.proof == self.mover else "proven loss"
        flags = {"book move": self.picked, "pinned": self.pinned, "banned": self.banned}
        return [name for name, on in (flags | {proof: self.proof is not None}).items() if on]


class Sight(NamedTuple):
    position: Position
    place: Place | None
    #: Most played first, in the position's own orientation.
    rows: list[Row]
    reason: str
    proof: int | None
    finished: bool

    @property
    def games(self) -> int:
        return self.place.node.total.all_games if self.place else 0

    @property
    def main(self) -> Row | None:
        """The book's move, or else the most played."""
        picked = (row for row in self.rows if row.picked)
        return next(picked, next((row for row in self.rows if row.games and not row.banned), None))


class Explorer:
    def __init__(self, picker: Picker, flights: Iterable[Line] = ()) -> None:
        self.picker, self.pool = picker, picker.pool
        self.settings = self.pool.settings
        self._solver = Solver(self.settings.ruleset)
        self._flying: Counter[tuple[Key, int]] = Counter()
        for line in flights:
            for ply, move in enumerate(line):
                self._flying[self.settings.position(line[:ply]).identify(move)] += 1

    def look(self, position: Position, *, solve: bool = False) -> Sight:
        """`solve` also settles every move of a small ending that no build has recorded."""
        rules, steering = self.settings.ruleset, self.pool.steering
        known, onto = self.pool.find(position)
        place = known or Place.blank(position, onto)
        node, mover = place.node, position.to_move
        estimator = Estimator(node, self.picker.tuning, self.picker.trusted)
        pick = self.picker.pick(place)
        moves = {*node.edges, *estimator.prior, *pick.moves, *place.kept}
        proofs = {move: edge.proof for move, edge in node.edges.items()}
        proof = node.total.proof
        if solve and self._solver.in_reach(position, QUICK_REACH):
            proof = self._solver.winner(position)
            for move in {place.translate(onto, m) for m in rules.legal_moves(position)}:
                proofs[move] = self._solver.winner(rules.play(place.position, move))
            moves |= proofs.keys()
            if proof == mover and pick.reason not in ("pinned", "proven win"):
                pick = self.picker.solved(place.position)
        rows = []
        for move in moves:
            spellings, belief = place.spellings(onto, move), estimator.belief(move)
            row = Row(
                spellings,
                node.edges.get(move) or Tally(),
                mover,
                estimator.prior.get(move, 0.0),
                belief.mean,
                belief.deviation * self.picker.tuning.exploration,
                self._flying[position.identify(spellings[0])] if self._flying else 0,
                proofs.get(move),
                move in pick.moves[:1],
                steering.is_pinned(position, spellings[0]),
                steering.is_banned(position, spellings[0]),
            )
            if row.games or row.prior >= 0.005 or row.marks or row.in_flight:
                rows.append(row)
        rows.sort(key=lambda row: (-row.games, not row.picked, -row.prior, row.move))
        return Sight(position, known, rows, pick.reason, proof, rules.finished(position))

    def after(self, sight: Sight, row: Row) -> Sight:
        return self.look(self.settings.ruleset.play(sight.position, row.move))
