"""`show`: a position in the terminal, or as JSON."""

from typing import Any

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from autobook.book.settings import Settings
from autobook.go.grid import COLOUR_LETTERS, COLOUR_NAMES, COLUMNS, PASS, Line
from autobook.views.explorer import Row, Sight

#: No `o` or `x`: those would read as stones.
LETTERS = "abcdefghijklmnpqrstuvwyz"


def _letter(proof: int | None) -> str | None:
    return None if proof is None else COLOUR_LETTERS[proof]


def as_json(settings: Settings, line: Line, sight: Sight) -> dict[str, Any]:
    names = settings.grid.names

    def move(row: Row) -> dict[str, Any]:
        return {
            "move": names[row.move],
            "same_as": [names[other] for other in row.spellings[1:]],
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
        }

    return {
        "line": [names[each] for each in line],
        "to_move": COLOUR_LETTERS[sight.position.to_move],
        "games": sight.games,
        "proven": _letter(sight.proof),
        "pick": next((names[row.move] for row in sight.rows if row.picked), None),
        "reason": sight.reason,
        "moves": [move(row) for row in sight.rows],
    }


def _style(row: Row) -> str:
    return "bold green" if row.picked else "dim" if row.banned or not row.games else "cyan"


def _board(settings: Settings, line: Line, sight: Sight, rows: list[Row]) -> Text:
    size, board = settings.size, sight.position.board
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


def render(settings: Settings, line: Line, sight: Sight) -> Group:
    mover, rows = COLOUR_NAMES[sight.position.to_move], sight.rows[: len(LETTERS)]
    where = f"After {settings.grid.spell(line)}" if line else "The start"
    turn = (
        "the game is over"
        if sight.finished
        else f"{mover} ({'XO'[sight.position.to_move]}) to play"
    )
    parts: list[Text | Table] = [Text(f"{where}: {turn}, {sight.games:,} games\n", "bold")]
    parts.append(_board(settings, line, sight, rows))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in (
        "",
        "Move",
        "Games",
        f"{mover} wins",
        "95%",
        "Engine",
        "Prior",
        "Score",
        "Flight",
    ):
        table.add_column(
            heading, justify="right" if heading not in ("", "Move") else "left", no_wrap=True
        )
    table.add_column("")
    for row, letter in zip(rows, LETTERS, strict=False):
        rate, engine = row.rate, row.engine_rate
        table.add_row(
            Text(letter, _style(row)), settings.grid.names[row.move], f"{row.games:,}",
            f"{rate.value:.1%}" if rate else "-",
            f"{rate.low * 100:.0f}-{rate.high:.0%}" if rate else "-",
            "-" if engine is None else f"{engine:.0%} of {row.tally.games[row.mover]:,}",
            f"{row.prior:.0%}", f"{row.score:.1%}" if sight.games else "-",
            str(row.in_flight or ""),
            Text(", ".join(row.marks), _style(row)),
        )  # fmt: skip
    notes = [f"{len(sight.rows) - len(rows)} more moves are in --json."] * (
        len(sight.rows) > len(rows)
    )
    if rows:
        parts += [table, Text()]
        notes.append(f"Rates are {mover}'s. Engine: only games with the book's engine as {mover}.")
    if sight.proof is not None:
        notes.append(f"Proven: {COLOUR_NAMES[sight.proof]} wins.")
    pick = next((settings.grid.names[row.move] for row in sight.rows if row.picked), None)
    notes.append(
        f"The export plays {pick}: {sight.reason}."
        if pick
        else f"The export ends here: {sight.reason}."
    )
    return Group(*parts, Text("\n".join(notes)))
