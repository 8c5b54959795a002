"""An immutable position, and its identity under symmetry."""

from typing import NamedTuple

from autobook.go.grid import PASS, Grid, Symmetry, split_hashes

# A board holds a colour or EMPTY at each point.
EMPTY = 2
NO_KO = PASS

#: The least of a position's Zobrist hashes under the symmetries. It covers ko and the turn.
Key = int


class Position(NamedTuple):
    grid: Grid
    board: bytes
    #: The stones' Zobrist hash under each of the eight symmetries, side by side in one number.
    hashes: int
    to_move: int
    ko: int = NO_KO
    passes: int = 0

    @classmethod
    def of(cls, grid: Grid, board: bytes, to_move: int) -> "Position":
        hashes = 0
        for point, colour in enumerate(board):
            if colour != EMPTY:
                hashes ^= grid.stone_hashes[colour][point]
        return cls(grid, board, hashes, to_move)

    def canonical(self) -> tuple[Key, list[Symmetry]]:
        """A key that all mirror images share, and every symmetry that maps onto it."""
        grid = self.grid
        keys = split_hashes(self.hashes ^ grid.turn_hashes[self.to_move][self.ko])
        key = min(keys)
        if keys.count(key) == 1:
            return key, [grid.symmetries[keys.index(key)]]
        return key, [s for s, each in zip(grid.symmetries, keys, strict=True) if each == key]

    @property
    def key(self) -> Key:
        return min(split_hashes(self.hashes ^ self.grid.turn_hashes[self.to_move][self.ko]))

    def identify(self, move: int) -> tuple[Key, int]:
        """The same for every mirror image of this move in this position."""
        key, onto = self.canonical()
        return key, min(symmetry[move] for symmetry in onto)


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
