"""Which positions to ask the advisor and the opponents about next: the likeliest ones.

Each position's summary holds the cost of the best question below it, so the planner goes
straight down to the frontier, whatever the size of the book.
"""

import heapq
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from itertools import count
from typing import NamedTuple

from autobook.book.backup import NEVER, Aim, expand
from autobook.book.choice import choose
from autobook.book.graph import BookReader
from autobook.book.paths import Oriented
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.search.focus import Start, starts_after

#: One batch takes no question that costs this much more than its first.
WINDOW = 1.2
#: Questions whose costs fall in one band of this width are taken depth first. Neighbours share
#: most of their lines, which makes them far cheaper to find and to back up.
BAND = 0.4
#: Positions that cost less than these get the efforts 4 and 2; the others get 1.
EFFORT_COSTS = 2.5, 5.0
LEAST_REPLIES, MOST_REPLIES = 2, 16


class Need(Enum):
    ANALYSIS = auto()
    REPLIES = auto()
    #: The position is known by another order of moves, so no engine need be asked.
    TRANSPOSITION = auto()


class Question(NamedTuple):
    need: Need
    line: Line
    here: Oriented
    #: The colour of the book's engine.
    side: int
    #: Minus the log of the chance that a game comes here.
    cost: float
    #: How many replies to ask the opponents for.
    replies: int = 0
    #: Whether the analysis will give the book a move where it has none.
    extends: bool = False

    @property
    def key(self) -> Key:
        return self.here.key

    @property
    def effort(self) -> int:
        return 1 << sum(self.cost < limit for limit in EFFORT_COSTS)


class _Step(NamedTuple):
    """A canonical move from `here`, which is played only if its turn comes."""

    side: int
    cost: float
    line: Line
    here: Oriented
    #: The stones' hashes in all earlier positions of the line, for superko.
    earlier: tuple[int, ...]
    move: int | None


def plan(
    book: BookReader,
    aim: Aim,
    most: int,
    taken: Collection[Key] = (),
    starts: Sequence[Start] | None = None,
) -> list[Question]:
    """Up to `most` questions, best first, about none of the positions that are `taken`."""
    questions: dict[Key, Question] = {}
    limit = NEVER
    for priority, question in _questions(book, aim, starts or starts_after(book.settings)):
        if priority >= limit:
            break
        if question.key not in taken and question.key not in questions:
            questions[question.key] = question
            limit = min(limit, priority + WINDOW)
            if len(questions) == most:
                break
    return list(questions.values())


def _first_step(start: Start) -> _Step:
    side, cost, line, path = start
    if not line:
        return _Step(side, cost, line, path[0], (), None)
    earlier = tuple([each.position.hashes for each in path[:-2]])
    return _Step(side, cost, line[:-1], path[-2], earlier, path[-2].canonical(line[-1]))


def _questions(
    book: BookReader, aim: Aim, starts: Sequence[Start]
) -> Iterator[tuple[float, Question]]:
    settings, weighting, order = book.settings, book.weighting, count(step=-1)
    todo: list[tuple[float, int, Start | _Step | Question]] = []
    for start in reversed(starts):
        outlooks = book.find(start.path[-1].position).summary.outlooks
        below = outlooks[start.side].costs[aim] if outlooks else 0.0
        todo.append(((start.cost + below) // BAND, next(order), start))
    heapq.heapify(todo)
    seen: set[tuple[Key, int]] = set()
    while todo:
        band, _, step = heapq.heappop(todo)
        priority = band * BAND
        if isinstance(step, Question):
            yield priority, step
            continue
        if isinstance(step, Start):
            step = _first_step(step)
        side, cost, line, here, earlier, move = step
        if move is not None:
            if not settings.ruleset.is_legal(here.position, actual := here.actual(move)):
                continue
            line, earlier = (*line, actual), (*earlier, here.position.hashes)
            here = Oriented.of(settings.ruleset.play(here.position, actual))
            if here.position.hashes in earlier:
                continue
        stats = book.find(here.position)
        advice = stats.advice.get(weighting.advisor or "")
        if advice is None and stats.proof is None:
            in_use = weighting.advice_in_use(stats)
            extends = side == stats.to_move and not choose(stats, weighting, in_use).moves
            yield priority, Question(Need.ANALYSIS, line, here, side, cost, extends=extends)
        elif move is not None and (step.here.key, move) not in stats.parents:
            yield priority, Question(Need.TRANSPOSITION, line, here, side, cost)
        elif advice and (here.key, side) not in seen:
            seen.add((here.key, side))
            expansion = expand(stats, advice, side, weighting)
            totals = [
                (total, reached, onward)
                for onward, steps, below in expansion.branches
                if (total := (reached := cost + steps[aim]) + below[aim]) < NEVER
            ]
            # Within a band the last one in comes out first.
            for total, reached, onward in sorted(totals, reverse=True):
                later = _Step(side, reached, line, here, earlier, onward)
                heapq.heappush(todo, (total // BAND, next(order), later))
            if aim != Aim.BROADEN and expansion.asking < NEVER:
                replies = min(MOST_REPLIES, max(LEAST_REPLIES, expansion.replies // 2))
                question = Question(Need.REPLIES, line, here, side, cost, replies)
                heapq.heappush(todo, ((cost + expansion.asking) // BAND, next(order), question))
