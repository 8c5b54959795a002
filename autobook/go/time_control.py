"""Time controls, and what a move does to a player's clock. Times are in seconds. No I/O."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple


class System(Enum):
    """The values are the words of `kata-time_settings`."""

    SUDDEN_DEATH = "absolute"
    FISCHER = "fischer"
    JAPANESE = "byoyomi"
    CANADIAN = "canadian"


def _spell(seconds: float) -> str:
    return f"{seconds / 60:.0f}m" if seconds and seconds % 60 == 0 else f"{seconds:.10g}s"


@dataclass(frozen=True)
class TimeControl:
    system: System
    main: float
    #: Fischer's increment, or the length of a period of byo-yomi.
    extra: float = 0.0
    #: The periods of Japanese byo-yomi, or the moves in each period of Canadian.
    count: int = 0

    def __str__(self) -> str:
        """As `--clock` takes it, and the same for equal controls."""
        main, extra = _spell(self.main), _spell(self.extra)
        return {
            System.SUDDEN_DEATH: main,
            System.FISCHER: f"{main}+{extra}",
            System.JAPANESE: f"{main}+{self.count}x{extra}",
            System.CANADIAN: f"{main}+{self.count}/{extra}",
        }[self.system]

    @property
    def has_byo_yomi(self) -> bool:
        return self.system in (System.JAPANESE, System.CANADIAN)

    @property
    def overtime_text(self) -> str:
        """For SGF's OT property."""
        return {
            System.SUDDEN_DEATH: "",
            System.FISCHER: f"{self.extra:.10g} fischer",
            System.JAPANESE: f"{self.count}x{self.extra:.10g} byo-yomi",
            System.CANADIAN: f"{self.count}/{self.extra:.10g} Canadian",
        }[self.system]

    @property
    def sgf_properties(self) -> tuple[tuple[str, str], ...]:
        pairs = ("TM", f"{self.main:.10g}"), ("OT", self.overtime_text)
        return tuple(pair for pair in pairs if pair[1])

    def start(self) -> "Clock":
        return Clock(self, self.main, self.extra if self.has_byo_yomi else 0.0, self.count)

    def typical(self, moves_made: int, points: int) -> "Clock":
        """For a position outside a game: as if each move took an even share of the main time left.

        A player is taken to expect a third as many more moves as the board has points.
        """
        clock = self.start()
        for _ in range(moves_made if self.main else 0):
            clock = clock.after(clock.main * 3 / points)
        return clock


class Clock(NamedTuple):
    """One player's, before its move."""

    control: TimeControl
    main: float
    #: What is left of the period of byo-yomi.
    period: float
    #: The periods that are left, this one included, or the moves still to make in this one.
    remaining: int

    @property
    def allowance(self) -> float:
        """A move that takes longer loses on time."""
        if self.control.system is System.JAPANESE:
            return self.main + self.remaining * self.period
        return self.main + self.period

    def after(self, seconds: float) -> "Clock":
        """The clock after a move that took at most the allowance."""
        control = self.control
        if not control.has_byo_yomi:
            return self._replace(main=self.main - seconds + control.extra)
        if self.main and seconds <= self.main:
            return self._replace(main=self.main - seconds)
        overtime = seconds - self.main
        if control.system is System.JAPANESE:
            used_up = min(int(overtime / self.period), self.remaining - 1)
            return Clock(control, 0.0, self.period, self.remaining - used_up)
        if self.remaining == 1:
            return Clock(control, 0.0, control.extra, control.count)
        return Clock(control, 0.0, self.period - overtime, self.remaining - 1)
