"""Telling an engine the rules and its clock, in whichever dialect it speaks."""

import contextlib
import json
from collections.abc import Callable, Collection
from dataclasses import dataclass

from autobook.errors import RefusalError
from autobook.go.rules import Ko, Rules, Scoring
from autobook.go.time_control import Clock, System, TimeControl

#: Commands that state the whole rule set, so that an engine which accepts one counts as we do.
COMPLETE = ("autobook-rules", "kata-set-rules")

KATAGO, KGS, GTP = "kata-time_settings", "kgs-time_settings", "time_settings"
#: Only Fuego has this. It takes the KGS form, but reads the periods left as moves to make.
_FUEGO = "go_param_timecontrol"


def katago_rules(rules: Rules) -> dict[str, str | bool]:
    """Spelled out, because KataGo's own `chinese` has simple ko."""
    territory = rules.scoring is Scoring.TERRITORY
    return {
        "ko": rules.ko.name,
        "scoring": rules.scoring.name,
        "tax": "SEKI" if territory else "NONE",
        "suicide": rules.suicide,
        "hasButton": False,
        "whiteHandicapBonus": "N" if rules.compensation else "0",
        "friendlyPassOk": rules.removes_dead and not territory,
    }


def _fuego_rules(rules: Rules) -> dict[str, object]:
    return {
        "ko_rule": "simple" if rules.ko is Ko.SIMPLE else "pos_superko",
        "allow_suicide": int(rules.suicide),
        "japanese_scoring": int(rules.scoring is Scoring.TERRITORY),
        "capture_dead": int(not rules.removes_dead),
        "extra_handicap_komi": rules.compensation,
    }


def rule_commands(rules: Rules, known: Collection[str]) -> list[str]:
    """For an engine whose `list_commands` gave `known`."""
    if "autobook-rules" in known:
        return [f"autobook-rules {rules.name}"]
    if not rules.counted:
        return []
    if "kata-set-rules" in known:
        return [f"kata-set-rules {json.dumps(katago_rules(rules), separators=(',', ':'))}"]
    if "go_param_rules" in known:
        return [f"go_param_rules {name} {value}" for name, value in _fuego_rules(rules).items()]
    if "kgs-rules" in known:
        return [f"kgs-rules {'japanese' if rules.scoring is Scoring.TERRITORY else 'chinese'}"]
    return []


@dataclass(frozen=True)
class TimeCommands:
    control: TimeControl
    #: KATAGO, KGS or GTP.
    dialect: str
    takes_time_left: bool = True

    @property
    def _unit(self) -> float:
        return 0.001 if self.dialect == KATAGO else 1

    def _number(self, seconds: float) -> str:
        """Never 0, on which Pachi aborts."""
        seconds = max(seconds, self._unit)
        return f"{round(seconds, 3):.10g}" if self.dialect == KATAGO else str(int(seconds))

    def _is_in_byo_yomi(self, clock: Clock) -> bool:
        return self.control.has_byo_yomi and clock.main < self._unit

    def settings(self) -> str:
        """For the start of each game, since Pachi forgets it with the board."""
        control, system = self.control, self.control.system
        main = "0" if self._is_in_byo_yomi(control.start()) else self._number(control.main)
        extra = self._number(control.extra)
        if system is System.FISCHER and self.dialect == KATAGO:
            return f"{KATAGO} fischer {main} {extra}"
        # To the others an increment shows only in `time_left`.
        if not control.has_byo_yomi:
            return f"{GTP} {main} 0 0" if self.dialect == GTP else f"{self.dialect} absolute {main}"
        if self.dialect == GTP:
            return f"{GTP} {main} {extra} {self._count(control.start())}"
        return f"{self.dialect} {system.value} {main} {extra} {control.count}"

    def _count(self, clock: Clock) -> int:
        """GTP has no Japanese periods, but one move in each Canadian period is as good as one."""
        return (
            1 if self.dialect == GTP and self.control.system is System.JAPANESE else clock.remaining
        )

    def time_left(self, colour: int, clock: Clock) -> list[str]:
        if not self.takes_time_left:
            return []
        seconds, count = clock.main, 0
        if self._is_in_byo_yomi(clock):
            seconds, count = clock.period, self._count(clock)
        return [f"time_left {'bw'[colour]} {self._number(seconds)} {count}"]

    @property
    def shortcoming(self) -> str | None:
        """What the engine will not know of its clock."""
        control = self.control
        if not self.takes_time_left:
            return "takes no time_left, so it must keep its own clock"
        if (control.extra if control.has_byo_yomi else control.main) < self._unit:
            return f"takes only whole seconds, so it is told of more time than {control}"
        return None


def agree_on_commands(
    control: TimeControl, known: Collection[str], ask: Callable[[str], object]
) -> TimeCommands | None:
    """The best dialect that the engine lists and accepts. Its board must be empty."""
    for dialect in (KATAGO, GTP) if _FUEGO in known else (KATAGO, KGS, GTP):
        commands = TimeCommands(control, dialect)
        if dialect not in known:
            continue
        try:
            ask(commands.settings())
        except RefusalError:
            continue
        if "time_left" in known:
            with contextlib.suppress(RefusalError):
                ask(*commands.time_left(0, control.start()))
                return commands
        return TimeCommands(control, dialect, takes_time_left=False)
    return None
