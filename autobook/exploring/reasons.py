"""Why the book plays its move, or what it lacks for one, in the figures that decide."""

from collections.abc import Callable

from autobook.book.settings import Settings
from autobook.exploring.position_report import MoveReport, PositionReport
from autobook.formats.text_table import count_of_games
from autobook.go.grid import COLOUR_NAMES
from autobook.model.choice import FEW_GAMES, Reason
from autobook.model.estimate import TUNING
from autobook.model.stats import OTHERS

Namer = Callable[[MoveReport], str]

_PLAIN = {
    Reason.PINNED: "it is pinned.",
    Reason.PROVEN: "it is a proven win.",
    Reason.TOWARDS_PIN: "it leads to a pinned move.",
    Reason.OWN_MOVE_RULED_OUT: "the engine's own move is banned or proven to lose.",
    Reason.AVOIDS_LOSSES: "the line that it would otherwise play keeps losing in real games.",
}


def explain(settings: Settings, report: PositionReport, name: Namer | None = None) -> str:
    """Sentences that follow "The book plays E5:" or "The book ends here:"."""
    name = name or (lambda row: settings.grid.names[row.move])
    if (pick := report.pick) is None:
        return _what_is_lacking(settings, report)
    if report.reason in _PLAIN:
        return _PLAIN[report.reason]
    rivals = [row for row in report.ranked if row is not pick and row.is_open]
    if report.reason == Reason.PREPARED:
        return _by_values(pick, rivals, name)
    sentences = [_by_games(report, pick, name)]
    if report.by_values:
        sentences.append("No other move's value is enough better to replace it.")
    elif report.reason in (Reason.OWN_MOVE, Reason.WINS_MORE, Reason.ADVISED):
        sentences += _higher_rate(pick, rivals, name)
    return " ".join(sentences)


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
    if total < FEW_GAMES:
        return ""
    usual = max(report.ranked, key=lambda row: row.replies)
    return f"Opponents chose {name(usual)} in {usual.replies:,} of their {total:,} replies here."


def _results(row: MoveReport) -> str:
    return f"{row.engine_rate:.0%} of {count_of_games(row.engine_games)}"


def _by_values(pick: MoveReport, rivals: list[MoveReport], name: Namer) -> str:
    if pick.value is None:
        text = f"it is the advisor's best open move, with a score of {pick.score:.1%}."
        if any(row.prior > pick.prior for row in rivals):
            text = f"it has the best score, {pick.score:.1%}."
        return f"{text} The position after it has not been analysed yet."
    text = f"it has the best score against the likely replies, {pick.score:.1%}"
    if scored := [row for row in rivals if row.competes]:
        second = max(scored, key=lambda row: row.score)
        text += f"; {name(second)} is next with {second.score:.1%}"
    higher = next((row for row in rivals if (row.value or 0) > pick.value + 0.0005), None)
    if higher is None:
        return f"{text}."
    text += f". {name(higher)} has a higher value ({higher.value:.1%} against {pick.value:.1%})"
    if not higher.competes:
        return f"{text}, but is not among the advisor's first choices."
    return f"{text}, but less support from preparation, the advisor's ranking and games."


def _by_games(report: PositionReport, pick: MoveReport, name: Namer) -> str:
    won = f" The engine won {_results(pick)} with it." if pick.engine_games else ""
    match report.reason:
        case Reason.MOST_PLAYED:
            return (
                f"it is the most played, in {pick.games:,} of {count_of_games(report.games)}.{won}"
            )
        case Reason.IMPORTED:
            return f"an imported fbook plays it.{won}"
        case Reason.VOUCHED:
            return f"it is the advisor's move, and you have vouched for the advisor.{won}"
        case Reason.ADVISED:
            return f"the advisor's choice stands, and no move has better evidence.{won}"
        case Reason.OWN_MOVE:
            return f"the engine chooses it by itself, and won {_results(pick)} with it."
    text = f"the engine won {_results(pick)} with it, for a score of {pick.score:.1%}."
    own = max(report.ranked, key=lambda row: row.habit)
    if own is not pick and own.habit and own.engine_games:
        text += f" Its own move, {name(own)}, won {_results(own)} and scores {own.score:.1%}."
    return text


def _higher_rate(pick: MoveReport, rivals: list[MoveReport], name: Namer) -> list[str]:
    """About the best-tested move whose plain win rate would seem to beat the book's."""
    if pick.engine_rate is None:
        return []
    for row in sorted(rivals, key=lambda row: -row.engine_games):
        if row.engine_rate is not None and row.engine_rate > pick.engine_rate:
            distinct = count_of_games(row.engine_distinct, "distinct ")
            text = f"{name(row)} has a higher rate, {row.engine_rate:.0%}, but"
            if row.score < pick.score:
                scores = f"{row.score:.1%} against {pick.score:.1%}"
                return [f"{text} on {distinct} it scores only {scores}."]
            return [f"{text} on {distinct} that may be chance."]
    return []


def _what_is_lacking(settings: Settings, report: PositionReport) -> str:
    mover, rows = COLOUR_NAMES[report.position.to_move], report.rows
    if report.finished:
        return "the game is over."
    if report.reason == Reason.CANNOT_HOLD:
        return "its best move is a pass, which it leaves to the engine."
    if report.reason == Reason.AVOIDS_LOSSES:
        return "its only move keeps losing in real games, so the engine chooses."
    if rows and not any(row.is_open for row in rows):
        return "every move that it knows is banned or proven to lose."
    if not report.games:
        lack = "no game has come this way"
    elif not any(row.games for row in rows):
        lack = f"no game goes on from here within the book's depth of {settings.depth} moves"
    elif report.reason == Reason.NO_EVIDENCE:
        lack = (
            f"in {count_of_games(report.engine_games)} as {mover} the engine has repeated no "
            f"open move of its own, no other move has {TUNING.warm_up} distinct games and a "
            "better score"
        )
    elif all(row.games == row.tally.games[OTHERS] for row in rows):
        lack = f"no open move was played in {FEW_GAMES} of the imported games"
    else:
        lack = (
            f"the engine had {mover} in {report.engine_games or 'none'} of the "
            f"{count_of_games(report.games)} here, where it needs {FEW_GAMES}"
        )
    if report.advice is None:
        return f"{lack}, and no advisor has analysed the position."
    if report.advice_in_use:
        return f"{lack}, and the advisor names no open move."
    return f"{lack}, and the book does not trust the advisor."
