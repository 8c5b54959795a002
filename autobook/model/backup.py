"""The first half of the estimate: the advisor's values, backed up through the book.

Everything here is a lead in points for the engine, and no game enters it. `docs/search.md` has
the formulas.
"""

import math
from collections.abc import Container
from itertools import islice

from autobook.book.analysis import Weights
from autobook.go.grid import BLACK, PASS, WHITE
from autobook.model.stats import (
    BLANK,
    POINTS_PER_LOG_ODDS,
    Advice,
    Outlook,
    PositionStats,
    Summary,
    log_odds,
)
from autobook.model.weighting import Weighting

#: In log-odds, how far a move that nobody suggests is marked down. The best of several noisy
#: values is too high, and more so the less the advisor likes the move.
DOUBT = 0.32
#: The support of "let the engine think". A move needs about this much to be worth a book.
OWN_SUPPORT = 0.45
#: The least support: the advisor's weights say nothing of differences below it.
LEAST_SUPPORT = math.exp(-6)
#: The chance of a reply that the advisor does not list, where none has been seen.
UNLISTED = 0.05
#: A reply in a real game counts as so many of a sparring partner's: it is the opponent that counts.
REAL_REPLIES = 4
#: The log-odds of a proven win, which a lead has to stand for.
PROVEN = 8.0
#: Outlooks are rounded to this fraction, so that a change too small to matter goes no further.
STEPS = 50


#: The figures of an `Outlook`, with any doubt taken off. A plain tuple: a build makes millions.
Prospect = tuple[float, float, float]


def supports_of(weights: Weights, most: int | None = None) -> Weights:
    """A move's support is its weight as a share of the top one. `most` keeps the first moves."""
    top = max(weights.values(), default=0.0)
    return {move: weight / top for move, weight in islice(weights.items(), most) if weight > 0}


def doubt(weighting: Weighting, support: float, length: float = 0.0) -> float:
    """The points by which a move is marked down. A longer book behind it makes its value surer."""
    return DOUBT * weighting.scale * (1 - math.sqrt(support)) / (1 + length)


def rarity(support: float) -> float:
    return -math.log(support if support > LEAST_SUPPORT else LEAST_SUPPORT)


def thinking_loss(weighting: Weighting) -> float:
    """On its own the engine loses as much as the opponents do with a move."""
    return doubt(weighting, OWN_SUPPORT) + weighting.calibration.mean_loss


def _unanalysed_loss(weighting: Weighting, support: float) -> float:
    """Beside the advisor's first move."""
    return weighting.calibration.losses[1] * rarity(support)


def prospects(
    stats: PositionStats, advice: Advice | None, weighting: Weighting, supports: Weights
) -> tuple[list[Prospect], Prospect]:
    """For each of these moves when the engine is to move, and for leaving the book."""
    side, edges, mean_loss = stats.to_move, stats.edges, weighting.calibration.mean_loss
    own_loss, guess, best_guess = doubt(weighting, OWN_SUPPORT), 0.0, 0.0
    if (lead := advice.lead if advice else None) is not None:
        assert advice
        own_loss, guess, best_guess = thinking_loss(weighting), lead, lead - mean_loss
        # No move, the engine's own included, beats the advisor's first until it has been analysed.
        if edges and (first := stats.after(next(iter(advice.weights), PASS))).lead is not None:
            outlook = first.outlooks[side]
            guess, best_guess = min(guess, outlook.expected), min(best_guess, outlook.best_play)
    found = []
    for move, support in supports.items():
        below = (edges[move].below if move in edges else None) or BLANK
        length = below.outlooks[side].length if below.outlooks else 0.0
        loss = doubt(weighting, support, length)
        if below.lead is None:
            loss += 0.0 if lead is None else _unanalysed_loss(weighting, support)
            found.append((guess - loss, best_guess - loss, length))
        else:
            outlook = below.outlooks[side]
            found.append((outlook.expected - loss, outlook.best_play - loss, length))
    if advice and advice.rates:
        found = _by_rates(advice.rates, weighting, dict(zip(supports, found, strict=True)))
    return found, (guess - own_loss, best_guess - own_loss, -1.0)


def _by_rates(rates: Weights, weighting: Weighting, found: dict[int, Prospect]) -> list[Prospect]:
    """Another book's search stands for best play, and its moves come before all others."""
    leads = {move: POINTS_PER_LOG_ODDS * log_odds(rate) for move, rate in rates.items()}
    worst = min(leads.values()) - doubt(weighting, 0.0)
    return [
        (expected, leads[move] if move in leads else min(worst, best_play), length)
        for move, (expected, best_play, length) in found.items()
    ]


def modelled_replies(weights: Weights, power: float, total: float = 1.0) -> Weights:
    """The chance of each of the advisor's moves where no reply has been seen, times `total`."""
    chances = {move: weight**power for move, weight in weights.items()}
    factor = (1 - UNLISTED) * total / (sum(chances.values()) or 1)
    return {move: weight * factor for move, weight in chances.items()}


