"""Fitting an advisor's analysis to real replies and real results."""

import math
from collections.abc import Mapping
from itertools import islice, product
from typing import NamedTuple

from msgspec.structs import replace

from autobook.book.analysis import Weights
from autobook.book.records import Calibration, fresh_id
from autobook.model.backup import LEAST_SUPPORT, UNLISTED, supports_of
from autobook.model.graph import BookReader, PositionGraph
from autobook.model.lines import walk
from autobook.model.overview import Exit
from autobook.model.playing import Chooser
from autobook.model.stats import Advice, PositionStats, chance
from autobook.model.weighting import natural_scale

#: The likeliest positions in which the opponents have replied, at most so many, are fitted.
POSITIONS = 300
POWERS = 0.3, 0.45, 0.6, 0.75, 0.9, 1.1, 1.4, 1.8
MODEL_REPLIES = 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0
#: About how many moves share the chance of an unlisted reply.
UNLISTED_MOVES = 25
#: A larger loss or gain, in points, is an outlier or the advisor's own error.
LEAST_LOSS, MOST_LOSS = -3.0, 15.0
#: The priors' standard deviations: of the slope as a share of itself, of an offset, and of the
#: bonus. The last is about what a good advisor's move gains.
SLOPE_DOUBT, OFFSET_DOUBT, BONUS_DOUBT = 0.15, 0.5, 0.25
#: The standard deviations that hold a figure in place, and that leave an offset to the games.
FIXED, FREE = 1e-6, 2.0
#: The slope of leads that mean nothing.
LEAST_SLOPE = 0.01
#: A new fit to the replies makes every position be backed up again, so it must differ this much.
MATERIAL = 0.2


class _Asked(NamedTuple):
    stats: PositionStats
    advice: Advice
    replies: dict[int, int]


class Calibrator:
    """Fits again when the replies have trebled, or the games have grown by a quarter."""

    def __init__(self, advisor: str) -> None:
        self._advisor, self._replies, self._games = advisor, 0, 0

    def refit(self, book: PositionGraph) -> Calibration | None:
        """None if the present calibration is near enough."""
        overview, old = book.overview, book.weighting.calibration
        if book.weighting.advisor != self._advisor:
            return None
        replies = sum(each.replies for each in overview.contributions.values())
        exits = overview.exits.get(self._advisor, {})
        games, new = sum(count for count, _ in exits.values()), old
        if replies > 3 * self._replies + 30:
            self._replies, new = replies, fit_replies(book, old)
        if new != old or games > 1.25 * self._games + 5:
            self._games, new = games, fit_results(exits, new)
        if new == old:
            return None
        return replace(new, id=fresh_id(), source=self._advisor, serial=old.serial + 1)


def fit_replies(book: BookReader, old: Calibration) -> Calibration:
    asked = []
    for visit in islice(walk(Chooser(book)), 3 * POSITIONS):
        stats, advice = visit.stats, book.weighting.advice(visit.stats)
        replies = {move: edge.asked for move, edge in stats.edges.items() if edge.asked}
        if advice and replies and visit.choice is None:
            asked.append(_Asked(stats, advice, replies))
    if len(asked) < 8:
        return old
    power, model_replies = _fit_habits(asked[:POSITIONS])
    losses, mean_loss = _fit_losses(asked[:POSITIONS])
    ratios = power / old.power, (mean_loss + 0.2) / (old.mean_loss + 0.2)
    changes = [*map(math.log, ratios), math.log(model_replies / old.model_replies) / 4]
    if max(map(abs, changes)) < MATERIAL:
        return old
    return replace(
        old, power=power, model_replies=model_replies, losses=losses, mean_loss=mean_loss
    )


def _modelled(weights: Weights, power: float) -> Weights:
    scale = (1 - UNLISTED) / (sum(weight**power for weight in weights.values()) or 1)
    return {move: weight**power * scale for move, weight in weights.items()}


def _fit_habits(asked: list[_Asked]) -> tuple[float, float]:
    """The likeliest power and weight, under a Dirichlet-multinomial model of the replies."""
    likelihoods = dict.fromkeys(product(POWERS, MODEL_REPLIES), 0.0)
    for (_, advice, replies), power in product(asked, POWERS):
        model, total = _modelled(advice.weights, power), sum(replies.values())
        shares = [(model.get(move, UNLISTED / UNLISTED_MOVES), n) for move, n in replies.items()]
        for weight in MODEL_REPLIES:
            fit = sum([math.lgamma(weight * p + n) - math.lgamma(weight * p) for p, n in shares])
            likelihoods[power, weight] += fit + math.lgamma(weight) - math.lgamma(weight + total)
    return max(likelihoods, key=likelihoods.__getitem__)


