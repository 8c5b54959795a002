"""Counting a finished game of Go."""

from collections.abc import Collection
from random import Random

from autobook.go.grid import BLACK, WHITE
from autobook.go.playout import Scratch, go_playout
from autobook.go.position import EMPTY, Position, region

PLAYOUTS = 40
#: Above a half, so that stones in seki, which random play loses half the time, stay.
DEAD_SHARE = 0.75


def result_text(black_lead: float) -> str:
    """As SGF and GTP write it."""
    return f"{'B' if black_lead > 0 else 'W'}+{abs(black_lead):g}" if black_lead else "0"


def area_lead(position: Position, dead: Collection[int] = ()) -> int:
    """Black's area minus White's, without komi."""
    grid = position.grid
    board = bytes(EMPTY if point in dead else position.board[point] for point in grid.points)
    lead = board.count(BLACK) - board.count(WHITE)
    unseen = {point for point in grid.points if board[point] == EMPTY}
    while unseen:
        space = region(board, grid, unseen.pop())
        unseen -= space
        border = {board[point] for inside in space for point in grid.neighbours[inside]}
        lead += len(space) * ((BLACK in border) - (WHITE in border))
    return lead


def dead_stones(position: Position) -> set[int]:
    """Stones that the other side ends up owning in most random continuations."""
    rng, start = Random(0), Scratch(position)
    stones = [point for point, colour in enumerate(position.board) if colour != EMPTY]
    lost = dict.fromkeys(stones, 0)
    for _ in range(PLAYOUTS):
        scratch = start.copy()
        go_playout(scratch, rng, [])
        owners = scratch.owners()
        for stone in stones:
            lost[stone] += owners[stone] == 1 - position.board[stone]
    return {stone for stone, times in lost.items() if times >= DEAD_SHARE * PLAYOUTS}
