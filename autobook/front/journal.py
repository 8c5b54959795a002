"""The commands that bring a fresh engine to the state of the one that died."""

from typing import NamedTuple

from autobook.engines.server import parse_colour
from autobook.errors import AutobookError


class Step(NamedTuple):
    line: str
    #: A step with a key outlasts its game, until a later one has the same key.
    key: str | None = None
    #: Whether the state is lost if a fresh engine refuses it.
    required: bool = True


class _TimeLeft(NamedTuple):
    seconds: float
    stones: str


class Journal:
    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._time_left: dict[int, _TimeLeft] = {}
        #: A command of this game whose effect no replay would repeat.
        self.unrepeatable: str | None = None

    def add(self, step: Step) -> None:
        self._steps.append(step)

    def set_time_left(self, words: list[str]) -> None:
        try:
            colour, seconds, stones = words
            self._time_left[parse_colour(colour)] = _TimeLeft(float(seconds), stones)
        except (AutobookError, ValueError):
            self._time_left.clear()

    def start_game(self) -> None:
        """Forget the moves, and the settings that later ones replaced."""
        last = {step.key: step for step in self._steps if step.key}
        self._steps = [step for step in self._steps if step.key and last[step.key] is step]
        self._time_left.clear()
        self.unrepeatable = None

    def steps(self) -> list[Step]:
        return list(self._steps)

    def clock_steps(self, lost_seconds: float) -> list[Step]:
        """Both clocks lose the time, since the engine heeds only that of the colour it plays."""
        steps = []
        for colour, (seconds, stones) in self._time_left.items():
            left = min(seconds, max(1, seconds - lost_seconds))
            steps.append(Step(f"time_left {'bw'[colour]} {left:.0f} {stones}", required=False))
        return steps
