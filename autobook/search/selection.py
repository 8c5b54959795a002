"""Which moves of a searched book are worth playing."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from autobook.book.node import Node
from autobook.book.pool import Place, Pool
from autobook.book.records import FBOOK
from autobook.book.repertoire import Entry, Repertoire
from autobook.go.grid import BLACK, PASS, WHITE, Line
from autobook.go.position import Key, Position
from autobook.go.solver import MAX_REACH, Solver
from autobook.search.advice import Trial
from autobook.search.estimate import Estimator, Tuning, own_moves

#: A position seen less often than this says nothing about the engine's habits.
FEW_GAMES = 2
#: Moves this close to the best in win rate, on comparable evidence, are equally good.
EQUAL = 0.015


class Pick(NamedTuple):
    #: Best first; empty where the book ends.
    moves: Line
    reason: str


@dataclass
class Selector:
    pool: Pool
    #: If given, plainly the most-played move with at least this many games.
    min_games: int | None = None
    depth: int | None = None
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
        pick = self._unfiltered_pick(place)
        moves = tuple(move for move in pick.moves if self.holds(place.position, move))
        if pick.reason == "imported":
            return Pick(moves, pick.reason)
        if moves[:1] != pick.moves[:1]:
            return Pick((), "the format cannot hold the best move")
        return Pick(moves if self.vary else moves[:1], pick.reason)

    def _unfiltered_pick(self, place: Place) -> Pick:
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
        played = [m for m in _by_games(node, allowed) if _games(node, m) >= self._threshold]
        if played:
            return Pick((played[0],), "most played")
        weights = node.priors.get(FBOOK, {}) if self.min_games is None else {}
        suggested = sorted(weights.keys() & allowed, key=lambda move: (-weights[move], move))
        return Pick(tuple(suggested), "imported" if suggested else "too few games")

    @property
    def _threshold(self) -> int:
        return self.min_games or FEW_GAMES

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
            return Pick(tuple(equals), "the engine's own")
        reason = "wins more games" if earned(ranked[0]) else "the advisor's, whose moves win more"
        return Pick(tuple(equals), reason)

    def repertoire(self) -> Repertoire:
        entries: dict[Key, Entry] = {}
        for side in (BLACK, WHITE):
            for position, entry in self._lines(side):
                entries.setdefault(position.canonical()[0], entry)
        if self.min_games is None and not self.has_own_games:
            # An imported fbook may have gaps, and keeps them.
            for key, place in self.pool.places.items():
                wanted = FBOOK in place.node.priors and self._within_depth(place.line)
                if wanted and (moves := self.pick(place).moves):
                    entries.setdefault(key, Entry(place.line, moves))
        ordered = sorted(entries.values(), key=lambda entry: (len(entry.line), entry.line))
        return Repertoire(self.pool.settings, ordered)

    def _within_depth(self, line: Line) -> bool:
        return self.depth is None or len(line) < self.depth

    def _lines(self, side: int) -> Iterator[tuple[Position, Entry]]:
        """Every position that `side` can meet while it keeps to the book, so there are no gaps."""
        settings = self.pool.settings
        todo: deque[tuple[Line, Position, bool]] = deque([((), settings.start, False)])
        seen = set()
        while todo:
            line, position, won = todo.popleft()
            key, onto = position.canonical()
            if key in seen or not self._within_depth(line):
                continue
            seen.add(key)
            place = self.pool.places.get(key)
            proof = place.node.total.proof if place else None
            won = proof == side or (won and proof is None)
            picked = self.pick(place) if place and position.to_move == side else Pick((), "")
            moves = [place.spellings(onto, move)[0] for move in picked.moves] if place else []
            if position.to_move != side:
                moves = self._answers(place, position, won)
            elif won and picked.reason not in ("pinned", "proven win"):
                moves = [*self.solved(position).moves] or moves
            elif picked.reason == "pinned":
                won = False
            if moves and position.to_move == side:
                yield position, Entry(line, tuple(moves))
                if self.min_games:
                    moves += self._answers(place, position, False)
            for move in moves:
                todo.append(((*line, move), settings.ruleset.play(position, move), won))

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

    def _answers(self, place: Place | None, position: Position, won: bool) -> list[int]:
        """The other side's moves that the book should be ready for."""
        if won:
            return self.pool.settings.ruleset.legal_moves(position)
        if place is None:
            return []
        node, onto = place.node, position.canonical()[1]
        moves = {move for move, edge in node.edges.items() if edge.proof is not None}
        moves |= {move for move in node.edges if _games(node, move) >= (self.min_games or 1)}
        moves |= place.kept
        return [place.spellings(onto, move)[0] for move in sorted(moves - {PASS})]


def _games(node: Node, move: int) -> int:
    return node.edges[move].all_games if move in node.edges else 0


def _by_games(node: Node, moves: list[int]) -> list[int]:
    def rank(move: int) -> tuple[float, ...]:
        edge = node.edges.get(move)
        return (-edge.all_games, -edge.all_wins, move) if edge else (1, move)

    return sorted(moves, key=rank)
