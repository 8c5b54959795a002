"""Deciding who won a game that nobody resigned, with engines that may count by other rules."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from autobook.book.records import ON_TIME
from autobook.book.settings import Settings
from autobook.engines.analyser import fixed_komi
from autobook.engines.player import Engine
from autobook.errors import EngineError, RefusalError
from autobook.go.counting import area_lead, black_lead, dead_stones, estimate, result_text
from autobook.go.game import Game
from autobook.go.grid import BLACK, COLOUR_LETTERS, PASS, WHITE
from autobook.go.rules import Scoring

_SCORE = re.compile(r"([BW])\+\s*(\d+(?:\.\d+)?)?(?:\s|$)|(?:0(?:\.0*)?|DRAW|JIGO)$")
#: The smallest board on which both colours have room for two eyes.
MIN_TEST_SIZE = 4
#: The result of a game whose winner nobody can be sure of.
UNDECIDED = "?"


def parse_score(reply: str) -> str | None:
    match = _SCORE.match(reply.strip().upper())
    if match is None:
        return None
    if not match[1] or (match[2] and not float(match[2])):
        return "0"
    return f"{match[1]}+{float(match[2]):g}" if match[2] else f"{match[1]}+"


def _black_lead(result: str) -> float | None:
    """None for a win without a margin."""
    if result.endswith("+"):
        return None
    return float(result[2:] or 0) * (-1 if result[0] == "W" else 1)


class Counting(NamedTuple):
    scoring: Scoring
    #: White's points for all the handicap stones.
    handicap_points: int

    def deduction(self, game: Game) -> int:
        """What this count takes from Black's lead in area, apart from komi and eyes in seki."""
        extra_stones = game.placed[BLACK] - game.placed[WHITE]
        return self.handicap_points + (extra_stones if self.scoring is Scoring.TERRITORY else 0)

    def describe(self, handicap: int) -> str:
        if not handicap:
            return self.scoring.value
        return f"{self.scoring.value}, with {self.handicap_points} points for the handicap"


def settled_game(settings: Settings, *, dead_stone: bool = False) -> Game:
    """White has the two bottom rows and Black the rest, all filled but for two eyes each.

    A dead stone is White's, in an eye of Black's that is then two points wide.
    """
    size, game = settings.size, settings.game()
    top = size * (size - 1)
    left_empty = {0, 2, top, top + 2, *settings.stones, *[top + 3] * dead_stone}
    areas = {WHITE: range(2 * size), BLACK: range(2 * size, size * size)}
    fills = {c: [point for point in area if point not in left_empty] for c, area in areas.items()}
    moves = {BLACK: iter(fills[BLACK]), WHITE: iter(fills[WHITE] + [top + 2] * dead_stone)}
    while not game.finished:
        game.play(next(moves[game.position.to_move], PASS))
    return game


class EngineScorer:
    """Tests the engine on a position whose score is known, and converts its scores to ours."""

    def __init__(self, engine: Engine) -> None:
        self._engine, settings = engine, engine.settings
        rules = settings.ruleset
        self._ours = Counting(rules.scoring, rules.compensation * settings.handicap)

    def result(self, game: Game) -> str | None:
        """None if the engine gives no score, or none that can be trusted."""
        theirs, _ = self.test
        if theirs is None:
            return None
        result = self._ask(game)
        if result is None or theirs == self._ours:
            return result
        if (lead := _black_lead(result)) is None:
            return None
        return result_text(lead + theirs.deduction(game) - self._ours.deduction(game))

    @cached_property
    def test(self) -> tuple[Counting | None, str | None]:
        """How the engine counts, if that can be shown, and a warning unless it is how we do."""
        engine, ours, settings = self._engine, self._ours, self._engine.settings

        def unused(flaw: str) -> tuple[None, str]:
            return None, f"{engine.name} {flaw}, so its scores are not used"

        if not engine.knows("final_score"):
            return None, None
        if (komi := fixed_komi(engine)) is not None:
            return unused(f"keeps komi {komi:g}, whatever it is told")
        if engine.took_rules:
            return ours, None
        if settings.size < MIN_TEST_SIZE:
            return unused("cannot be tested on so small a board")
        game = settled_game(settings)
        if (lead := self._lead(game)) is None:
            return unused("gives no margin for a test position")
        if settings.ruleset.removes_dead:
            with_dead_stone = self._lead(settled_game(settings, dead_stone=True))
            if with_dead_stone is not None and with_dead_stone < lead:
                return unused("counts dead stones as alive")
        area = area_lead(game.position) - settings.komi
        if lead == (right := area - ours.deduction(game)):
            return ours, None
        for scoring in (Scoring.AREA, Scoring.TERRITORY):
            for points in (0, settings.handicap, max(0, settings.handicap - 1)):
                if lead == area - (theirs := Counting(scoring, points)).deduction(game):
                    return theirs, (
                        f"{engine.name} counts {theirs.describe(settings.handicap)}; its scores "
                        f"are converted to {settings.rules} rules, but it may play by its own"
                    )
        return unused(
            f"scores a test position as {result_text(lead)}, "
            f"where {settings.rules} rules give {result_text(right)}"
        )

    def _lead(self, game: Game) -> float | None:
        try:
            result = self._ask(game)
        except EngineError:
            return None  # A test position is unlike any real game, so it may still play.
        return None if result is None else _black_lead(result)

    def _ask(self, game: Game) -> str | None:
        try:
            return parse_score(self._engine.ask_at(game.moves, "final_score"))
        except RefusalError:
            return None


