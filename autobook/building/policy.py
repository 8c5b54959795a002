"""How the next move of a game is chosen while it is inside the book."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from itertools import chain, islice
from typing import NamedTuple, Protocol

from autobook.book.records import ADVISOR, ENGINE, WIN_RATES, best_first
from autobook.building.cursor import Cursor
from autobook.go.grid import PASS
from autobook.model.choice import choose
from autobook.model.estimate import TUNING, Belief, Estimator, Tuning, prior_of
from autobook.model.stats import OTHERS, Advice
from autobook.model.values import VALUE_GAMES, Candidate

#: In log-odds: the noise in sampling an untested prepared move, and a game's virtual loss.
PREPARED_NOISE, PREPARED_VIRTUAL_LOSS = 0.12, 0.01


class Defer(Enum):
    ASK = "the player chooses this move, and the walk goes on"
    LEAVE = "the players finish the game alone"


class Turn(NamedTuple):
    cursor: Cursor
    #: The colour of the book's engine.
    engine: int
    #: Whether this game uses the advisor's moves.
    advised: bool
    #: Makes sure that the cursor's position has an opinion of this kind, if there is a source.
    consult: Callable[[str], None]

    @property
    def advice(self) -> Advice | None:
        return self.cursor.weighting.latest_advice(self.cursor.stats)

    @property
    def is_prepared(self) -> bool:
        return self.advised and (advice := self.advice) is not None and advice.lead is not None


class Policy(Protocol):
    def choose(self, turn: Turn) -> int | Defer: ...


@dataclass(frozen=True)
class Thompson:
    """The default: improve the engine's moves against the replies that opponents really make."""

    tuning: Tuning = TUNING
    #: How often an opponent that always gives the same reply is made to play another.
    vary: float = 0.2

    def choose(self, turn: Turn) -> int | Defer:
        cursor, engine = turn.cursor, turn.engine
        if not cursor.line:
            turn.consult(ENGINE)  # So that even a new book shows the engine's first moves.
        stats = cursor.stats
        games, distinct = stats.total.games[engine], stats.summary.distinct[engine]
        if stats.to_move != engine:
            return self._reply(turn) if games >= 2 or turn.is_prepared else Defer.LEAVE
        if turn.is_prepared:
            return self._test_prepared(turn)
        if distinct >= self.tuning.warm_up:
            return self._sample(turn)
        # Staying in the tree lets the opponent's side break up games that repeat.
        return Defer.ASK if games > distinct else Defer.LEAVE

    def _test_prepared(self, turn: Turn) -> int | Defer:
        """The export's move, or now and then an analysed rival that is close to it."""
        cursor, in_flight = turn.cursor, turn.cursor.in_flight()
        choice = choose(cursor.stats, cursor.weighting, turn.advice, tuning=self.tuning)

        def draw(candidate: Candidate) -> float:
            noise = PREPARED_NOISE * math.sqrt(VALUE_GAMES / (VALUE_GAMES + candidate.games))
            merit = candidate.merit - PREPARED_VIRTUAL_LOSS * in_flight[candidate.move]
            return cursor.rng.gauss(merit, noise)

        tested = [c for c in choice.candidates if c.outlook or c.move in choice.moves[:1]]
        moves = [candidate.move for candidate in sorted(tested, key=draw, reverse=True)]
        move = next(filter(cursor.is_open, moves or choice.moves), PASS)
        return Defer.ASK if move == PASS else move

    def _sample(self, turn: Turn) -> int | Defer:
        turn.consult(ENGINE)
        turn.consult(ADVISOR)
        cursor, tuning, advice = turn.cursor, self.tuning, turn.advice
        stats, weighting, in_flight = cursor.stats, cursor.weighting, cursor.in_flight()
        trusted = weighting.advisor in weighting.trusted
        estimator = Estimator(stats, advice, trusted, tuning)
        distinct = stats.summary.distinct[turn.engine]
        width = 1 + int(tuning.widening * math.sqrt(distinct / tuning.warm_up))
        if width > len(estimator.prior):
            width *= 2  # Past the suggestions the order is a mere guess, so look further.
        moves = {*_candidates(cursor, estimator.prior, width), *stats.moves_with_games(turn.engine)}
        beliefs = {m: estimator.belief(m, in_flight[m]) for m in sorted(moves) if cursor.is_open(m)}
        return self.decide(cursor, beliefs) if beliefs else Defer.ASK

    def decide(self, cursor: Cursor, beliefs: dict[int, Belief]) -> int | Defer:
        """Thompson sampling. `tools/rivals.py` has the other rules that were measured."""

        def draw(move: int) -> float:
            mean, deviation = beliefs[move]
            return cursor.rng.gauss(mean, deviation * self.tuning.exploration)

        return max(beliefs, key=draw)

    def _reply(self, turn: Turn) -> int | Defer:
        cursor, engine, stats = turn.cursor, turn.engine, turn.cursor.stats
        replies = {move: edge.tally.free[engine] for move, edge in stats.edges.items()}
        asked = sum(replies.values())
        if asked < 2 or not self.vary:
            return Defer.ASK
        sameness = sum(n * (n - 1) for n in replies.values()) / (asked * (asked - 1))
        repeats = 1 - stats.summary.distinct[engine] / stats.total.games[engine]
        if cursor.rng.random() >= max(self.vary * sameness**2, repeats):
            return Defer.ASK
        turn.consult(ENGINE)
        turn.consult(ADVISOR)
        usual = max(replies, key=replies.__getitem__)
        width = 4 + int(repeats * stats.total.games[engine])
        prior = prior_of(cursor.stats, turn.advice)
        others = [move for move in _candidates(cursor, prior, width) if move not in (usual, PASS)]
        return cursor.rng.choice(others) if others else Defer.ASK


def _candidates(cursor: Cursor, prior: dict[int, float], width: int) -> list[int]:
    """The best `width` open moves by prior, topped up so that every move comes in the end."""
    moves = list(islice(filter(cursor.is_open, best_first(prior)), width))
    if len(moves) < width:
        unranked = (move for move in cursor.plausible_moves() if move not in prior)
        return list(islice(chain(moves, unranked), width))
    return moves


class Shell:
    """The shell original: UCT for both sides over every move, with its constants."""

    PRIOR_GAMES, EXPAND_AT, VIRTUAL_LOSS, EXPLORATION = 24, 2, 4, 0.8

    def choose(self, turn: Turn) -> int | Defer:
        cursor, total = turn.cursor, turn.cursor.stats.total
        if total.all_games - total.games[OTHERS] < self.EXPAND_AT:
            return Defer.LEAVE
        turn.consult(WIN_RATES)
        rates, in_flight = cursor.stats.opinions.get(WIN_RATES, {}), cursor.in_flight()
        log_games = math.log(total.decided + self.PRIOR_GAMES)

        def urgency(move: int) -> float:
            tally = cursor.stats.tally(move)
            games = tally.decided + self.PRIOR_GAMES + self.VIRTUAL_LOSS * in_flight[move]
            wins = tally.all_wins + self.PRIOR_GAMES * rates[move]
            return wins / games + self.EXPLORATION * math.sqrt(log_games / games)

        return next(filter(cursor.is_open, sorted(rates, key=urgency, reverse=True)), Defer.LEAVE)
