"""A build's full games: select, reserve, play, record."""

import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Protocol

from autobook.book.records import Played, Record, Voided, fresh_id
from autobook.book.tree import Node
from autobook.building.cursor import Cursor
from autobook.building.focus import Focus
from autobook.building.policy import Policy
from autobook.building.walk import Walk
from autobook.errors import EngineError, raise_if_set
from autobook.go.grid import BLACK, WHITE, Line
from autobook.go.solver import Solver
from autobook.model.graph import BookReader
from autobook.play.backend import Failures
from autobook.play.enrolment import Participants
from autobook.play.lineup import Outcome, Pairing
from autobook.play.runner import Runner

#: The share of an advised build's games that are played without the book.
CONTROL_SHARE = 0.15


class Store(Protocol):
    """A `Writer`, or a stand-in in memory."""

    @property
    def book(self) -> BookReader: ...
    def read(self, line: Line) -> Node: ...
    def reserve(self, line: Line, found: Iterable[Record] = ()) -> str: ...
    def add(self, records: Iterable[Record], release: str = "") -> None: ...


@dataclass(frozen=True)
class Plan:
    policy: Policy
    participants: Participants
    games: int | None = None
    #: On the monotonic clock. No game starts after it.
    deadline: float | None = None
    #: Every game starts with these moves.
    prefix: Line = ()
    seed: int | None = None
    #: If given, it chooses each game's first moves and the engine's colour.
    focus: Focus | None = None
    #: SGF root properties for each game's record.
    details: tuple[tuple[str, str], ...] = ()


class Episodes:
    """Shared by all of a build's workers."""

    def __init__(self, plan: Plan, store: Store, stop: threading.Event) -> None:
        self._plan, self._store, self._stop = plan, store, stop
        self._settings = store.book.settings
        self._failures = Failures()
        self._solver = Solver(self._settings.ruleset, partial(raise_if_set, stop))
        self._lock = threading.Lock()
        games = store.book.find(self._settings.start).total.games
        self._earlier = games[BLACK] + games[WHITE]
        self._first_colour = int(games[BLACK] > games[WHITE])
        self._tickets = 0
        self.played = self.voided = 0
        #: The winner after the plan's prefix, once that is certain.
        self.proven: int | None = None

    @property
    def is_over(self) -> bool:
        return self._tickets == self._plan.games or self._is_out_of_time()

    def _is_out_of_time(self) -> bool:
        return self._plan.deadline is not None and time.monotonic() >= self._plan.deadline

    def play_one(self, runner: Runner) -> int:
        """Play until one more game counts, and return its length; 0 when the build is over."""
        plan = self._plan
        with self._lock:
            if self._tickets == plan.games:
                return 0
            ticket, self._tickets = self._tickets, self._tickets + 1
        rng = Random(None if plan.seed is None else f"{plan.seed} {self._earlier} {ticket}")
        engine, prefix = (ticket + self._first_colour) % 2, plan.prefix
        opponent = 1 + (self._earlier + ticket) // 2 % (len(plan.participants.players) - 1)
        while not self._is_out_of_time() and not self._is_proven():
            raise_if_set(self._stop)
            if plan.focus:
                engine, _, prefix, _ = plan.focus.draw(rng)
            players = (opponent, 0) if engine == WHITE else (0, opponent)
            pairing = Pairing(players, rng.getrandbits(62))
            if length := self._episode(runner, pairing, engine, prefix, rng):
                return length
        return 0

    def _is_proven(self) -> bool:
        if self._solver.applies:
            self.proven = self._store.book.find(self._settings.position(self._plan.prefix)).proof
        return self.proven is not None

    def _episode(
        self, runner: Runner, pairing: Pairing, engine: int, prefix: Line, rng: Random
    ) -> int:
        plan, store = self._plan, self._store
        cursor = Cursor(store.book, store, rng)
        walk = Walk(
            cursor, runner, pairing, plan.policy, self._solver, engine,
            plan.participants.players[0].id,
            is_control=bool(cursor.weighting.advisor) and rng.random() < CONTROL_SHARE,
        )  # fmt: skip
        reservation = ""
        try:
            if not walk.descend(prefix):
                store.add(walk.found)
                return 0
            found, walk.found = walk.found, []
            reservation = store.reserve(cursor.line, found)
            outcome = runner.finish(pairing, tuple(cursor.game.moves), walk.resigned, walk.times)
        except EngineError as failure:
            black, white = (plan.participants.players[each].title for each in pairing.players)
            outcome = Outcome(tuple(cursor.game.moves), (black, white), None, failure)
        store.add([*walk.found, self._record(outcome, pairing, walk)], reservation)
        with self._lock:
            self.played += outcome.verdict is not None
            self.voided += outcome.verdict is None
        self._failures.note(pairing.players, outcome.failure)
        return 0 if outcome.verdict is None else 1 + len(outcome.moves)

    def _record(self, outcome: Outcome, pairing: Pairing, walk: Walk) -> Record:
        players, now = self._plan.participants.players, round(time.time(), 3)
        source, opponent = players[0].id, players[pairing.players[1 - walk.engine]].id
        if outcome.verdict is None:
            assert outcome.failure
            return Voided(
                fresh_id(), outcome.moves, outcome.failure.public, *outcome.names, now,
                stderr=outcome.failure.public_stderr, source=source, opponent=opponent,
            )  # fmt: skip
        result, scored_by, notes = outcome.verdict
        return Played(
            fresh_id(), outcome.moves, result, *outcome.names, walk.engine, tuple(walk.forced),
            scored_by, notes, now, tuple(walk.advised), source=source, opponent=opponent,
            advisor=walk.cursor.weighting.advisor or "",
            forecast=walk.forecast, details=self._plan.details,
        )  # fmt: skip
