"""How a book's evidence is read: whose counts, how values become chances, and the user's orders."""

from autobook.book.records import Calibration
from autobook.book.settings import Settings
from autobook.book.sources import FORMAT_1_ADVISOR, Sources
from autobook.book.steering import Steering
from autobook.model.overview import Overview
from autobook.model.stats import Advice, PositionStats
from autobook.model.trial import REJECT_AT, TRUST_AT, Outcome


class Weighting:
    """It does not change once made, so threads may share it."""

    def __init__(self, settings: Settings, overview: Overview) -> None:
        self.settings = settings
        self.steering = Steering(settings, tuple(overview.orders.values()))
        sources = self.sources = Sources(dict(overview.sources), overview.decisions.values())
        #: The id of the book's advisor, if it has had one.
        self.advisor = next((each for each in sources.advisors if each in sources.known), None)
        self.calibration = overview.calibrations.get(self.advisor or "") or Calibration("")
        self.trials: dict[str, Outcome] = {}
        self.trusted: set[str] = set()
        self.rejected: set[str] = set()
        #: Those that have given values.
        self.valuers = {each for each in sources.advisors if overview.contribution(each).values}
        #: Those whose moves the book plays. Values are used unless the games reject them.
        self.in_use: set[str] = set()
        shared = {FORMAT_1_ADVISOR.id, sources.recognised}
        for advisor in sources.advisors:
            same = sorted(filter(None, shared)) if advisor in shared else [advisor]
            trial = Outcome.of(overview.trials[each] for each in same if each in overview.trials)
            self.trials[advisor] = trial
            if trial.lead <= REJECT_AT:
                self.rejected.add(advisor)
                continue
            if trial.lead >= TRUST_AT or not sources.vouched.isdisjoint(same):
                self.trusted.add(advisor)
            if advisor in self.trusted or advisor in self.valuers:
                self.in_use.add(advisor)

    @property
    def basis(self) -> tuple[object, ...]:
        """When this changes, every analysed position must be backed up again."""
        return self.advisor, self.sources.advisors, self.calibration

    def latest_advice(self, stats: PositionStats) -> Advice | None:
        """Whatever the trial says of it."""
        if not stats.advice:
            return None
        return next(filter(None, map(stats.advice.get, self.sources.advisors)), None)

    def advice_in_use(self, stats: PositionStats) -> Advice | None:
        if not stats.advice:
            return None
        in_use = (advisor for advisor in self.sources.advisors if advisor in self.in_use)
        return next(filter(None, map(stats.advice.get, in_use)), None)

    def log_odds(self, lead: float, side: int) -> float:
        """Of a win for the engine, playing `side` with that lead."""
        return lead / self.calibration.scale + self.calibration.offsets[side]

    def closed_moves(self, stats: PositionStats) -> set[int]:
        """Those that are banned, or proven to lose."""
        loser = 1 - stats.to_move
        lost = {m for m, edge in stats.edges.items() if edge.below and edge.below.proof == loser}
        return lost.union(self.steering.banned(stats.key))
