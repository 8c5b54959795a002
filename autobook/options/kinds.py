"""The kinds of value that options take. Each also accepts a value that it has converted."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from autobook.errors import AutobookError
from autobook.go.rules import RULES as RULE_SETS
from autobook.options.durations import parse_clock, parse_duration
from autobook.terminal.outputs import require_free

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