def reply_chances(
    stats: PositionStats, advice: Advice | None, weighting: Weighting, *, games: bool = True
) -> Weights:
    """The replies seen, smoothed towards the advisor's weights. The rest is of unnamed moves."""
    fit, seen = weighting.calibration, {}
    for move, edge in stats.edges.items():
        count = edge.asked
        if games and (tally := edge.counted):
            count += tally.replies + REAL_REPLIES * tally.real_replies
        if count:
            seen[move] = count
    total = sum(seen.values()) + fit.model_replies
    chances = modelled_replies(
        advice.weights if advice else {}, fit.power, fit.model_replies / total
    )
    for move, count in seen.items():
        chances[move] = chances.get(move, 0.0) + count / total
    return chances


def _engine_turn(stats: PositionStats, advice: Advice, weighting: Weighting) -> Prospect:
    """The best of its moves, and of leaving the book."""
    weights, closed = advice.weights, weighting.closed_moves(stats)
    if (pinned := weighting.steering.pinned(stats.key)) is not None:
        moves = [pinned]
    else:
        edges = stats.edges.items()
        moves = [m for m, e in edges if e.below and e.below.outlooks and m not in closed]
        # Of the moves that have no analysis, none can beat the advisor's first.
        for move in weights:
            if move not in moves and move not in closed:
                moves.append(move)
                break
    top = next(iter(weights.values()), 1.0)
    supports = {move: weights.get(move, 0.0) / top for move in moves}
    options, thinking = prospects(stats, advice, weighting, supports)
    if pinned is None:
        options.append(thinking)
    expected, _, length = max(options)
    return expected, max([each[1] for each in options]), 1 + length


def _opponent_turn(stats: PositionStats, advice: Advice, weighting: Weighting) -> Prospect:
    """The mean over its replies, and the worst. One with no value is worth the position's own."""
    side, fit, scale = 1 - stats.to_move, weighting.calibration, weighting.scale
    lead, weights = -(advice.lead or 0.0), advice.weights
    analysed = {m: e.below for m, e in stats.edges.items() if e.below and e.below.outlooks}
    if not analysed:
        return lead, lead - fit.mean_loss, 0.0
    # A game's result says what came of its replies. Counted here too, a lost game could raise
    # the value of the move before a blunder.
    chances = reply_chances(stats, advice, weighting, games=False)
    top, own = next(iter(weights.values()), 1.0), math.tanh(lead / scale / 2)
    untried = next((w for m, w in weights.items() if m not in analysed), 0.0) / top
    worst = lead - fit.mean_loss + _unanalysed_loss(weighting, untried)
    mean, length = own, 0.0
    for move, below in analysed.items():
        outlook, share = below.outlooks[side], chances.get(move, 0.0)
        length += share * outlook.length
        if below.lead is not None:
            mean += share * (math.tanh(outlook.expected / scale / 2) - own)
            if outlook.best_play < worst:
                unsure = doubt(weighting, weights.get(move, 0.0) / top, outlook.length)
                worst = min(worst, outlook.best_play + unsure)
    expected = scale * log_odds((1 + mean) / 2)
    return expected, min(expected, worst), length


def _outlook(stats: PositionStats, advice: Advice, side: int, weighting: Weighting) -> Outlook:
    turn = _engine_turn if side == stats.to_move else _opponent_turn
    expected, best_play, length = turn(stats, advice, weighting)
    if advice.rates and (lead := advice.lead) is not None:
        best_play = lead if side == stats.to_move else -lead
    return Outlook(
        round(expected * STEPS) / STEPS,
        round(best_play * STEPS) / STEPS,
        round(length * STEPS) / STEPS,
    )


def _distinct(stats: PositionStats, engine: int) -> int:
    edges = [edge for edge in stats.edges.values() if edge.counted]
    some_ended = stats.total.games[engine] > sum(edge.tally.games[engine] for edge in edges)
    return sum(edge.distinct(engine) for edge in edges) + some_ended


def affected_sides(old: Summary | None, new: Summary | None) -> set[int]:
    """The parent's outlooks that change when a move's summary does."""
    if not (old and new and old.outlooks and new.outlooks):
        return {BLACK, WHITE}
    if old.proof != new.proof or (old.lead is None) != (new.lead is None):
        return {BLACK, WHITE}
    return {side for side in (BLACK, WHITE) if old.outlooks[side] != new.outlooks[side]}


def summarise(
    stats: PositionStats, weighting: Weighting, sides: Container[int] = (BLACK, WHITE)
) -> Summary:
    """Only the outlooks of `sides` are computed again."""
    distinct = (_distinct(stats, BLACK), _distinct(stats, WHITE)) if stats.counted else (0, 0)
    if stats.proof is not None:
        won = PROVEN * weighting.scale
        leads = [won if side == stats.proof else -won for side in (BLACK, WHITE)]
        certain = tuple(Outlook(lead, lead, 0.0) for lead in leads)
        return Summary(distinct, stats.proof, leads[stats.to_move], 0.0, certain)
    if (advice := weighting.advice(stats)) is None:
        return Summary(distinct)
    effort = max(1.0, advice.effort)
    if not advice.rates:
        effort += sum([edge.below.effort for edge in stats.edges.values() if edge.below])
    old = stats.summary.outlooks
    black = _outlook(stats, advice, BLACK, weighting) if BLACK in sides else old[BLACK]
    white = _outlook(stats, advice, WHITE, weighting) if WHITE in sides else old[WHITE]
    return Summary(distinct, None, advice.lead, float(f"{effort:.2g}"), (black, white))
