"""`show`: a position in the terminal."""

import textwrap
from collections.abc import Mapping

from rich.console import Group
from rich.text import Text

from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.exploring import wording
from autobook.exploring.inspection import describe, live_explorer
from autobook.formats import fbook
from autobook.formats.text_table import aligned, count_of_games
from autobook.go.grid import COLOUR_NAMES, COLUMNS, PASS, Line
from autobook.go.position import Position
from autobook.model.lines import followed_replies
from autobook.reading.books import AnyBook
from autobook.reading.report import Explorer, MoveReport, PositionReport
from autobook.text import printable

#: No `o` or `x`: those would read as stones.
LETTERS = "abcdefghijklmnpqrstuvwyz"
WIDTH = 100


def _board(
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


def _heading(settings: Settings, line: Line, position: Position) -> str:
    where = f"After {settings.grid.spell(line)}" if line else "The start"
    if settings.ruleset.finished(position):
        return f"{where}: the game is over"
    return f"{where}: {COLOUR_NAMES[position.to_move]} ({'XO'[position.to_move]}) to play"


def _style(report: PositionReport, row: MoveReport) -> str:
    if report.share(row):
        return "bold green" if row is report.pick else "green"
    return "cyan" if row.competes else "dim"


def render(book: AnyBook, line: Line) -> Group:
    if isinstance(book, Repertoire):
        return _render_fbook(book, line)
    explorer, settings, weighting = live_explorer(book), book.settings, book.book.weighting
    report = explorer.in_game(settings.game(line))
    rows = dict(zip(LETTERS, report.ranked, strict=False))
    title = f"{_heading(settings, line, report.position)}, {count_of_games(report.games)}\n"
    marks = {row.move: (letter, _style(report, row)) for letter, row in rows.items()}
    parts = [Text(title, "bold"), _board(settings, line, report.position, marks)]
    if rows:
        parts.append(_table(report, rows))
    notes = [] if report.proof is None else [f"Proven: {COLOUR_NAMES[report.proof]} wins."]
    notes.append(wording.spelt(report, ": ".join(wording.verdict(report))))
    if pick := report.pick:
        if len(main_line := explorer.main_line(line, report, pick)) > 1:
            notes.append(f"Main line: {settings.grid.spell(main_line)}.")
        notes.append(_export_note(explorer, line, report.position, pick.move))
    notes.append(wording.advice_note(report, weighting))
    notes.append(wording.spelt(report, wording.gap_note(report, weighting)))
    wrapped = [textwrap.fill(printable(note), WIDTH) for note in notes if note]
    return Group(*parts, Text("\n".join(wrapped)))


def _table(report: PositionReport, rows: Mapping[str, MoveReport]) -> Text:
    names, columns = report.position.grid.names, wording.columns_of(report)
    while True:
        cells = [["", "Move", *(wording.heading(report, column) for column in columns), ""]]
        for letter, row in rows.items():
            figures = (wording.cells_of(report, row).get(column, "-") for column in columns)
            cells.append([letter, names[row.move], *figures, ", ".join(row.marks)])
        if thinking := wording.thinking_cells(report):
            cells.append(["", "think", *(thinking.get(column, "") for column in columns), ""])
        lines = aligned(cells, f"<<{'>' * len(columns)}<")
        if max(map(len, lines)) <= WIDTH:
            break
        columns.pop()
    table = Text("\n".join(lines[:1]) + "\n", no_wrap=True)
    for text, row in zip(lines[1:], rows.values(), strict=False):
        table.append(f"{text}\n", _style(report, row))
    table.append("".join(f"{text}\n" for text in lines[1 + len(rows) :]))
    return table.append(_key(report, columns, len(report.rows) - len(rows)), "dim")


def _key(report: PositionReport, columns: list[str], left_out: int) -> str:
    key = [f"{left_out} more moves are in --json."] if left_out else []
    if wording.VALUE in columns:
        key.append(
            f"Value: the engine's chance of winning as {COLOUR_NAMES[report.position.to_move]}, "
            "against the opponents that the book knows."
        )
    if wording.SCORE in columns:
        key.append(
            f"Score: {1 - report.safety:.3g} x value + {report.safety:g} x best play, "
            f"at --safety {report.safety:g}."
        )
    if wording.thinking_cells(report):
        key[-1] += " Think: letting the engine think."
    return "".join(f"\n{textwrap.fill(text, WIDTH)}" for text in key) + "\n" * bool(key)


def _export_note(explorer: Explorer, line: Line, position: Position, pick: int) -> str:
    """`gtp` looks any position up, but an exported file has only those that its lines reach."""
    settings, chooser = explorer.settings, explorer.chooser
    for ply, move in enumerate(line):
        report = explorer.look(settings.position(line[:ply]))
        here, canonical = report.here, report.here.canonical(move)
        if report.position.to_move == position.to_move:
            followed = *report.choice.moves, *chooser.book.weighting.steering.towards_pins(here.key)
        else:
            followed = tuple(map(here.canonical, followed_replies(chooser, here, report.stats)))
        if report.proof == position.to_move != report.position.to_move:
            break
        if canonical not in followed:
            return (
                f"`gtp` plays it, but an exported file may lack it: the book's lines do not have "
                f"move {ply + 1}, {settings.grid.names[move]}."
            )
    if not fbook.holds(settings, position, pick):
        return "An export for Pachi lacks it, because Pachi cannot take it from a book."
    return ""


def _render_fbook(book: Repertoire, line: Line) -> Group:
    settings, found, position = book.settings, describe(book, line), book.settings.position(line)
    answers = {each["move"]: each["answer"] for each in found["answers"]}
    letters = dict(zip((each["move"] for each in found["moves"]), LETTERS, strict=False))
    marks = {settings.grid.parse(move): ("+", "cyan") for move in answers}
    marks |= {settings.grid.parse(move): (letter, "bold green") for move, letter in letters.items()}
    lettered = " or ".join(f"{move} ({letter})" for move, letter in letters.items())
    notes = [f"The book plays {lettered}." if letters else "The book has no move here."]
    if answers:
        pairs = ", ".join(f"{move} with {answer}" for move, answer in answers.items())
        notes.append(f"As the other colour, it answers (+) {pairs}.")
    title = Text(f"{_heading(settings, line, position)}\n", "bold")
    return Group(title, _board(settings, line, position, marks), Text("\n".join(notes)))
