"""The moves that an engine would consider, as weights that may be added over mirror images."""

import math
import re
import statistics
from collections.abc import Callable, Iterable

from autobook.book.analysis import Weights
from autobook.engines.player import Engine, Query
from autobook.go.game import Game
from autobook.go.grid import PASS, RESIGN, Grid
from autobook.go.position import Position

MAX_MOVES = 32
#: Each move of a ranked list is given this share of the weight of the one before.
RANK_DECAY = 0.6

SAMPLES = 4
MIN_POLICY = 0.0005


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


def parse_pairs(grid: Grid, reply: str) -> Weights:
    """`VERTEX VALUE` pairs, as Pachi's `pachi-evaluate` and GNU Go's `top_moves` give them."""
    pairs = re.findall(r"(?i)\b([a-z]\d{1,2}|pass)[ \t]+(\S+)", reply)
    return by_move(grid, [(word, number(value)) for word, value in pairs])


def parse_scores(grid: Grid, reply: str) -> Weights:
    """GNU Go values moves in points; each four points behind the best halve the weight."""
    scores = parse_pairs(grid, reply)
    best = max(scores.values(), default=0)
    # It lists its choice first, and rounding can give the next the same score.
    return {
        move: max(0.01, 0.5 ** ((best - score) / 4)) * 0.999**rank
        for rank, (move, score) in enumerate(scores.items())
    }


def parse_ranking(grid: Grid, reply: str) -> Weights:
    """GoGui graphics: the best move as `VAR`, then one `LABEL` for each runner-up."""
    words = re.findall(r"^(?:VAR [bw]|LABEL) (\w+)", reply, re.MULTILINE | re.IGNORECASE)
    return by_move(grid, [(word, RANK_DECAY**rank) for rank, word in enumerate(words)])


def policy_weights(grid: Grid, cells: list[float]) -> Weights:
    """KataGo's policy, top row first. It marks illegal moves with NaN or -1."""
    # Symmetry 1 flips the rows.
    pairs = zip(grid.symmetries[1][:-1], cells, strict=False)
    return {move: weight for move, weight in pairs if MIN_POLICY <= weight <= 1}


def parse_policy(grid: Grid, reply: str) -> Weights:
    """From `kata-raw-nn`."""
    count = len(grid.points)
    words = reply.partition("policy\n")[2].split(maxsplit=count)[:count]
    try:
        return policy_weights(grid, list(map(float, words)))
    except ValueError:
        return {}


def parse_win_rates(grid: Grid, reply: str) -> Weights:
    """Each three points of win rate behind the best halve the weight."""
    rates = parse_pairs(grid, reply)
    best = max(rates.values(), default=0)
    return {move: 0.5 ** ((best - rate) / 0.03) for move, rate in rates.items()}


#: It runs a whole search for each legal move, so it is the last choice.
_EVALUATE = "pachi-evaluate {letter}"
_SOURCES: list[tuple[str, Callable[[Grid, str], Weights], Pooling]] = [
    ("kata-raw-nn 0", parse_policy, sum),
    ("top_moves_{colour}", parse_scores, max),
    ("gogui-best_moves {letter}", parse_ranking, max),
    (_EVALUATE, parse_win_rates, statistics.geometric_mean),
]


def query(engine: Engine, game: Game, template: str) -> str | None:
    """The reply at the game's position. None if the engine lacks the command, or refuses it."""
    colour = ("black", "white")[game.position.to_move]
    command = template.format(colour=colour, letter=colour[0])
    if not engine.knows(command.partition(" ")[0]):
        return None
    patience = len(game.position.board) if template == _EVALUATE else 1
    return engine.ask_each([Query(game, command, patience)], lambda _, reply: reply)[0]


def candidates(engine: Engine, game: Game) -> Weights:
    """Weighted moves from the engine's own analysis command, else the one that it plays."""
    for template, parse, pooling in _SOURCES:
        if (reply := query(engine, game, template)) is not None:
            if weights := shortlist(game, parse(engine.settings.grid, reply), pooling):
                return weights
            break
    move = engine.genmove(game)
    return {} if move == RESIGN else {move: 1.0}


def considered_candidates(engine: Engine, game: Game) -> Weights:
    """The mean of a few answers: a search costs far less than a game, and most are noisy."""
    answers = [candidates(engine, game) for _ in range(2)]
    if answers[0] != answers[1]:
        answers += [candidates(engine, game) for _ in range(SAMPLES - 2)]
    moves = sorted({move for answer in answers for move in answer})
    means = {move: statistics.fmean(answer.get(move, 0) for answer in answers) for move in moves}
    return pooled(game.position, means, sum)


def win_rates(engine: Engine, game: Game) -> Weights:
    """A win rate for every move, as the shell policy wants. Only Pachi has real ones."""
    rates = parse_pairs(engine.settings.grid, query(engine, game, _EVALUATE) or "")
    if rates := {move: rates[move] for move in game.allowed_among(rates)}:
        return pooled(game.position, rates, statistics.fmean)
    weights = candidates(engine, game)
    top = max(weights.values(), default=1.0)
    moves = [move for move in game.rules.legal_moves(game.position) if move != PASS]
    rates = {move: 0.35 + 0.15 * (weights.get(move, 0) / top) ** 0.25 for move in moves}
    return pooled(game.position, rates, max)
