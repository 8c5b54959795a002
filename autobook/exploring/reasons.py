"""Why the book plays its move, or what it lacks for one, in the figures that decide."""

from collections.abc import Callable

from autobook.book.settings import Settings
from autobook.exploring.position_report import MoveReport, PositionReport
from autobook.go.grid import COLOUR_NAMES
from autobook.model.playing import Reason

Namer = Callable[[MoveReport], str]

_PLAIN = {
    Reason.PINNED: "it is pinned.",
    Reason.PROVEN: "it is a proven win.",
    Reason.TOWARDS_PIN: "it leads to a pinned move.",
    Reason.IMPORTED: "an imported fbook plays it.",
    Reason.MOST_PLAYED: "it is the most played.",
}


def explain(settings: Settings, report: PositionReport, name: Namer | None = None) -> str:
    """Sentences that follow "The book plays E5:" or "The book ends here:"."""
    if report.finished:
        return "the game is over."
    if report.reason == Reason.BEST and report.pick:
        return f"it has the best score, {report.pick.score:.1%}."
    return _PLAIN.get(report.reason, f"{report.reason}.")


def advice_note(report: PositionReport) -> str:
    advisor, advice = report.advisor, report.advice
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
    return f"{note}." if report.advice_in_use else f"{note}; the book does not trust it."


def replies_note(report: PositionReport, name: Namer) -> str:
    """For when the opponent is the one to move."""
    total = sum(row.replies for row in report.rows)
    if total < 2:
        return ""
    usual = max(report.ranked, key=lambda row: row.replies)
    return f"Opponents chose {name(usual)} in {usual.replies:,} of their {total:,} replies here."
