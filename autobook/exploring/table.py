"""`show`: a position in the terminal, or as JSON."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from autobook.book.settings import Settings
from autobook.exploring import columns
from autobook.exploring.position_report import MoveReport, PositionReport
from autobook.exploring.reasons import advice_note, explain, replies_note
from autobook.formats.text_table import count_of_games
from autobook.go.grid import COLOUR_LETTERS, COLOUR_NAMES, COLUMNS, PASS, Line
from autobook.go.position import Position
from autobook.text import printable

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
            "engine_games": row.engine_games,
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
        "pick": names[report.pick.move] if report.pick else None,
        "reason": report.reason.value,
        "explanation": explain(settings, report),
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
    is_tried = row.games or row.leads_on
    return "bold green" if row.picked else "cyan" if row.is_open and is_tried else "dim"


def board_text(
    settings: Settings, line: Line, position: Position, marks: Mapping[int, tuple[str, str]]
) -> Text:
    """Each mark is a character and its style."""
    size, board = settings.size, position.board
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


def heading(settings: Settings, line: Line, position: Position) -> str:
    where = f"After {settings.grid.spell(line)}" if line else "The start"
    if settings.ruleset.finished(position):
        return f"{where}: the game is over"
    return f"{where}: {COLOUR_NAMES[position.to_move]} ({'XO'[position.to_move]}) to play"


def render(settings: Settings, line: Line, report: PositionReport) -> Group:
    mover, rows = COLOUR_NAMES[report.position.to_move], report.ranked[: len(LETTERS)]
    title = f"{heading(settings, line, report.position)}, {count_of_games(report.games)}\n"
    marks = {row.move: (letter, _style(row)) for row, letter in zip(rows, LETTERS, strict=False)}
    parts: list[Text | Table] = [Text(title, "bold")]
    parts.append(board_text(settings, line, report.position, marks))
    notes, names = [], settings.grid.names
    if len(report.rows) > len(rows):
        notes.append(f"{len(report.rows) - len(rows)} more moves are in --json.")
    if rows:
        parts += [_table(settings, report, rows), Text()]
        notes.append(f"Figures are {mover}'s.")
        if report.engine_games:
            notes[-1] += f" Engine: only games with the book's engine as {mover}."
    notes += filter(None, (advice_note(report), replies_note(report, lambda r: names[r.move])))
    if report.proof is not None:
        notes.append(f"Proven: {COLOUR_NAMES[report.proof]} wins.")
    verdict = f"plays {names[report.pick.move]}" if report.pick else "ends here"
    notes.append(f"The export {verdict}: {explain(settings, report)}")
    return Group(*parts, Text(printable("\n".join(notes))))


def _table(settings: Settings, report: PositionReport, rows: list[MoveReport]) -> Table:
    shown = [
        column
        for column in columns.ALL
        if column is columns.GAMES or (column.in_terminal and column.applies(report))
    ]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in ("", "Move"):
        table.add_column(title, no_wrap=True)
    for column in shown:
        table.add_column(column.heading_in(report), justify="right", no_wrap=True)
    table.add_column("")
    for row, letter in zip(rows, LETTERS, strict=False):
        figures = (column.cell(row) or "-" for column in shown)
        marks = Text(", ".join(row.marks), _style(row))
        table.add_row(Text(letter, _style(row)), settings.grid.names[row.move], *figures, marks)
    return table
