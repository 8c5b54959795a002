"""Telling whether an engine is the advisor whose opinions a format 1 book recorded."""

from collections.abc import Sequence
from statistics import fmean

from autobook.book.analysis import Weights

#: The positions in which the engine is asked, twice each.
SAMPLE = 24
#: It must agree with the record nearly as well as with itself, and far better than by chance.
LEAST_RATIO, LEAST_AGREEMENT = 0.8, 0.25


def _agreement(first: Weights, second: Weights, *, favourites: bool) -> float:
    """The overlap of two opinions, each best first, from 0 to 1."""
    if favourites or not first or not second:
        return float([*first][:1] == [*second][:1])
    totals = sum(first.values()), sum(second.values())
    return sum(min(w / totals[0], second.get(move, 0) / totals[1]) for move, w in first.items())


def is_author(samples: Sequence[tuple[Weights, Weights, Weights]]) -> bool:
    """Each sample is a recorded opinion, and two answers of the engine in that position."""
    if not samples:
        return True
    with_record, with_itself = [], []
    for recorded, first, second in samples:
        # Where a book recorded only the advisor's move, only the favourites can be compared.
        favourites = len(recorded) == 1
        with_record += [
            _agreement(recorded, each, favourites=favourites) for each in (first, second)
        ]
        with_itself.append(_agreement(first, second, favourites=favourites))
    return fmean(with_record) >= max(LEAST_AGREEMENT, LEAST_RATIO * fmean(with_itself))
