"""Turning an engine's analysis into a record."""

from itertools import islice

from autobook.book.analysis import Analysis
from autobook.book.paths import Oriented
from autobook.book.records import WIN_RATES, Opinion, fresh_id
from autobook.go.grid import Line

#: Enough for the replies of an opponent that strays far from the best move.
MAX_CANDIDATES = 32
LEAST_SHARE = 0.0005


def opinion_of(
    analysis: Analysis,
    line: Line,
    here: Oriented,
    kind: str,
    source: str,
    *,
    most: int = MAX_CANDIDATES,
    extends: bool = False,
) -> Opinion:
    """`here` is the position after `line`. Weights become shares, unless they are win rates."""
    analysis = analysis.checked(len(here.position.board))
    pooled = here.pooled(analysis.weights)
    if kind != WIN_RATES:
        total = sum(pooled.values())
        shares = ((move, weight / total) for move, weight in islice(pooled.items(), most))
        pooled = {move: share for move, share in shares if share >= LEAST_SHARE}
    return Opinion(
        fresh_id(),
        line,
        kind,
        {here.actual(move): round(weight, 4) for move, weight in pooled.items()},
        source,
        win_rate=None if analysis.win_rate is None else round(analysis.win_rate, 4),
        score=None if analysis.score is None else round(analysis.score, 2),
        effort=analysis.effort,
        extends=extends and bool(pooled),
    )
