"""Points, their names and their symmetries.

A point is `row * size + column`, with row 0 at the bottom, so A1 is 0. A pass is -1, and every
table here has an extra last entry so that indexing with a pass needs no special case.
"""

import struct
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from autobook.errors import AutobookError

BLACK, WHITE = 0, 1
COLOUR_LETTERS = "BW"
COLOUR_NAMES = ("Black", "White")
COLOURS_BY_LETTER = dict(zip(COLOUR_LETTERS, COLOUR_NAMES, strict=True))
PASS = -1
#: An answer to `genmove` that is never part of a line.
RESIGN = -2
COLUMNS = "ABCDEFGHJKLMNOPQRST"
MIN_SIZE, MAX_SIZE = 2, 19

Line = tuple[int, ...]
Symmetry = tuple[int, ...]

_EIGHT_HASHES = struct.Struct("<8q")


def split_hashes(hashes: int) -> tuple[int, ...]:
    """One signed 64-bit hash for each symmetry."""
    return _EIGHT_HASHES.unpack(hashes.to_bytes(_EIGHT_HASHES.size, "little"))


class Grid:
    """The geometry of one board size. Get one from `grid_of`."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.points = range(size * size)
        cells = [divmod(point, size) for point in self.points]
        self.names = (*(f"{COLUMNS[column]}{row + 1}" for row, column in cells), "pass")
        self.by_name = {self.names[point]: point for point in (*self.points, PASS)}
        self.neighbours = [self._around(*cell, (1, 0), (0, 1)) for cell in cells]
        self.diagonals = [self._around(*cell, (1, 1), (1, -1)) for cell in cells]
        # Symmetry i flips rows if bit 0 is set, then columns (bit 1), then swaps them (bit 2).
        self.symmetries = tuple(
            (*(self._image(*cell, index) for cell in cells), PASS) for index in range(8)
        )

    def _around(self, row: int, column: int, *steps: tuple[int, int]) -> Line:
        cells = [(row + s * up, column + s * right) for up, right in steps for s in (-1, 1)]
        size = self.size
        return tuple(r * size + c for r, c in cells if 0 <= r < size and 0 <= c < size)

    def _image(self, row: int, column: int, index: int) -> int:
        if index & 1:
            row = self.size - 1 - row
        if index & 2:
            column = self.size - 1 - column
        return column * self.size + row if index & 4 else row * self.size + column

    def _zobrist(self, table: str) -> list[int]:
        """For each point and the pass, the codes of its eight images side by side."""
        import hashlib  # Not needed for `--help`.

        stream = hashlib.shake_128(f"{self.size} {table}".encode()).digest(8 * len(self.names))
        codes = [stream[start : start + 8] for start in range(0, len(stream), 8)]
        return [
            int.from_bytes(b"".join([codes[s[point]] for s in self.symmetries]), "little")
            for point in (*self.points, PASS)
        ]

    @cached_property
    def stone_hashes(self) -> list[list[int]]:
        """By colour, then point."""
        return [self._zobrist(f"stone {colour}") for colour in COLOUR_LETTERS]

    @cached_property
    def turn_hashes(self) -> list[list[int]]:
        """By the colour to move, then the ko point; the last entry is for no ko."""
        return [self._zobrist(f"turn {colour}") for colour in COLOUR_LETTERS]

    def images(self, board: bytes) -> list[bytes]:
        """The board under each symmetry, by slicing, which beats a table tenfold."""
        size = self.size
        swapped = b"".join([board[column::size] for column in range(size)])
        turned = b"".join([board[column::size] for column in reversed(range(size))])
        flipped = b"".join([swapped[row::size] for row in reversed(range(size))])
        return [
            board, flipped, flipped[::-1], board[::-1],
            swapped, turned[::-1], turned, swapped[::-1],
        ]  # fmt: skip

    def parse(self, name: str) -> int:
        """Read a GTP vertex in any letter case."""
        point = self.by_name.get(name.upper(), self.by_name.get(name.lower()))
        if point is None:
            raise AutobookError(f"{name[:40]!r} is not a move on a {self.size}x{self.size} board")
        return point

    def named(self, line: Iterable[int]) -> list[str]:
        return [self.names[point] for point in line]

    def spell(self, line: Iterable[int]) -> str:
        return " ".join(self.named(line))

    def height(self, point: int) -> int:
        """0 on the edge, 1 on the second line, and so on."""
        row, column = divmod(point, self.size)
        return min(row, column, self.size - 1 - row, self.size - 1 - column)


@cache
def grid_of(size: int) -> Grid:
    return Grid(size)


def shortest_first(line: Line) -> tuple[int, Line]:
    """A key to sort by."""
    return len(line), line


def without_closing_passes(line: Line) -> Line:
    while line and line[-1] == PASS:
        line = line[:-1]
    return line


def preimage(symmetry: Symmetry, move: int) -> int:
    """The move that the symmetry turns into this one."""
    return PASS if move == PASS else symmetry.index(move)


def narrow(symmetries: Sequence[Symmetry], move: int) -> tuple[int, Sequence[Symmetry]]:
    """The move's lowest image, and the symmetries that give it."""
    if len(symmetries) == 1:
        return symmetries[0][move], symmetries
    image = min([symmetry[move] for symmetry in symmetries])
    return image, [symmetry for symmetry in symmetries if symmetry[move] == image]


def onto_canonical(symmetries: Sequence[Symmetry], line: Sequence[int]) -> Sequence[Symmetry]:
    """Those that turn the line into its least mirror image."""
    for move in line:
        if len(symmetries) == 1:
            break
        _, symmetries = narrow(symmetries, move)
    return symmetries


def canonical_line(symmetries: Sequence[Symmetry], line: Sequence[int]) -> Line:
    """The one line that stands for all of this line's mirror images."""
    symmetry = onto_canonical(symmetries, line)[0]
    return tuple([symmetry[move] for move in line])


def handicap_points(size: int, stones: int) -> Line:
    """The fixed placement of GTP 2, section 4.1.1."""
    if stones == 0:
        return ()
    most = 0 if size < 7 else 9 if size % 2 and size > 7 else 4
    if not 2 <= stones <= most:
        allowed = f"2 to {most} handicap stones" if most else "no handicap"
        raise AutobookError(f"a {size}x{size} board takes {allowed}, not {stones}")
    low = 3 if size >= 13 else 2
    high, middle = size - 1 - low, size // 2
    cells = [(low, low), (high, high), (high, low), (low, high)]
    cells += [(middle, low), (middle, high), (low, middle), (high, middle)]
    centred = stones > 4 and stones % 2
    cells = [*cells[: stones - 1], (middle, middle)] if centred else cells[:stones]
    return tuple(sorted(row * size + column for row, column in cells))
