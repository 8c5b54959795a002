"""Both players' clocks in one game."""

from collections.abc import Mapping

from autobook.book.settings import Settings
from autobook.engines.player import Engine
from autobook.go.game import Game
from autobook.go.grid import BLACK, WHITE
from autobook.go.time_control import Clock, TimeControl

#: The seconds that each searched move took, by ply. Any other move took none.
ThinkingTimes = Mapping[int, float]


class Timekeeper:
    """With no time control it only notes the times."""

    def __init__(
        self, settings: Settings, control: TimeControl | None, earlier: ThinkingTimes
    ) -> None:
        self._settings, self._control = settings, control
        self.times = dict(earlier)

    def _clock_at(self, ply: int) -> Clock | None:
        if self._control is None:
            return None
        clock = self._control.start()
        for earlier in range(ply % 2, ply, 2):
            clock = clock.after(self.times.get(earlier, 0.0))
        return clock

    def genmove(self, player: Engine, game: Game) -> int:
        """RESIGN also stands for running out of time, which `ran_out_at` tells apart."""
        ply = len(game.moves)
        move = player.genmove(game, clock=self._clock_at(ply))
        self.times[ply] = player.thought
        return move

    def ran_out_at(self, ply: int) -> bool:
        clock = self._clock_at(ply)
        return clock is not None and self.times.get(ply, 0.0) > clock.allowance

    def totals(self) -> tuple[float, ...]:
        """Black's seconds, then White's."""
        mover = self._settings.mover
        return tuple(
            sum(seconds for ply, seconds in self.times.items() if mover(ply) == colour)
            for colour in (BLACK, WHITE)
        )
