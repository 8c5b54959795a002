"""Deciding who won a game that nobody resigned."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from autobook.book.settings import Settings
from autobook.engines.player import Engine
from autobook.errors import RefusalError
from autobook.go.counting import area_lead, dead_stones, result_text
from autobook.go.game import Game
from autobook.go.grid import COLOUR_LETTERS
from autobook.go.rules import Go

_SCORE = re.compile(r"([BW])\+\s*(\d+(?:\.\d+)?)?(?:\s|$)|(?:0(?:\.0*)?|DRAW|JIGO)$")


class Verdict(NamedTuple):
    #: As in SGF: `B+3.5`, `W+R`, `0`.
    result: str
    #: `resignation`, `referee`, `engines` or `rules`.
    scored_by: str
    #: Remarks for `status` to count.
    notes: tuple[str, ...] = ()


def resignation(loser: int) -> Verdict:
    return Verdict(f"{COLOUR_LETTERS[1 - loser]}+R", "resignation")


def parse_score(reply: str) -> str | None:
    match = _SCORE.match(reply.strip().upper())
    if match is None:
        return None
    if not match[1] or (match[2] and not float(match[2])):
        return "0"
    return f"{match[1]}+{float(match[2]):g}" if match[2] else f"{match[1]}+"


def _opinion(engine: Engine, game: Game) -> str | None:
    try:
        return parse_score(engine.ask_at(game.moves, "final_score"))
    except RefusalError:
        return None


def score(
    settings: Settings, game: Game, players: Sequence[Engine], referee: Engine | None
) -> Verdict:
    """The referee decides, else players that agree on the winner, else the rules."""
    rules = game.rules
    if not isinstance(rules, Go):
        return Verdict(f"{COLOUR_LETTERS[1 - game.position.to_move]}+", "rules")
    notes: tuple[str, ...] = () if game.finished else ("move limit",)
    if referee:
        if result := _opinion(referee, game):
            return Verdict(result, "referee", notes)
        notes += ("referee silent",)
    first, second = (_opinion(player, game) for player in players)
    if first and second:
        if first[0] == second[0]:
            return Verdict(first, "engines", notes)
        notes += ("disputed",)
    komi = settings.komi + rules.compensation * settings.handicap
    as_it_stands = result_text(area_lead(game.position) - komi)
    cleaned = result_text(area_lead(game.position, dead_stones(game.position)) - komi)
    if cleaned[0] != as_it_stands[0]:
        notes += ("dead stones decide",)
    return Verdict(cleaned if rules.removes_dead else as_it_stands, "rules", notes)
