"""The one back-up: a position's summary, from its own evidence and its moves' summaries.

Games are averaged. Values take the engine's chosen move, and the mean over the opponent's
replies. A cost is minus the log of a chance, so costs add up along a line.
"""

import math
from collections.abc import Container
from enum import IntEnum
from typing import NamedTuple

from autobook.book.sources import FORMAT_1_ADVISOR
from autobook.go.grid import BLACK, PASS, WHITE
from autobook.model.choice import Choice, Reason, choose
from autobook.model.real_games import exposure
from autobook.model.stats import NO_EDGE, Advice, Exposure, Outlook, PositionStats, Summary
from autobook.model.values import MAX_RARITY, ReplyModel, chance, rarities
from autobook.model.weighting import Weighting


class Aim(IntEnum):
    """The three ways in which preparation grows a book."""

    #: Follow the book's moves against the opponents' replies.
    DEEPEN = 0
    #: The same, and try the engine's other candidates.
    EXPLORE = 1
    #: Follow the book's moves against the replies that a stranger might play.
    BROADEN = 2


NEVER = 99.0
_FINISHED = (NEVER, NEVER, NEVER)
_AT_ONCE = (0.0, 0.0, 0.0)
#: Analysing the opponent's turn gains no book move by itself, so it waits until a reply is due.
_BEFORE_REPLIES = (0.7, 0.7, 1.2)
#: The cost of a candidate that is as good as the book's move, and of one with nothing behind it.
RIVAL_COST, NEWCOMER_COST, RARITY_COST = 1.0, 1.0, 0.7
#: A candidate that is this far behind in log-odds costs 1 more.
TOLERANCE = 0.15
#: The share of a book move's usual gain that is credited to a candidate with a shorter book.
OPTIMISM = 0.6
#: The part of a position's value that comes from strangers' replies.
STRANGER_SHARE = 0.2
PROVEN_LOG_ODDS = 6.0
#: Summaries are rounded to these fractions, so that a change too small to matter goes no further.
LOG_ODDS_STEPS, LENGTH_STEPS, COST_STEPS = 250, 50, 20


#: A move and, for each aim, its own cost and that of the best question below it. A plain tuple,
#: because a build makes millions.
Branch = tuple[int, tuple[float, ...], tuple[float, ...]]


class Expansion(NamedTuple):
    """A position as preparation sees it, for one colour of the engine."""

    log_odds: float | None
    length: float
    branches: list[Branch]
    #: The cost of asking the opponents for more replies here, and how many they have given.
    asking: float = NEVER
    replies: int = 0


def expand(stats: PositionStats, advice: Advice, side: int, weighting: Weighting) -> Expansion:
    if stats.proof is not None:
        return Expansion(PROVEN_LOG_ODDS if stats.proof == side else -PROVEN_LOG_ODDS, 0.0, [])
    room = weighting.settings.depth - len(stats.line)
    if side == stats.to_move:
        choice = choose(stats, weighting, advice)
        expansion = _engine_turn(stats, advice, choice, weighting)
        return expansion if room > 2 else expansion._replace(branches=[])
    expansion = _opponent_turn(stats, advice, weighting)
    return expansion if room > 1 else expansion._replace(branches=[], asking=NEVER)


def _engine_turn(
    stats: PositionStats, advice: Advice, choice: Choice, weighting: Weighting
) -> Expansion:
    side, lead = stats.to_move, advice.lead
    static = None if lead is None else weighting.log_odds(lead, side)
    if not choice.moves or (move := choice.moves[0]) == PASS:
        return Expansion(static, 0.0, [])
    outlook = stats.edges.get(move, NO_EDGE).outlook(side)
    length = outlook.length if outlook else 0.0
    branches: list[Branch] = [(move, _AT_ONCE, outlook.costs if outlook else _BEFORE_REPLIES)]
    if not choice.candidates:
        known = outlook and outlook.log_odds is not None
        return Expansion(outlook.log_odds if outlook and known else static, 1 + length, branches)
    best, *rivals = choice.candidates
    gain = OPTIMISM * weighting.calibration.mean_loss / weighting.calibration.scale
    for rival in rivals:
        theirs = rival.outlook.length if rival.outlook else 0.0
        gap = max(0.0, best.merit - rival.merit - gain * max(0.0, length - theirs))
        cost = RIVAL_COST + gap / TOLERANCE
        cost += (NEWCOMER_COST + RARITY_COST * rival.rarity) / (1 + theirs)
        below = rival.outlook.costs if rival.outlook else _AT_ONCE
        if rival.move != PASS:
            branches.append((rival.move, (NEVER, cost, NEVER), below))
    return Expansion(best.log_odds, 1 + length, branches)


