"""What a book gains against several opponents, and when that counts as shown. No I/O."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist
from typing import Any

from autobook.matches.result import Rating, Score
from autobook.rating.scores import Z95, Estimate, difference, elo

#: More time has stopped paying once it is known to bring less Elo than this.
WORTHWHILE = 30.0
_Z_POWER = NormalDist().inv_cdf(0.9)


class Verdict(StrEnum):
    GAIN = "gain"
    LOSS = "loss"
    UNCLEAR = "unclear"


class Trend(StrEnum):
    RISING = "rising"
    LEVEL = "level"
    UNCLEAR = "unclear"

    @classmethod
    def of(cls, change: Estimate) -> "Trend":
        if change.low > 0:
            return cls.RISING
        return cls.LEVEL if change.high < WORTHWHILE else cls.UNCLEAR


@dataclass(frozen=True)
class Gain(Rating):
    """One set of games over another. Each opponent has equal weight, whatever its games."""

    after: Score
    before: Score

    @classmethod
    def of(cls, after: Sequence[Score | None], before: Sequence[Score | None]) -> "Gain | None":
        """By opponent. One that lacks games on either side is left out."""
        pairs = [(a, b) for a, b in zip(after, before, strict=True) if a and b]
        if not pairs:
            return None
        first, second = (_mean(scores) for scores in zip(*pairs, strict=True))
        return cls(
            difference(first.score, second.score), difference(first.elo, second.elo), first, second
        )

    @property
    def verdict(self) -> Verdict:
        if self.elo.low > 0:
            return Verdict.GAIN
        return Verdict.LOSS if self.elo.high < 0 else Verdict.UNCLEAR

    def as_json(self) -> dict[str, Any]:
        sides = {"with_book": self.after.as_json(), "baseline": self.before.as_json()}
        return super().as_json() | sides


def _mean(scores: Sequence[Score]) -> Score:
    """The intervals combine as in Newcombe's method for a difference."""
    shares, count = [each.score for each in scores], len(scores)
    value = sum(share.value for share in shares) / count
    mean = Estimate(
        value,
        value - math.hypot(*(share.value - share.low for share in shares)) / count,
        value + math.hypot(*(share.high - share.value for share in shares)) / count,
    )
    games, distinct = sum(s.games for s in scores), sum(s.distinct_games for s in scores)
    return Score(mean, Estimate(*map(elo, mean)), games, distinct)


def visible_gain(games: int) -> float:
    """The Elo that so many distinct games each way show 9 times in 10, between level engines."""
    return elo(0.5 + (Z95 + _Z_POWER) * math.sqrt(0.5 / games))
