"""The columns of a position's table, in the terminal and on the page."""

from collections.abc import Callable
from typing import NamedTuple

from autobook.exploring.position_report import MoveReport, PositionReport
from autobook.go.grid import COLOUR_NAMES
from autobook.model.playing import Reason


class Column(NamedTuple):
    #: `{mover}` stands for the colour to move, here and in `meaning`.
    heading: str
    meaning: str
    #: Empty where the move has no such figure.
    cell: Callable[[MoveReport], str]
    #: Whether the column can say anything about a position.
    suits: Callable[[PositionReport], bool] = lambda _: True
    in_terminal: bool = True
    #: For the columns that a board can show: names for the two figures of a `Headline`.
    captions: tuple[str, str] | None = None

    def heading_in(self, report: PositionReport) -> str:
        return self.heading.format(mover=COLOUR_NAMES[report.position.to_move])

    def applies(self, report: PositionReport) -> bool:
        return self.suits(report) and any(map(self.cell, report.rows))


def _optional(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


GAMES = Column(
    "Games",
    "All games with the move, whoever played it.",
    lambda row: f"{row.games:,}",
    lambda report: report.games > 0,
)
WINS = Column(
    "{mover} wins",
    "{mover}'s win rate in all those games, whether the engine had {mover} or not.",
    lambda row: f"{row.rate.value:.1%}" if row.rate else "",
    captions=("{mover}'s win rate", "the number of games"),
)
INTERVAL = Column(
    "95%",
    "The 95% interval of that win rate. Repeated games do not narrow it.",
    lambda row: f"{row.rate.low * 100:.0f}-{row.rate.high:.0%}" if row.rate else "",
)
ENGINE = Column(
    "Engine",
    "The engine's own results: its win rate in the games in which it made the move.",
    lambda row: f"{row.engine_rate:.0%} of {row.engine_games:,}" if row.engine_games else "",
    captions=("the engine's win rate", "its number of games"),
)
PRIOR = Column(
    "Prior",
    "How much the advisor, the engine and imports favour the move.",
    lambda row: f"{row.prior:.0%}" if row.prior else "",
    # Where there are only other players' games, it would repeat their counts.
    lambda report: bool(report.advice or report.engine_games or not report.games),
    captions=("the prior", ""),
)
LEAD = Column(
    "Lead",
    "The advisor's value of the position after the move, in points for {mover}.",
    lambda row: _optional(row.lead, "+z.1f"),
)
VALUE = Column(
    "Value",
    "The engine's chance of winning after the move, by the advisor's values of the prepared lines.",
    lambda row: _optional(row.value, ".1%"),
    captions=("the engine's chance of winning", "the advisor's lead"),
)
SCORE = Column(
    "Score",
    "The estimate by which the book compares moves: the value or else the engine's results, "
    "corrected for how little is known.",
    lambda row: f"{row.score:.1%}" if row.competes else "",
)
LASTS = Column(
    "Lasts",
    "The book moves that the engine can expect to play, this one included.",
    lambda row: _optional(row.length, ".1f"),
    in_terminal=False,
)
REPLIES = Column(
    "Replies",
    "How often opponents chose the move, in games and when asked.",
    lambda row: _optional(row.replies or None, ","),
)
CHANCE = Column(
    "Chance",
    "The chance that an opponent plays the move.",
    lambda row: _optional(row.reply_chance or None, ".0%"),
    lambda report: any(row.replies for row in report.rows),
    in_terminal=False,
)
IN_PLAY = Column(
    "In play", "Games being played now.", lambda row: _optional(row.in_flight or None, ",")
)
ALL = GAMES, WINS, INTERVAL, ENGINE, PRIOR, LEAD, VALUE, SCORE, LASTS, REPLIES, CHANCE, IN_PLAY

#: For each basis, the columns that matter most, in order.
_LEADING: dict[Column, tuple[Column, ...]] = {
    VALUE: (VALUE, LEAD, SCORE, REPLIES),
    ENGINE: (ENGINE, SCORE, GAMES, REPLIES),
    WINS: (GAMES, WINS, INTERVAL),
    PRIOR: (PRIOR, SCORE, REPLIES),
}


def basis_of(report: PositionReport) -> Column:
    """The figure that has most to do with the book's choice."""
    if report.by_values:
        return VALUE if VALUE.applies(report) else PRIOR
    own_games = report.engine_games >= min(2, report.games)
    if own_games and report.reason != Reason.MOST_PLAYED and ENGINE.applies(report):
        return ENGINE
    return WINS if WINS.applies(report) else PRIOR


def by_importance(report: PositionReport) -> tuple[list[Column], list[Column]]:
    """The columns that apply: those that decide, and the rest."""
    leading = _LEADING[basis_of(report)]
    order = sorted(ALL, key=lambda column: column in (GAMES, WINS, INTERVAL))
    rest = [column for column in order if column not in leading and column.applies(report)]
    return [column for column in leading if column.applies(report)], rest


class Headline(NamedTuple):
    """What a board has room to say about a move."""

    share: float
    detail: str = ""
    #: How far the share can be taken for a chance of winning, from 0 to 1.
    confidence: float = 0.0


def headline(basis: Column, row: MoveReport) -> Headline | None:
    def of_games(rate: float, games: int) -> Headline:
        count = f"{games / 1000:.0f}k" if games >= 10_000 else str(games)
        return Headline(rate, count, games / (games + 6))

    if basis is VALUE and row.value is not None:
        return Headline(row.value, LEAD.cell(row), 1.0)
    if basis is ENGINE and row.engine_rate is not None:
        return of_games(row.engine_rate, row.engine_games)
    if basis is WINS and row.rate:
        return of_games(row.rate.value, row.games)
    return Headline(row.prior) if basis is PRIOR and row.prior else None
