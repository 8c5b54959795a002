"""One game as it is asked of a runner, and as it comes back."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from autobook.errors import EngineError
from autobook.go.grid import Line
from autobook.play.scoring import Verdict

#: The seconds that each searched move took, by ply. Any other move took none.
ThinkingTimes = Mapping[int, float]


class Pairing(NamedTuple):
    """Who plays one game."""

    #: Indexes into `EngineSpecs.players`: Black, then White.
    players: tuple[int, int]
    seed: int
    #: Whether the first player uses its book. The others always do.
    use_book: bool = False
    #: Whether the first player searches before each book move, and so saves no time by it.
    charge_book: bool = False


class Outcome(NamedTuple):
    moves: Line
    #: Black's, then White's.
    names: tuple[str, str]
    #: None if an engine spoiled the game, and then `failure` says how.
    verdict: Verdict | None
    failure: EngineError | None = None
    #: Indexes of the moves that came from the book.
    book_moves: tuple[int, ...] = ()
    #: Each colour's mean time over its first few searched moves.
    opening_seconds: tuple[float, ...] = (0.0, 0.0)
    #: Each colour's thinking time, and the part of the first player's that went on book moves.
    seconds: tuple[float, ...] = (0.0, 0.0)
    charged_seconds: float = 0.0


class TimedRunner(ABC):
    """Carries a game's thinking times from one question to the next.

    They travel with each question, because on a cluster the next may reach another machine.
    """

    def __init__(self) -> None:
        self._timed: Pairing | None = None
        self._times: dict[int, float] = {}

    def _times_before(self, pairing: Pairing, ply: int) -> dict[int, float]:
        earlier = self._times if pairing == self._timed else {}
        return {each: seconds for each, seconds in earlier.items() if each < ply}

    def reply(self, pairing: Pairing, moves: Line) -> int:
        """RESIGN if the mover resigns or runs out of time. `finish` tells which."""
        times = self._times_before(pairing, len(moves))
        move, times[len(moves)] = self.timed_reply(pairing, moves, times)
        self._timed, self._times = pairing, times
        return move

    def finish(self, pairing: Pairing, moves: Line, resigned: bool = False) -> Outcome:
        """Play on from `moves`. An engine's failure comes back in the outcome, with the game."""
        times = self._times_before(pairing, len(moves) + 1 if resigned else len(moves))
        self._timed = None
        return self.timed_finish(pairing, moves, resigned, times)

    @abstractmethod
    def timed_reply(self, pairing: Pairing, moves: Line, times: ThinkingTimes) -> tuple[int, float]:
        """The move, and the seconds that it took."""

    @abstractmethod
    def timed_finish(
        self, pairing: Pairing, moves: Line, resigned: bool, times: ThinkingTimes
    ) -> Outcome: ...
