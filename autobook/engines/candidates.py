"""Asking an engine which moves it would consider."""

import contextlib
import math
import re
from collections.abc import Callable, Iterable

from autobook.book.records import Weights
from autobook.engines.player import Engine
from autobook.errors import AutobookError, RefusalError
from autobook.go.game import Game
from autobook.go.grid import PASS, RESIGN, Grid

#: Each move of a ranked list is given this share of the weight of the one before.
RANK_DECAY = 0.6
SAMPLES = 4


def _number(word: str) -> float:
    try:
        value = float(word)
    except ValueError:
        return 0.0
    return value if math.isfinite(value) else 0.0


def _vertices(grid: Grid, pairs: Iterable[tuple[str, float]]) -> Weights:
    weights: Weights = {}
    for word, weight in pairs:
        with contextlib.suppress(AutobookError):
            weights.setdefault(grid.parse(word), weight)
    return {move: weight for move, weight in weights.items() if weight > 0}


def parse_pairs(grid: Grid, reply: str) -> Weights:
    """`VERTEX VALUE` pairs, as Pachi's `pachi-evaluate` and GNU Go's `top_moves` give them."""
    pairs = re.findall(r"\b([A-Za-z]\d{1,2})[ \t]+(\S+)", reply)
    return _vertices(grid, [(word, _number(value)) for word, value in pairs])


def parse_scores(grid: Grid, reply: str) -> Weights:
    """GNU Go values moves in points; each four points behind the best halve the weight."""
    scores = parse_pairs(grid, reply)
    best = max(scores.values(), default=0)
    return {move: max(0.01, 0.5 ** ((best - score) / 4)) for move, score in scores.items()}


def parse_ranking(grid: Grid, reply: str) -> Weights:
    """GoGui graphics: the best move as `VAR`, then one `LABEL` for each runner-up."""
    words = re.findall(r"^(?:VAR [bw]|LABEL) (\w+)", reply, re.MULTILINE | re.IGNORECASE)
    return _vertices(grid, [(word, RANK_DECAY**rank) for rank, word in enumerate(words)])


def parse_policy(grid: Grid, reply: str) -> Weights:
    """KataGo's policy grid, top row first."""
    words = reply.split()
    if "policy" not in words:
        return {}
    start = words.index("policy") + 1
    # Symmetry 1 flips the rows.
    cells = zip(grid.symmetries[1][:-1], map(_number, words[start:]), strict=False)
    return {move: weight for move, weight in cells if weight >= 0.001}


def parse_win_rates(grid: Grid, reply: str) -> Weights:
    """Each three points of win rate behind the best halve the weight."""
    rates = parse_pairs(grid, reply)
    best = max(rates.values(), default=0)
    return {move: 0.5 ** ((best - rate) / 0.03) for move, rate in rates.items()}


#: It runs a whole search for each legal move, so it is the last choice.
_EVALUATE = "pachi-evaluate {letter}"
_SOURCES: dict[str, Callable[[Grid, str], Weights]] = {
    "autobook-candidates {letter}": parse_pairs,
    "kata-raw-nn 0": parse_policy,
    "top_moves_{colour}": parse_scores,
    "gogui-best_moves {letter}": parse_ranking,
    _EVALUATE: parse_win_rates,
}


def _query(
    engine: Engine, game: Game, template: str, parse: Callable[[Grid, str], Weights]
) -> Weights | None:
    """None if the engine lacks the command."""
    colour = ("black", "white")[game.position.to_move]
    command = template.format(colour=colour, letter=colour[0])
    if not engine.knows(command.split()[0]):
        return None
    engine.show(game.moves)
    grid = engine.settings.grid
    patience = len(grid.points) if template == _EVALUATE else 1
    try:
        weights = parse(grid, engine.ask(command, patience, fenced=True))
    except RefusalError:
        return None
    return {move: weight for move, weight in weights.items() if game.allows(move)}


def candidates(engine: Engine, game: Game) -> Weights:
    """Weighted moves from the engine's own analysis command, else the one that it plays."""
    answers = (_query(engine, game, *source) for source in _SOURCES.items())
    if weights := next((answer for answer in answers if answer is not None), None):
        return weights
    move = engine.genmove(game)
    return {} if move == RESIGN else {move: 1.0}


def considered_candidates(engine: Engine, game: Game) -> Weights:
    """The mean of a few answers: a search costs far less than a game, and most are noisy."""
    answers = [candidates(engine, game) for _ in range(2)]
    if answers[0] != answers[1]:
        answers += [candidates(engine, game) for _ in range(SAMPLES - 2)]
    moves = {move for answer in answers for move in answer}
    return {move: sum(answer.get(move, 0) for answer in answers) / len(answers) for move in moves}


def win_rates(engine: Engine, game: Game) -> Weights:
    """A win rate for every move, as the shell policy wants. Only Pachi has real ones."""
    if rates := _query(engine, game, _EVALUATE, parse_pairs):
        return rates
    weights = candidates(engine, game)
    top = max(weights.values(), default=1.0)
    moves = [move for move in game.rules.legal_moves(game.position) if move != PASS]
    return {move: 0.35 + 0.15 * (weights.get(move, 0) / top) ** 0.25 for move in moves}
