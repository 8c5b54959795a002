"""An immutable position, and its identity under symmetry."""

from typing import NamedTuple

from autobook.go.grid import PASS, Grid, Line, Symmetry, preimage

# A board holds a colour or EMPTY at each point.
EMPTY = 2
NO_KO = PASS

Key = tuple[bytes, int, int]


class Position(NamedTuple):
    grid: Grid
    board: bytes
    to_move: int
    ko: int = NO_KO
    passes: int = 0

    def canonical(self) -> tuple[Key, list[Symmetry]]:
        """A key that all mirror images share, and every symmetry that maps onto it."""
        symmetries = self.grid.symmetries
        images = self.grid.images(self.board)
        board = min(images)
        onto = [s for s, image in zip(symmetries, images, strict=True) if image == board]
        ko = self.ko
        if ko != NO_KO:
            ko = min(symmetry[ko] for symmetry in onto)
            onto = [symmetry for symmetry in onto if symmetry[self.ko] == ko]
        return (board, self.to_move, ko), onto

    def identify(self, move: int) -> tuple[Key, int]:
        """The same for every mirror image of this move in this position."""
        key, onto = self.canonical()
        return key, min(symmetry[move] for symmetry in onto)

    def look_up(self, table: dict[Key, set[int]]) -> Line:
        """The moves that `identify` filed under this position, in its own orientation."""
        if not table:
            return ()
        key, onto = self.canonical()
        return tuple(preimage(onto[0], move) for move in sorted(table.get(key, ())))


def breathes(board: bytes | bytearray, grid: Grid, start: int) -> bool:
    """Whether the chain at `start` has a liberty."""
    colour, neighbours = board[start], grid.neighbours
    stones = [start]
    for stone in stones:
        for point in neighbours[stone]:
            there = board[point]
            if there == EMPTY:
                return True
            if there == colour and point not in stones:
                stones.append(point)
    return False


def region(board: bytes | bytearray, grid: Grid, start: int) -> set[int]:
    """The connected points that hold the same thing as `start`."""
    found, todo = {start}, [start]
    while todo:
        for point in grid.neighbours[todo.pop()]:
            if board[point] == board[start] and point not in found:
                found.add(point)
                todo.append(point)
    return found
