"""A report in words and columns. The terminal, the page, the graph and SGF all use these."""

import re
from collections.abc import Iterable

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

#: The headings of the columns. `{mover}` stands for the colour to move, here and in the meanings.
PLAYS, SCORE, VALUE, INTERVAL, BEST_PLAY = "Plays", "Score", "Value", "Interval", "Best play"
IN_PLAY, LEAD, VISITS, GAMES = "In play", "Lead", "Visits", "Games"
WINS, REPLIES = "{mover} wins", "Replies"
#: The most important first.
MEANINGS = {
    PLAYS: "How often the book plays the move.",
    SCORE: "Value and best play, mixed by the safety. The book ranks its moves by it.",
    VALUE: "The engine's chance of winning with the move, against the opponents that the book "
    "knows.",
    INTERVAL: "The 95% interval of the value.",
    IN_PLAY: "Games being played now.",
    BEST_PLAY: "The engine's chance if the opponent finds the best replies.",
    LEAD: "{mover}'s lead after the move, in points, by the advisor's look at that position alone.",
    VISITS: "The advisor's visits in all lines after the move.",
    GAMES: "All games with the move.",
    WINS: "In the games that count for the value: the engine's as {mover}, and imported games.",
    REPLIES: "How often opponents chose the move, in games and when asked.",
}

#: By column, for those in which the move has a figure.
Cells = dict[str, str]


def compact(count: int) -> str:
    if count < 10_000:
        return f"{count:,}"
    return f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:.1f}M"


def heading(report: PositionReport, column: str) -> str:
    return column.format(mover=COLOUR_NAMES[report.position.to_move])


def _estimate_cells(report: PositionReport, move: MoveEstimate) -> Cells:
    low, high = report.estimate.interval(move)
    return {
        SCORE: f"{report.score(move):.1%}",
        VALUE: f"{clamped(move.value):.1%}",
        INTERVAL: f"{100 * low:.0f}-{high:.0%}",
        BEST_PLAY: f"{clamped(move.best_play):.1%}",
    }


def cells_of(report: PositionReport, row: MoveReport) -> Cells:
    """A proof overrides the estimate."""
    cells = _estimate_cells(report, row.estimate) if row.proof is None else {}
    if not row.competes:
        cells.pop(SCORE, None)
    if (share := report.share(row)) is not None:
        cells[PLAYS] = f"{share:.0%}"
    if row.lead is not None:
        cells[LEAD] = f"{row.lead:+z.1f}"
    if games := sum(row.tally.trials):
        cells[WINS] = f"{sum(row.tally.points) / games:.0%} of {compact(games)}"
    counts = {IN_PLAY: row.in_play, VISITS: row.visits, GAMES: row.games, REPLIES: row.replies}
    return cells | {column: compact(count) for column, count in counts.items() if count}


def columns_of(report: PositionReport) -> list[str]:
    """Those that have something to say. Without an advisor's values, best play is the value."""
    filled = {column for row in report.rows for column in cells_of(report, row)}
    if all(abs(row.estimate.best_play - row.estimate.value) <= 1e-9 for row in report.rows):
        filled -= {SCORE, BEST_PLAY}
    return [column for column in MEANINGS if column in filled]


def thinking_cells(report: PositionReport) -> Cells:
    """Of letting the engine think. Empty if that does not compete with any move."""
    competes = report.proof is None and any(row.proof is None for row in report.rows)
    return _estimate_cells(report, report.estimate.think) if competes else {}


def figures_of(report: PositionReport, row: MoveReport, columns: Iterable[str]) -> list[str]:
    """Such as "value 55.4%", for where there is no table."""
    cells = cells_of(report, row)
    return [f"{heading(report, each.lower())} {cells[each]}" for each in columns if each in cells]


def _name(row: MoveReport) -> str:
    return f"{{{row.canonical}}}"


def _score(move: MoveEstimate) -> str:
    return f"{{{move.move}%}}"


def spelt(report: PositionReport, text: str) -> str:
    """In the sentences below, `{n}` stands for the canonical move n, and `{n%}` for its score.

    The page fills them in for itself, since they depend on its orientation and safety.
    """
    estimates = {each.move: each for each in (*report.estimate.moves, report.estimate.think)}
    names = report.position.grid.names
    text = re.sub(r"{(-?\d+)%}", lambda n: f"{report.score(estimates[int(n[1])]):.1%}", text)
    return re.sub(r"{(-?\d+)}", lambda n: names[report.here.actual(int(n[1]))], text)


_PLAIN = {
    Reason.PINNED: "it is pinned.",
    Reason.PROVEN: "it is a proven win.",
    Reason.TOWARDS_PIN: "it leads to a pinned move.",
    Reason.IMPORTED: "an imported book plays it.",
    Reason.MOST_PLAYED: "it is the most played.",
    Reason.FEW_GAMES: "no move has enough games.",
    Reason.CANNOT_HOLD: "its best move is a pass, which it leaves to the engine.",
}


def verdict(report: PositionReport) -> tuple[str, str]:
    """What the book does, and the sentence after the colon that says why."""
    if report.finished:
        return "The book ends here", "the game is over."
    if pick := report.pick:
        why = _PLAIN.get(report.reason) or _why_best(report, pick)
        return f"The book plays {_name(pick)}", why
    if not report.rows:
        known = "nothing on this position" if report.is_blank else "no move for this position"
        return "The book ends here", f"it has {known}."
    return f"The book has no move for {COLOUR_NAMES[report.position.to_move]}", _why_none(report)


def _why_best(report: PositionReport, pick: MoveReport) -> str:
    think = report.estimate.think
    if pick.estimate.score(report.safety) <= think.score(report.safety):
        return "the engine's own move is banned or proven to lose, and it is the best of the rest."
    why = f"it has the best score, {_score(pick.estimate)}"
    if report.proof == 1 - pick.mover:
        return "every move is proven to lose, and it has the best score."
    rivals = [row for row in report.ranked if row.competes and row is not pick]
    if rivals and rivals[0].estimate.score(report.safety) > pick.estimate.score(report.safety):
        return REPEATS
    bolder = max(rivals, key=lambda row: row.value, default=pick)
    if round(bolder.value, 3) > round(pick.value, 3):
        return (
            f"{why}; {_name(bolder)} has a higher value, {bolder.value:.1%}, but only "
            f"{clamped(bolder.estimate.best_play):.1%} against best play."
        )
    if rivals and rivals[0].estimate.score(report.safety) > think.score(report.safety):
        return f"{why}; {_name(rivals[0])} is next with {_score(rivals[0].estimate)}."
    return f"{why}; letting the engine think scores {_score(think)}."


def _why_none(report: PositionReport) -> str:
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
        f"letting the engine think scores {_score(report.estimate.think)}, and the best "
        f"move, {_name(best)}, {_score(best.estimate)}."
    )


def gap_note(report: PositionReport, weighting: Weighting) -> str:
    """How the advisor's win rate becomes the value of the book's move, where they differ much."""
    advice, pick, fit = report.estimate.advice, report.pick, weighting.calibration
    if not (advice and pick) or advice.win_rate is None or advice.lead is None:
        return ""
    if pick.proof is not None or abs(pick.value - advice.win_rate) < NOTABLE_GAP:
        return ""
    level = chance(fit.offsets[pick.mover] + advice.lead / fit.scale)
    steps, prior = [f"a lead of {advice.lead:+z.1f} is worth {level:.0%}"], pick.estimate.prior
    if f"{prior:.0%}" != f"{level:.0%}":
        steps.append(f"the lines after {_name(pick)} make that {prior:.0%}")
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