class Verdict(NamedTuple):
    #: As in SGF: `B+3.5`, `W+R`, `0`, or UNDECIDED.
    result: str
    #: `resignation`, `time`, `referee`, `engines`, `rules` or `nobody`.
    scored_by: str
    #: Remarks for `status` to count.
    notes: tuple[str, ...] = ()


def resignation(loser: int) -> Verdict:
    return Verdict(f"{COLOUR_LETTERS[1 - loser]}+R", "resignation")


def loss_on_time(loser: int) -> Verdict:
    return Verdict(f"{COLOUR_LETTERS[1 - loser]}+T", ON_TIME)


def by_rules_alone(game: Game) -> Verdict | None:
    """For a game that needs no count."""
    if not game.rules.counted:
        return Verdict(f"{COLOUR_LETTERS[1 - game.position.to_move]}+", "rules")
    return Verdict("0", "rules", ("long cycle",)) if game.cycled else None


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
        return [warning for engine in engines if (warning := self._scorers[engine].test[1])]

    def score(self, game: Game, players: Sequence[Engine]) -> Verdict:
        """Engines are believed only where the rules take dead stones off."""
        if verdict := by_rules_alone(game):
            return verdict
        notes: tuple[str, ...] = () if game.finished else ("move limit",)
        if game.rules.removes_dead:
            return self._without_dead_stones(game, players, notes)
        result = self._count(game)
        # Our estimate of dead stones is slow, so it runs only if an engine sees another winner.
        opinion = self._scorers[players[0]].result(game)
        doubted = opinion is None or opinion[0] != result[0]
        if doubted and self._count(game, dead_stones(game.position))[0] != result[0]:
            notes += ("dead stones decide",)
        return Verdict(result, "rules", notes)

    def _without_dead_stones(
        self, game: Game, players: Sequence[Engine], notes: tuple[str, ...]
    ) -> Verdict:
        """The referee decides, else two counts that agree, else our own where it is sure."""
        if self._referee:
            if result := self._scorers[self._referee].result(game):
                return Verdict(result, "referee", notes)
            notes += ("referee silent",)
        scores = [score for player in players if (score := self._scorers[player].result(game))]
        winners = [score[0] for score in scores]
        if len(winners) == 2 and winners[0] == winners[1]:
            return Verdict(scores[0], "engines", notes)
        lead, is_sure = estimate(game, self._settings.komi, self._settings.handicap)
        result = result_text(lead)
        if winners == [result[0]]:
            return Verdict(scores[0], "engines", notes)
        if not is_sure or (winners and result[0] not in winners):
            return Verdict(UNDECIDED, "nobody", (*notes, "disputed"))
        if result[0] != self._count(game)[0]:
            notes += ("dead stones decide",)
        return Verdict(result, "rules", notes)

    def _count(self, game: Game, dead: Collection[int] = ()) -> str:
        return result_text(black_lead(game, self._settings.komi, self._settings.handicap, dead))
