"""The book as a GUI shows it: `info` lines for Sabaki and Lizzie, and labels for GoGui."""

from collections.abc import Iterator
from typing import NamedTuple

from autobook.front.books import Found
from autobook.go.game import Game
from autobook.go.grid import PASS, Line
from autobook.model.playing import Chooser
from autobook.reading.books import AnyBook

#: Of the moves of a position, apart from mirror images, and of each one's main line.
MAX_ROWS, MAX_LINE = 12, 12
#: Sabaki labels no move with fewer visits.
LEAST_VISITS = 10
#: GUIs drop a move that has no win rate.
NO_WIN_RATE = 0.5


class ShownMove(NamedTuple):
    """One move of a position. The win rate and the lead are for the player to move."""

    win_rate: float
    visits: int
    prior: float
    lead: float | None
    #: It starts with the move.
    main_line: Line


def rows_of(book: AnyBook, game: Game) -> list[ShownMove]:
    """The book's own moves first, and one of each set of mirror images. Empty out of the book."""
    if not isinstance(book, Chooser):
        moves = book.replies(game)
        return [
            ShownMove(NO_WIN_RATE, LEAST_VISITS * (len(moves) - rank), 1 / len(moves), None, line)
            for rank, line in enumerate(_main_line(book, game, move) for move in moves[:MAX_ROWS])
        ]
    from autobook.reading.report import Explorer  # Most sessions show nothing.

    explorer, rows = Explorer(book), list[ShownMove]()
    report = explorer.in_game(game, solve=False)
    for row in report.ranked:
        # One game is no preparation.
        is_known = (
            report.share(row) is not None or row.visits or row.games > 1 or row.proof is not None
        )
        if is_known and len(rows) < MAX_ROWS and row.move != PASS and game.allows(row.move):
            line = explorer.main_line(game, report, row, MAX_LINE)
            rate = row.value if row.proof is None else float(row.proof == row.mover)
            rows.append(ShownMove(rate, row.visits + row.games, row.support, row.lead, line))
    return rows


def _main_line(book: AnyBook, game: Game, move: int) -> Line:
    line = [move]
    while len(line) < MAX_LINE and (moves := book.replies(game := game.followed_by(line[-1]))):
        line.append(moves[0])
    return tuple(line)


def _with_mirror_images(game: Game, rows: list[ShownMove]) -> Iterator[ShownMove]:
    board, grid = game.position.board, game.position.grid
    images = zip(grid.symmetries, grid.images(board), strict=True)
    symmetries = [symmetry for symmetry, image in images if image == board]
    shown = set()
    for row in rows:
        for symmetry in symmetries:
            if (move := symmetry[row.main_line[0]]) not in shown and game.allows(move):
                shown.add(move)
                yield row._replace(main_line=tuple(symmetry[m] for m in row.main_line))


def info_line(command: str, found: Found[list[ShownMove]]) -> str:
    """KataGo's commands give rates from 0 to 1, and Leela Zero's from 0 to 10,000."""
    grid, is_katago, parts = found.game.position.grid, command.startswith("kata-"), []

    def rate(share: float) -> str:
        return f"{share:.4f}" if is_katago else str(round(share * 10_000))

    for order, row in enumerate(_with_mirror_images(found.game, found.answer)):
        lead = ""
        if is_katago and row.lead is not None:
            lead = f" scoreMean {row.lead:.2f} scoreLead {row.lead:.2f}"
        parts.append(
            f"info move {grid.names[row.main_line[0]]} visits {max(LEAST_VISITS, row.visits)} "
            f"winrate {rate(row.win_rate)}{lead} "
            f"prior {rate(row.prior)} order {order} pv {grid.spell(row.main_line)}"
        )
    return " ".join(parts)


def gogui_labels(found: Found[Line]) -> str:
    """GoGui's graphics commands: each move's rank, on all of its mirror images."""
    position = found.game.position
    ranks: dict[tuple[int, int], int] = {}
    for rank, move in enumerate(found.answer, 1):
        ranks.setdefault(position.identify(move), rank)
    labels = [
        f"{position.grid.names[point]} {ranks[identity]}"
        for point in position.grid.points
        if (identity := position.identify(point)) in ranks and found.game.allows(point)
    ]
    return f"LABEL {' '.join(labels)}\nTEXT {found.name}: {position.grid.spell(found.answer)}"
