"""Ending a game once the referee has long judged it decided."""

from collections import deque
from dataclasses import dataclass

from autobook.book.analysis import Analysis
from autobook.engines.analyser import GtpAnalyser
from autobook.engines.player import Engine
from autobook.errors import AutobookError, EngineStartError
from autobook.go.game import Game
from autobook.go.grid import COLOUR_LETTERS
from autobook.play.scoring import Verdict

ADJUDICATION = "adjudication"


@dataclass(frozen=True, kw_only=True)
class Adjudication:
    """One side must reach each given threshold after `moves` moves in a row."""

    #: In points.
    lead: float | None = None
    win_rate: float | None = None
    moves: int = 6

    def __post_init__(self) -> None:
        if self.lead is None and self.win_rate is None:
            raise AutobookError("adjudication needs a lead or a win rate")
        if self.lead is not None and not 0 < self.lead < 1000:
            raise AutobookError(f"the lead must be above 0 and under 1000, not {self.lead:g}")
        if self.win_rate is not None and not 0.5 < self.win_rate <= 1:
            raise AutobookError("the win rate must be above 50%, and at most 100%")
        if self.moves < 1:
            raise AutobookError("adjudication needs at least one move")

    def __str__(self) -> str:
        thresholds = []
        if self.lead is not None:
            thresholds.append(f"{self.lead:g} points")
        if self.win_rate is not None:
            thresholds.append(f"{100 * self.win_rate:g}%")
        return f"{' and '.join(thresholds)} for {self.moves} moves"

    def is_decisive(self, win_rate: float | None, lead: float | None) -> bool:
        """Whether one side's values reach the thresholds."""
        return all(
            threshold is None or (value is not None and value >= threshold)
            for value, threshold in ((win_rate, self.win_rate), (lead, self.lead))
        )


class Adjudicator:
    def __init__(self, rule: Adjudication, referee: Engine) -> None:
        self._rule, self._referee = rule, referee
        self._analyser = GtpAnalyser(referee)
        #: After each of the last few moves, the colour that was decisively ahead.
        self._leaders: deque[int | None] = deque(maxlen=rule.moves)

    def check_referee(self) -> None:
        """A referee that lacks the value would never end a game."""
        [analysis] = self._analyser.analyse([(self._referee.settings.game(), 1)])
        name = self._referee.name
        if analysis.win_rate is None and analysis.score is None:
            raise EngineStartError(f"the referee {name} gives no values, so it cannot adjudicate")
        if self._rule.lead is not None and analysis.score is None:
            raise EngineStartError(f"the referee {name} gives no lead; try --adjudicate 95%")
        if self._rule.win_rate is not None and analysis.win_rate is None:
            raise EngineStartError(f"the referee {name} gives no win rate; try --adjudicate 20")

    def new_game(self) -> None:
        self._leaders.clear()

    def after_move(self, game: Game) -> Verdict | None:
        [analysis] = self._analyser.analyse([(game, 1)])
        return self.judge(analysis, game.position.to_move)

    def judge(self, analysis: Analysis, mover: int) -> Verdict | None:
        """Takes the values of each position in turn, which are for the player to move."""
        leader = self._leader(analysis, mover)
        self._leaders.append(leader)
        if leader is None or self._leaders.count(leader) < self._rule.moves:
            return None
        return Verdict(f"{COLOUR_LETTERS[leader]}+", ADJUDICATION)

    def _leader(self, analysis: Analysis, mover: int) -> int | None:
        rate, lead = analysis.win_rate, analysis.score
        if self._rule.is_decisive(rate, lead):
            return mover
        opposite = None if rate is None else 1 - rate, None if lead is None else -lead
        return 1 - mover if self._rule.is_decisive(*opposite) else None
