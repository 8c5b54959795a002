"""Which positions to ask the advisor and the opponents about next: the likeliest ones.

Each position's summary holds the cost of the best question below it, so the planner goes
straight down to the frontier, whatever the size of the book.
"""

import heapq
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from itertools import count
from typing import NamedTuple

from autobook.book.paths import Oriented
from autobook.building.focus import Start, starts_after
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.model.backup import NEVER, Aim, expand
from autobook.model.choice import choose
from autobook.model.graph import BookReader

#: Beyond its least size, a batch takes no question that costs this much more than its first.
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


class _Onward(NamedTuple):
    """The moves from one position. Each is played only if its turn comes."""

    side: int
    line: Line
    here: Oriented
    #: The stones' hashes in all positions of the line, for superko.
    earlier: tuple[int, ...]
    #: The best last: the cost of its best question, the cost of reaching it, the canonical move.
    moves: list[tuple[float, float, int]]


def plan(
    book: BookReader,
    aim: Aim,
    most: int,
    taken: Collection[Key] = (),
    starts: Sequence[Start] | None = None,
    least: int = 1,
) -> list[Question]:
    """Up to `most` questions, best first, about none of the positions that are `taken`."""
    questions: dict[Key, Question] = {}
    limit = NEVER
    for priority, question in _questions(book, aim, starts or starts_after(book.settings)):
        if priority >= limit and len(questions) >= least:
            break
        if question.key not in taken and question.key not in questions:
            questions[question.key] = question
            limit = min(limit, priority + WINDOW)
            if len(questions) == most:
                break
    return list(questions.values())


def _questions(
    book: BookReader, aim: Aim, starts: Sequence[Start]
) -> Iterator[tuple[float, Question]]:
    rules, weighting, order = book.settings.ruleset, book.weighting, count(step=-1)
    todo: list[tuple[float, int, Start | _Onward | Question]] = []

    def push(cost: float, item: Start | _Onward | Question) -> None:
        # Within a band the last one in comes out first.
        if cost < NEVER:
            heapq.heappush(todo, (cost // BAND, next(order), item))

    for start in reversed(starts):
        outlooks = book.find(start.path[-1].position).summary.outlooks
        push(start.cost + (outlooks[start.side].costs[aim] if outlooks else 0.0), start)
    seen: set[tuple[Key, int]] = set()
    while todo:
        band, _, item = heapq.heappop(todo)
        priority = band * BAND
        if isinstance(item, Question):
            yield priority, item
            continue
        if isinstance(item, Start):
            side, cost, line, (*before, here) = item
            earlier = tuple([each.position.hashes for each in before])
            link = (before[-1].key, before[-1].canonical(line[-1])) if line else None
        else:
            side, line, parent, earlier, moves = item
            _, cost, move = moves.pop()
            if moves:
                push(moves[-1][0], item)
            if not rules.is_legal(parent.position, actual := parent.actual(move)):
                continue
            here, link = Oriented.of(rules.play(parent.position, actual)), (parent.key, move)
            if here.position.hashes in earlier:
                continue
            line = (*line, actual)
        stats = book.find(here.position)
        advice = stats.advice.get(weighting.advisor or "")
        if advice is None and stats.proof is None:
            in_use = weighting.advice_in_use(stats)
            extends = side == stats.to_move and not choose(stats, weighting, in_use).moves
            yield priority, Question(Need.ANALYSIS, line, here, side, cost, extends=extends)
        elif link and link not in stats.parents:
            yield priority, Question(Need.TRANSPOSITION, line, here, side, cost)
        elif advice and (here.key, side) not in seen:
            seen.add((here.key, side))
            _, _, branches, asking, replies = expand(stats, advice, side, weighting)
            if branches:
                moves = [(cost + s[aim] + b[aim], cost + s[aim], m) for m, s, b in branches]
                moves.sort(reverse=True)
                earlier += (here.position.hashes,)
                push(moves[-1][0], _Onward(side, line, here, earlier, moves))
            if aim != Aim.BROADEN:
                replies = min(MOST_REPLIES, max(LEAST_REPLIES, replies // 2))
                push(cost + asking, Question(Need.REPLIES, line, here, side, cost, replies))
