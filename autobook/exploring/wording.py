"""A report in words and columns. The terminal, the page, the graph and SGF all use these."""

from collections.abc import Callable
from typing import NamedTuple

from autobook.go.grid import COLOUR_NAMES
from autobook.model.estimate import MoveEstimate
from autobook.model.playing import Reason
from autobook.model.stats import chance
from autobook.model.weighting import Weighting
from autobook.reading.report import MoveReport, PositionReport, clamped

#: A value that is this far from the advisor's own win rate is explained.
NOTABLE_GAP = 0.08
#: What a game's history does to the book's choice. The page applies these itself.
AFTER_PASS = "after a pass it always lets the engine think."
REPEATS = "its best move would repeat a position of this game."


def compact(count: int) -> str:
    if count < 10_000:
        return f"{count:,}"
    return f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:.1f}M"


class Column(NamedTuple):
    #: `{mover}` stands for the colour to move, here and in `meaning`.
    heading: str
    meaning: str
    #: Empty where the move has no such figure.
    cell: Callable[[PositionReport, MoveReport], str]

    def heading_in(self, report: PositionReport) -> str:
        return self.heading.format(mover=COLOUR_NAMES[report.position.to_move])


def _estimated(
    text: Callable[[PositionReport, MoveEstimate], str],
) -> Callable[[PositionReport, MoveReport], str]:
    """A proof overrides the estimate."""
    return lambda report, row: text(report, row.estimate) if row.proof is None else ""


def _counted(count: Callable[[MoveReport], int]) -> Callable[[PositionReport, MoveReport], str]:
    return lambda _, row: compact(count(row)) if count(row) else ""


def _interval(report: PositionReport, move: MoveEstimate) -> str:
    low, high = report.estimate.interval(move)
    return f"{100 * low:.0f}-{high:.0%}"


def _wins(_: PositionReport, row: MoveReport) -> str:
    games = sum(row.tally.trials)
    return f"{sum(row.tally.points) / games:.0%} of {compact(games)}" if games else ""


_ESTIMATES: dict[str, Callable[[PositionReport, MoveEstimate], str]] = {
    "Score": lambda report, move: f"{report.score(move):.1%}",
    "Value": lambda _, move: f"{clamped(move.value):.1%}",
    "Interval": _interval,
    "Best play": lambda _, move: f"{clamped(move.best_play):.1%}",
}
PLAYS = Column(
    "Plays",
    "How often the book plays the move.",
    lambda report, row: "" if (share := report.share(row)) is None else f"{share:.0%}",
)
SCORE = Column(
    "Score",
    "Value and best play, mixed by the safety. The book ranks its moves by it.",
    lambda report, row: _estimated(_ESTIMATES["Score"])(report, row) if row.competes else "",
)
VALUE = Column(
    "Value",
    "The engine's chance of winning with the move, against the opponents that the book knows.",
    _estimated(_ESTIMATES["Value"]),
)
INTERVAL = Column("Interval", "The 95% interval of the value.", _estimated(_interval))
BEST_PLAY = Column(
    "Best play",
    "The engine's chance if the opponent finds the best replies.",
    _estimated(_ESTIMATES["Best play"]),
)
LEAD = Column(
    "Lead",
    "{mover}'s lead after the move, in points, by the advisor's look at that position alone.",
    lambda _, row: "" if row.lead is None else f"{row.lead:+z.1f}",
)
VISITS = Column(
    "Visits", "The advisor's visits in all lines after the move.", _counted(lambda row: row.visits)
)
GAMES = Column("Games", "All games with the move.", _counted(lambda row: row.games))
WINS = Column(
    "{mover} wins",
    "In the games that count for the value: the engine's as {mover}, and imported games.",
    _wins,
)
REPLIES = Column(
    "Replies",
    "How often opponents chose the move, in games and when asked.",
    _counted(lambda row: row.replies),
)
IN_PLAY = Column("In play", "Games being played now.", _counted(lambda row: row.in_play))
#: The most important first.
COLUMNS = PLAYS, SCORE, VALUE, INTERVAL, IN_PLAY, BEST_PLAY, LEAD, VISITS, GAMES, WINS, REPLIES


def columns_of(report: PositionReport) -> list[Column]:
    """Those that have something to say. Without an advisor's values, best play is the value."""
    is_valued = any(abs(row.estimate.best_play - row.estimate.value) > 1e-9 for row in report.rows)
    return [
        column
        for column in COLUMNS
        if (is_valued or column not in (SCORE, BEST_PLAY))
        and any(column.cell(report, row) for row in report.rows)
    ]


def thinking_cells(report: PositionReport, columns: list[Column]) -> list[str]:
    """Of letting the engine think. Empty if that does not compete with any move."""
    if VALUE not in columns or report.proof is not None:
        return []
    cells = {heading: text(report, report.estimate.think) for heading, text in _ESTIMATES.items()}
    return [cells.get(column.heading, "") for column in columns]


class Speller:
    """How sentences give a move and a score. The page fills them in for itself."""

    def __init__(self, report: PositionReport) -> None:
        self.report = report

    def name(self, row: MoveReport) -> str:
        return self.report.position.grid.names[row.move]

    def score(self, move: MoveEstimate) -> str:
        return f"{self.report.score(move):.1%}"


