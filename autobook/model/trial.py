"""Whether an advisor's moves suit this engine, as the games have shown.

Most positions see too few games to judge a move alone, and a strong engine's move may not suit
a weak one. So a build runs one randomised trial over all of them: some games use the advisor's
moves, and the others do not.

The book's win rate drifts while the share of advised games changes, so pooled rates would
mislead. Games are compared only with those that had the same chance of being advised, by the
Mantel-Haenszel test.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct, field

from autobook.book.records import Played

ADVISED, UNADVISED = "advised", "unadvised"
#: In standard deviations. They are high because the trial is looked at after every game.
TRUST_AT, REJECT_AT = 2.5, -2.0
LEAST_GAMES = 20
#: Format 1 did not record the chance, so its games are compared with their neighbours in time.
BLOCK_GAMES, MAX_PERIODS = 20, 256


class Stratum(NamedTuple):
    advised_games: int = 0
    advised_points: float = 0.0
    unadvised_games: int = 0
    unadvised_points: float = 0.0

    @property
    def games(self) -> int:
        return self.advised_games + self.unadvised_games


def _total(strata: Iterable[Stratum]) -> Stratum:
    return Stratum(*map(sum, zip(*strata, strict=True)))


class Trial(Struct):
    #: By the chance of advice, in percent.
    by_share: dict[int, Stratum] = field(default_factory=dict)
    #: By period, where a period is 2 ** `period_bits` milliseconds.
    by_period: dict[int, Stratum] = field(default_factory=dict)
    period_bits: int = 0

    def add(self, game: Played, points: float) -> None:
        result = Stratum(1, points) if ADVISED in game.notes else Stratum(0, 0.0, 1, points)
        if game.advice_share:
            _add(self.by_share, round(100 * game.advice_share), result)
            return
        _add(self.by_period, round(1000 * game.time) >> self.period_bits, result)
        while len(self.by_period) > MAX_PERIODS:
            shorter, self.by_period = self.by_period, {}
            self.period_bits += 1
            for period, stratum in shorter.items():
                _add(self.by_period, period >> 1, stratum)

    def strata(self) -> Iterator[Stratum]:
        yield from (self.by_share[share] for share in sorted(self.by_share))
        block = Stratum()
        for period in sorted(self.by_period):
            block = _total([block, self.by_period[period]])
            if block.games >= BLOCK_GAMES:
                yield block
                block = Stratum()
        yield block


def _add(strata: dict[int, Stratum], key: int, more: Stratum) -> None:
    strata[key] = _total([strata.get(key, Stratum()), more])


class Outcome(NamedTuple):
    total: Stratum
    #: How far advised games are ahead, in standard deviations.
    lead: float

    @classmethod
    def of(cls, trials: Iterable[Trial]) -> "Outcome":
        strata = [stratum for trial in trials for stratum in trial.strata() if stratum.games]
        excess = variance = 0.0
        for stratum in strata:
            advised, games = stratum.advised_games, stratum.games
            rate = (stratum.advised_points + stratum.unadvised_points) / games
            excess += stratum.advised_points - advised * rate
            variance += advised * (games - advised) * rate * (1 - rate) / max(1, games - 1)
        total = _total([Stratum(), *strata])
        enough = variance and min(total.advised_games, total.unadvised_games) >= LEAST_GAMES
        return cls(total, excess / math.sqrt(variance) if enough else 0.0)

    def advice_share(self, *, in_use: bool) -> float:
        """Each arm always keeps a tenth of the games, so that a wrong verdict is corrected."""
        if self.lead >= 1:
            return 0.9
        if in_use:
            return 0.75
        return 0.1 if self.lead <= -1 else 0.5
