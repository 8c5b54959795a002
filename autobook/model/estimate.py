"""What the games and the priors say about each of the engine's moves in one position."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from autobook.book.analysis import Weights
from autobook.book.records import ENGINE, FBOOK
from autobook.model.stats import NO_EDGE, OTHERS, Advice, Edge, PositionStats

#: In the prior, a trusted advisor weighs as much as this many other sources.
TRUSTED_WEIGHT = 8
#: After n games of the present engine, its predecessors' count as at most this divided by n.
INHERITANCE = 64


@dataclass(frozen=True)
class Tuning:
    """The constants of the search by games. `tools/simulate.py` tries others."""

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


TUNING = Tuning()


class Belief(NamedTuple):
    """About the win rate of the player to move."""

    mean: float
    deviation: float


def _shares(weights: Weights) -> Weights:
    total = sum(weights.values())
    return {move: weight / total for move, weight in weights.items() if weight > 0}


def _free_choices(stats: PositionStats) -> Weights:
    return {move: edge.tally.free[stats.to_move] for move, edge in stats.edges.items()}


def own_moves(stats: PositionStats) -> Weights:
    """How often the engine, left alone, plays each move."""
    if chosen := _shares(_free_choices(stats)):
        return chosen
    ranked = stats.opinions.get(ENGINE, {})
    return {max(ranked, key=ranked.__getitem__): 1.0} if ranked else {}


def prior_of(stats: PositionStats, advice: Advice | None, *, trusted: bool = False) -> Weights:
    """All opinions on the position, summing to 1. Sources have equal weight unless trusted."""
    # Popularity, with a win counting for three losses.
    popularity = {
        move: edge.tally.games[OTHERS] + 2 * edge.tally.wins[OTHERS]
        for move, edge in stats.edges.items()
    }
    opinions = [(stats.opinions.get(kind, {}), 1) for kind in (ENGINE, FBOOK)]
    opinions += [(_free_choices(stats), 1), (popularity, 1)]
    if advice:
        # Where only its choice is known, the games may show that it has made several.
        chosen: Weights = {move: edge.tally.advised for move, edge in stats.edges.items()}
        weights = chosen if len(advice.weights) == 1 and any(chosen.values()) else advice.weights
        opinions.append((weights, TRUSTED_WEIGHT if trusted else 1))
    combined: defaultdict[int, float] = defaultdict(float)
    for opinion, weight in opinions:
        for move, share in _shares(opinion).items():
            combined[move] += weight * share
    return _shares(combined)


def evidence(edge: Edge, engine: int) -> tuple[float, float]:
    """The games' weight and the engine's points, for a move that the engine makes."""
    distinct, rate = edge.results(engine, engine)
    tally = edge.tally
    old, new = tally.inherited_games, tally.games[engine] - tally.inherited_games
    if not old or not new:
        return distinct, distinct * rate
    novelty = distinct / tally.games[engine]
    old_weight = 1 / (1 / (old * novelty) + new / INHERITANCE)
    points = novelty * (tally.wins[engine] - tally.inherited_wins)
    return new * novelty + old_weight, points + old_weight * tally.inherited_wins / old


class Estimator:
    """Beliefs about moves when the book's engine is the one to move."""

    def __init__(
        self, stats: PositionStats, advice: Advice | None, trusted: bool, tuning: Tuning = TUNING
    ) -> None:
        self._stats, self._tuning = stats, tuning
        self._doubt = tuning.advised_doubt if trusted and advice else tuning.doubt
        self.prior = prior_of(stats, advice, trusted=trusted)
        self._top = max(self.prior.values(), default=1.0)
        results = [evidence(edge, stats.to_move) for edge in stats.edges.values()]
        games, points = sum(each[0] for each in results), sum(each[1] for each in results)
        self._centre = (points + 1) / (games + 2)

    def belief(self, move: int, in_flight: int = 0) -> Belief:
        """Games in flight count as lost, which spreads workers over the moves."""
        games, points = evidence(self._stats.edges.get(move, NO_EDGE), self._stats.to_move)
        expected = self._centre - self._doubt * (1 - (self.prior.get(move, 0) / self._top) ** 0.5)
        points += expected * self._tuning.prior_games
        games += in_flight + self._tuning.prior_games
        return Belief(points / games, 0.5 / math.sqrt(games))
