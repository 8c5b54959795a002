"""The report's drawings, as SVG elements."""

import math
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from autobook.book.settings import Settings
from autobook.go.grid import BLACK, WHITE, Line
from autobook.options.durations import spell_duration
from autobook.runs.result import Measurement
from autobook.runs.text import elo_text, signed

WIDTH, HEIGHT = 380, 220
LEFT, RIGHT, TOP, BOTTOM = 44, 356, 10, 180
#: The least distance between two labels of the time axis.
LABEL_WIDTH = 44
#: Between the lines of a board. Browsers misplace text in much smaller units.
SPACING = 20


def element(name: str, /, *content: Element | str, **attributes: object) -> Element:
    """Strings become text, whatever they hold. `class_` is `class`; `aria_label`, `aria-label`."""
    node = Element(name)
    for key, value in attributes.items():
        text = f"{round(value, 2):g}" if isinstance(value, float) else str(value)
        node.set(key.rstrip("_").replace("_", "-"), text)
    for part in content:
        if isinstance(part, Element):
            node.append(part)
        elif len(node):
            node[-1].tail = (node[-1].tail or "") + part
        else:
            node.text = (node.text or "") + part
    return node


def gain_plot(measurements: Sequence[Measurement]) -> Element:
    """At least one measurement must have a gain."""
    points = [(each.built, each.gain.elo) for each in measurements if each.gain]
    low = min(0.0, *(elo.low for _, elo in points))
    high = max(0.0, *(elo.high for _, elo in points))
    step = next(each for each in (10, 25, 50, 100, 200, 500, 1000) if high - low <= 5 * each)
    low, high = step * math.floor(low / step), step * math.ceil(high / step)
    longest = points[-1][0] or 1.0

    def x(seconds: float) -> float:
        return LEFT + (RIGHT - LEFT) * seconds / longest

    def y(elo: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (elo - low) / (high - low)

    parts = [element("text", "Time spent building", x=(LEFT + RIGHT) / 2, y=HEIGHT - 8)]
    for level in range(low, high + 1, step):
        kind = "rule" if level else "zero"
        parts.append(element("path", d=f"M{LEFT} {y(level):.1f}H{RIGHT + 10}", class_=kind))
        parts.append(element("text", signed(level), x=LEFT - 6, y=y(level), class_="level"))
    curve = " ".join(f"{x(seconds):.1f},{y(elo.value):.1f}" for seconds, elo in points)
    parts.append(element("polyline", points=curve, class_="curve"))
    labelled = math.inf
    for seconds, elo in reversed(points):
        at, time = x(seconds), spell_duration(seconds)
        bar = f"M{at - 4:.1f} {y(elo.low):.1f}h8m-4 0V{y(elo.high):.1f}m-4 0h8"
        tip = element("title", f"{time}: {elo_text(elo)}")
        parts.append(element("path", d=bar, class_="interval"))
        parts.append(element("circle", tip, cx=at, cy=y(elo.value), r=4, class_="point"))
        if labelled - at >= LABEL_WIDTH:
            parts.append(element("text", time, x=at, y=BOTTOM + 14))
            labelled = at
    summary = "; ".join(f"{spell_duration(seconds)}: {elo_text(elo)}" for seconds, elo in points)
    return element(
        "svg",
        *parts,
        viewBox=f"0 0 {WIDTH} {HEIGHT}",
        class_="plot",
        role="img",
        aria_label=summary,
    )


def diagram(settings: Settings, line: Line) -> Element:
    """The position after `line`, with each stone's move number."""
    size, numbers = settings.size, {move: number for number, move in enumerate(line, 1)}
    span, margin = SPACING * (size - 1), 0.7 * SPACING
    grid = "".join(f"M0 {at}h{span}M{at} 0v{span}" for at in range(0, span + 1, SPACING))
    parts = [element("path", d=grid, class_="grid")]
    for point, colour in enumerate(settings.position(line).board):
        if colour not in (BLACK, WHITE):
            continue
        kind = "black" if colour == BLACK else "white"
        x, y = SPACING * (point % size), span - SPACING * (point // size)
        parts.append(element("circle", cx=x, cy=y, r=0.47 * SPACING, class_=kind))
        if point in numbers:
            parts.append(element("text", str(numbers[point]), x=x, y=y, class_=f"on-{kind}"))
    box = f"{-margin} {-margin} {span + 2 * margin} {span + 2 * margin}"
    moves = settings.grid.spell(line)
    return element("svg", *parts, viewBox=box, class_="board", role="img", aria_label=moves)
