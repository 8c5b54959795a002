"""Whether the advisor's moves suit this engine, as the games have shown.

Most positions see too few games to judge a move alone, and a strong engine's move may not suit
a weak one. So the build runs one randomised trial over all such positions: in some games the
advisor fills them, in the others the engine does.
"""

import math
from collections import Counter
from random import Random
from typing import NamedTuple

ADVISED, UNADVISED = "advised", "unadvised"
#: New positions that the advisor fills in one game. More would test moves that no book holds.
NEW_MOVES = 3
#: Each arm always keeps this share of the games, so that a wrong verdict is corrected.
LEAST_SHARE = 0.1
#: In standard deviations. It is high because the trial is looked at after every game.
TRUST_AT = 2.5
LEAST_GAMES = 20


class Arm(NamedTuple):
    games: int
    points: float

    @property
    def rate(self) -> float:
        return (self.points + 1) / (self.games + 2)

    @property
    def variance(self) -> float:
        return self.rate * (1 - self.rate) / (self.games + 3)


class Trial(NamedTuple):
    advised: Arm
    unadvised: Arm

    @classmethod
    def of(cls, census: Counter[str]) -> "Trial":
        arms = (ADVISED, UNADVISED)
        return cls(*(Arm(census[f"note:{arm}"], census[f"half-points:{arm}"] / 2) for arm in arms))

    def _lead(self) -> float:
        if min(self.advised.games, self.unadvised.games) < LEAST_GAMES:
            return 0.0
        deviation = math.sqrt(self.advised.variance + self.unadvised.variance)
        return (self.advised.rate - self.unadvised.rate) / deviation

    @property
    def trusted(self) -> bool:
        return self._lead() >= TRUST_AT

    def draw(self, rng: Random) -> bool:
        """Whether to advise the next game: about as often as that is likely to be better."""
        if rng.random() < 2 * LEAST_SHARE:
            return rng.random() < 0.5
        return rng.gauss(self._lead(), 1) > 0
