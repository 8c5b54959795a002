"""Which positions to ask the advisor and the opponents about next.

A position's *reach* is how much of the book's play depends on it: the chance that a game gets
there, with a little for moves that may yet prove best, and less where the game is nearly decided.
The planner makes pass after pass through the book, each with a lower threshold, and asks about
whatever has that much reach. So the likeliest lines come first, in a new book and in an old one. A
pass goes depth first, so it needs little memory, and neighbouring questions share their back-up.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from autobook.book.analysis import MAX_EFFORT, Weights
from autobook.book.paths import Oriented
from autobook.building.focus import Start
from autobook.errors import IllegalMoveError
from autobook.go.grid import PASS, Line
from autobook.go.position import Key
from autobook.model.backup import reply_chances
from autobook.model.estimate import estimate
from autobook.model.graph import PositionGraph
from autobook.model.playing import choose, ranked
from autobook.model.stats import NO_EDGE, Advice, PositionStats, chance
from autobook.model.weighting import Weighting

#: Each pass lowers the threshold by this factor, or by its square while the book is ahead of it.
STEP = 1.35
#: The reach of a move that is as good as the book's own, and the gap in win rate that divides
#: that by e.
EXPLORATION, TOLERANCE = 0.2, 0.03
#: A move with a shorter book behind it is credited this share of what the missing moves gain.
OPTIMISM = 0.45
#: No move has less reach than this share of its position's, so that every move is tried in time.
LEAST_SHARE = 0.001
#: A stranger follows the advisor's weights raised to this power.
STRANGER_POWER = 0.6
#: An analysis of the opponent's turn gains no book move, so it needs this many times the reach.
OPPONENT_TURN = 2.0
#: A position with this many times the threshold's reach gets a look 4 times as long, and so on for
#: each further factor of 16. Longer looks then take about a twentieth of the advisor's time.
LONGER_LOOK = 128.0
MAX_REPLIES = 256


class Place(NamedTuple):
    """A position that a pass has still to visit."""

    #: The colour of the book's engine.
    side: int
    line: Line
    #: The position before the line's last move, or the start if it has none.
    parent: Oriented
    #: The stones' hashes in the line's earlier positions, for superko.
    earlier: tuple[int, ...]
    #: Its reach against the opponents that the book knows, and against a stranger or a rival.
    known: float
    unknown: float


class Question(NamedTuple):
    place: Place
    here: Oriented
    #: The pass that asked it.
    round: int
    #: For the advisor: the multiple of its usual effort, and whether nobody has analysed it yet.
    effort: int = 0
    is_new: bool = False
    #: For the opponents: how many replies, and whether they are the first.
    replies: int = 0

    @property
    def key(self) -> Key:
        return self.here.key


class Planner:
    """For one thread at a time. Every question that it hands out must come back to `settle`."""

    def __init__(
        self,
        advisor: str,
        starts: Callable[[], Sequence[Start]],
        safety: float,
        *,
        has_opponents: bool,
    ) -> None:
        self._advisor, self._starts, self._safety = advisor, starts, safety
        self._has_opponents = has_opponents
        self._todo: deque[Place] = deque()
        self._round, self._threshold = 0, math.inf
        #: Of this pass: the highest threshold at which it would have asked more, and its counts.
        self._next, self._visited, self._asked = 1.0, 0, 0
        self._is_whole = False
        self._pending: set[tuple[Key, bool]] = set()
        self._pending_rounds = Counter[int]()
        self.analyses: deque[Question] = deque()
        self.replies: deque[Question] = deque()
        #: Lines to positions that the book knows by another order of moves.
        self.transpositions: list[Line] = []
        #: Positions that are never asked about again, because an engine fails there.
        self.failed: set[Key] = set()
        #: The advisor's visits at its usual effort, and the largest multiple that it obeys.
        self.usual_effort: int | None = None
        self.max_effort = MAX_EFFORT
        #: Whether the last pass left no position within the book's depth unvisited.
        self.is_complete = False

    @property
    def is_idle(self) -> bool:
        """Whether nothing more can be planned until answers come, or the book changes."""
        if self._todo:
            return False
        return not self._next or any(each < self._round for each in +self._pending_rounds)

    @property
    def is_exhausted(self) -> bool:
        return not (self._todo or self._next or self._pending)

    def wake(self) -> None:
        """The book has changed by other means, which may raise new questions."""
        if self.is_exhausted:
            self._next = self._threshold

    def advance(self, book: PositionGraph, wanted: int, most_visits: int) -> None:
        """Go on until there are `wanted` questions for the advisor."""
        for _ in range(most_visits):
            if len(self.analyses) >= wanted or self.is_idle:
                return
            if self._todo:
                self._visit(book, self._todo.pop())
            else:
                self._begin_pass()

    def settle(self, questions: Iterable[Question], *, later: bool = False) -> None:
        """Visit their positions again: next, or `later` when the rest of the pass is done."""
        for question in questions:
            self._pending.discard((question.key, bool(question.replies)))
            self._pending_rounds[question.round] -= 1
            if later:
                self._todo.appendleft(question.place)
            elif question.is_new:
                self._todo.append(question.place)

    def _begin_pass(self) -> None:
        self.is_complete = self._is_whole
        step = STEP if 8 * self._asked >= self._visited else STEP**2
        # Answers that are still to come may raise questions above the present threshold.
        lowest = self._threshold / step
        self._threshold = lowest if self._pending else min(lowest, self._next)
        self._round, self._pending_rounds = self._round + 1, +self._pending_rounds
        self._next, self._visited, self._asked, self._is_whole = 0.0, 0, 0, True
        unknown = self._safety if self._has_opponents else 1.0
        for side, weight, line, path in reversed(self._starts()):
            earlier = tuple([each.position.hashes for each in path[:-1]])
            parent = path[-2] if line else path[-1]
            place = Place(side, line, parent, earlier, weight * (1 - unknown), weight * unknown)
            if self._is_due(weight):
                self._todo.append(place)
            else:
                self._is_whole = False

    def _is_due(self, reach: float) -> bool:
        if reach >= self._threshold:
            return True
        self._next = max(self._next, reach)
        return False

    def _ask(self, question: Question) -> None:
        name = question.key, bool(question.replies)
        if question.is_new and question.key not in self.failed:
            self._is_whole = False
        if name not in self._pending and question.key not in self.failed:
            self._pending.add(name)
            self._pending_rounds[question.round] += 1
            self._asked += 1
            self._next = max(self._next, self._threshold / STEP)
            (self.replies if question.replies else self.analyses).append(question)

    def _visit(self, book: PositionGraph, place: Place) -> None:
        side, line, here, earlier, known, unknown = place
        settings, weighting, link = book.settings, book.weighting, None
        self._visited += 1
        if line:
            link = book.stats_at(here).edges.get(here.canonical(line[-1]), NO_EDGE)
            try:
                here = Oriented.of(settings.ruleset.play(here.position, line[-1]))
            except IllegalMoveError:
                return
        stats, reach = book.stats_at(here), known + unknown
        if here.position.hashes in earlier or stats.proof is not None:
            return
        advice, is_ours = weighting.advice(stats), side == stats.to_move
        if advice is None:
            self._ask(Question(place, here, self._round, effort=1, is_new=True))
            return
        if link and not link.linked:
            self.transpositions.append(line)
        stake = _stake(advice, weighting, side, is_ours=is_ours)
        if effort := self._longer_look(stats, advice, stake * reach):
            self._ask(Question(place, here, self._round, effort))
        room = settings.depth - len(line)
        if room <= (2 if is_ours else 1):
            return
        if is_ours and not stats.edges and not self._is_due(stake * reach / OPPONENT_TURN):
            # Most lines end like this, and need no estimate.
            self._is_whole = False
            return
        if is_ours:
            shares = _engine_moves(stats, weighting, self._safety)
            onward = [(known * share, unknown * share, move) for move, share in shares.items()]
        elif self._waits_for_replies(place, here, stats, stake * known):
            return
        else:
            usual = reply_chances(stats, advice, weighting)
            feared = _threats(stats, advice, weighting, usual) if unknown else {}
            onward = [
                (known * max(share, LEAST_SHARE), unknown * feared.get(move, 0.0), move)
                for move, share in usual.items()
            ]
        earlier += (here.position.hashes,)
        threshold, due, missed = self._threshold, [], 0.0
        for known, unknown, move in onward:
            if move == PASS:
                continue
            reach = stake * (known + unknown)
            if is_ours and not stats.after(move).outlooks:
                reach /= OPPONENT_TURN
            if reach >= threshold:
                due.append((reach, move, known, unknown))
            elif reach > missed:
                missed = reach
        if missed:
            self._next, self._is_whole = max(self._next, missed), False
        for _, move, known, unknown in sorted(due):
            after = (*line, here.actual(move))
            self._todo.append(Place(side, after, here, earlier, known, unknown))

    def _longer_look(self, stats: PositionStats, standing: Advice, reach: float) -> int:
        """The effort with which our advisor should look again; 0 if that would add nothing."""
        ours, usual = stats.advice.get(self._advisor), self.usual_effort
        if usual is None:
            # One answer is needed to know what its usual effort is.
            return int(ours is None or not self._pending)
        effort, needed = 1, LONGER_LOOK
        while 4 * effort <= self.max_effort and self._is_due(reach / needed):
            effort, needed = 4 * effort, 16 * needed
        # Efforts vary from search to search, so only a clear step up is worth asking for.
        if ours is None:
            would_stand = 2 * effort * max(usual, 1) > standing.effort
            return effort if would_stand else int(not standing.weights)
        return (
            effort if effort > 1 and effort * usual > 2 * max(standing.effort, ours.effort) else 0
        )

    def _waits_for_replies(
        self, place: Place, here: Oriented, stats: PositionStats, reach: float
    ) -> bool:
        """A position with `n` times the threshold's reach gets about `2 sqrt(n)` replies."""
        if not self._has_opponents or here.key in self.failed:
            return False
        asked = sum([edge.asked for edge in stats.edges.values()])
        # Asking for half as many again each time keeps the records few.
        more = max(2, asked // 2)
        if asked >= MAX_REPLIES or not self._is_due(reach / ((asked + more) / 2) ** 2):
            return False
        self._ask(Question(place, here, self._round, is_new=not asked, replies=min(more, 32)))
        return not asked


def _stake(advice: Advice, weighting: Weighting, side: int, *, is_ours: bool) -> float:
    """The share of a position's reach that counts. A longer book adds little to a decided game."""
    if (lead := advice.lead) is None:
        return 1.0
    fit = weighting.calibration
    wins = chance(fit.offsets[side] + (lead if is_ours else -lead) / fit.scale)
    return max(LEAST_SHARE, (4 * wins * (1 - wins)) ** 2)


def _engine_moves(stats: PositionStats, weighting: Weighting, safety: float) -> Weights:
    """Each move's share of the reach: how often the book plays it, or its chance of being best."""
    found = estimate(stats, weighting)
    choice, moves = choose(stats, weighting, safety, found), ranked(stats, weighting, found, safety)
    shares = choice.shares
    if weighting.steering.pinned(stats.key) is not None or not moves:
        return shares
    best, fit = moves[0], weighting.calibration
    top = max(best.score(safety), found.think.score(safety))
    gain = OPTIMISM * max(0.0, fit.mean_loss / fit.scale + fit.bonus) * top * (1 - top)
    for each in moves:
        gap = top - each.score(safety) - gain * max(0.0, best.length - each.length)
        share = EXPLORATION * math.exp(-max(0.0, gap) / TOLERANCE)
        shares[each.move] = max(shares.get(each.move, 0.0), share, LEAST_SHARE)
    return shares


def _threats(stats: PositionStats, advice: Advice, weighting: Weighting, usual: Weights) -> Weights:
    """The replies of an opponent whom the book has not met: plausible ones, the strongest most."""
    side, weights = 1 - stats.to_move, advice.weights
    first = stats.after(next(iter(weights), PASS))
    threats = {m: (weights.get(m, 0.0) + share / 4) ** STRANGER_POWER for m, share in usual.items()}
    if first.lead is not None:
        level, scale = first.outlooks[side].best_play, weighting.scale
        for move, edge in stats.edges.items():
            if move in threats and (below := edge.below) and below.lead is not None:
                harm = 2 * (level - below.outlooks[side].best_play) / scale
                threats[move] *= math.exp(max(-2.0, min(3.0, harm)))
    total = sum(threats.values())
    return {move: threat / total for move, threat in threats.items()}
