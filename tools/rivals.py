"""Other rules for choosing the engine's move, for `simulate --rivals`.

Each takes one idea from another book builder, and keeps the default's candidates, opponent
model and export, so that only the rule differs.
"""

import math

from autobook.building.cursor import Cursor
from autobook.building.policy import Defer, Policy, Thompson
from autobook.model.estimate import Belief, prior_of


def _games(cursor: Cursor, move: int) -> int:
    return cursor.stats.tally(move).games[cursor.stats.to_move]


class QuasiBestFirst(Thompson):
    """Meta-MCTS: keep to the best move while it scores well, else let the engine find another."""

    def decide(self, cursor: Cursor, beliefs: dict[int, Belief]) -> int | Defer:
        best = max(beliefs, key=lambda move: beliefs[move].mean)
        return best if beliefs[best].mean >= 0.55 else Defer.LEAVE


class DropOut(Thompson):
    """Drop-out expansion, as in Fuego's builder: the less a move loses, the deeper it goes."""

    def decide(self, cursor: Cursor, beliefs: dict[int, Belief]) -> int | Defer:
        def cost(move: int) -> float:
            return math.log2(1 + _games(cursor, move)) - 40 * beliefs[move].mean

        return min(beliefs, key=cost)


class TopTwo(Thompson):
    """Best-arm identification: half of the games go to the leader's challenger."""

    def decide(self, cursor: Cursor, beliefs: dict[int, Belief]) -> int | Defer:
        leader = super().decide(cursor, beliefs)
        others = {move: belief for move, belief in beliefs.items() if move != leader}
        return super().decide(cursor, others) if others and cursor.rng.random() < 0.5 else leader


class UpperBound(Thompson):
    """An optimistic bound, as in UCT."""

    def decide(self, cursor: Cursor, beliefs: dict[int, Belief]) -> int | Defer:
        return max(beliefs, key=lambda move: beliefs[move].mean + beliefs[move].deviation)


class LeastCost(Thompson):
    """As in KataGo's builder: drop-out expansion by an optimistic value, and by the prior."""

    def decide(self, cursor: Cursor, beliefs: dict[int, Belief]) -> int | Defer:
        prior = prior_of(cursor.stats, None)

        def cost(move: int) -> float:
            unlikeliness = -math.log(prior.get(move, 0.01))
            return math.log2(1 + _games(cursor, move)) + unlikeliness / 2 - 30 * sum(beliefs[move])

        return min(beliefs, key=cost)


RIVALS: dict[str, Policy] = {
    "quasi-best-first": QuasiBestFirst(),
    "drop-out": DropOut(),
    "top-two": TopTwo(),
    "upper-bound": UpperBound(),
    "least-cost": LeastCost(),
}
