"""Deciding who won a game that nobody resigned."""

from collections.abc import Sequence
from typing import NamedTuple

from autobook.book.records import ON_TIME
from autobook.book.settings import Settings
from autobook.engines.player import Engine
from autobook.go.counting import black_lead, dead_stones, result_text
from autobook.go.game import Game
from autobook.go.grid import COLOUR_LETTERS
from autobook.play.scorers import EngineScorer


class Verdict(NamedTuple):
    #: As in SGF: `B+3.5`, `W+R`, `0`.
    result: str
    #: `resignation`, `time`, `referee`, `engines` or `rules`.
    scored_by: str
    #: Remarks for `status` to count.
    notes: tuple[str, ...] = ()


def resignation(loser: int) -> Verdict:
    return Verdict(f"{COLOUR_LETTERS[1 - loser]}+R", "resignation")


def loss_on_time(loser: int) -> Verdict:
    return Verdict(f"{COLOUR_LETTERS[1 - loser]}+T", ON_TIME)


class Scorer:
    def __init__(
        self, settings: Settings, players: Sequence[Engine], referee: Engine | None
    ) -> None:
        self._settings, self._players, self._referee = settings, players, referee
        self._scorers = {e: EngineScorer(e) for e in filter(None, (*players, referee))}

    def warnings(self) -> list[str]:
        """Test the engines that will score, and report those that count in another way."""
        if not self._settings.ruleset.removes_dead:
            unused = f"the referee scores no game: {self._settings.rules} rules keep all stones"
            return [unused] if self._referee else []
        engines = [self._referee] if self._referee else self._players
        return [warning for engine in engines if (warning := self._scorers[engine].warning)]

    def score(self, game: Game, players: Sequence[Engine]) -> Verdict:
        """Engines are believed only where the rules take dead stones off."""
        if not game.rules.counted:
            return Verdict(f"{COLOUR_LETTERS[1 - game.position.to_move]}+", "rules")
        if game.cycled:
            return Verdict("0", "rules", ("long cycle",))
        notes = () if game.finished else ("move limit",)
        if game.rules.removes_dead:
            return self._without_dead_stones(game, players, notes)
        result = self._count(game, removing_dead=False)
        # Our estimate of dead stones is slow, so it runs only if an engine sees another winner.
        opinion = self._scorers[players[0]].result(game)
        doubted = opinion is None or opinion[0] != result[0]
        if doubted and self._count(game, removing_dead=True)[0] != result[0]:
            return Verdict(result, "rules", (*notes, "dead stones decide"))
        return Verdict(result, "rules", notes)

    def _without_dead_stones(
        self, game: Game, players: Sequence[Engine], notes: tuple[str, ...]
    ) -> Verdict:
        """The referee decides, else players that agree on the winner, else our own estimate."""
        if self._referee:
            if result := self._scorers[self._referee].result(game):
                return Verdict(result, "referee", notes)
            notes += ("referee silent",)
        first, second = (self._scorers[player].result(game) for player in players)
        if first and second:
            if first[0] == second[0]:
                return Verdict(first, "engines", notes)
            notes += ("disputed",)
        result = self._count(game, removing_dead=True)
        if result[0] != self._count(game, removing_dead=False)[0]:
            notes += ("dead stones decide",)
        return Verdict(result, "rules", notes)

    def _count(self, game: Game, *, removing_dead: bool) -> str:
        dead = dead_stones(game.position) if removing_dead else set()
        return result_text(black_lead(game, self._settings.komi, self._settings.handicap, dead))
