"""When a build calibrates its advisor, and the fit to the opponents' replies."""

import math
from itertools import islice, product
from typing import NamedTuple

from msgspec.structs import replace

from autobook.book.paths import Oriented
from autobook.book.records import Calibration, fresh_id
from autobook.model.backup import UNLISTED, modelled_replies, rarity, supports_of
from autobook.model.graph import BookReader, PositionGraph
from autobook.model.lines import walk
from autobook.model.playing import Choice, Chooser, Reason
from autobook.model.results import fit_results, games_of
from autobook.model.stats import Advice, PositionStats

#: The likeliest positions in which the opponents have replied, at most so many, are fitted.
POSITIONS = 300
POWERS = 0.3, 0.45, 0.6, 0.75, 0.9, 1.1, 1.4, 1.8
MODEL_REPLIES = 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0
#: About how many moves share the chance of an unlisted reply.
UNLISTED_MOVES = 25
#: A larger loss or gain, in points, is an outlier or the advisor's own error.
LEAST_LOSS, MOST_LOSS = -3.0, 15.0
#: A new fit to the replies makes every position be backed up again, so it must differ this much.
MATERIAL = 0.2


class _Asked(NamedTuple):
    stats: PositionStats
    advice: Advice
    replies: dict[int, int]


class Calibrator:
    """Fits again when the replies have trebled, or the games have grown by a quarter."""

    def __init__(self, advisor: str) -> None:
        self._advisor, self._replies = advisor, 0

    def refit(self, book: PositionGraph) -> Calibration | None:
        """None if the present calibration is near enough."""
        overview, old = book.overview, book.weighting.calibration
        if book.weighting.advisor != self._advisor:
            return None
        replies = overview.total.replies
        exits = overview.exits.get(self._advisor, {})
        games, new = games_of(exits), old
        if replies > 3 * self._replies + 30:
            self._replies, new = replies, fit_replies(book, old)
        # A pack for play brings a fit to more games than the book has, which then stands.
        # So does a verdict against the advisor in the book that this one was carried from.
        verdicts = (
            fit.games
            for source in overview.sources.values()
            if source.carried_from == self._advisor
            and (fit := overview.calibrations.get(source.id))
            and fit.bonus < 0
        )
        if games >= max([old.games, *verdicts]) and (new != old or games > 1.25 * old.games + 5):
            new = fit_results(exits, new)
        # A fit that has taken the place of the logged one is logged in turn.
        if new == old == overview.calibrations.get(self._advisor, old):
            return None
        return replace(new, id=fresh_id(), source=self._advisor, serial=old.serial + 1)


class _ByAdvice(Chooser):
    """Plays the analysed moves as often as the advisor would.

    The book's own moves lead to where the opponents blunder, which would exaggerate their losses.
    """

    def choice(self, here: Oriented, stats: PositionStats, reach: int = 0) -> Choice:
        advice = self.book.weighting.advice(stats)
        weights = advice.weights if advice else {}
        moves = [move for move in weights if stats.after(move).outlooks]
        shares = tuple(weights[move] for move in moves)
        return Choice(tuple(map(here.actual, moves)), Reason.BEST, shares)


def fit_replies(book: BookReader, old: Calibration) -> Calibration:
    asked = []
    for visit in islice(walk(_ByAdvice(book), ends=False), 3 * POSITIONS):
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


def _fit_habits(asked: list[_Asked]) -> tuple[float, float]:
    """The likeliest power and weight, under a Dirichlet-multinomial model of the replies."""
    likelihoods = dict.fromkeys(product(POWERS, MODEL_REPLIES), 0.0)
    for (_, advice, replies), power in product(asked, POWERS):
        model, total = modelled_replies(advice.weights, power), sum(replies.values())
        shares = [(model.get(move, UNLISTED / UNLISTED_MOVES), n) for move, n in replies.items()]
        for weight in MODEL_REPLIES:
            fit = sum([math.lgamma(weight * p + n) - math.lgamma(weight * p) for p, n in shares])
            likelihoods[power, weight] += fit + math.lgamma(weight) - math.lgamma(weight + total)
    return max(likelihoods, key=likelihoods.__getitem__)


def _fit_losses(asked: list[_Asked]) -> tuple[tuple[float, float], float]:
    """A line through the replies' losses against minus the log of their support, and their mean."""
    first, slope = Calibration("").losses
    # The defaults count as a few replies, which settles the fit where there are no values.
    points = [(x, first + slope * x, 3.0) for x in (0.0, 2.5)]
    for stats, advice, replies in asked:
        supports, total = supports_of(advice.weights), sum(replies.values())
        for move, times in replies.items():
            if advice.lead is not None and (after := stats.after(move).lead) is not None:
                loss = min(MOST_LOSS, max(LEAST_LOSS, advice.lead + after))
                points.append((rarity(supports.get(move, 0.0)), loss, times * min(1, 4 / total)))
    weight = sum(w for _, _, w in points)
    usual, loss = (sum(point[i] * point[2] for point in points) / weight for i in (0, 1))
    slope = sum(w * (x - usual) * (y - loss) for x, y, w in points)
    slope = max(0.0, slope / sum(w * (x - usual) ** 2 for x, _, w in points))
    return (round(loss - slope * usual, 2), round(slope, 2)), round(max(0.05, loss), 2)
