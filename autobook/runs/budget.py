"""How a run shares out its time. It goes by the clock alone, and never by a score. No I/O."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

#: Each way, over all opponents: enough to show +100 Elo 9 times in 10.
ENOUGH_GAMES = 260
#: Each way, for each opponent.
MOST_FINAL_GAMES, MOST_CHECK_GAMES = 2000, 400
#: Each way, over all opponents. A check with fewer is not worth its time.
FEWEST_CHECK_GAMES = 30
#: Shares of the time. The final figure takes the second only to reach ENOUGH_GAMES.
FINAL_SHARE, MOST_FINAL_SHARE, CHECKS_SHARE = 0.15, 0.35, 0.1
MOST_CHECKS = 3
#: The rival's share of the time. Half of it goes to three matches, which must each have so many
#: games to be worth playing.
RIVAL_SHARE, RIVAL_MATCHES, FEWEST_RIVAL_GAMES = 0.1, 3, 30
#: A counter-book or a match needs this many times as long as its engines take to start.
RIVAL_STARTS = 10


class Costs(NamedTuple):
    """In seconds on the clock, with all workers busy."""

    #: A game against each opponent.
    games: Sequence[float]
    #: Starting and closing a match's engines.
    start: float

    def to_reach(self, target: int, played: Sequence[int] = ()) -> float:
        """Of bringing the games each way against each opponent from `played` up to `target`."""
        return sum(
            self.start + 2 * (target - done) * cost
            for done, cost in zip_longest(played, self.games, fillvalue=0)
            if done < target
        )

    def affordable(self, seconds: float, most: int, played: Sequence[int] = ()) -> int:
        """The largest even target that can be reached in the time."""
        targets = range(2, most + 1, 2)
        return 2 * bisect_right(targets, seconds, key=lambda target: self.to_reach(target, played))


class Budget(NamedTuple):
    #: Each way, for each opponent: for the final book, and for each earlier one.
    final_games: int
    check_games: int
    #: The seconds of building after which the book is checked. Each is twice the one before.
    checks: tuple[float, ...]
    building: float
    #: The seconds for counter-books and the games against them; 0 if there are none.
    rival: float

    @classmethod
    def of(cls, seconds: float, costs: Costs, *, has_values: bool) -> "Budget":
        """A rival can prepare only where the advisor or the engine gives values."""
        opponents = len(costs.games)
        enough = 2 * -(-ENOUGH_GAMES // (2 * opponents))
        final = max(
            2,
            costs.affordable(FINAL_SHARE * seconds, MOST_FINAL_GAMES),
            costs.affordable(MOST_FINAL_SHARE * seconds, enough),
        )
        checks = games = 0
        for count in range(1, MOST_CHECKS + 1):
            each = costs.affordable(CHECKS_SHARE * seconds / count, MOST_CHECK_GAMES)
            if each * opponents >= FEWEST_CHECK_GAMES:
                checks, games = count, each
        measuring = costs.to_reach(final) + checks * costs.to_reach(games)
        rival = RIVAL_SHARE * seconds
        step = max(FEWEST_RIVAL_GAMES * sum(costs.games) / opponents, RIVAL_STARTS * costs.start)
        if not has_values or 2 * RIVAL_MATCHES * step > rival:
            rival = 0.0
        building = max(0.0, seconds - measuring - rival)
        due = tuple(building / 2**n for n in range(checks, 0, -1))
        return cls(final, games, due, building, rival)


def seconds_for_enough_games(costs: Costs) -> float:
    """The shortest run whose final figure has ENOUGH_GAMES."""
    return costs.to_reach(ENOUGH_GAMES // len(costs.games) + 2) / MOST_FINAL_SHARE


def closing_margin(seconds: float) -> float:
    """What is kept back for stopping the engines and writing the report."""
    return min(30.0, 1.5 + seconds / 100)
