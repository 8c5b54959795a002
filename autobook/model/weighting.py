"""How a book's evidence is read: whose counts, how leads become chances, and the user's orders."""

import copy
from collections.abc import Set

from msgspec.structs import replace

from autobook.book.settings import Settings
from autobook.book.sources import Sources
from autobook.book.steering import Steering
from autobook.model.overview import Overview
from autobook.model.results import calibration_of, natural_scale
from autobook.model.stats import BLANK, Advice, PositionStats, Summary


class Weighting:
    """It does not change once made, so threads may share it."""

    def __init__(self, settings: Settings, overview: Overview, start: Summary = BLANK) -> None:
        self.settings = settings
        #: The summary of the position in which games start.
        self.start = start
        self.steering = Steering(settings, tuple(overview.orders.values()))
        sources = self.sources = Sources(dict(overview.sources), overview.decisions.values())
        #: The id of the book's advisor, if it has had one.
        self.advisor = next((each for each in sources.advisors if each in sources.known), None)
        self.calibration = calibration_of(overview, self.advisor or "")
        #: The back-up uses this scale, so that it does not depend on games.
        self.scale = natural_scale(self.calibration.mean_loss)
        self._ranks = {
            each: (not (each in sources.known and sources.known[each].carried_from), -rank)
            for rank, each in enumerate(sources.advisors)
        }

    def starting_from(self, start: Summary) -> "Weighting":
        """A copy, which spares fitting the games again."""
        weighting = copy.copy(self)
        weighting.start = start
        return weighting

    @property
    def basis(self) -> tuple[object, ...]:
        """When this changes, every analysed position must be backed up again."""
        fit = self.calibration
        return self._ranks, fit.power, fit.model_replies, fit.losses, fit.mean_loss

    @property
    def is_misled(self) -> bool:
        """Whether the games say that the advisor's moves do worse than the engine's own."""
        fit = self.calibration
        return fit.bonus + fit.mean_loss / fit.scale / 2 < 0

    def author(self, stats: PositionStats) -> str | None:
        """Whose analysis stands: that with the most effort, and of equals the latest advisor's.

        One that was carried from another komi, or has no value, gives way to any other.
        """

        def merit(advisor: str) -> tuple[object, ...]:
            advice, (is_fresh, recency) = stats.advice[advisor], self._ranks[advisor]
            return is_fresh, advice.lead is not None, advice.effort, recency

        authors = [advisor for advisor in stats.advice if advisor in self._ranks]
        return authors[0] if len(authors) == 1 else max(authors, key=merit, default=None)

    def advice(self, stats: PositionStats) -> Advice | None:
        if len(stats.advice) == 1 and self.advisor in stats.advice:
            return stats.advice[self.advisor]
        author = self.author(stats)
        advice = None if author is None else stats.advice[author]
        if advice and not advice.weights:
            # The ends of KataGo's books have a value and no moves, which another advisor can add.
            others = (stats.advice.get(each) for each in self.sources.advisors)
            ranking = next((each for each in others if each and each.weights), advice)
            return replace(advice, weights=ranking.weights)
        return advice

    def closed_moves(self, stats: PositionStats) -> Set[int]:
        """Those that are banned, or proven to lose."""
        banned, loser = self.steering.banned(stats.key), 1 - stats.to_move
        if self.settings.ruleset.counted or stats.proof == loser:
            return banned
        return banned | {move for move in stats.edges if stats.after(move).proof == loser}
