"""What a result or a value becomes under another komi or way of counting."""

import contextlib
import math
import re

from msgspec.structs import replace

from autobook.book.records import Opinion, Played
from autobook.book.settings import Settings
from autobook.errors import IllegalMoveError
from autobook.go.counting import result_text
from autobook.go.grid import BLACK
from autobook.go.rules import Ko, Scoring

_MARGIN = re.compile(r"([BW])\+(\d+(?:\.\d+)?)")
#: A win rate is moved as a lead of this many points for each unit of log-odds.
_POINTS_PER_LOG_ODDS = 5.0
_LEAST_RATE = 0.01


def _area_komi(settings: Settings) -> float:
    """What Black's lead in area must exceed. Under territory scoring it is an average."""
    rules, handicap = settings.ruleset, settings.handicap
    komi = settings.komi + rules.compensation * handicap
    if rules.scoring is Scoring.TERRITORY:
        # Territory gives nothing for the stones that Black has played more than White: the
        # handicap, and one for or against in the games that end with the first player's move.
        komi += handicap + (0.5 if settings.start.to_move == BLACK else -0.5)
    return komi


class Rescoring:
    def __init__(self, old: Settings, new: Settings) -> None:
        self._old, self._new = old, new
        #: The points that Black gains.
        self.shift = _area_komi(old) - _area_komi(new)

    def game(self, game: Played) -> Played:
        """Without a margin, as after a resignation, the winner stays."""
        old_komi, new_komi = (("KM", f"{each.komi:g}") for each in (self._old, self._new))
        if any(pair[0] == "KM" and pair != old_komi for pair in game.details):
            return game  # It was imported whatever its komi, so it is no further off now.
        details = tuple(new_komi if pair == old_komi else pair for pair in game.details)
        return replace(game, result=self._result(game), details=details)

    def _result(self, game: Played) -> str:
        if margin := _MARGIN.fullmatch(game.result):
            lead = float(margin[2]) if margin[1] == "B" else -float(margin[2])
        elif game.result == "0" and not self._is_cycle(game):
            lead = 0.0
        else:
            return game.result
        result = result_text(round(lead + self.shift, 6))
        if self._old.ruleset.scoring is self._new.ruleset.scoring:
            return result
        # The new margin is known only to half a point, so just the winner is given.
        return (game.result if result == "0" else result)[:2]

    def _is_cycle(self, game: Played) -> bool:
        """Such a draw has nothing to do with the score."""
        if self._old.ruleset.ko is Ko.SIMPLE:
            with contextlib.suppress(IllegalMoveError):
                return self._old.game(game.moves).cycled
        return False

    def opinion(self, opinion: Opinion) -> Opinion:
        """A win rate goes where there is a score, and is otherwise shifted as a lead."""
        if not self.shift:
            return opinion
        gain = self.shift if self._old.mover(len(opinion.moves)) == BLACK else -self.shift
        rates = {move: _shifted(rate, gain) for move, rate in opinion.rates.items()}
        opinion = replace(opinion, rates=rates)
        if opinion.score is not None:
            return replace(opinion, score=round(opinion.score + gain, 2), win_rate=None, error=None)
        if opinion.win_rate is not None:
            return replace(opinion, win_rate=_shifted(opinion.win_rate, gain))
        return opinion


def _shifted(win_rate: float, points: float) -> float:
    rate = min(max(win_rate, _LEAST_RATE), 1 - _LEAST_RATE)
    odds = rate / (1 - rate) * math.exp(points / _POINTS_PER_LOG_ODDS)
    return round(odds / (1 + odds), 4)
