"""The kinds of value that options take. Each also accepts a value that it has converted."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from autobook.errors import AutobookError
from autobook.go.rules import RULES as RULE_SETS
from autobook.go.time_control import System, TimeControl
from autobook.terminal.outputs import require_free

_PART = r"(\d+\.?\d*|\.\d+) ?(d|h|min|m|s|$) ?"
_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}

#: Engines read times and counts as 32-bit numbers, some of them in milliseconds.
MAX_DAYS, MAX_COUNT = 7, 1000
_FORMS = (
    "write 5m for sudden death, 5m+2s for an increment, 5m+3x30s for three periods of "
    "byo-yomi, or 5m+25/10m for 25 moves in each ten minutes"
)
_BYO_YOMI = re.compile(r"(?:(.+)\+)?\s*(\d{1,9})\s*([x×/])(.+)")


def parse_duration(value: str | float) -> float:
    """Seconds, or units: 90, 90s, 20m, 1h30m, 2d."""
    if isinstance(value, float) and 0 < value < math.inf:
        return value
    text = str(value).strip().lower()
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))
    if re.sub(_PART, "", text) or not 0 < seconds < math.inf:
        raise AutobookError(f"{value!r} is not a time such as 90, 20m or 1h30m")
    return seconds


def spell_duration(seconds: float) -> str:
    """Rounded to two units, in a form that `parse_duration` reads."""
    if seconds < 10:
        return f"{round(seconds, 2 if seconds < 1 else 1):g}s"
    if round(seconds) < 3600:
        parts = zip(divmod(round(seconds), 60), "ms", strict=True)
    else:
        parts = zip(divmod(round(seconds / 60), 60), "hm", strict=True)
    return "".join(f"{number}{unit}" for number, unit in parts if number)


def parse_clock(value: str | float | TimeControl) -> TimeControl:
    if isinstance(value, TimeControl):
        return value
    try:
        return _clock(str(value).strip().lower())
    except AutobookError as error:
        raise AutobookError(f"{value!r} is not a clock: {error}") from None


def _clock(text: str) -> TimeControl:
    if byo_yomi := _BYO_YOMI.fullmatch(text):
        main, count, sign, period = byo_yomi.groups("0")
        system = System.CANADIAN if sign == "/" else System.JAPANESE
        if not 1 <= int(count) <= MAX_COUNT:
            counted = "moves in a period" if sign == "/" else "periods"
            raise AutobookError(f"byo-yomi needs from 1 to {MAX_COUNT} {counted}")
        if not _seconds(period):
            raise AutobookError("a period of byo-yomi cannot be 0")
        return TimeControl(system, _seconds(main), _seconds(period), int(count))
    main, plus, extra = text.partition("+")
    if not _seconds(main):
        raise AutobookError("only byo-yomi can do without main time; 1x5s is 5 seconds a move")
    if plus and _seconds(extra):
        return TimeControl(System.FISCHER, _seconds(main), _seconds(extra))
    return TimeControl(System.SUDDEN_DEATH, _seconds(main))


def _seconds(text: str) -> float:
    if re.fullmatch(r"0+(\.0*)? ?(h|min|m|s)?", text.strip()):
        return 0.0
    try:
        seconds = round(parse_duration(text), 6)
    except AutobookError:
        raise AutobookError(_FORMS) from None
    if not 0.001 <= seconds <= MAX_DAYS * 86400:
        raise AutobookError(f"its times must be from 0.001 seconds to {MAX_DAYS} days")
    return seconds


if TYPE_CHECKING:
    from autobook.engines.spec import EngineSpec

#: A command, or the EngineSpec that `autobook.toml` gives in its place.
EngineCommand: TypeAlias = "str | EngineSpec"
MaybeEngine: TypeAlias = "str | EngineSpec | None"


class Parsed(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """Read by a function that raises AutobookError."""

    def __init__(self, name: str, parse: Callable[[Any], Any]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value)
        except AutobookError as error:
            self.fail(str(error), param, ctx)


class NumberRange(click.FloatRange):
    """A FloatRange that also refuses nan, which passes every comparison with a bound."""

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number", param, ctx)
        return number


class _OutputFolder(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        folder = Path(os.fsdecode(super().convert(value, param, ctx)))
        try:
            require_free(folder)
        except AutobookError as error:
            self.fail(str(error), param, ctx)
        return folder


PATH = click.Path(path_type=Path, readable=False)
FOLDER = click.Path(path_type=Path, file_okay=False)
#: A folder to add files to, which must be no part of a book, a match or a run.
OUTPUT_FOLDER = _OutputFolder(file_okay=False)
EXISTING_FILE = click.Path(exists=True, dir_okay=False)
POSITIVE = click.IntRange(min=1)
SHARE = NumberRange(0, 1)
RULES = click.Choice(list(RULE_SETS), case_sensitive=False)
#: Seconds, or units: 90, 90s, 20m, 1h30m, 2d.
DURATION = Parsed("duration", parse_duration)
CLOCK = Parsed("clock", parse_clock)
ENGINE = Parsed("cmd", lambda engine: engine)
