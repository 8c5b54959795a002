"""What the games and the priors say about each of the engine's moves in one position."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from autobook.book.node import OTHERS, Node, Tally
from autobook.book.records import ADVISOR, ENGINE, FBOOK, Weights

TRUSTED_SAY = 8


@dataclass(frozen=True)
class Tuning:
    """The default search's constants, chosen in simulation. `tools/simulate.py` tries others."""

    #: The engine plays its own moves in a position until this many games have been there.
    warm_up: int = 8
    #: A position offers 1 + widening * sqrt(games / warm_up) candidates.
    widening: float = 1.1
    #: How many games' weight a move's prior has.
    prior_games: float = 20
    #: How far below its siblings a move that nobody suggests is expected to score.
    doubt: float = 0.08
    #: The same, below the advisor's choice, once the advisor has earned trust.
    advised_doubt: float = 0.14
    #: Scales the noise of Thompson sampling.
    exploration: float = 0.6
    #: The export ranks moves by their mean less this many standard deviations.
    caution: float = 0.5
    #: A move must beat the engine's own by this many standard deviations to overrule it.
    evidence: float = 0.5


class Belief(NamedTuple):
    """About the win rate of the player to move."""

    mean: float
    deviation: float


def _shares(weights: Weights) -> Weights:
    total = sum(weights[move] for move in sorted(weights))
    return {move: weight / total for move, weight in weights.items() if weight > 0}


def own_moves(node: Node) -> Weights:
    """How often the engine, left alone, plays each move."""
    if chosen := _shares({move: edge.free[node.to_move] for move, edge in node.edges.items()}):
        return chosen
    ranked = node.priors.get(ENGINE, {})
    return {max(sorted(ranked), key=ranked.__getitem__): 1.0} if ranked else {}


def prior_of(node: Node, trusted: bool = False) -> Weights:
    """All opinions on the position, summing to 1. Each has one say, a trusted advisor many."""
    opinions: list[Weights] = [node.priors.get(source, {}) for source in (ENGINE, FBOOK)]
    advice = node.priors.get(ADVISOR) or {move: edge.advised for move, edge in node.edges.items()}
    opinions += [advice] * (TRUSTED_SAY if trusted else 1)
    opinions.append({move: edge.free[node.to_move] for move, edge in node.edges.items()})
    # Popularity, with a win counting for three losses.
    opinions.append(
        {move: edge.games[OTHERS] + 2 * edge.wins[OTHERS] for move, edge in node.edges.items()}
    )
    combined: defaultdict[int, float] = defaultdict(float)
    for opinion in opinions:
        for move, share in _shares(opinion).items():
            combined[move] += share
    return _shares(combined)


class Estimator:
    """Beliefs about moves when the book's engine is the one to move."""

    def __init__(self, node: Node, tuning: Tuning, trusted: bool) -> None:
        self._node, self._tuning = node, tuning
        self._doubt = tuning.advised_doubt if trusted else tuning.doubt
        self.prior = prior_of(node, trusted)
        self._top = max(self.prior.values(), default=1.0)
        engine = node.to_move
        edges = [node.edges[move] for move in sorted(node.edges)]
        games = sum(edge.distinct[engine] for edge in edges)
        points = sum(edge.distinct[engine] * edge.value[engine] for edge in edges)
        self._centre = (points + 1) / (games + 2)

    def belief(self, move: int, in_flight: int = 0) -> Belief:
        """Games in flight count as lost, which spreads workers over the moves."""
        tuning, engine = self._tuning, self._node.to_move
        edge = self._node.edges.get(move) or Tally()
        expected = self._centre - self._doubt * (1 - (self.prior.get(move, 0) / self._top) ** 0.5)
        points = edge.value[engine] * edge.distinct[engine] + expected * tuning.prior_games
        games = edge.distinct[engine] + in_flight + tuning.prior_games
        return Belief(points / games, 0.5 / math.sqrt(games))
