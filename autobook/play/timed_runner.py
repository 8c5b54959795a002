"""What local and remote runners share: the clocks of a game that is played in several steps."""

from abc import ABC, abstractmethod

from autobook.go.grid import Line
from autobook.play.pairing import Outcome, Pairing
from autobook.play.timekeeping import ThinkingTimes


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
