"""What an audit found. Moves are GTP vertices, losses and leads are points, and chances are shares.

A `line` is the moves before `move`. A `chance` is that of a game in which the book has the colour
concerned.
"""

from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from autobook.auditing.attack import CONFIRMED, back_up, ends
from autobook.auditing.inquiry import Inquiry
from autobook.auditing.judging import Judgement, verdicts
from autobook.auditing.survey import LONG_LOOK, SurveyNode, Waypoint
from autobook.book.records import Calibration
from autobook.book.settings import Settings
from autobook.go.grid import COLOUR_LETTERS, Line
from autobook.matches.result import Performance, Rating
from autobook.model.stats import chance

Moves = tuple[str, ...]
#: The kinds of hole.
REPLY, ENGINE = "reply", "engine"
ATTACK_LINES = 5


@dataclass(frozen=True)
class Mistake:
    line: Moves
    move: str
    #: "B" or "W": who plays the move.
    colour: str
    better: str
    loss: float
    loss_interval: tuple[float, float]
    #: The advisor's line after the move, from the opponent's answer on.
    refutation: Moves
    chance: float
    #: After the move, for the player who makes it.
    lead: float
    #: The share of a game that it costs on average: the chance times the fall in win rate.
    cost: float
    #: Of each of the looks that the loss comes from.
    visits: int


@dataclass(frozen=True)
class Hole:
    #: REPLY: `move` is a good reply that the book cannot answer, and `answer` comes after it.
    #: ENGINE: `move` is the engine's bad move where the book ends, and `answer` takes its place.
    kind: str
    line: Moves
    move: str
    #: The book's.
    colour: str
    answer: str
    chance: float
    #: After the move, for the book.
    lead: float
    #: Of the engine's move.
    loss: float | None = None
    loss_interval: tuple[float, float] | None = None

    @property
    def position(self) -> Moves:
        """Where the book should play the answer."""
        return (*self.line, self.move) if self.kind == REPLY else self.line


@dataclass(frozen=True)
class AttackLine:
    line: Moves
    #: Of the rival's games. It is less than 1 where the book varies.
    share: float
    lead: float


@dataclass(frozen=True)
class Attack:
    #: The book's.
    colour: str
    #: The book's lead where the attack's lines end, and the advisor's value of the start.
    lead: float
    start: float
    #: Whether long looks bear it out.
    confirmed: bool
    lines: tuple[AttackLine, ...]


@dataclass(frozen=True)
class RivalResult:
    #: Analysed for the counter-book to the book, and for that to the engine alone.
    positions: int
    control_positions: int
    #: The engine's, with the book and without, each against its own counter-book.
    with_book: Performance
    control: Performance
    gain: Rating

    def as_json(self) -> dict[str, Any]:
        ratings = {name: getattr(self, name).as_json() for name in ("with_book", "control", "gain")}
        return {"positions": self.positions, "control_positions": self.control_positions, **ratings}


@dataclass(frozen=True)
class AuditResult:
    settings: Settings
    advisor: str
    #: Whether the advisor gave no scores, so that points are worked out from its win rates.
    from_win_rates: bool
    tolerance: float
    #: The book's moves that were checked, and whether that is all of them.
    moves: int
    whole_book: bool
    #: The share of games all of whose book moves were checked.
    coverage: float
    #: The advisor's answers.
    values: int
    #: The costliest first.
    mistakes: tuple[Mistake, ...]
    #: Moves that seem to lose more than the tolerance, where that may still be noise.
    suspects: int
    #: The likeliest first.
    holes: tuple[Hole, ...]
    attacks: tuple[Attack, ...]
    folder: Path = Path()
    rival: RivalResult | None = None
    #: False if it was stopped early.
    complete: bool = True

    def as_json(self, limit: int | None = None) -> dict[str, Any]:
        """What `autobook audit --json` prints."""
        data = asdict(replace(self, rival=None))
        del data["settings"]["depth"]
        return data | {
            "unit": "points",
            "counts": {"mistakes": len(self.mistakes), "holes": len(self.holes)},
            "mistakes": data["mistakes"][:limit],
            "holes": data["holes"][:limit],
            "folder": str(self.folder),
            "rival": self.rival and self.rival.as_json(),
        }


def _named(settings: Settings, line: Line) -> Moves:
    return tuple(settings.grid.named(line))


