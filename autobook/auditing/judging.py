"""What a move loses, how sure that is, and which move to look at for longer.

A loss is in points: the advisor's lead after a better move, less its lead after this one.
`docs/auditing.md` has the formulas.
"""

import heapq
import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist, median
from typing import NamedTuple

from autobook.auditing.survey import EFFORTS, LONG_LOOK, Look, Looks, SurveyNode, Task, Waypoint
from autobook.go.grid import PASS, Line
from autobook.rating.scores import Z95

#: In points: the error of a loss that no longer look removes, and the usual change between two
#: looks before any has been seen. That guess counts as so many moves.
LEAST_ERROR, USUAL_CHANGE, GUESSES = 0.25, 0.5, 5
#: A large loss is known less exactly, by this share of itself.
RELATIVE_ERROR = 0.1
#: A short look misses tactics, so no move's chance of a wrong verdict is taken to be less.
LEAST_DOUBT = 0.02
#: A move's claim on the advisor grows with this power of its chance. It is small, because a rival
#: can steer a game to a rare position.
REACH_POWER = 0.1
REFUTATION_MOVES, REFUTATION_EFFORT = 5, 4


class Reading(NamedTuple):
    """Of one move, from looks of one length."""

    effort: int
    loss: float
    #: The advisor's own choice, or None if that is this move.
    better: int | None
    #: After the move, for the player who made it.
    lead: float
    #: How far the loss is from that of the last shorter look, and from a second way to measure it.
    change: float = 0.0
    disagreement: float = 0.0


class Case:
    """One canonical move under test: the book's, or the engine's where the book has ended."""

    def __init__(
        self, node: SurveyNode, move: int, share: float, after: Waypoint, looks: Looks
    ) -> None:
        self.node, self.move, self.share, self.after, self._looks = node, move, share, after, looks
        self.readings: list[Reading] = []

    @property
    def chance(self) -> float:
        return self.node.chance * self.share

    @property
    def next_effort(self) -> int:
        return 4 * self.readings[-1].effort if self.readings else 1

    def questions(self) -> list[Look]:
        """For the next reading. The other move is known only once the position has its answer."""
        effort, place = self.next_effort, self.node.place
        places = [place, self.after]
        if effort > 1 and (other := self._other_move(effort)):
            places.append(other[1])
        return [Look(each, effort) for each in places]

    def _other_move(self, effort: int) -> tuple[int, Waypoint] | None:
        """The advisor's best move but this one."""
        place = self.node.place
        advice = self._looks.at(place, effort)
        for move in advice.weights if advice else ():
            if move not in (self.move, PASS) and (after := place.after(move)):
                return move, after
        return None

    def read(self) -> None:
        """Take every reading for which the looks are there."""
        while self.next_effort in EFFORTS:
            found = [self._looks.at(*question) for question in self.questions()]
            leads = [each.lead for each in found if each and each.lead is not None]
            if not found[0] or len(leads) < len(found):
                return
            # The drop is how far the value falls with the move. The difference between two moves
            # is the better measure, since an advisor's bias for the player to move cancels.
            effort, drop = self.next_effort, leads[0] + leads[1]
            loss = leads[1] - leads[2] if leads[2:] else drop
            other = self._other_move(effort)
            is_own = next(iter(found[0].weights), None) == self.move
            better = None if is_own or not other else other[0]
            change = abs(loss - self.readings[-1].loss) if self.readings else 0.0
            self.readings.append(
                Reading(effort, loss, better, -leads[1], change, max(0.0, loss - drop))
            )

    def refutation(self) -> tuple[Line, Waypoint]:
        """The advisor's line after the move, as far as it has looked, and where that ends."""
        place = self.after
        while len(place.line) < len(self.after.line) + REFUTATION_MOVES:
            move = self._looks.best_move(place)
            if move is None or self._looks.effort(place) < REFUTATION_EFFORT:
                break
            place = place.after(move) or place
        return place.line[len(self.after.line) :], place


class Judgement(NamedTuple):
    case: Case
    reading: Reading
    #: The standard error of the loss.
    error: float
    is_mistake: bool
    #: Whether it is more likely than not to lose more than the tolerance, and is not yet a mistake.
    is_suspect: bool

    @property
    def interval(self) -> tuple[float, float]:
        return self.reading.loss - Z95 * self.error, self.reading.loss + Z95 * self.error


def verdicts(cases: Iterable[Case], tolerance: float) -> list[Judgement]:
    """A mistake has had a long look, and the whole interval of its loss is above the tolerance."""
    cases = [case for case in cases if case.readings]
    usual = {}
    for level, effort in enumerate(EFFORTS):
        # The first reading has none before it, so it is judged by how the second ones differed.
        later = max(level, 1)
        changes = [case.readings[later].change for case in cases if len(case.readings) > later]
        usual[effort] = median([*changes, *[USUAL_CHANGE] * GUESSES])
    found = []
    for case in cases:
        last = case.readings[-1]
        unsettled = max(last.change, last.disagreement) / 2
        error = math.hypot(LEAST_ERROR, usual[last.effort], unsettled, RELATIVE_ERROR * last.loss)
        is_bad = last.better is not None and last.loss > tolerance
        is_mistake = is_bad and last.effort >= LONG_LOOK and last.loss - Z95 * error > tolerance
        found.append(Judgement(case, last, error, is_mistake, is_bad and not is_mistake))
    return found


def _claim(verdict: Judgement, tolerance: float) -> float:
    """On the advisor: how likely a longer look is to change the report, for its cost."""
    reading = verdict.reading
    # A loss must clear the tolerance by about this much to be reported.
    bar = tolerance + Z95 * math.hypot(LEAST_ERROR, USUAL_CHANGE)
    above = 1 - NormalDist(reading.loss, verdict.error).cdf(bar)
    doubt = NormalDist(reading.loss, verdict.error).cdf(bar) if verdict.is_mistake else above
    return (
        max(doubt, LEAST_DOUBT)
        * math.pow(verdict.case.chance, REACH_POWER)
        / math.sqrt(reading.effort)
    )


def longer_looks(cases: Sequence[Case], looks: Looks, tolerance: float) -> Task:
    """`cases` grows while the task runs. A case whose position the advisor fails in is dropped."""
    dropped: set[Case] = set()
    while True:
        found = verdicts(cases, tolerance)
        ends = [each.case.refutation() for each in found if each.is_mistake]
        short = [place for line, place in ends if len(line) < REFUTATION_MOVES]
        if short := [place for place in short if looks.effort(place) < REFUTATION_EFFORT]:
            yield [Look(place, REFUTATION_EFFORT) for place in short]
            continue
        found = [each for each in found if each.case.next_effort <= looks.max_effort]
        found = [each for each in found if each.case not in dropped]
        # Ranking costs time for each case, so a larger book takes more of them at once.
        batch, room = list[Case](), 16 + len(cases) // 16
        for each in heapq.nlargest(room, found, key=lambda each: _claim(each, tolerance)):
            if batch and each.case.next_effort > room:
                break
            batch.append(each.case)
            room -= each.case.next_effort
        yield [question for case in batch for question in case.questions()]
        if batch:
            # These answers name the other moves.
            yield [question for case in batch for question in case.questions()]
        for case in batch:
            effort = case.next_effort
            case.read()
            if case.next_effort == effort:
                dropped.add(case)
