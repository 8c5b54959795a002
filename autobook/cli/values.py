"""Types for the values of options."""

import math
from typing import Any

import click


class NumberRange(click.FloatRange):
    """A FloatRange that also refuses nan, which passes every comparison with a bound."""

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number", param, ctx)
        return number
