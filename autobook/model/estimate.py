"""The second half of the estimate: each move's prior, corrected by the games that played it.

The correction is the exact posterior of a normal model, in which the prior errs by one amount for
the whole position and by another for each move. So a loss lowers the played move's value, and
lowers it by at least as much as any other move's. `docs/search.md` has the formulas.
"""

import math
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from autobook.book.analysis import Weights
from autobook.book.records import ENGINE, FBOOK
from autobook.model.backup import OWN_SUPPORT, prospects, supports_of
from autobook.model.stats import BLANK, GAME_KINDS, Advice, PositionStats, Tally, chance
from autobook.model.weighting import Weighting

#: Stands for "let the engine think" among the moves.
THINK = -3
#: So many of the advisor's moves compete without an analysis of their own.
CANDIDATES = 8
#: A prior weighs as much as this many games: moves that look alike differ by about 11 points of
#: win rate. Without a value the position's level is unknown, and weighs as one win and one loss.
PRIOR_GAMES, UNVALUED_GAMES = 20.0, 2.0
#: By kind of game, the weight of one game and the most that all of that kind can weigh. Real games
#: are against the opponents that count, who may be repeating a line on purpose. Another player's
#: results differ from the engine's however many there are: a former engine's by about 9 points of
#: win rate, and a stranger's by about 16.
GAME_WEIGHTS = (1.0, math.inf), (2.0, math.inf), (1.0, 32.0), (1.0, 10.0)
#: In log-odds, the head start of an imported book's move: somebody has studied it.
IMPORTED_MARGIN = 0.25
#: The engine's own liking supports a move as much as this many wins. Wins give support because a
#: move that has been played often has a book behind it, which its average does not yet show.
LIKING_WINS = 8.0
#: Where an advisor has spoken, other suggestions count for this much: a little above thinking.
BESIDE_ADVICE = 0.5
#: Games with other moves take the value of thinking no nearer than this to 0 or 1. So the book
#: leaves its only move if that always loses, and keeps it if it always wins.
THINK_LIMIT = 0.05


class MoveEstimate(Struct, frozen=True, gc=False):
    """Chances are the engine's, when it is the one to make the move."""

    move: int
    #: Against the opponents that the book knows, and against best play.
    value: float
    best_play: float
    #: The value before any game, and its weight in games.
    prior: float
    prior_games: float
    #: The weight of the games.
    games: float
    #: The expected number of book moves, this one included.
    length: float
    support: float
    #: Whether the book may play it. A move that only games have named needs two wins.
    competes: bool

    def score(self, safety: float) -> float:
        """By which the book ranks its moves."""
        return self.value + safety * (self.best_play - self.value)


class Estimate(Struct, frozen=True, gc=False):
    moves: list[MoveEstimate]
    #: Leaving the book here.
    think: MoveEstimate
    #: How far the games put all priors of the position up or down, and the weight of that figure.
    shift: float
    shift_games: float
    advice: Advice | None

    def deviation(self, move: MoveEstimate) -> float:
        """Of the value, on the scale of log-odds."""
        weight, value = move.prior_games + move.games, min(0.95, max(0.05, move.value))
        variance = 1 / weight + (move.prior_games / weight) ** 2 / self.shift_games
        return math.sqrt(variance / value / (1 - value))

    def interval(self, move: MoveEstimate) -> tuple[float, float]:
        """95%, for the value."""
        value, reach = min(0.999, max(0.001, move.value)), 1.96 * self.deviation(move)
        centre = math.log(value / (1 - value))
        low, high = chance(centre - reach), chance(centre + reach)
        return min(low, max(0.0, move.value)), max(high, min(1.0, move.value))


def game_evidence(tally: Tally) -> tuple[float, float]:
    """The weight of a move's games, and the engine's points in that many."""
    games = points = 0.0
    for kind in GAME_KINDS:
        if count := tally.trials[kind]:
            weight, most = GAME_WEIGHTS[kind]
            each = weight / (1 + count / most)
            games, points = games + each * count, points + each * tally.points[kind]
    return games, points


