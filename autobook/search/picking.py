"""The move that a book should play in one position, and why."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from autobook.book.node import Node
from autobook.book.pool import Place, Pool
from autobook.book.records import FBOOK, best_first
from autobook.go.grid import BLACK, PASS, WHITE, Line
from autobook.go.position import Position
from autobook.go.solver import MAX_REACH, Solver
from autobook.search.advice import Trial
from autobook.search.estimate import Estimator, Tuning, own_moves, prior_of

#: A position seen less often than this says nothing about the engine's habits.
FEW_GAMES = 2
#: Moves this close to the best in win rate, on comparable evidence, are equally good.
EQUAL = 0.015
BY_ADVICE = "the advisor's moves win more games"


class Pick(NamedTuple):
    #: Best first; empty where the book ends.
    moves: Line
    reason: str


@dataclass
class Picker:
    pool: Pool
    #: If given, plainly the most-played move with at least this many games.
    min_games: int | None = None
    #: Whether the target format can hold a move.
    holds: Callable[[Position, int], bool] = lambda _, move: move != PASS
    #: Whether to keep moves that are about as good as the best, and their lines.
    vary: bool = False
    tuning: Tuning = field(default_factory=Tuning)

    def __post_init__(self) -> None:
        games = self.pool.root.node.total.games
        self.has_own_games = bool(games[BLACK] or games[WHITE])
        self.trusted = Trial.of(self.pool.root.node.census).trusted
        self._solver = Solver(self.pool.settings.ruleset)

    def pick(self, place: Place) -> Pick:
        pick = self._best(place)
        if not pick.moves:
            pick = self._last_resort(place) or self._advised(place) or pick
        moves = tuple(move for move in pick.moves if self.holds(place.position, move))
        if pick.reason == "imported":
            return Pick(moves, pick.reason)
        if moves[:1] != pick.moves[:1]:
            return Pick((), "the format cannot hold the best move")
        return Pick(moves if self.vary else moves[:1], pick.reason)

    def _best(self, place: Place) -> Pick:
        node, position, steering = place.node, place.position, self.pool.steering
        if (pinned := steering.pinned(position)) is not None:
            return Pick((pinned,), "pinned")
        known = {*node.edges, *node.priors.get(FBOOK, ())}
        allowed = [move for move in sorted(known) if not steering.is_banned(position, move)]
        proofs = {move: node.edges[move].proof for move in allowed if move in node.edges}
        if wins := [move for move in allowed if proofs.get(move) == node.to_move]:
            return Pick(tuple(_by_games(node, wins)), "proven win")
        if node.total.proof != 1 - node.to_move:
            allowed = [move for move in allowed if proofs.get(move) is None]
        if self.min_games is None and self.has_own_games:
            return self._by_evidence(node, allowed)
        least = self.min_games or FEW_GAMES
        played = [move for move in _by_games(node, allowed) if _games(node, move) >= least]
        if played:
            return Pick((played[0],), "most played")
        weights = node.priors.get(FBOOK, {}) if self.min_games is None else {}
        suggested = [move for move in best_first(weights) if move in allowed]
        return Pick(tuple(suggested), "imported" if suggested else "too few games")

    def _last_resort(self, place: Place) -> Pick | None:
        """Where the book ends the engine plays as it likes, which the user may have ruled out."""
        node = place.node
        if onward := self.pool.steering.towards_pins(place.position):
            return Pick(onward[:1], "on the way to a pin")
        if self.min_games or all(self.is_open(place, move) for move in own_moves(node)):
            return None
        ranked = best_first(dict.fromkeys(node.edges, 0.0) | prior_of(node, self.trusted))
        others = [move for move in ranked if self.is_open(place, move)]
        return Pick((others[0],), "the engine's own move is ruled out") if others else None

    def _advised(self, place: Place) -> Pick | None:
        if self.min_games or not self.trusted:
            return None
        onto = place.onto
        choices = (place.translate(onto, m) for m in self.pool.extension.choices(place.position))
        moves = [move for move in choices if self.is_open(place, move)]
        return Pick((moves[0],), BY_ADVICE) if moves else None

    def is_open(self, place: Place, move: int) -> bool:
        """Neither banned nor proven to lose."""
        edge = place.node.edges.get(move)
        lost = edge is not None and edge.proof == 1 - place.node.to_move
        return not lost and not self.pool.steering.is_banned(place.position, move)

    def _by_evidence(self, node: Node, allowed: list[int]) -> Pick:
        """The engine's own choice is the incumbent, and a challenger must earn its place."""
        engine, tuning = node.to_move, self.tuning
        tried = [move for move in allowed if move in node.edges and node.edges[move].games[engine]]
        advised = [move for move in tried if self.trusted and node.edges[move].advised]
        if not advised and (node.total.games[engine] < FEW_GAMES or not tried):
            return Pick((), "too few games")
        own, estimator = own_moves(node), Estimator(node, tuning, self.trusted)
        beliefs = {move: estimator.belief(move) for move in {*tried, *own}}
        usual = {move: own[move] for move in sorted(own) if move in tried}
        weight = sum(usual.values())
        bar = sum(share * beliefs[move].mean for move, share in usual.items()) / (weight or 1)

        def earned(move: int) -> bool:
            mean, deviation = beliefs[move]
            enough = node.edges[move].distinct[engine] >= tuning.warm_up
            return enough and mean - bar >= tuning.evidence * deviation * math.sqrt(2)

        def merit(move: int) -> float:
            return beliefs[move].mean - tuning.caution * beliefs[move].deviation

        eligible = [move for move in tried if move in own or move in advised or earned(move)]
        ranked = sorted(eligible, key=merit, reverse=True)
        if not ranked:
            return Pick((), "no move has earned its place")
        equals = [move for move in ranked if merit(move) >= merit(ranked[0]) - EQUAL]
        if ranked[0] in own:
            return Pick(tuple(equals), "it is the engine's own move")
        reason = "it wins more games" if earned(ranked[0]) else BY_ADVICE
        return Pick(tuple(equals), reason)

    def solved(self, position: Position) -> Pick:
        """The log keeps only where a solved ending starts; its moves are found again."""
        solver = self._solver
        if not solver.in_reach(position, MAX_REACH) or solver.winner(position) != position.to_move:
            return Pick((), "no proven win")
        if not self.pool.steering.is_banned(position, move := solver.winning_move(position)):
            return Pick((move,), "proven win")
        rules = self.pool.settings.ruleset
        for move in rules.legal_moves(position):
            wins = solver.winner(rules.play(position, move)) == position.to_move
            if wins and not self.pool.steering.is_banned(position, move):
                return Pick((move,), "proven win")
        return Pick((), "every winning move is banned")


def _games(node: Node, move: int) -> int:
    return node.edges[move].all_games if move in node.edges else 0


def _by_games(node: Node, moves: list[int]) -> list[int]:
    def rank(move: int) -> tuple[float, ...]:
        edge = node.edges.get(move)
        return (-edge.all_games, -edge.all_wins, move) if edge else (1, move)

    return sorted(moves, key=rank)
