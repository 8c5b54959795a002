"""One game of a build: select, reserve, play, record. The only place where search meets store."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random
from typing import Protocol

from autobook.book.node import Node
from autobook.book.records import ADVISOR, Played, Record, Voided, Weights, fresh_id
from autobook.book.settings import Settings
from autobook.errors import EngineError, StoppedError
from autobook.go.game import Game
from autobook.go.grid import BLACK, WHITE, Line
from autobook.go.solver import Solver
from autobook.play.backend import Failures, GameRunner
from autobook.play.runner import Outcome, Pairing
from autobook.search.advice import ADVISED, UNADVISED
from autobook.search.cursor import Cursor
from autobook.search.policy import Policy
from autobook.search.walk import Walk


class Store(Protocol):
    """A `Writer`, or a stand-in in memory."""

    def read(self, line: Line) -> Node: ...
    def reserve(self, line: Line, found: Iterable[Record] = ()) -> str: ...
    def add(self, records: Iterable[Record], release: str = "") -> None: ...


@dataclass(frozen=True)
class Plan:
    settings: Settings
    policy: Policy
    #: The book's engine, then its opponents.
    names: list[str]
    has_advisor: bool = False
    games: int | None = None
    seconds: float | None = None
    #: Every game starts with these moves.
    prefix: Line = ()
    seed: int | None = None


@dataclass(frozen=True)
class _Seated:
    runner: GameRunner
    pairing: Pairing
    has_advisor: bool

    def reply(self, game: Game) -> int:
        return self.runner.reply(self.pairing, tuple(game.moves))

    def evaluate(self, game: Game, source: str) -> Weights | None:
        if source == ADVISOR and not self.has_advisor:
            return None
        return self.runner.evaluate(self.pairing, tuple(game.moves), source)


class Build:
    """Shared by all of a build's workers."""

    def __init__(
        self, plan: Plan, store: Store, stop: threading.Event, warn: Callable[[str], None]
    ) -> None:
        self._plan, self._store, self._stop = plan, store, stop
        self._failures = Failures(warn)
        self._solver = Solver(plan.settings.ruleset, self._check_stop)
        self._lock = threading.Lock()
        games = store.read(()).total.games
        self._earlier = games[BLACK] + games[WHITE]
        self._first_colour = int(games[BLACK] > games[WHITE])
        self._tickets = 0
        self.started = time.monotonic()
        self.played = self.voided = 0
        #: The winner after the plan's prefix, once that is certain.
        self.proven: int | None = None

    def _check_stop(self) -> None:
        if self._stop.is_set():
            raise StoppedError("stopped")

    def _out_of_time(self) -> bool:
        limit = self._plan.seconds
        return limit is not None and time.monotonic() - self.started >= limit

    def play_one(self, runner: GameRunner) -> bool:
        """Play until one more game counts. False when the build is over."""
        plan = self._plan
        with self._lock:
            if self._tickets == plan.games:
                return False
            ticket, self._tickets = self._tickets, self._tickets + 1
        rng = Random(None if plan.seed is None else f"{plan.seed} {self._earlier} {ticket}")
        engine = (ticket + self._first_colour) % 2
        opponent = 1 + (self._earlier + ticket) // 2 % (len(plan.names) - 1)
        players = (opponent, 0) if engine == WHITE else (0, opponent)
        while not self._out_of_time() and not self._is_proven():
            self._check_stop()
            if self._episode(runner, Pairing(players, rng.getrandbits(62)), engine, rng):
                return True
        return False

    def _is_proven(self) -> bool:
        cursor = Cursor(self._plan.settings, self._store, Random(0))
        for move in self._plan.prefix:
            cursor.advance(move)
        self.proven = cursor.node.total.proof
        return self.proven is not None

    def _episode(self, runner: GameRunner, pairing: Pairing, engine: int, rng: Random) -> bool:
        plan, store = self._plan, self._store
        cursor = Cursor(plan.settings, store, rng)
        players = _Seated(runner, pairing, plan.has_advisor)
        advice = plan.has_advisor and cursor.trial.draw(rng)
        walk = Walk(cursor, players, plan.policy, self._solver, engine, advice)
        reservation = ""
        try:
            if not walk.descend(plan.prefix):
                store.add(walk.found)
                return False
            reservation = store.reserve(cursor.line, walk.found)
            outcome = runner.finish(pairing, tuple(cursor.game.moves), walk.resigned)
        except EngineError as failure:
            black, white = (plan.names[player] for player in pairing.players)
            outcome = Outcome(tuple(cursor.game.moves), (black, white), None, failure)
        store.add([self._record(outcome, walk)], reservation)
        with self._lock:
            self.played += outcome.verdict is not None
            self.voided += outcome.verdict is None
        self._failures.note(pairing.players, outcome.failure)
        return outcome.verdict is not None

    def _record(self, outcome: Outcome, walk: Walk) -> Record:
        now = round(time.time(), 3)
        if outcome.verdict is None:
            return Voided(fresh_id(), outcome.moves, str(outcome.failure), *outcome.names, now)
        result, scored_by, notes = outcome.verdict
        if self._plan.has_advisor:
            notes += (ADVISED if walk.take_advice else UNADVISED,)
        return Played(
            fresh_id(), outcome.moves, result, *outcome.names, walk.engine, tuple(walk.forced),
            scored_by, notes, now, tuple(walk.advised),
        )  # fmt: skip
