"""Which games a match consists of. No I/O."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from autobook.book.settings import Settings
from autobook.go.grid import Line
from autobook.go.position import Key

#: Above the key of any other matchup.
_CHARGED_KEYS = 2_000_000


class Matchup(NamedTuple):
    """Two players. `first` is Black in their even-numbered games."""

    first: int
    second: int
    #: Whether `first` plays without its book.
    baseline: bool = False
    #: Whether the book moves of `first` cost it their thinking time.
    charged: bool = False

    @classmethod
    @cache
    def from_key(cls, key: int) -> "Matchup":
        charged, key = divmod(key, _CHARGED_KEYS)
        return cls(*divmod(key // 2, 1000), bool(key % 2), bool(charged))

    @property
    def players(self) -> tuple[int, int]:
        return self.first, self.second

    @property
    def key(self) -> int:
        """Stays the same when a baseline is added to a match that has begun."""
        key = (self.first * 1000 + self.second) * 2 + self.baseline
        return key + _CHARGED_KEYS if self.charged else key

    def game_name(self, number: int) -> str:
        kind = "-time-baseline" if self.charged else "-baseline" if self.baseline else ""
        return f"{self.first + 1}v{self.second + 1}{kind}-{number + 1:05}"

    def by_colour(self, number: int) -> tuple[int, int]:
        return (self.second, self.first) if number % 2 else self.players


class Schedule:
    def __init__(
        self,
        settings: Settings,
        players: int,
        games: int,
        *,
        baseline: bool = False,
        time_baseline: bool = False,
        openings: Sequence[Line] = (),
    ) -> None:
        self.openings = openings
        #: For each matchup. With openings, the last pair is completed.
        self.games = games + games % 2 if openings else games
        self.matchups = [Matchup(*pair) for pair in combinations(range(players), 2)]
        if baseline:
            self.matchups += [Matchup(0, opponent, True) for opponent in range(1, players)]
        if time_baseline:
            self.matchups += [Matchup(0, opponent, charged=True) for opponent in range(1, players)]
        self._keys = {matchup.key for matchup in self.matchups}
        self._positions = [settings.position(line).key for line in openings]

    @property
    def total(self) -> int:
        return self.games * len(self.matchups)

    def __iter__(self) -> Iterator[tuple[Matchup, int]]:
        return ((matchup, number) for number in range(self.games) for matchup in self.matchups)

    def includes(self, key: int, number: int) -> bool:
        """An earlier sitting may have had more games, or a baseline."""
        return key in self._keys and 0 <= number < self.games

    def opening(self, number: int) -> Line:
        """Two games in a row share one. After the last opening the suite starts again."""
        return self.openings[number // 2 % len(self.openings)] if self.openings else ()

    def starting_position(self, number: int) -> Key:
        """The same for openings that are mirror images or transpositions of each other."""
        return self._positions[number // 2 % len(self._positions)]
