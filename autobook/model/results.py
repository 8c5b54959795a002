"""Fitting an advisor's leads to the results of games, which is how games overrule a bad one."""

import math
from collections.abc import Mapping

from msgspec.structs import replace

from autobook.book.records import Calibration
from autobook.model.overview import Exit, Overview
from autobook.model.stats import chance

#: The priors' standard deviations: of the slope as a share of itself, of an offset, and of the
#: bonus. The last is wide, because one move of a bad advisor can lose a game.
SLOPE_DOUBT, OFFSET_DOUBT, BONUS_DOUBT = 0.15, 0.5, 1.0
#: The standard deviations that hold a figure in place, and that leave an offset to the games.
FIXED, FREE = 1e-6, 2.0
#: The slope of leads that mean nothing.
LEAST_SLOPE = 0.01
#: The bonus counts once it is this many standard deviations from 0. A build fits it a dozen times,
#: so the usual 2 would often blame a good advisor.
SIGNIFICANT = 2.5


def natural_scale(mean_loss: float) -> float:
    """The points for each unit of log-odds, before any game.

    Worse players turn a lead into a win less surely. The line goes through about 5 for small
    networks, which lose half a point a move, and about 8 for classical engines, which lose one.
    """
    return 2.5 + 5 * mean_loss


def calibration_of(overview: Overview, advisor: str) -> Calibration:
    """The logged one, unless its games no longer count, or others blame the advisor.

    A book has games that no fit has seen if it was merged, or built before fits had a bonus.
    """
    logged = overview.calibrations.get(advisor) or Calibration("")
    exits = overview.exits.get(advisor, {})
    # A carried advisor keeps the fit of the book that it came from.
    is_carried = advisor in overview.sources and overview.sources[advisor].carried_from
    if games_of(exits) < logged.games <= overview.games and not is_carried:
        return fit_results(exits, logged)
    if games_of(exits) > 2 * logged.games + 10 and (fit := fit_results(exits, logged)).bonus < 0:
        return fit
    return logged


def games_of(exits: Mapping[Exit, tuple[int, float]]) -> int:
    return sum(games for games, _ in exits.values())


def fit_results(exits: Mapping[Exit, tuple[int, float]], old: Calibration) -> Calibration:
    """Logistic regression of results on the colour, the last lead and the advisor's moves played.

    Some games leave the book at once, and others after many moves. The bonus is below 0 only if
    those with more of the advisor's moves are lost more often. To do worse than its leads say is
    no fault: the book seeks high leads, so even a good advisor's are too high along its lines.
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
    by_moves, spread = _regress(cells, [0.0] * 4, [*free, FIXED, BONUS_DOUBT])
    fit, deviation = _regress(cells, centres, [*free, *doubts[2:]])
    if by_moves[3] < -SIGNIFICANT * spread:
        # The leads are suspect too, so they are worth only what the games show.
        fit, _ = _regress(cells, centres, [*free, slope, BONUS_DOUBT])
    elif fit[3] < SIGNIFICANT * deviation:
        # Noise in the bonus would favour long lines or short ones for no reason.
        fit, _ = _regress(cells, centres, [*doubts[:3], FIXED])
    if fit[2] < LEAST_SLOPE:
        fit, _ = _regress(cells, [0.0, 0.0, LEAST_SLOPE, 0.0], [*free, FIXED, BONUS_DOUBT])
    black, white, _, bonus = (round(each, 3) + 0.0 for each in fit)
    scale = round(1 / fit[2], 2)
    return replace(old, scale=scale, offsets=(black, white), bonus=bonus, games=games_of(exits))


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
