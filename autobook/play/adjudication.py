"""Ending a game once the referee has long judged it decided."""

from typing import NamedTuple

from autobook.engines.analyser import GtpAnalyser
from autobook.errors import AutobookError, EngineStartError
from autobook.go.game import Game

ADJUDICATION = "adjudication"


class Adjudication(NamedTuple):
    """One side must reach the threshold after `moves` moves in a row."""

    #: A win rate, or else a lead in points.
    threshold: float
    is_win_rate: bool
    moves: int

    @classmethod
    def parse(cls, text: str, moves: int) -> "Adjudication":
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            raise AutobookError(f"--adjudicate takes 20 or 98%, not {text!r}") from None
        if text.endswith("%"):
            if not 50 < number <= 100:
                raise AutobookError("the win rate must be above 50%, and at most 100%")
            return cls(number / 100, True, moves)
        if not 0 < number < 1000:
            raise AutobookError(f"the lead must be above 0 and under 1000, not {number:g}")
        return cls(number, False, moves)

    def __str__(self) -> str:
        text = f"{100 * self.threshold:g}%" if self.is_win_rate else f"{self.threshold:g} points"
        return f"{text} for {self.moves} moves"

    def check_referee(self, referee: GtpAnalyser, name: str, start: Game) -> None:
        """A referee that lacks the value would never end a game."""
        [analysis] = referee.analyse([(start, 1)])
        if analysis.win_rate is None and analysis.score is None:
            raise EngineStartError(f"the referee {name} gives no values, so it cannot adjudicate")
        if analysis.score is None and not self.is_win_rate:
            raise EngineStartError(f"the referee {name} gives no lead; try --adjudicate 95%")
        if analysis.win_rate is None and self.is_win_rate:
            raise EngineStartError(f"the referee {name} gives no win rate; try --adjudicate 20")

    def leader(self, referee: GtpAnalyser, game: Game) -> int | None:
        """The colour that reaches the threshold, if either does."""
        [analysis], mover = referee.analyse([(game, 1)]), game.position.to_move
        value = analysis.win_rate if self.is_win_rate else analysis.score
        if value is None:
            return None
        if value >= self.threshold:
            return mover
        opposite = 1 - value if self.is_win_rate else -value
        return 1 - mover if opposite >= self.threshold else None