_PLAIN = {
    Reason.PINNED: "it is pinned.",
    Reason.PROVEN: "it is a proven win.",
    Reason.TOWARDS_PIN: "it leads to a pinned move.",
    Reason.IMPORTED: "an imported book plays it.",
    Reason.MOST_PLAYED: "it is the most played.",
    Reason.FEW_GAMES: "no move has enough games.",
    Reason.CANNOT_HOLD: "its best move is a pass, which it leaves to the engine.",
}


def verdict(spell: Speller) -> tuple[str, str]:
    """What the book does, and the sentence after the colon that says why."""
    report = spell.report
    if report.finished:
        return "The book ends here", "the game is over."
    if pick := report.pick:
        why = _PLAIN.get(report.reason) or _why_best(spell, pick)
        return f"The book plays {spell.name(pick)}", why
    if not report.rows:
        known = "nothing on this position" if report.is_blank else "no move for this position"
        return "The book ends here", f"it has {known}."
    return f"The book has no move for {COLOUR_NAMES[report.position.to_move]}", _why_none(spell)


def _why_best(spell: Speller, pick: MoveReport) -> str:
    report, think = spell.report, spell.report.estimate.think
    if pick.estimate.score(report.safety) <= think.score(report.safety):
        return "the engine's own move is banned or proven to lose, and it is the best of the rest."
    why = f"it has the best score, {spell.score(pick.estimate)}"
    if report.proof == 1 - pick.mover:
        return "every move is proven to lose, and it has the best score."
    rivals = [row for row in report.ranked if row.competes and row is not pick]
    if rivals and rivals[0].estimate.score(report.safety) > pick.estimate.score(report.safety):
        return REPEATS
    bolder = max(rivals, key=lambda row: row.value, default=pick)
    if round(bolder.value, 3) > round(pick.value, 3):
        return (
            f"{why}; {spell.name(bolder)} has a higher value, {bolder.value:.1%}, but only "
            f"{clamped(bolder.estimate.best_play):.1%} against best play."
        )
    if rivals and rivals[0].estimate.score(report.safety) > think.score(report.safety):
        return f"{why}; {spell.name(rivals[0])} is next with {spell.score(rivals[0].estimate)}."
    return f"{why}; letting the engine think scores {spell.score(think)}."


def _why_none(spell: Speller) -> str:
    report = spell.report
    if report.position.passes:
        return AFTER_PASS
    if report.reason in (Reason.CANNOT_HOLD, Reason.FEW_GAMES):
        return _PLAIN[report.reason]
    if report.reason != Reason.THINK:
        return REPEATS
    if report.proof == report.position.to_move:
        return "no build has recorded this proof."
    if not (best := next((row for row in report.ranked if row.competes), None)):
        other = "other " if any(row.marks for row in report.rows) else ""
        return f"no {other}move here has been suggested, or has won twice."
    return (
        f"letting the engine think scores {spell.score(report.estimate.think)}, and the best "
        f"move, {spell.name(best)}, {spell.score(best.estimate)}."
    )


def gap_note(spell: Speller, weighting: Weighting) -> str:
    """How the advisor's win rate becomes the value of the book's move, where they differ much."""
    report, fit = spell.report, weighting.calibration
    advice, pick = report.estimate.advice, report.pick
    if not (advice and pick) or advice.win_rate is None or advice.lead is None:
        return ""
    if pick.proof is not None or abs(pick.value - advice.win_rate) < NOTABLE_GAP:
        return ""
    level = chance(fit.offsets[pick.mover] + advice.lead / fit.scale)
    steps, prior = [f"a lead of {advice.lead:+z.1f} is worth {level:.0%}"], pick.estimate.prior
    if f"{prior:.0%}" != f"{level:.0%}":
        steps.append(f"the lines after {spell.name(pick)} make that {prior:.0%}")
    if f"{pick.value:.0%}" != f"{prior:.0%}":
        steps.append(f"the games make it {pick.value:.0%}")
    return (
        f"The advisor's win rate, {advice.win_rate:.1%}, is for two players as strong as itself. "
        f"For this engine and its opponents, {'; '.join(steps)}."
    )


def advice_note(report: PositionReport, weighting: Weighting) -> str:
    advisor, advice = report.advisor, report.estimate.advice
    if not (advisor and advice):
        return ""
    figures = []
    if advice.score is not None:
        figures.append(f"a lead of {advice.score:+z.1f}")
    if advice.win_rate is not None:
        figures.append(f"a win rate of {advice.win_rate:.1%}")
    note = f"Advisor {advisor.title} ({advisor.id})"
    if figures:
        note += f" gives {COLOUR_NAMES[report.position.to_move]} {' and '.join(figures)}"
    else:
        note += " ranks these moves"
    if advice.effort > 1:
        note += f", from {advice.effort:,} visits"
    return f"{note}. Games show its moves doing worse." if weighting.is_misled else f"{note}."


def figures_of(report: PositionReport, row: MoveReport, columns: list[Column]) -> list[str]:
    """Such as "value 55.4%", for where there is no table."""
    cells = [(column, cell) for column in columns if (cell := column.cell(report, row))]
    return [
        f"{column.heading_in(report) if column is WINS else column.heading.lower()} {cell}"
        for column, cell in cells
    ]
