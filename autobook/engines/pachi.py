"""Pachi's values, from searches of the length that its `-t` option sets."""

import re
import statistics
from collections import Counter

from autobook.book.analysis import Analysis, Weights
from autobook.engines.candidates import query
from autobook.engines.player import Engine
from autobook.engines.weights import RANK_DECAY, by_move, pooled, shortlist
from autobook.go.game import Game
from autobook.go.grid import PASS
from autobook.go.position import EMPTY

MIN_MOVES = 8
#: The share of the weight that goes to moves that Pachi did not list.
UNLISTED_SHARE = 0.15


def read_win_rates(game: Game, reply: str) -> Weights:
    """From `gogui-winrates`: the moves with 100 playouts or more, the most searched first."""
    labels = re.findall(r"^LABEL (\w+) (\d+)", reply, re.MULTILINE)
    # The percentages are rounded, so 0 and 100 are not certainties.
    rates = [(name, min(max(int(percent), 0.25), 99.75) / 100) for name, percent in labels]
    return by_move(game.position.grid, rates)


def analyse(engine: Engine, game: Game, effort: int) -> Analysis | None:
    """The mean of `effort` searches. None if none of them listed a move."""
    ranks: Counter[int] = Counter()
    values = []
    for _ in range(effort):
        rates = read_win_rates(game, query(engine, game, "gogui-winrates") or "")
        weights = {move: RANK_DECAY**rank for rank, move in enumerate(rates)}
        ranks.update(pooled(game.position, weights, max))
        if rates:
            values.append(statistics.fmean(rates.values(), list(weights.values())))
    if not values:
        return None
    return Analysis(widened(game, shortlist(game, dict(ranks), sum)), statistics.fmean(values))


def widened(game: Game, weights: Weights) -> Weights:
    """A short search lists few moves. Add the points that lie nearest to the play."""
    position, grid = game.position, game.position.grid
    if not 0 < len(weights) < MIN_MOVES:
        return weights
    focus = [divmod(move, grid.size) for move in (*game.moves[-2:], *weights) if move != PASS]

    def nearness(point: int) -> float:
        row, column = divmod(point, grid.size)
        pull = sum(1 / (1 + (row - r) ** 2 + (column - c) ** 2) for r, c in focus)
        return pull * (0.05, 0.4, 1.0)[min(grid.height(point), 2)]

    listed = {position.identify(move) for move in weights}
    empty = {point: nearness(point) for point in grid.points if position.board[point] == EMPTY}
    ranked = shortlist(game, {point: value for point, value in empty.items() if value}, max)
    extra = [move for move in ranked if position.identify(move) not in listed]
    extra = extra[: MIN_MOVES - len(weights)]
    share = UNLISTED_SHARE * sum(weights.values()) / max(1, len(extra))
    return weights | dict.fromkeys(extra, min(share, RANK_DECAY * min(weights.values())))