def _opponent_turn(stats: PositionStats, advice: Advice, weighting: Weighting) -> Expansion:
    side, lead, calibration = 1 - stats.to_move, advice.lead, weighting.calibration
    model, rarity_of = ReplyModel.of(stats, advice, weighting), rarities(advice.weights)
    first_loss, rarity_loss = calibration.losses
    # After a reply that has no analysis the book ends, and the engine errs in its turn.
    unprepared = weighting.log_odds(first_loss - calibration.mean_loss - (lead or 0.0), side)
    per_rarity = rarity_loss / calibration.scale
    branches, length, wins, covered = list[Branch](), 0.0, 0.0, 0.0
    opponents, edges = model.opponents, stats.edges
    for move, stranger in model.strangers.items():
        opponent = opponents.get(move, 0.0)
        outlook = edges[move].outlook(side) if move in edges else None
        value = outlook.log_odds if outlook else None
        if value is None:
            value = unprepared + per_rarity * rarity_of.get(move, MAX_RARITY)
        share = opponent + STRANGER_SHARE * (stranger - opponent)
        wins += share * chance(value)
        covered += share
        length += opponent * outlook.length if outlook else 0.0
        cost = -math.log(opponent) if opponent else NEVER
        below = outlook.costs if outlook else _AT_ONCE
        branches.append((move, (cost, cost, -math.log(stranger)), below))
    wins += (1 - covered) * chance(unprepared + per_rarity * MAX_RARITY / 2)
    wins = min(0.999, max(0.001, wins))
    # So that a position gets about twice the square root of its share of the questions.
    asking = max(0.0, 2 * math.log((model.seen + 1) / 2)) if advice.weights else NEVER
    log_odds = None if lead is None else math.log(wins / (1 - wins))
    return Expansion(log_odds, length, branches, asking, model.seen)


def _outlook(stats: PositionStats, advice: Advice, side: int, weighting: Weighting) -> Outlook:
    log_odds, length, branches, deepen, _ = expand(stats, advice, side, weighting)
    explore, broaden = deepen, NEVER
    for _, steps, below in branches:
        # This is the hottest loop of a build, and `min` would cost three calls a branch.
        if (cost := steps[0] + below[0]) < deepen:
            deepen = cost
        if (cost := steps[1] + below[1]) < explore:
            explore = cost
        if (cost := steps[2] + below[2]) < broaden:
            broaden = cost
    costs = tuple([round(cost * COST_STEPS) / COST_STEPS for cost in (deepen, explore, broaden)])
    if weighting.advisor not in stats.advice and stats.proof is None:
        costs = _AT_ONCE
    if log_odds is not None:
        log_odds = round(log_odds * LOG_ODDS_STEPS) / LOG_ODDS_STEPS
    return Outlook(log_odds, round(length * LENGTH_STEPS) / LENGTH_STEPS, costs)


def _exposure(stats: PositionStats, side: int, weighting: Weighting) -> Exposure:
    followed = list(stats.edges.values())
    if side == stats.to_move:
        choice = choose(stats, weighting, weighting.latest_advice(stats))
        if choice.moves or choice.reason == Reason.AVOIDS_LOSSES:
            followed = [stats.edges.get(move, NO_EDGE) for move in choice.moves[:1]]
    return exposure(stats, side, followed)


def _results(stats: PositionStats, engine: int) -> tuple[int, float]:
    total, mover = stats.total, stats.to_move
    if not total.games[engine]:
        return 0, 0.0
    edges = [edge for edge in stats.edges.values() if edge.tally.games[engine]]
    branches = [edge.results(engine, mover) for edge in edges]
    if ended := total.games[engine] - sum(edge.tally.games[engine] for edge in edges):
        lost_later = sum(edge.tally.games[engine] - edge.tally.wins[engine] for edge in edges)
        rate = (total.wins[engine] - lost_later) / ended
        # The same moves with different results are not one game repeated.
        weight = 1 if rate in (0, 0.5, 1) else ended
        branches.append((weight, 1 - rate if engine == mover else rate))
    distinct = sum(weight for weight, _ in branches)
    return distinct, round(sum(weight * rate for weight, rate in branches) / distinct, 5)


def affected_sides(old: Summary | None, new: Summary | None) -> set[int]:
    """The parent's outlooks that change when a move's summary does."""
    if not (old and new and old.outlooks and new.outlooks):
        return {BLACK, WHITE}
    if (old.distinct, old.rates, old.proof) != (new.distinct, new.rates, new.proof):
        return {BLACK, WHITE}
    if old.exposures != new.exposures:
        return {BLACK, WHITE}
    return {side for side in (BLACK, WHITE) if old.outlooks[side] != new.outlooks[side]}


def summarise(
    stats: PositionStats, weighting: Weighting, sides: Container[int] = (BLACK, WHITE)
) -> Summary:
    """Only the outlooks of `sides` are computed again.

    They use the latest advice whatever the trial says, so a verdict changes no summary.
    """
    black, white = _results(stats, BLACK), _results(stats, WHITE)
    distinct, rates = (black[0], white[0]), (black[1], white[1])
    advice, exposures = weighting.latest_advice(stats), tuple[Exposure, ...]()
    if stats.total.real:
        exposures = _exposure(stats, BLACK, weighting), _exposure(stats, WHITE, weighting)
    # Format 1 advice has no values, and its advisor will be asked again under its own name.
    if advice is None or advice is stats.advice.get(FORMAT_1_ADVISOR.id):
        ended = () if stats.proof is None else (Outlook(None, 0.0, _FINISHED),) * 2
        return Summary(distinct, rates, stats.proof, None, ended, exposures)
    outlooks = tuple(
        _outlook(stats, advice, side, weighting) if side in sides else stats.summary.outlooks[side]
        for side in (BLACK, WHITE)
    )
    return Summary(distinct, rates, stats.proof, advice.lead, outlooks, exposures)
