"""How the next move of a game is chosen while it is inside the book."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from itertools import chain, islice
from typing import NamedTuple, Protocol

from autobook.book.records import ENGINE, FBOOK, WIN_RATES
from autobook.book.repertoire import draw
from autobook.building.cursor import Cursor
from autobook.go.grid import PASS
from autobook.model import DEFAULT_SAFETY
from autobook.model.estimate import THINK, MoveEstimate, estimate
from autobook.model.playing import choose
from autobook.model.stats import OTHERS

#: A position's moves are sampled once this many distinct games have been there. Until then the
#: results could not tell them apart, and a game is better spent on the book's own move.
WARM_UP = 8
#: The share of a value's standard deviation with which it is sampled. `tools/simulate.py` gives
#: the best books with less than Thompson's own 1, because a game also tests the moves before it.
NOISE = 0.6


class Defer(Enum):
    ASK = "the player chooses this move, and the walk goes on"
    LEAVE = "the players finish the game alone"


class Situation(NamedTuple):
    cursor: Cursor
    #: The colour of the book's engine.
    engine: int
    #: Makes sure that the cursor's position has an opinion of this kind, if there is a source.
    consult: Callable[[str], None]


class Policy(Protocol):
    def choose(self, turn: Situation) -> int | Defer: ...


@dataclass(frozen=True)
class Thompson:
    """The default: improve the engine's moves against the replies that opponents really make."""

    safety: float = DEFAULT_SAFETY
    #: How often an opponent that always gives the same reply is made to play another.
    vary: float = 0.2

    def choose(self, turn: Situation) -> int | Defer:
        cursor, engine = turn.cursor, turn.engine
        if not cursor.line:
            turn.consult(ENGINE)  # So that even a new book shows the engine's first moves.
        stats = cursor.stats
        games, distinct = stats.total.games[engine], stats.summary.distinct[engine]
        if stats.to_move != engine:
            return self._reply(turn) if games >= 2 or stats.advice else Defer.LEAVE
        if distinct >= WARM_UP:
            return self._sample(turn)
        if stats.advice or FBOOK in stats.suggestions:
            shares = choose(stats, cursor.weighting, self.safety).shares
            move = draw(shares, cursor.rng) if shares else PASS
            if move != PASS and cursor.is_open(move):
                return move
        # Staying in the tree lets the opponent's side break up games that repeat.
        return Defer.ASK if games > distinct else Defer.LEAVE

    def _sample(self, turn: Situation) -> int | Defer:
        """Thompson sampling among a number of moves that grows with the root of the games."""
        turn.consult(ENGINE)
        cursor = turn.cursor
        stats, in_flight = cursor.stats, cursor.in_flight()
        width = 1 + int(1.1 * math.sqrt(stats.summary.distinct[turn.engine] / WARM_UP))
        suggested = _suggested(cursor)
        # Past the suggestions the order is a mere guess, so look further.
        wanted = set(_candidates(cursor, suggested, width * (1 + (width > len(suggested)))))
        found = estimate(stats, cursor.weighting, wanted)
        moves = [m for m in found.moves if m.move in wanted or m.games or m.length > 1]
        moves = [each for each in moves if cursor.is_open(each.move)]

        def sample(each: MoveEstimate) -> float:
            # Games in flight count as lost, which spreads workers over the moves.
            weight = each.prior_games + each.games
            mean = each.score(self.safety) * weight / (weight + in_flight[each.move])
            return cursor.rng.gauss(mean, NOISE * 0.5 / math.sqrt(weight))

        # Without an advisor the engine's own moves are among the candidates already.
        best = max([*moves, found.think] if found.advice or not moves else moves, key=sample)
        return Defer.ASK if best.move == THINK else best.move

    def _reply(self, turn: Situation) -> int | Defer:
        cursor, engine, stats = turn.cursor, turn.engine, turn.cursor.stats
        replies = {move: edge.tally.replies for move, edge in stats.edges.items()}
        asked, games = sum(replies.values()), stats.total.games[engine]
        if asked < 2 or not self.vary or not games:
            return Defer.ASK
        sameness = sum(n * (n - 1) for n in replies.values()) / (asked * (asked - 1))
        repeats = 1 - stats.summary.distinct[engine] / games
        if cursor.rng.random() >= max(self.vary * sameness**2, repeats):
            return Defer.ASK
        turn.consult(ENGINE)
        usual = max(replies, key=replies.__getitem__)
        candidates = _candidates(cursor, _suggested(cursor), 4 + int(repeats * games))
        others = [move for move in candidates if move not in (usual, PASS)]
        return cursor.rng.choice(others) if others else Defer.ASK


def _suggested(cursor: Cursor) -> list[int]:
    """By anyone, or played by the engine unforced. The best supported first."""
    stats = cursor.stats
    moves = estimate(stats, cursor.weighting).moves
    ranks = {each.move: (each.support, stats.tally(each.move).own) for each in moves}
    return sorted((move for move in ranks if any(ranks[move])), key=ranks.__getitem__, reverse=True)


def _candidates(cursor: Cursor, suggested: list[int], width: int) -> list[int]:
    """The first `width` open moves, topped up so that every move comes in the end."""
    moves = list(islice(filter(cursor.is_open, suggested), width))
    if len(moves) < width:
        unranked = (move for move in cursor.plausible_moves() if move not in suggested)
        return list(islice(chain(moves, unranked), width))
    return moves


class Shell:
    """The shell original: UCT for both sides over every move, with its constants."""

    PRIOR_GAMES, EXPAND_AT, VIRTUAL_LOSS, EXPLORATION = 24, 2, 4, 0.8

    def choose(self, turn: Situation) -> int | Defer:
        cursor, total = turn.cursor, turn.cursor.stats.total
        if total.all_games - total.games[OTHERS] < self.EXPAND_AT:
            return Defer.LEAVE
        turn.consult(WIN_RATES)
        rates, in_flight = cursor.stats.suggestions.get(WIN_RATES, {}), cursor.in_flight()
        log_games = math.log(total.decided + self.PRIOR_GAMES)

        def urgency(move: int) -> float:
            tally = cursor.stats.tally(move)
            games = tally.decided + self.PRIOR_GAMES + self.VIRTUAL_LOSS * in_flight[move]
            wins = tally.all_wins + self.PRIOR_GAMES * rates[move]
            return wins / games + self.EXPLORATION * math.sqrt(log_games / games)

        return next(filter(cursor.is_open, sorted(rates, key=urgency, reverse=True)), Defer.LEAVE)
