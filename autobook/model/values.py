"""What an advisor's values say about the engine's moves, and about the opponent's replies.

Values are the engine's log-odds of winning. A move's *rarity* is the log of the advisor's top
weight over that move's weight.
"""

import math
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from autobook.book.analysis import Weights
from autobook.go.grid import PASS
from autobook.model.real_games import losses_to_avoid, surpluses
from autobook.model.stats import NO_EDGE, Advice, Outlook, PositionStats
from autobook.model.weighting import Weighting

#: The advisor's first few moves are candidates for the book.
CANDIDATES = 8
#: The rarity of a move that the advisor does not list.
MAX_RARITY = 6.0
_RAREST = math.exp(-MAX_RARITY)
#: One value is noisy, so a move is marked down until preparation lies behind it: by the first
#: figure, and by the second for each unit of rarity.
DOUBT, RARITY_DOUBT = 0.08, 0.08
#: A move that was imported, or that games chose, stays unless another is better by this.
INCUMBENT_MARGIN = 0.25
#: The number of games whose results weigh as much as the advisor's value.
VALUE_GAMES = 60
#: What the book gives up to avoid a line, for each time that it has been beaten there.
AVOIDANCE = 0.25
#: A reply in a real game counts as this many of a sparring partner's.
REAL_REPLIES = 4
#: The chance of a reply that the advisor does not list, where none has been seen.
UNLISTED = 0.05
#: Strangers stray further from the advisor than the opponents do, by this factor on its power.
STRANGER_FLATTENING, LEAST_POWER = 0.75, 0.5
#: Replies seen in a position count as much as the advisor's view of a stranger at this many.
HABIT_REPLIES = 8


def chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def rarities(weights: Weights) -> Weights:
    top = next(iter(weights.values()), 1.0)
    least = top * _RAREST
    return {m: math.log(top / w) if w > least else MAX_RARITY for m, w in weights.items()}


class Candidate(NamedTuple):
    #: By which moves are ranked: the value, corrected by games and marked down for doubt.
    merit: float
    move: int
    #: From the advisor's values alone.
    log_odds: float
    rarity: float
    #: None until the position after the move has been analysed.
    outlook: Outlook | None
    #: Distinct games that have tested the value.
    games: float


def candidates(
    stats: PositionStats, advice: Advice, weighting: Weighting, incumbents: Collection[int] = ()
) -> list[Candidate]:
    """The engine's open moves, best first. `advice` must have a value."""
    lead, engine, edges = advice.lead, stats.to_move, stats.edges
    assert lead is not None
    rarity_of = rarities(advice.weights)
    closed = weighting.closed_moves(stats)
    moves = list(islice((move for move in advice.weights if move not in closed), CANDIDATES))
    others = [*incumbents, *(stats.moves_with_games(engine) if stats.counted else ())]
    moves += [move for move in dict.fromkeys(others) if move not in moves and move not in closed]
    found, unanalysed = list[Candidate](), weighting.log_odds(lead, engine)
    for move in moves:
        edge = edges.get(move, NO_EDGE)
        outlook, incumbent = edge.outlook(engine), move in incumbents
        rarity = 0.0 if incumbent else rarity_of.get(move, MAX_RARITY)
        doubt = DOUBT + RARITY_DOUBT * rarity
        if outlook and outlook.log_odds is not None:
            value, doubt = outlook.log_odds, doubt / (1 + outlook.length)
        else:
            value = unanalysed - DOUBT if found else unanalysed
        if not found:
            # No move is taken to be better than the advisor's first until it has been analysed.
            unanalysed = min(unanalysed, value)
        merit, games = value - doubt + INCUMBENT_MARGIN * incumbent, 0.0
        if edge.counted and (tally := edge.counted).forecast_games:
            novelty = edge.results(engine, engine)[0] / tally.games[engine]
            games = tally.forecast_games * novelty
            # Near an even game, log-odds change four times as fast as the win rate.
            merit += 4 * novelty * tally.surplus_thousandths / 1000 / (games + VALUE_GAMES)
        found.append(Candidate(merit, move, value, rarity, outlook, games))
    if stats.total.real:
        found = _with_real_games(stats, found)
    return sorted(found, key=lambda candidate: -candidate.merit)


def _with_real_games(stats: PositionStats, found: list[Candidate]) -> list[Candidate]:
    surplus = surpluses(stats, {each.move: chance(each.log_odds) for each in found}, VALUE_GAMES)

    def correction(move: int) -> float:
        losses = losses_to_avoid(stats.edges.get(move, NO_EDGE), stats.to_move)
        return 4 * surplus.get(move, 0.0) - AVOIDANCE * losses

    return [each._replace(merit=each.merit + correction(each.move)) for each in found]


def seen_replies(stats: PositionStats, real_weight: int = 1) -> dict[int, int]:
    """What the opponents have chosen here, in games and when asked."""
    engine, seen = 1 - stats.to_move, {}
    for move, edge in stats.edges.items():
        count = edge.asked
        if tally := edge.counted:
            count += tally.free[engine]
            count += real_weight * tally.real.games[engine] if tally.real else 0
        if count:
            seen[move] = count
    return seen


def modelled(weights: Weights, power: float) -> Weights:
    raised = {move: weight**power for move, weight in weights.items()}
    scale = (1 - UNLISTED) / (sum(raised.values()) or 1)
    return {move: weight * scale for move, weight in raised.items()}


class ReplyModel(NamedTuple):
    """Chances of each reply. What is left of each sum belongs to moves that nobody has named."""

    opponents: Weights
    strangers: Weights
    #: How many replies the builds' opponents have given.
    seen: int

    @classmethod
    def of(cls, stats: PositionStats, advice: Advice, weighting: Weighting) -> "ReplyModel":
        calibration, seen = weighting.calibration, seen_replies(stats, REAL_REPLIES)
        count, weight = sum(seen.values()), calibration.model_replies
        share = weight / (count + weight)
        opponents = {m: p * share for m, p in modelled(advice.weights, calibration.power).items()}
        for move, times in seen.items():
            opponents[move] = opponents.get(move, 0.0) + times / (count + weight)
        if stats.total.real:
            count = sum(seen_replies(stats, real_weight=0).values())
        votes = dict(advice.weights)
        if count or stats.counted:
            played = count + stats.total.all_games + HABIT_REPLIES
            for move, edge in stats.edges.items():
                if times := edge.asked + edge.tally.all_games:
                    votes[move] = votes.get(move, 0.0) + times / played
        power = max(LEAST_POWER, STRANGER_FLATTENING * calibration.power)
        strangers = modelled(votes, power)
        opponents.pop(PASS, None)
        strangers.pop(PASS, None)
        return cls(opponents, strangers, count)
