"""How a run shares out its time. It goes by the clock alone, and never by a score. No I/O."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

#: Each way, over all opponents: enough to show +100 Elo 9 times in 10.
ENOUGH_GAMES = 260
#: Each way, for each opponent.
MOST_FINAL_GAMES, MOST_CHECK_GAMES = 2000, 400
#: Over all opponents. A check with fewer is not worth its time.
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

    def to_reach(self, target: int, played: Sequence[int]) -> float:
        """Of bringing the games against each opponent from `played` up to `target`."""
        return sum(
            self.start + (target - done) * cost
            for done, cost in zip(played, self.games, strict=True)
            if done < target
        )

    def affordable(self, seconds: float, most: int, *matches: Sequence[int]) -> int:
        """The largest even target that all of `matches` can reach in the time."""

        def cost(target: int) -> float:
            return sum(self.to_reach(target, played) for played in matches)

        return 2 * bisect_right(range(2, most + 1, 2), seconds, key=cost)


class Budget(NamedTuple):
    #: For each opponent: with the final book and with none, and then with each earlier book.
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
        none = [0] * opponents
        enough = 2 * -(-ENOUGH_GAMES // (2 * opponents))
        final = max(
            2,
            costs.affordable(FINAL_SHARE * seconds, MOST_FINAL_GAMES, none, none),
            costs.affordable(MOST_FINAL_SHARE * seconds, enough, none, none),
        )
        checks = games = 0
        for count in range(1, MOST_CHECKS + 1):
            each = costs.affordable(CHECKS_SHARE * seconds / count, MOST_CHECK_GAMES, none)
            if each * opponents >= FEWEST_CHECK_GAMES:
                checks, games = count, each
        measuring = 2 * costs.to_reach(final, none) + checks * costs.to_reach(games, none)
        rival = RIVAL_SHARE * seconds
        step = max(FEWEST_RIVAL_GAMES * sum(costs.games) / opponents, RIVAL_STARTS * costs.start)
        if not has_values or 2 * RIVAL_MATCHES * step > rival:
            rival = 0.0
        building = max(0.0, seconds - measuring - rival)
        due = tuple(building / 2**n for n in range(checks, 0, -1))
        return cls(final, games, due, building, rival)


def seconds_for_enough_games(costs: Costs) -> float:
    """The shortest run whose final figure has ENOUGH_GAMES."""
    opponents = len(costs.games)
    return 2 * costs.to_reach(ENOUGH_GAMES // opponents + 2, [0] * opponents) / MOST_FINAL_SHARE


def closing_margin(seconds: float) -> float:
    """What is kept back for stopping the engines and writing the report."""
    return min(30.0, 1.5 + seconds / 100)
