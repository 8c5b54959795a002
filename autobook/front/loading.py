"""The position that an engine has after `loadsgf`.

The importer's reader mends a record, which an engine does not do. So this one takes a record
exactly as written, and refuses whatever engines read in different ways.
"""

from pathlib import Path
from typing import Any

from autobook.engines.board import Board, Turn
from autobook.engines.server import parse_colour
from autobook.errors import AutobookError
from autobook.go.grid import MAX_SIZE, MIN_SIZE, PASS
from autobook.go.rules import Rules


def read_position(rules: Rules, words: list[str]) -> tuple[Board, float | None]:
    """The board and komi after `loadsgf FILE [MOVE_NUMBER]`."""
    from sgfmill import sgf, sgf_moves  # Most sessions never need it.

    try:
        record = sgf.Sgf_game.from_bytes(Path(words[0]).read_bytes(), override_encoding="latin-1")
        start, moves = sgf_moves.get_setup_and_moves(record)
        root, size = record.get_root(), record.get_size()
        komi = root.get("KM") if root.has_property("KM") else None
        handicap = record.get_handicap()
    except (OSError, ValueError):
        raise AutobookError("it is not a plain record of a game") from None
    if not MIN_SIZE <= size <= MAX_SIZE:
        raise AutobookError(f"no book is for {size}x{size}")
    if any(len(node) > 1 for node in record.get_main_sequence()):
        # GNU Go takes the first, and KataGo the longest.
        raise AutobookError("engines differ on which variation they load")
    if handicap and start.is_empty():
        raise AutobookError("engines differ on a handicap without stones")
    if words[1:] and int(words[1]) < 1:
        raise AutobookError("moves count from 1")

    def turn(colour: str, cell: Any) -> Turn:
        return Turn(parse_colour(colour), PASS if cell is None else cell[0] * size + cell[1])

    board = Board(rules, size)
    board.set_up([turn(*stone) for stone in start.list_occupied_points()])
    for move in moves[: int(words[1]) - 1 if words[1:] else None]:
        board.play(*turn(*move))
    return board, komi