def _suggested(stats: PositionStats, advice: Advice | None) -> Weights:
    """The support of each move that someone suggests, or that has won twice."""
    supports = supports_of(advice.weights, CANDIDATES) if advice else {}
    if not (stats.suggestions or stats.counted):
        return supports
    # Only wins make a move popular, so that a loss cannot promote it.
    wins = {move: sum(edge.tally.points) for move, edge in stats.edges.items()}
    liked = supports_of(stats.suggestions.get(ENGINE, {}))
    weight, most = LIKING_WINS if liked else UNVALUED_GAMES, max(wins.values(), default=0.0)
    for move in [*liked, *(move for move, count in wins.items() if count > 1)]:
        support = (wins.get(move, 0.0) + weight * liked.get(move, 0.0)) / (most + weight)
        if advice:
            listed = advice.weights.get(move, 0.0) / max(advice.weights.values())
            support = max(listed, BESIDE_ADVICE * support)
        supports[move] = support
    return supports | dict.fromkeys(stats.suggestions.get(FBOOK, ()), 1.0)


def estimate(stats: PositionStats, weighting: Weighting, others: Iterable[int] = ()) -> Estimate:
    """Of every move that anyone has suggested, analysed or played, and of `others`."""
    advice, fit, edges = weighting.advice(stats), weighting.calibration, stats.edges
    weights = advice.weights if advice else {}
    supports = _suggested(stats, advice if weights else None)
    competing = {*supports, *(advice.rates or ())} if advice else set(supports)
    evidence = {}
    for move, edge in edges.items():
        if edge.below and edge.below.outlooks:
            competing.add(move)
        if edge.counted and (found := game_evidence(edge.counted))[0]:
            evidence[move] = found
    if evidence or others or len(competing) > len(supports):
        top = next(iter(weights.values()), 1.0)
        for move in sorted({*competing, *evidence, *others}.difference(supports)):
            supports[move] = weights.get(move, 0.0) / top

    offset, imported = fit.offsets[stats.to_move], stats.suggestions.get(FBOOK, ())
    options, own = prospects(stats, advice, weighting, supports)
    moves = []
    for (move, support), (expected, best_play, length) in zip(
        supports.items(), options, strict=True
    ):
        below = (edges[move].below if move in edges else None) or BLANK
        start = offset + IMPORTED_MARGIN if move in imported else offset
        if below.outlooks or move in weights:
            start += fit.bonus * (1 + length)
        prior, worst = chance(start + expected / fit.scale), chance(start + best_play / fit.scale)
        # An advisor's errors run along a line, so its weight grows far more slowly than its effort.
        weight = PRIOR_GAMES * (1 if below.lead is None else 1 + math.log1p(below.effort) / 3)
        competes = move in competing
        moves.append(
            MoveEstimate(move, prior, worst, prior, weight, 0.0, 1 + length, support, competes)
        )
    expected, best_play, _ = own
    prior, worst = chance(offset + expected / fit.scale), chance(offset + best_play / fit.scale)
    think = MoveEstimate(THINK, prior, worst, prior, PRIOR_GAMES, 0.0, 0.0, OWN_SUPPORT, True)
    level = PRIOR_GAMES if advice and advice.lead is not None else UNVALUED_GAMES
    before = Estimate(moves, think, 0.0, level, advice)
    return _with_games(before, evidence) if evidence else before


def _with_games(before: Estimate, evidence: dict[int, tuple[float, float]]) -> Estimate:
    surplus, shift_games = 0.0, before.shift_games
    for each in before.moves:
        games, points = evidence.get(each.move, (0.0, 0.0))
        share = each.prior_games / (each.prior_games + games)
        surplus += share * (points - games * each.prior)
        shift_games += share * games
    shift = surplus / shift_games

    def corrected(each: MoveEstimate, shift: float) -> MoveEstimate:
        games, points = evidence.get(each.move, (0.0, 0.0))
        value = (each.prior_games * (each.prior + shift) + points) / (each.prior_games + games)
        best_play = each.best_play + value - each.prior
        return replace(each, value=value, best_play=best_play, games=games)

    moves = [corrected(each, shift) for each in before.moves]
    prior = before.think.prior
    limited = max(min(0.0, THINK_LIMIT - prior), min(shift, max(0.0, 1 - THINK_LIMIT - prior)))
    return Estimate(moves, corrected(before.think, limited), shift, shift_games, before.advice)
