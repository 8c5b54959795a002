"""The advisor that all of a job's workers share, and the pace at which it is asked."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence

from cachetools import LRUCache

from autobook.book.analysis import MAX_EFFORT, Analysis, Identity
from autobook.book.settings import Settings
from autobook.engines.analyser import GtpAnalyser
from autobook.engines.katago_json import JsonAnalyser, is_json_engine
from autobook.engines.spec import EngineSpec
from autobook.errors import EngineError, EngineStartError
from autobook.go.game import Game
from autobook.go.grid import Line
from autobook.play.lineup import MAX_FAILURES, EngineSpecs, giving_up, starting
from autobook.progress import logger
from autobook.text import scrubbed

REMEMBERED_GAMES = 4000
#: A batch costs one sync, and a kill loses it.
BATCH_SECONDS, MAX_BATCH, SEEDED_BATCH = 1.0, 512, 8


class Games:
    """Recent lines, since a search mostly asks one move past an earlier one."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._recent = LRUCache[Line, Game](REMEMBERED_GAMES)

    def after(self, line: Line) -> Game:
        """It is shared, so never to be played in."""
        with self._lock:
            if (game := self._recent.get(line)) is None:
                before = self._recent.get(line[:-1])
                game = before.followed_by(line[-1]) if before else self._settings.game(line)
                self._recent[line] = game
            return game


class Copies:
    """Spreads calls over the copies of an advisor."""

    def __init__(self, count: int) -> None:
        self._calls, self._lock = [0] * count, threading.Lock()

    @contextlib.contextmanager
    def least_busy(self) -> Iterator[int]:
        with self._lock:
            copy = self._calls.index(min(self._calls))
            self._calls[copy] += 1
        try:
            yield copy
        finally:
            with self._lock:
                self._calls[copy] -= 1


class Advisor:
    """Any thread may use it. Each copy's process starts when it is first needed."""

    def __init__(self, specs: EngineSpecs, stopped: Callable[[], bool] = bool) -> None:
        self._spec, copies = EngineSpec.of(specs.advisor or specs.players[0]), specs.advisors
        self._analysers = [self._analyser(specs, stopped) for _ in range(copies)]
        self._stopped, self._copies, self._games = stopped, Copies(copies), Games(specs.settings)

    def _analyser(
        self, specs: EngineSpecs, stopped: Callable[[], bool]
    ) -> GtpAnalyser | JsonAnalyser:
        if specs.advisor and is_json_engine(self._spec):
            return JsonAnalyser(
                self._spec, specs.settings, specs.move_timeout, stopped, specs.gtp_log
            )
        # An engine that is set up to play by a clock may have no other limit on its searches.
        clock = None if specs.advisor else specs.clock
        return GtpAnalyser(specs.engine(self._spec, stopped, clock))

    def start(self) -> tuple[Identity, list[str]]:
        """Who it is, and its warnings."""
        first = self._analysers[0]
        with starting():
            identity = first.identify()
        if first.obstacle:
            raise EngineStartError(f"{first.obstacle}, so it cannot advise on this book")
        return identity, [scrubbed(warning, self._spec.secrets) for warning in first.warnings]

    def analyse(self, requests: Sequence[tuple[Line, int]]) -> list[Analysis]:
        """Each line at that multiple of its configured effort, from 1 to MAX_EFFORT.

        After an EngineError the whole batch is lost, and the next call restarts the engine.
        """
        asked = [(self._games.after(line), min(max(n, 1), MAX_EFFORT)) for line, n in requests]
        with self._copies.least_busy() as copy:
            return self._analysers[copy].analyse(asked)

    def close(self) -> None:
        for analyser in self._analysers:
            analyser.close(politely=not self._stopped())


class Pace:
    """Sizes the batches of one kind of question, and counts its failures."""

    def __init__(self, *, seeded: bool = False) -> None:
        self._seeded, self._failures = seeded, 0
        #: In answers of the usual effort.
        self.size = 2

    def note(self, cost: int, seconds: float) -> None:
        # A seeded run must not depend on the clock.
        fitting = SEEDED_BATCH if self._seeded else int(BATCH_SECONDS * cost / max(seconds, 1e-4))
        self.size, self._failures = max(1, min(MAX_BATCH, 2 * self.size, fitting)), 0

    def note_failure(self, failure: EngineError, questions: int) -> bool:
        """Of a batch of so many questions. True if its one question is to be given up."""
        self.size, self._failures = 1, self._failures + 1
        if self._failures >= MAX_FAILURES:
            raise giving_up(f"{MAX_FAILURES} questions in a row failed", failure)
        logger.info(f"question failed: {failure}\n{failure.stderr}".rstrip())
        return questions == 1 and self._failures > 1
