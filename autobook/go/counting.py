"""Counting a finished game of Go."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from random import Random
from statistics import fmean

from autobook.go.game import Game
from autobook.go.grid import BLACK, WHITE, Grid
from autobook.go.playout import Scratch, go_playout
from autobook.go.position import EMPTY, Position, region
from autobook.go.rules import Scoring

PLAYOUTS = 40
#: Above a half, so that stones in seki, which random play loses half the time, stay.
DEAD_SHARE = 0.75
#: Random play often lets a lone stone live in a wide territory, where no player would.
DOUBTFUL_SHARE = 0.3
#: The winner is sure if it also wins with the stones that each of so many playouts takes off.
SURE_PLAYOUTS = 36

#: A connected set of empty points, and the stones next to it.
Space = tuple[set[int], set[int]]


def result_text(black_lead: float) -> str:
    """As SGF and GTP write it."""
    return f"{'B' if black_lead > 0 else 'W'}+{abs(black_lead):g}" if black_lead else "0"


def _without(position: Position, dead: Collection[int]) -> bytes:
    return bytes(EMPTY if point in dead else there for point, there in enumerate(position.board))


def _spaces(board: bytes, grid: Grid) -> Iterator[Space]:
    unseen = {point for point in grid.points if board[point] == EMPTY}
    while unseen:
        space = region(board, grid, unseen.pop())
        unseen -= space
        yield space, {point for inside in space for point in grid.neighbours[inside]} - space


def _owner_sign(board: bytes, border: set[int]) -> int:
    colours = {board[point] for point in border}
    return (BLACK in colours) - (WHITE in colours)


def area_lead(position: Position, dead: Collection[int] = ()) -> int:
    """Black's area minus White's, without komi."""
    board = _without(position, dead)
    surrounded = sum(
        len(space) * _owner_sign(board, border) for space, border in _spaces(board, position.grid)
    )
    return board.count(BLACK) - board.count(WHITE) + surrounded


def territory_lead(game: Game, dead: Collection[int] = ()) -> int:
    """Black's territory and prisoners minus White's, without komi. Seki has no territory."""
    board, grid = _without(game.position, dead), game.position.grid
    spaces = list(_spaces(board, grid))
    seki = _stones_in_seki(board, grid, spaces)
    territory = sum(
        len(space) * _owner_sign(board, border) for space, border in spaces if not border & seki
    )
    black_lost, white_lost = (game.placed[c] - board.count(c) for c in (BLACK, WHITE))
    return territory + white_lost - black_lost


def _stones_in_seki(board: bytes, grid: Grid, spaces: list[Space]) -> set[int]:
    """The chains beside a neutral point where either colour would put its own chain in atari."""
    stones: set[int] = set()
    neutral = [p for space, border in spaces if not _owner_sign(board, border) for p in space]
    for point in neutral:
        chains = []
        for colour in (BLACK, WHITE):
            filled = board[:point] + bytes([colour]) + board[point + 1 :]
            chain = region(filled, grid, point)
            liberties = {p for stone in chain for p in grid.neighbours[stone] if filled[p] == EMPTY}
            if len(chain) > 1 and len(liberties) == 1:
                chains.append(chain - {point})
        if len(chains) == 2:
            stones.update(*chains)
    return stones


def black_lead(game: Game, komi: float, handicap: int, dead: Collection[int] = ()) -> float:
    """The final count under the game's rules, once those stones are taken off."""
    rules = game.rules
    if rules.scoring is Scoring.TERRITORY:
        lead = territory_lead(game, dead)
    else:
        lead = area_lead(game.position, dead)
    return lead - komi - rules.compensation * handicap


def estimate(game: Game, komi: float, handicap: int) -> tuple[float, bool]:
    """Black's lead without the stones that seem dead, and whether its winner is sure."""
    if not game.rules.removes_dead:
        return black_lead(game, komi, handicap), True
    lead, losses = (
        black_lead(game, komi, handicap, dead_stones(game.position)),
        _losses(game.position),
    )
    leads = {lost: black_lead(game, komi, handicap, lost) for lost in set(losses)}
    agreeing = sum(result_text(leads[lost])[0] == result_text(lead)[0] for lost in losses)
    return lead, agreeing >= SURE_PLAYOUTS


def dead_stones(position: Position) -> set[int]:
    """An estimate: stones that random play usually loses, and doubtful groups with no eyes."""
    times_lost = Counter(stone for lost in _losses(position) for stone in lost)
    dead = {stone for stone, times in times_lost.items() if times >= DEAD_SHARE * PLAYOUTS}
    # Taking one group off gives its neighbour eyes, so the weakest goes first.
    while groups := [
        (times, group)
        for group in _eyeless_groups(_without(position, dead), position.grid)
        if (times := fmean(times_lost[stone] for stone in group)) >= DOUBTFUL_SHARE * PLAYOUTS
    ]:
        dead |= max(groups, key=lambda pair: pair[0])[1]
    return dead


@lru_cache(1)
def _losses(position: Position) -> list[frozenset[int]]:
    """For each of some random continuations, the stones whose points the other side ends with."""
    rng, start, losses = Random(0), Scratch(position), []
    stones = [(point, colour) for point, colour in enumerate(position.board) if colour != EMPTY]
    for _ in range(PLAYOUTS):
        scratch = start.copy()
        go_playout(scratch, rng, [])
        owners = scratch.owners()
        losses.append(frozenset(point for point, colour in stones if owners[point] == 1 - colour))
    return losses


def _eyeless_groups(board: bytes, grid: Grid) -> Iterator[set[int]]:
    """Stones that the opponent has enclosed together, with at most one eye point and no seki."""
    spaces = list(_spaces(board, grid))
    seki = _stones_in_seki(board, grid, spaces)
    for colour in (BLACK, WHITE):
        without_them = board.replace(bytes([colour]), bytes([EMPTY]))
        for enclosure, wall in _spaces(without_them, grid):
            group = {point for point in enclosure if board[point] == colour}
            eye_points = sum(len(space) for space, border in spaces if border <= group)
            if group and wall and eye_points <= 1 and not group & seki:
                yield group
