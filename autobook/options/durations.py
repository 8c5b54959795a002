"""Times as people write them."""

import math
import re

from autobook.errors import AutobookError

_PART = r"(\d+\.?\d*|\.\d+) ?(d|h|min|m|s|$) ?"
_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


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
