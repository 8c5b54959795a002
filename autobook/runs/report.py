"""A run's report: one HTML file with no scripts, which loads nothing else."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import jinja2

from autobook import __version__
from autobook.book.settings import Settings
from autobook.go.grid import BLACK, COLOUR_NAMES, WHITE, Line
from autobook.options.kinds import spell_duration
from autobook.rating.scores import Interval
from autobook.runs import text as words
from autobook.runs.result import RunResult
from autobook.text import printable


def to_html(result: RunResult) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("autobook.runs", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    settings = result.tryout.settings
    points = [(each.built, each.gain.elo) for each in result.measurements if each.gain]
    page = templates.get_template("report.html").render(
        result=result,
        exports=result.exports,
        settings=settings,
        chart=GainChart(points) if points else None,
        diagrams=[Diagram.of(settings, line) for line in result.exports.lines],
        words=words,
        duration=spell_duration,
        version=__version__,
    )
    return printable(page)


class GainChart:
    """The coordinates of gain against time."""

    WIDTH, HEIGHT = 380, 220
    LEFT, RIGHT, TOP, BOTTOM = 44, 356, 10, 180
    #: The least distance between two labels of the time axis.
    LABEL_WIDTH = 44

    def __init__(self, points: Sequence[tuple[float, Interval]]) -> None:
        self.points = points
        self.summary = "; ".join(
            f"{spell_duration(at)}: {words.elo_text(elo)}" for at, elo in points
        )
        low = min(0.0, *(elo.low for _, elo in points))
        high = max(0.0, *(elo.high for _, elo in points))
        step = next(each for each in (10, 25, 50, 100, 200, 500, 1000) if high - low <= 5 * each)
        self.levels = range(step * math.floor(low / step), step * math.ceil(high / step) + 1, step)
        self.labelled = [points[-1][0]]
        for seconds, _ in reversed(points):
            if self.x(self.labelled[-1]) - self.x(seconds) >= self.LABEL_WIDTH:
                self.labelled.append(seconds)

    def x(self, seconds: float) -> float:
        return round(self.LEFT + (self.RIGHT - self.LEFT) * seconds / (self.points[-1][0] or 1), 1)

    def y(self, elo: float) -> float:
        low, high = self.levels[0], self.levels[-1]
        return round(self.BOTTOM - (self.BOTTOM - self.TOP) * (elo - low) / (high - low), 1)


class Stone(NamedTuple):
    row: int
    column: int
    colour: str
    #: Of its move; None for a handicap stone.
    number: int | None


class Diagram(NamedTuple):
    """The position after a line."""

    player: str
    moves: str
    stones: list[Stone]

    @classmethod
    def of(cls, settings: Settings, line: Line) -> "Diagram":
        numbers = {move: number for number, move in enumerate(line, 1)}
        stones = [
            Stone(*divmod(point, settings.size), COLOUR_NAMES[colour].lower(), numbers.get(point))
            for point, colour in enumerate(settings.position(line).board)
            if colour in (BLACK, WHITE)
        ]
        return cls(COLOUR_NAMES[settings.mover(len(line) - 1)], settings.grid.spell(line), stones)
