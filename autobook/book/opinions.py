"""Turning an engine's analysis into a record."""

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
    weights, total = analysis.weights, 1.0
    if len(here.onto) > 1:
        weights = {here.actual(move): weight for move, weight in here.pooled(weights).items()}
    best = sorted(filter(weights.get, weights), key=weights.__getitem__, reverse=True)
    if kind != WIN_RATES:
        total = sum(weights.values())
        best = [move for move in best[:most] if weights[move] >= LEAST_SHARE * total]
    # Several times as fast as rounding to four places.
    pooled = {move: round(weights[move] / total * 1e4) / 1e4 for move in best}
    return Opinion(
        fresh_id(),
        line,
        kind,
        pooled,
        source,
        win_rate=None if analysis.win_rate is None else round(analysis.win_rate, 4),
        score=None if analysis.score is None else round(analysis.score, 2),
        effort=analysis.effort,
        extends=extends and bool(pooled),
    )