def _name(place: Waypoint, move: int) -> str:
    return place.settings.grid.names[place.actual(move)]


def _mistake(verdict: Judgement, inquiry: Inquiry) -> Mistake:
    case, (effort, loss, better, lead, *_) = verdict.case, verdict.reading
    place, scale, (low, high) = case.node.place, Calibration("").scale, verdict.interval
    advice = inquiry.looks.at(case.after, effort)
    assert advice
    assert better is not None
    return Mistake(
        _named(place.settings, place.line),
        _name(place, case.move),
        COLOUR_LETTERS[case.node.side],
        _name(place, better),
        round(loss, 2),
        (round(low, 2), round(high, 2)),
        _named(place.settings, case.refutation()[0]),
        case.chance,
        round(lead, 2),
        case.chance * (chance((lead + loss) / scale) - chance(lead / scale)),
        advice.effort,
    )


def _holes(inquiry: Inquiry, bad_moves: list[Mistake]) -> list[Hole]:
    looks = inquiry.looks
    holes = [
        Hole(ENGINE, m.line, m.move, m.colour, m.better, m.chance, m.lead, m.loss, m.loss_interval)
        for m in bad_moves
    ]
    for node, move, child in inquiry.good_replies():
        place = node.place.after(move)
        if place and looks.effort(place) >= LONG_LOOK:
            answer, lead = looks.best_move(place), looks.longest(place).lead
            if answer is not None and lead is not None:
                *line, reply = _named(place.settings, place.line)
                colour, name = COLOUR_LETTERS[node.side], _name(place, answer)
                holes.append(Hole(REPLY, (*line,), reply, colour, name, child.chance, lead))
    return sorted(holes, key=lambda hole: (-hole.chance, hole.line, hole.move))


def _line_along(path: tuple[SurveyNode, ...]) -> Moves:
    place = path[0].place
    for node, child in pairwise(path):
        move = next(move for move, (_, each) in node.children.items() if each is child)
        place = place.after(move) or child.place
    lines = path[-1].place.line, place.line
    is_mirror_image = len(set(map(place.settings.canonical, lines))) == 1
    return _named(place.settings, lines[not is_mirror_image])


def _attacks(inquiry: Inquiry) -> list[Attack]:
    values, attacks = back_up(inquiry.survey, inquiry.looks, LONG_LOOK, strict=True), []
    for root in inquiry.survey.roots:
        if root in values and (start := inquiry.looks.longest(root.place).lead) is not None:
            lines = tuple(
                AttackLine(_line_along(path), share, round(values[path[-1]].lead, 2))
                for share, path in ends(root, values)[:ATTACK_LINES]
            )
            lead, confirmed, _ = values[root]
            start = round(start if root.is_ours else -start, 2)
            colour = COLOUR_LETTERS[root.side]
            attacks.append(Attack(colour, round(lead, 2), start, confirmed >= CONFIRMED, lines))
    return attacks


def conclude(inquiry: Inquiry, advisor: str) -> AuditResult:
    survey, looks = inquiry.survey, inquiry.looks
    inquiry.catch_up()
    survey.update_chances()
    for case in inquiry.cases:
        case.read()
    found = verdicts(inquiry.cases, inquiry.tolerance)
    in_book = [each for each in found if each.case.node.plays]
    mistakes = [_mistake(each, inquiry) for each in in_book if each.is_mistake]
    failed = [case.chance for case in inquiry.cases if case.node.plays and not case.readings]
    unseen = [*(node.chance for node in survey.unseen), *failed]
    coverage = max(0.0, 1 - sum(unseen) / len(survey.roots))
    start = looks.longest(survey.roots[0].place)
    # A hole that lies behind a mistake goes when the mistake does.
    survey.update_chances({(each.case.node, each.case.move) for each in found if each.is_mistake})
    own = [each for each in found if not each.case.node.plays and each.case.chance]
    engines = [_mistake(each, inquiry) for each in own if each.is_mistake]
    return AuditResult(
        survey.subject.settings,
        advisor,
        start.score is None and start.win_rate is not None,
        inquiry.tolerance,
        len(in_book),
        not unseen,
        coverage,
        looks.count,
        tuple(sorted(mistakes, key=lambda each: (-each.cost, each.line, each.move))),
        sum(each.is_suspect for each in in_book),
        tuple(_holes(inquiry, engines)),
        tuple(_attacks(inquiry)),
    )
