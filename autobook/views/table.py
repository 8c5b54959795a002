"""`show`: a position in the terminal, or as JSON."""

from collections.abc import Callable
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from autobook.book.records import Source
from autobook.book.settings import Settings
from autobook.book.stats import Advice
from autobook.go.grid import COLOUR_LETTERS, COLOUR_NAMES, COLUMNS, PASS, Line
from autobook.views.explorer import MoveReport, PositionReport

#: No `o` or `x`: those would read as stones.
LETTERS = "abcdefghijklmnpqrstuvwyz"


def _letter(proof: int | None) -> str | None:
    return None if proof is None else COLOUR_LETTERS[proof]


def as_json(settings: Settings, line: Line, report: PositionReport) -> dict[str, Any]:
    names = settings.grid.names

    def move(row: MoveReport) -> dict[str, Any]:
        return {
            "move": names[row.move],
            "same_as": [names[other] for other in row.symmetric_moves[1:]],
            "games": row.games,
            "wins": row.tally.all_wins,
            "undecided": row.tally.undecided,
            "win_rate": row.rate.value if row.rate else None,
            "interval": list(row.rate[1:]) if row.rate else None,
            "engine_games": row.tally.games[row.mover],
            "engine_wins": row.tally.wins[row.mover],
            "prior": row.prior,
            "score": row.score,
            "in_flight": row.in_flight,
            "pick": row.picked,
            "pinned": row.pinned,
            "banned": row.banned,
            "proven": _letter(row.proof),
            "distinct_games": row.distinct,
            "lead": row.lead,
            "value": row.value,
            "book_moves": row.length,
            "replies": row.replies,
            "reply_chance": row.reply_chance,
        }

    return {
        "line": [names[each] for each in line],
        "to_move": COLOUR_LETTERS[report.position.to_move],
        "games": report.games,
        "proven": _letter(report.proof),
        "pick": next((names[row.move] for row in report.rows if row.picked), None),
        "reason": report.reason.value,
        "advice": report.advisor
        and report.advice
        and {
            "source": report.advisor.id,
            "name": report.advisor.title,
            "win_rate": report.advice.win_rate,
            "score": report.advice.score,
            "effort": report.advice.effort,
            "in_use": report.advice_in_use,
        },
        "moves": [move(row) for row in report.rows],
    }


def _style(row: MoveReport) -> str:
    return "bold green" if row.picked else "dim" if row.banned or not row.games else "cyan"


def _board(settings: Settings, line: Line, report: PositionReport, rows: list[MoveReport]) -> Text:
    size, board = settings.size, report.position.board
    marks = {row.move: (letter, _style(row)) for row, letter in zip(rows, LETTERS, strict=False)}
    last = line[-1] if line else PASS
    text = Text(f"    {' '.join(COLUMNS[:size])}\n", no_wrap=True)
    for rank in reversed(range(size)):
        text.append(f"{rank + 1:>3}")
        for point in range(rank * size, (rank + 1) * size):
            stone = ("X", "bold"), ("O", "bold"), (".", "dim")
            text.append(
                "(" if point == last else ")" if point == last + 1 and point % size else " "
            )
            text.append(*marks.get(point, stone[board[point]]))
        text.append(")\n" if last == (rank + 1) * size - 1 else "\n")
    return text


def render(settings: Settings, line: Line, report: PositionReport) -> Group:
    mover, rows = COLOUR_NAMES[report.position.to_move], report.rows[: len(LETTERS)]
    where = f"After {settings.grid.spell(line)}" if line else "The start"
    turn = (
        "the game is over"
        if report.finished
        else f"{mover} ({'XO'[report.position.to_move]}) to play"
    )
    parts: list[Text | Table] = [Text(f"{where}: {turn}, {report.games:,} games\n", "bold")]
    parts.append(_board(settings, line, report, rows))
    notes = []
    if len(report.rows) > len(rows):
        notes.append(f"{len(report.rows) - len(rows)} more moves are in --json.")
    if rows:
        parts += [_table(settings, report, rows), Text()]
        notes.append(
            f"Figures are {mover}'s. Engine: only games with the book's engine as {mover}."
        )
    if report.advisor and report.advice:
        notes.append(_advice_note(report.advisor, report.advice, report.advice_in_use))
    if report.proof is not None:
        notes.append(f"Proven: {COLOUR_NAMES[report.proof]} wins.")
    pick = next((settings.grid.names[row.move] for row in report.rows if row.picked), None)
    notes.append(
        f"The export plays {pick}: {report.reason}."
        if pick
        else f"The export ends here: {report.reason}."
    )
    return Group(*parts, Text("\n".join(notes)))


def _advice_note(advisor: Source, advice: Advice, in_use: bool) -> str:
    figures = []
    if advice.score is not None:
        figures.append(f"a lead of {advice.score:+.1f}")
    if advice.win_rate is not None:
        figures.append(f"a win rate of {advice.win_rate:.1%}")
    note = f"Advisor {advisor.title} ({advisor.id})"
    note += f" gives {' and '.join(figures)}" if figures else " ranks these moves"
    note += f", from {advice.effort:,} visits" if advice.effort > 1 else ""
    return f"{note}." if in_use else f"{note}; the book does not trust it."


def _table(settings: Settings, report: PositionReport, rows: list[MoveReport]) -> Table:
    """Columns that would be empty are left out."""

    def optional(value: float | None, form: str) -> str:
        return "" if value is None else format(value, form)

    def interval(row: MoveReport) -> str:
        return f"{row.rate.low * 100:.0f}-{row.rate.high:.0%}" if row.rate else ""

    def engine(row: MoveReport) -> str:
        games = row.tally.games[row.mover]
        return f"{row.tally.wins[row.mover] / games:.0%} of {games:,}" if games else ""

    columns: dict[str, Callable[[MoveReport], str]] = {
        "Games": lambda row: f"{row.games:,}",
        f"{COLOUR_NAMES[report.position.to_move]} wins": lambda row: optional(
            row.rate.value if row.rate else None, ".1%"
        ),
        "95%": interval,
        "Engine": engine,
        "Prior": lambda row: f"{row.prior:.0%}",
        "Lead": lambda row: optional(row.lead, "+.1f"),
        "Value": lambda row: optional(row.value, ".1%"),
        "Score": lambda row: optional(row.score if report.has_estimates else None, ".1%"),
        "Replies": lambda row: optional(row.replies or None, ","),
        "In play": lambda row: optional(row.in_flight or None, ","),
    }
    cells = {heading: [cell(row) for row in rows] for heading, cell in columns.items()}
    cells = {heading: column for heading, column in cells.items() if any(column)}
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in ("", "Move"):
        table.add_column(heading, no_wrap=True)
    for heading in cells:
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("")
    for index, (row, letter) in enumerate(zip(rows, LETTERS, strict=False)):
        figures = (column[index] or "-" for column in cells.values())
        marks = Text(", ".join(row.marks), _style(row))
        table.add_row(Text(letter, _style(row)), settings.grid.names[row.move], *figures, marks)
    return table
