"""Turning engines' figures into weights that a caller may add over mirror images."""

import math
from collections.abc import Callable, Iterable

from autobook.book.analysis import Weights
from autobook.go.game import Game
from autobook.go.grid import Grid
from autobook.go.position import Position

MAX_MOVES = 32
#: Each move of a ranked list is given this share of the weight of the one before.
RANK_DECAY = 0.6

#: How the figures of a move's mirror images become one: `sum` for shares, `max` for ranks.
Pooling = Callable[[list[float]], float]


def number(word: str | None) -> float | None:
    """None for anything but a finite number."""
    try:
        value = float(word or "")
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def by_move(grid: Grid, pairs: Iterable[tuple[str, float | None]]) -> Weights:
    """The first figure for each vertex, if it is positive. Other words are dropped."""
    weights: dict[int, float | None] = {}
    for word, weight in pairs:
        move = grid.by_name.get(word.upper(), grid.by_name.get(word.lower()))
        if move is not None:
            weights.setdefault(move, weight)
    return {move: weight for move, weight in weights.items() if weight and weight > 0}


def pooled(position: Position, figures: Weights, pooling: Pooling) -> Weights:
    """One figure for each set of mirror images, on the image that had the highest."""
    _, onto = position.canonical()
    if len(onto) == 1:
        return figures
    images: dict[int, list[int]] = {}
    for move in figures:
        images.setdefault(min([symmetry[move] for symmetry in onto]), []).append(move)
    return {
        max(moves, key=figures.__getitem__): pooling([figures[move] for move in moves])
        for moves in images.values()
    }


def shortlist(game: Game, figures: Weights, pooling: Pooling) -> Weights:
    """The best legal moves, best first, with mirror images pooled."""
    weights = pooled(game.position, figures, pooling)
    best = sorted(weights, key=weights.__getitem__, reverse=True)
    legal = game.allowed_among(best[:MAX_MOVES]) or game.allowed_among(best)[:MAX_MOVES]
    return {move: weights[move] for move in legal}


def searched(game: Game, visits: Weights, priors: Weights) -> Weights:
    """A search's visits, the favourite's first, blended with the policy for breadth."""
    total, policy = sum(visits.values()), sum(priors.values())
    # The policy counts as this many visits: most of a tiny search, a quarter of a long one.
    scale = (2 + total / 3) / policy if policy else 0.0
    blend = {move: visits.get(move, 0) + scale * priors.get(move, 0) for move in visits | priors}
    weights = shortlist(game, blend, sum)
    if visits and weights:
        favourite = game.position.identify(next(iter(visits)))
        top, highest = next(iter(weights.items()))
        for move in weights:
            if game.position.identify(move) == favourite:
                weights[move] = highest if move == top else highest * 1.01
                break
    total = sum(weights.values())
    return {move: weight / total for move, weight in weights.items()}
