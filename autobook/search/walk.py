"""One descent of the tree, which yields the opening of the next game."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Protocol

from autobook.book.records import (
    ADVISOR,
    ENGINE,
    WIN_RATES,
    Evaluation,
    Record,
    Weights,
    best_first,
    fresh_id,
)
from autobook.errors import AutobookError
from autobook.go.game import Game
from autobook.go.grid import PASS, RESIGN, Line
from autobook.go.solver import Solver
from autobook.search.advice import NEW_MOVES
from autobook.search.cursor import Cursor
from autobook.search.policy import Defer, Policy
from autobook.search.proving import prove

MAX_CANDIDATES = 24


class Players(Protocol):
    """The engines of one game, wherever they run. Moves are in the game's orientation."""

    def reply(self, game: Game) -> int:
        """The move that the player to move chooses, or RESIGN."""

    def evaluate(self, game: Game, source: str) -> Weights | None:
        """Candidates for the player to move; None if there is no such source."""


class NothingToPlayError(AutobookError):
    """Pins, bans and proofs leave no game worth playing."""


@dataclass
class Walk:
    cursor: Cursor
    players: Players
    policy: Policy
    solver: Solver
    engine: int
    #: Whether the advisor, not the engine, moves where the policy has too few games to choose.
    take_advice: bool = False
    #: Indexes of the moves that the search chose, and of those that were advice.
    forced: list[int] = field(default_factory=list)
    advised: list[int] = field(default_factory=list)
    #: Evaluations and proofs found on the way, for the caller to log.
    found: list[Record] = field(default_factory=list)
    resigned: bool = False
    _new_advice: int = 0

    def descend(self, prefix: Line = ()) -> bool:
        """Move the cursor to the end of the opening. False: a proof came up instead."""
        cursor = self.cursor
        for move in prefix:
            self._force(move)
        while len(cursor.line) < cursor.settings.depth:
            if proofs := prove(cursor, self.solver):
                self.found += proofs
                return False
            if cursor.game.finished or not self._step():
                break
        return True

    def _force(self, actual: int) -> None:
        self.forced.append(len(self.cursor.line))
        self.cursor.advance(actual)

    def _step(self) -> bool:
        cursor = self.cursor
        pinned = cursor.steering.pinned(cursor.game.position)
        if pinned is not None and cursor.is_open(cursor.canonical(pinned)):
            self._force(pinned)
            return True
        choice = self.policy.choose(cursor, self.engine, self._consult)
        if not isinstance(choice, Defer):
            self._force(cursor.actual(choice))
            return True
        if self.take_advice and self._new_advice < NEW_MOVES:
            if cursor.node.to_move == self.engine:
                return self._advise() or self._ask()
            choice = Defer.ASK
        guarded = len(cursor.line) < cursor.steering.reach or any(
            edge.proof is not None for edge in cursor.node.edges.values()
        )
        return (choice is Defer.ASK or guarded) and self._ask()

    def _advise(self) -> bool:
        cursor = self.cursor
        weights: Weights = {
            m: edge.advised for m, edge in cursor.node.edges.items() if edge.advised
        }
        if not weights:
            self._new_advice += 1
            weights = self._opinion(ADVISOR) or {}
        move = next(filter(cursor.is_open, best_first(weights)), PASS)
        if move != PASS:
            self.advised.append(len(cursor.line))
            self._force(cursor.actual(move))
        return move != PASS

    def _ask(self) -> bool:
        cursor = self.cursor
        move = self.players.reply(cursor.game)
        if move == RESIGN:
            self.resigned = True
            return False
        if cursor.is_open(cursor.canonical(move)):
            cursor.advance(move)
            return True
        liked = best_first(self._opinion(ENGINE) or {})
        instead = [*filter(cursor.is_open, liked)][:3] or [*cursor.plausible_moves()][:3]
        if not instead:
            where = cursor.settings.grid.spell(cursor.game.moves) or "the start"
            raise NothingToPlayError(f"every move after {where} is banned or proven to lose")
        self._force(cursor.actual(cursor.rng.choice(instead)))
        return True

    def _opinion(self, source: str) -> Weights | None:
        answer = self.players.evaluate(self.cursor.game, source)
        if answer is None:
            return None
        images: defaultdict[int, list[float]] = defaultdict(list)
        for move, weight in answer.items():
            images[self.cursor.canonical(move)].append(weight)
        # Mirror images are one move: their win rates are averaged, and their shares added.
        pool = statistics.fmean if source == WIN_RATES else sum
        return {move: round(pool(each), 5) for move, each in images.items()}

    def _consult(self, source: str) -> None:
        node = self.cursor.node
        if source in node.priors or (weights := self._opinion(source)) is None:
            return
        if source != WIN_RATES:
            weights = {move: weights[move] for move in best_first(weights)[:MAX_CANDIDATES]}
        node.suggest(source, weights)
        self.found.append(Evaluation(fresh_id(), self.cursor.line, source, weights))
