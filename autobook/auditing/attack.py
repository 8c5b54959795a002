"""The book's lead against a rival who knows its moves, and how often it plays each.

The rival takes the reply that is worst for the book. Where the book varies, the lead is the mean
over its moves. A line ends where the book does, or where the rival can do no better than the
advisor's value of the position.
"""

import heapq
from itertools import count
from typing import NamedTuple

from autobook.auditing.survey import LONG_LOOK, Look, Looks, Survey, SurveyNode, Task
from autobook.book.records import Calibration
from autobook.model.backup import PROVEN

#: An attack counts once this share of its games end in positions that have had a long look.
CONFIRMED = 0.8
MOST_ENDS = 200


class Value(NamedTuple):
    #: For the book, in points.
    lead: float
    #: The share of the games that end in a position with a long look.
    confirmed: float
    #: The moves that are played from here, each with its share. None are where a line ends.
    onward: tuple[tuple[float, SurveyNode], ...] = ()


def back_up(survey: Survey, looks: Looks, effort: int, *, strict: bool) -> dict[SurveyNode, Value]:
    """The least of many short looks is mostly noise, so a `strict` rival takes only attacks that
    looks of that `effort` have confirmed.
    """
    values: dict[SurveyNode, Value] = {}
    for node in reversed(survey.in_order()):
        options = []
        if (lead := looks.longest(node.place).lead) is not None:
            is_long = looks.effort(node.place) >= effort
            options.append(Value(lead if node.is_ours else -lead, float(is_long)))
        known = {m: child for m, (_, child) in node.children.items() if child in values}
        if node.is_proven:
            options = [Value(PROVEN * Calibration("").scale, 1.0)]
        elif not node.is_ours:
            replies = [values[each]._replace(onward=((1.0, each),)) for each in known.values()]
            options += [each for each in replies if not strict or each.confirmed >= CONFIRMED]
        elif played := [(s, known[move]) for move, s in node.plays.items() if s and move in known]:
            total = sum(share for share, _ in played)
            onward = tuple((share / total, child) for share, child in played)
            lead = sum(share * values[child].lead for share, child in onward)
            confirmed = sum(share * values[child].confirmed for share, child in onward)
            options = [Value(lead, confirmed, onward)]
        if options:
            # A short look's value stands in for an attack only where none is confirmed.
            values[node] = min(options, key=lambda v: (strict and v.confirmed < CONFIRMED, v.lead))
    return values


def ends(
    root: SurveyNode, values: dict[SurveyNode, Value]
) -> list[tuple[float, tuple[SurveyNode, ...]]]:
    """The attack's lines with their shares, the likeliest first.

    Each is a path from the start, since the positions' own lines may be other orders of the moves.
    """
    found, order = list[tuple[float, tuple[SurveyNode, ...]]](), count()
    todo: list[tuple[float, int, tuple[SurveyNode, ...]]] = [(-1.0, next(order), (root,))]
    while todo and root in values and len(found) < MOST_ENDS:
        rank, _, path = heapq.heappop(todo)
        if not (onward := values[path[-1]].onward):
            found.append((-rank, path))
        for share, child in onward:
            heapq.heappush(todo, (rank * share, next(order), (*path, child)))
    return found


def confirming(survey: Survey, looks: Looks, root: SurveyNode) -> Task:
    """Looks for longer where the worst lines end, until they hold, and then for longer again."""
    idle_at = None
    while True:
        if idle_at == looks.count:
            yield []
            continue
        values = back_up(survey, looks, 0, strict=False)
        places = [path[-1].place for _, path in ends(root, values)]
        effort = LONG_LOOK
        while effort < looks.max_effort and all(looks.effort(each) >= effort for each in places):
            effort *= 4
        short = [Look(place, effort) for place in places if looks.effort(place) < effort]
        idle_at = None if short else looks.count
        yield short[: 1 + len(survey.nodes) // 4000]