def _fit_losses(asked: list[_Asked]) -> tuple[tuple[float, float], float]:
    """A line through the replies' losses against minus the log of their support, and their mean."""
    first, slope = Calibration("").losses
    # The defaults count as a few replies, which settles the fit where there are no values.
    points = [(rarity, first + slope * rarity, 3.0) for rarity in (0.0, 2.5)]
    for stats, advice, replies in asked:
        supports, total = supports_of(advice.weights), sum(replies.values())
        for move, times in replies.items():
            if advice.lead is not None and (after := stats.after(move).lead) is not None:
                loss = min(MOST_LOSS, max(LEAST_LOSS, advice.lead + after))
                rarity = -math.log(max(LEAST_SUPPORT, supports.get(move, 0.0)))
                points.append((rarity, loss, times * min(1, 4 / total)))
    weight = sum(w for _, _, w in points)
    rarity, loss = (sum(point[i] * point[2] for point in points) / weight for i in (0, 1))
    slope = sum(w * (x - rarity) * (y - loss) for x, y, w in points)
    slope = max(0.0, slope / sum(w * (x - rarity) ** 2 for x, _, w in points))
    return (round(loss - slope * rarity, 2), round(slope, 2)), round(max(0.05, loss), 2)


def fit_results(exits: Mapping[Exit, tuple[int, float]], old: Calibration) -> Calibration:
    """Logistic regression of results on the colour, the last lead and the advisor's moves played.

    Some games leave the book at once, and others after many moves. So a bonus below 0 shows that
    the advisor's moves do worse than its leads say, which is how games overrule a bad advisor.
    """
    slope = 1 / natural_scale(old.mean_loss)
    centres = [0.0, 0.0, slope, 0.0]
    doubts = [OFFSET_DOUBT, OFFSET_DOUBT, SLOPE_DOUBT * slope, BONUS_DOUBT]
    cells = [
        ((1 - side, side, lead, moves), games, points)
        for (side, lead, moves), (games, points) in sorted(exits.items())
    ]
    # Unless the offsets are free, an opponent's greater strength would be blamed on the advisor.
    free = [FREE, FREE]
    fit, deviation = _regress(cells, centres, [*free, *doubts[2:]])
    if abs(fit[3]) < 2 * deviation:
        # Noise in the bonus would favour long lines or short ones for no reason.
        fit, _ = _regress(cells, centres, [*doubts[:3], FIXED])
    elif fit[3] < 0:
        # The leads are suspect too, so they are worth only what the games show.
        fit, _ = _regress(cells, centres, [*free, slope, BONUS_DOUBT])
    if fit[2] < LEAST_SLOPE:
        fit, _ = _regress(cells, [0.0, 0.0, LEAST_SLOPE, 0.0], [*free, FIXED, BONUS_DOUBT])
    black, white, _, bonus = (round(each, 3) + 0.0 for each in fit)
    scale = round(1 / fit[2], 2)
    return replace(old, scale=scale, offsets=(black, white), bonus=bonus)


def _regress(
    cells: list[tuple[tuple[int, int, int, int], int, float]],
    centres: list[float],
    doubts: list[float],
) -> tuple[list[float], float]:
    """The posterior's mode by Newton's method, and the last parameter's standard deviation."""
    fit, indexes = list(centres), range(len(centres))
    for _ in range(50):
        # Each row is one of the curvature, and then the gradient.
        rows = [[(i == j) / doubts[i] ** 2 for j in indexes] for i in indexes]
        for i in indexes:
            rows[i].append((centres[i] - fit[i]) / doubts[i] ** 2)
        for features, games, points in cells:
            expected = chance(sum(x * each for x, each in zip(features, fit, strict=True)))
            # With no floor, a lopsided start would make the first steps overshoot.
            curvature = games * max(0.05, expected * (1 - expected))
            terms = [*(curvature * x for x in features), points - games * expected]
            for row, x in zip(rows, features, strict=True):
                row[:] = [entry + x * term for entry, term in zip(row, terms, strict=True)]
        for i in indexes:
            pivot = rows[i][i]
            rows[i] = [entry / pivot for entry in rows[i]]
            for row in (rows[j] for j in indexes if j != i):
                row[:] = [a - row[i] * b for a, b in zip(row, rows[i], strict=True)]
        fit = [each + row[-1] for each, row in zip(fit, rows, strict=True)]
        if max(abs(row[-1]) for row in rows) < 1e-3:
            break
    return fit, 1 / math.sqrt(pivot)
