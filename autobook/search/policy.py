"""How the next move of a game is chosen while it is inside the tree."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from itertools import chain, islice
from typing import Protocol

from autobook.book.node import OTHERS, Tally
from autobook.book.records import ADVISOR, ENGINE, WIN_RATES, best_first
from autobook.go.grid import PASS
from autobook.search.cursor import Cursor
from autobook.search.estimate import Belief, Estimator, Tuning, prior_of

#: Makes sure that the cursor's node has candidates from this source.
Consult = Callable[[str], None]


class Defer(Enum):
    ASK = "the player chooses this move, and the walk goes on"
    LEAVE = "the players finish the game alone"


class Policy(Protocol):
    def choose(self, cursor: Cursor, engine: int, consult: Consult) -> int | Defer: ...


@dataclass(frozen=True)
class Thompson:
    """The default: improve the engine's moves against the replies that opponents really make."""

    tuning: Tuning = field(default_factory=Tuning)
    #: How often an opponent that always gives the same reply is made to play another.
    vary: float = 0.2

    def choose(self, cursor: Cursor, engine: int, consult: Consult) -> int | Defer:
        node = cursor.node
        if not cursor.line:
            consult(ENGINE)  # So that even a new book shows the engine's first moves.
        games, distinct = node.total.games[engine], node.total.distinct[engine]
        if node.to_move != engine:
            if games < 2:
                return Defer.LEAVE
            return self._reply(cursor, engine, consult)
        if distinct >= self.tuning.warm_up:
            return self._sample(cursor, consult)
        # Staying in the tree lets the opponent's side break up games that repeat.
        return Defer.ASK if games > distinct else Defer.LEAVE

    def _sample(self, cursor: Cursor, consult: Consult) -> int | Defer:
        consult(ENGINE)
        consult(ADVISOR)
        node, tuning = cursor.node, self.tuning
        engine = node.to_move
        estimator, in_flight = Estimator(node, tuning, cursor.trial.trusted), cursor.in_flight()
        width = 1 + int(tuning.widening * math.sqrt(node.total.distinct[engine] / tuning.warm_up))
        if width > len(estimator.prior):
            width *= 2  # Past the suggestions the order is a mere guess, so look further.
        moves = {*_candidates(cursor, estimator.prior, width)}
        moves.update(move for move, edge in node.edges.items() if edge.games[engine])
        beliefs = {m: estimator.belief(m, in_flight[m]) for m in sorted(moves) if cursor.is_open(m)}
        return self.decide(cursor, beliefs) if beliefs else Defer.ASK

    def decide(self, cursor: Cursor, beliefs: dict[int, Belief]) -> int | Defer:
        """Thompson sampling. `tools/rivals.py` has the other rules that were measured."""

        def draw(move: int) -> float:
            mean, deviation = beliefs[move]
            return cursor.rng.gauss(mean, deviation * self.tuning.exploration)

        return max(beliefs, key=draw)

    def _reply(self, cursor: Cursor, engine: int, consult: Consult) -> int | Defer:
        node = cursor.node
        replies = {move: edge.free[engine] for move, edge in node.edges.items()}
        asked = sum(replies.values())
        if asked < 2 or not self.vary:
            return Defer.ASK
        sameness = sum(n * (n - 1) for n in replies.values()) / (asked * (asked - 1))
        repeats = 1 - node.total.distinct[engine] / node.total.games[engine]
        if cursor.rng.random() >= max(self.vary * sameness**2, repeats):
            return Defer.ASK
        consult(ENGINE)
        consult(ADVISOR)
        usual = max(replies, key=replies.__getitem__)
        width = 4 + int(repeats * node.total.games[engine])
        others = [m for m in _candidates(cursor, prior_of(node), width) if m not in (usual, PASS)]
        return cursor.rng.choice(others) if others else Defer.ASK


def _candidates(cursor: Cursor, prior: dict[int, float], width: int) -> list[int]:
    """The best `width` open moves by prior, topped up so that every move comes in the end."""
    moves = list(islice(filter(cursor.is_open, best_first(prior)), width))
    if len(moves) < width:
        unranked = (move for move in cursor.plausible_moves() if move not in prior)
        return list(islice(chain(moves, unranked), width))
    return moves


class Shell:
    """The shell original: UCT for both sides over every move, with its constants."""

    PRIOR_GAMES, EXPAND_AT, VIRTUAL_LOSS, EXPLORATION = 24, 2, 4, 0.8

    def choose(self, cursor: Cursor, engine: int, consult: Consult) -> int | Defer:
        node = cursor.node
        if node.total.all_games - node.total.games[OTHERS] < self.EXPAND_AT:
            return Defer.LEAVE
        consult(WIN_RATES)
        rates, in_flight = node.priors.get(WIN_RATES, {}), cursor.in_flight()
        log_games = math.log(node.total.decided + self.PRIOR_GAMES)

        def urgency(move: int) -> float:
            edge = node.edges.get(move) or Tally()
            games = edge.decided + self.PRIOR_GAMES + self.VIRTUAL_LOSS * in_flight[move]
            wins = edge.all_wins + self.PRIOR_GAMES * rates[move]
            return wins / games + self.EXPLORATION * math.sqrt(log_games / games)

        ranked = sorted(sorted(rates), key=urgency, reverse=True)
        return next(filter(cursor.is_open, ranked), Defer.LEAVE)
