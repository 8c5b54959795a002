"""Plain columns, which are never wrapped or cut, so that other programs can read them."""

from collections.abc import Sequence

from rich.cells import cell_len


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """`sides` has `<` or `>` for each column."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, side: str, width: int) -> str:
        space = " " * (width - cell_len(cell))
        return cell + space if side == "<" else space + cell

    return ["  ".join(map(padded, row, sides, widths)).rstrip() for row in rows]


def count_of_games(count: int) -> str:
    return f"{count:,} {'game' if count == 1 else 'games'}"
