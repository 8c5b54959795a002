"""Logs now and then what a book promises, so that the page can plot it against build time."""

import threading
import time

from autobook.book.records import Milestone, fresh_id
from autobook.model.graph import PositionGraph
from autobook.model.stats import chance

#: The wait for the next one is this share of the run so far, within these seconds.
SPACING, LEAST_SECONDS, MOST_SECONDS = 0.05, 1.0, 120.0


class Milestones:
    """One run's. Threads may share it."""

    def __init__(self) -> None:
        self._started = self._last = self._due = time.monotonic()
        self._lock = threading.Lock()

    def next(self, book: PositionGraph) -> Milestone | None:
        """None until one is due, and while the book has no values."""
        summary, fit = book.find(book.settings.start).summary, book.weighting.calibration
        with self._lock:
            if (now := time.monotonic()) < self._due or summary.lead is None:
                return None
            seconds, self._last = now - self._last, now
            self._due = now + min(MOST_SECONDS, max(LEAST_SECONDS, SPACING * (now - self._started)))
        value = best_play = book_moves = 0.0
        for offset, outlook in zip(fit.offsets, summary.outlooks, strict=True):
            start = offset + fit.bonus * outlook.length
            value += chance(start + outlook.expected / fit.scale) / 2
            best_play += chance(start + outlook.best_play / fit.scale) / 2
            book_moves += outlook.length / 2
        values = sum(each.values for each in book.overview.contributions.values())
        figures = round(value, 4), round(best_play, 4), round(book_moves, 2)
        return Milestone(fresh_id(), round(time.time(), 2), round(seconds, 2), values, *figures)
