"""GTP's time commands, and how long `builtin` thinks under them."""

import math

from autobook.engines.server import parse_colour
from autobook.errors import AutobookError
from autobook.go.time_control import Clock, System, TimeControl

#: The share of a period, or of an increment, that it dares to use.
USABLE = 0.7
#: It keeps main time for this many more moves, however full the board is.
FEWEST_MOVES_LEFT = 12


def _number(word: str) -> float:
    if not math.isfinite(number := float(word)):
        raise AutobookError("syntax error")
    return max(0.0, number)


class Timing:
    def __init__(self) -> None:
        #: By colour; empty with no time limit.
        self._clocks: list[Clock] = []

    def _set(self, system: System, main: float, extra: float = 0.0, count: float = 0) -> None:
        control = TimeControl(system, main, extra, int(count))
        if not extra:
            control = TimeControl(System.SUDDEN_DEATH, main)
        # In GTP, a period for no moves means no limit.
        unlimited = control.has_byo_yomi and not control.count
        self._clocks = [] if unlimited or not main + extra else [control.start()] * 2

    def time_settings(self, words: list[str]) -> None:
        main, period, moves = map(_number, words)
        self._set(System.CANADIAN, main, period, moves)

    def named_settings(self, words: list[str]) -> None:
        """The KGS and KataGo forms."""
        if words[0].lower() == "none":
            self._clocks = []
        else:
            self._set(System(words[0].lower()), _number(words[1]), *map(_number, words[2:4]))

    def time_left(self, words: list[str]) -> None:
        colour, seconds, count = parse_colour(words[0]), _number(words[1]), int(words[2])
        if not self._clocks:
            return
        control = self._clocks[colour].control
        if count < 1 or not control.has_byo_yomi:
            self._clocks[colour] = control.start()._replace(main=seconds)
        else:
            self._clocks[colour] = Clock(control, 0.0, max(seconds, 0.001), count)

    def new_game(self) -> None:
        self._clocks = [clock.control.start() for clock in self._clocks]

    def seconds_for_move(self, colour: int, empty_points: int) -> float:
        if not self._clocks:
            return math.inf
        clock = self._clocks[colour]
        share = clock.main / max(FEWEST_MOVES_LEFT, empty_points / 2)
        if not clock.control.has_byo_yomi:
            return min(share + USABLE * clock.control.extra, clock.main / 2)
        moves = clock.remaining if clock.control.system is System.CANADIAN else 1
        return share + USABLE * clock.period / moves

    def spend(self, colour: int, seconds: float) -> None:
        """For controllers that send no `time_left`."""
        if self._clocks:
            clock = self._clocks[colour]
            self._clocks[colour] = clock.after(min(seconds, clock.allowance))
