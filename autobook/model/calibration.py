"""Fitting an advisor's analysis to real replies and real results."""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import count, islice, product
from typing import NamedTuple

from autobook.book.paths import Oriented
from autobook.book.records import Calibration, fresh_id
from autobook.go.grid import BLACK, PASS, WHITE
from autobook.model.backup import NEVER, Aim, expand
from autobook.model.graph import BookReader
from autobook.model.stats import Advice, PositionStats
from autobook.model.values import MAX_RARITY, UNLISTED, chance, modelled, rarities, seen_replies

#: The likeliest positions in which the opponents have replied, at most so many, are fitted.
POSITIONS = 300
POWERS = 0.3, 0.45, 0.6, 0.75, 0.9, 1.1, 1.4, 1.8
MODEL_REPLIES = 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0
#: About how many moves share the chance of an unlisted reply.
UNLISTED_MOVES = 25
#: A larger loss or gain, in points, is an outlier or the advisor's own error.
LEAST_LOSS, MOST_LOSS = -3.0, 15.0
#: Before any game: worse players turn a lead into a win less surely.
BASE_SCALE, SCALE_PER_LOSS, MAX_SCALE = 1.5, 3.0, 40.0
#: The priors' standard deviations: of the slope as a share of itself, and of an offset.
SLOPE_DOUBT, OFFSET_DOUBT = 0.25, 0.4
#: A new calibration makes every position be backed up again, so it must differ by this share.
MATERIAL = 0.15

Forecasts = Sequence[dict[int, tuple[int, float]]]


class _Asked(NamedTuple):
    stats: PositionStats
    advice: Advice
    replies: dict[int, int]


def _asked_positions(book: BookReader) -> Iterator[_Asked]:
    weighting, order, seen = book.weighting, count(), set()
    todo = [(0.0, next(order), side, book.settings.start) for side in (BLACK, WHITE)]
    while todo:
        cost, _, side, position = heapq.heappop(todo)
        stats, here = book.find(position), Oriented.of(position)
        advice = stats.advice.get(weighting.advisor or "")
        if advice is None or (here.key, side) in seen:
            continue
        seen.add((here.key, side))
        if side != stats.to_move:
            if not (replies := seen_replies(stats)):
                continue
            yield _Asked(stats, advice, replies)
        for move, steps, _ in expand(stats, advice, side, weighting).branches:
            edge = stats.edges.get(move)
            if steps[Aim.EXPLORE] < NEVER and edge and edge.outlook(side):
                after = book.settings.ruleset.play(position, here.actual(move))
                heapq.heappush(todo, (cost + steps[Aim.EXPLORE], next(order), side, after))


def _fit_replies(asked: list[_Asked]) -> tuple[float, float]:
    """The likeliest power and weight, under a Dirichlet-multinomial model of the replies."""
    likelihoods = dict.fromkeys(product(POWERS, MODEL_REPLIES), 0.0)
    for (_, advice, replies), power in product(asked, POWERS):
        model, total = modelled(advice.weights, power), sum(replies.values())
        shares = [(model.get(move, UNLISTED / UNLISTED_MOVES), n) for move, n in replies.items()]
        for weight in MODEL_REPLIES:
            fit = sum(math.lgamma(weight * p + n) - math.lgamma(weight * p) for p, n in shares)
            likelihoods[power, weight] += fit + math.lgamma(weight) - math.lgamma(weight + total)
    return max(likelihoods, key=likelihoods.__getitem__)


def _fit_losses(asked: list[_Asked], prior: Calibration) -> tuple[tuple[float, float], float]:
    """A line through the replies' losses against their rarity, and their mean."""
    first, slope = prior.losses
    points = [(rarity, first + slope * rarity, 3.0) for rarity in (0.0, 2.5)]
    for stats, advice, replies in asked:
        rarity_of, total = rarities(advice.weights), sum(replies.values())
        for move, times in replies.items():
            below = stats.edges[move].below
            if move != PASS and advice.lead is not None and below and below.lead is not None:
                loss = min(MOST_LOSS, max(LEAST_LOSS, advice.lead + below.lead))
                points.append((rarity_of.get(move, MAX_RARITY), loss, times * min(1, 4 / total)))
    weight = sum(w for _, _, w in points)
    rarity, loss = (sum(point[i] * point[2] for point in points) / weight for i in (0, 1))
    slope = sum(w * (x - rarity) * (y - loss) for x, y, w in points)
    slope = max(0.0, slope / sum(w * (x - rarity) ** 2 for x, _, w in points))
    return (round(loss - slope * rarity, 2), round(slope, 2)), round(max(0.05, loss), 2)


def _fit_results(forecasts: Forecasts, scale: float) -> tuple[float, tuple[float, float]]:
    """Logistic regression of results on leads, by Newton steps on one parameter at a time."""
    slope, offsets = 1 / scale, [0.0, 0.0]
    cells = [
        (side, half_points / 2, games, points)
        for side, by_lead in enumerate(forecasts)
        for half_points, (games, points) in sorted(by_lead.items())
    ]

    def step(value: float, centre: float, doubt: float, side: int | None) -> float:
        gradient, curvature = (centre - value) / doubt**2, 1 / doubt**2
        for colour, lead, games, points in cells:
            feature = lead if side is None else float(colour == side)
            gradient += feature * (points - games * chance(slope * lead + offsets[colour]))
            curvature += feature**2 * games / 4  # An upper bound, so that no step overshoots.
        return value + gradient / curvature

    for _ in range(60):
        slope = max(1 / MAX_SCALE, step(slope, 1 / scale, SLOPE_DOUBT / scale, None))
        offsets = [step(offsets[side], 0.0, OFFSET_DOUBT, side) for side in (BLACK, WHITE)]
    return round(1 / slope, 2), (round(offsets[BLACK], 2), round(offsets[WHITE], 2))


def recalibrate(book: BookReader, forecasts: Forecasts) -> Calibration | None:
    """For the book's advisor; None if the present calibration is near enough."""
    old, advisor = book.weighting.calibration, book.weighting.advisor
    asked = list(islice(_asked_positions(book), POSITIONS))
    if advisor is None or len(asked) < 8:
        return None
    power, model_replies = _fit_replies(asked)
    losses, mean_loss = _fit_losses(asked, Calibration(""))
    scale, offsets = _fit_results(forecasts, BASE_SCALE + SCALE_PER_LOSS * mean_loss)
    ratios = scale / old.scale, power / old.power, (mean_loss + 0.2) / (old.mean_loss + 0.2)
    changes = [abs(math.log(ratio)) for ratio in ratios]
    changes += [abs(new - was) / 2 for new, was in zip(offsets, old.offsets, strict=True)]
    if max(changes) < MATERIAL and model_replies == old.model_replies:
        return None
    return Calibration(
        fresh_id(), advisor, old.serial + 1, scale, offsets, power, model_replies, losses, mean_loss
    )
