"""The book's move in a position: the best by the estimate, unless an order or a proof decides."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from autobook.book.analysis import Weights
from autobook.book.paths import Oriented
from autobook.book.records import FBOOK
from autobook.book.repertoire import Playable
from autobook.book.settings import Settings
from autobook.go.game import Game
from autobook.go.grid import PASS, Line, preimage
from autobook.go.position import Position
from autobook.go.solver import MAX_REACH, Solver
from autobook.model import DEFAULT_SAFETY
from autobook.model.backup import thinking_loss
from autobook.model.estimate import Estimate, MoveEstimate, estimate
from autobook.model.graph import BookReader
from autobook.model.stats import PositionStats
from autobook.model.weighting import Weighting

#: A rival can prepare deeply only against moves that it can foresee, so the book varies. This is
#: the margin at safety 1 and with the lead that games start with; only the slack then limits it.
VARIETY = 2.0
#: That margin falls by a factor of e with each half unit of log-odds that the opponent has given
#: away, because a rival gives little away. It also falls with each fifth of the book's length that
#: is still to come, because there variety splits the book's own preparation.
GIFT_WEIGHT, LENGTH_WEIGHT = 2.0, 5.0
#: A rival can foresee the engine's own move too. So a varied move may be worse than thinking, by
#: this many times what thinking loses, less the safety. Such moves get little weight.
SLACK = 1.7
#: The margin where no advisor's value separates the moves, or another book's search ranks them.
NARROW_VARIETY = 0.02

_PRIOR = attrgetter("prior")


class Reason(StrEnum):
    """The values are shown to users, and are part of the JSON."""

    PINNED = "pinned"
    PROVEN = "proven win"
    BEST = "it has the best score"
    IMPORTED = "imported"
    MOST_PLAYED = "most played"
    TOWARDS_PIN = "on the way to a pin"
    THINK = "no move scores better than letting the engine think"
    FEW_GAMES = "too few games"
    CANNOT_HOLD = "the format cannot hold the best move"


class Choice(NamedTuple):
    #: The best, then any that the book also plays; empty where it ends.
    moves: Line
    reason: Reason
    #: How often it plays each, as a share of how often it plays the best. It never plays a 0.
    weights: tuple[float, ...] = (1.0,)

    @property
    def shares(self) -> dict[int, float]:
        total = sum(self.weights)
        return {m: weight / total for m, weight in zip(self.moves, self.weights, strict=False)}


def ranked(
    stats: PositionStats, weighting: Weighting, found: Estimate, safety: float
) -> list[MoveEstimate]:
    """The moves that the book may play, best first."""
    closed, order = weighting.closed_moves(stats), stats.suggestions.get(FBOOK, {})
    moves = [each for each in found.moves if each.competes and each.move not in closed]
    if order:
        moves.sort(key=lambda each: -order.get(each.move, 0.0))
    moves.sort(key=lambda each: safety * (each.value - each.best_play) - each.value)
    return moves


def variety(
    stats: PositionStats, weighting: Weighting, found: Estimate, safety: float
) -> tuple[float, float]:
    """How far a move may score below the best, and below thinking, and still be played.

    No game bears on either, so a loss cannot bring its move into the book.
    """
    advice, start, fit = found.advice, weighting.start, weighting.calibration
    if not advice or (lead := advice.lead) is None or advice.rates or not found.moves:
        return safety * NARROW_VARIETY, 0.0
    level = (start.lead or 0.0) * (1 if stats.to_move == weighting.settings.mover(0) else -1)
    whole = max(1.0, start.outlooks[stats.to_move].length) if start.outlooks else 1.0
    length = max(found.moves, key=_PRIOR).length if stats.edges else 1.0
    fall = GIFT_WEIGHT * (lead - level) / weighting.scale
    fall += LENGTH_WEIGHT * (1 - safety) * length / whole
    think = found.think.prior
    slack = (SLACK - safety) * thinking_loss(weighting) / fit.scale * think * (1 - think)
    return safety * VARIETY * math.exp(-max(-10.0, fall)), slack


def choose(
    stats: PositionStats,
    weighting: Weighting,
    safety: float,
    found: Estimate | None = None,
    *,
    vary: bool = False,
) -> Choice:
    """With canonical moves. `found` is the position's estimate, if the caller has it."""
    if forced := _forced(stats, weighting):
        return forced
    found = found or estimate(stats, weighting)
    moves, bar = ranked(stats, weighting, found, safety), found.think.score(safety)
    if not moves or (best := moves[0].score(safety)) <= bar:
        if onward := weighting.steering.towards_pins(stats.key):
            return Choice((onward[0],), Reason.TOWARDS_PIN)
        if moves and (
            _own_move_is_closed(stats, weighting, found)
            or _own_move_does_worse(stats, found, moves[0], safety)
        ):
            return Choice((moves[0].move,), Reason.BEST)
        return Choice((), Reason.THINK)
    margin, slack = variety(stats, weighting, found, safety)
    margin = max(min(margin, best - bar + slack), min(NARROW_VARIETY, best - bar) * vary)
    imported, weights = stats.suggestions.get(FBOOK, ()), {moves[0].move: 1.0}
    for each in moves[1:]:
        score = each.score(safety)
        if score > best - margin:
            weights[each.move] = 1 - (best - score) / margin
        elif score == best and each.move in imported:
            weights[each.move] = 0.0
        else:
            break
    reason = Reason.IMPORTED if moves[0].move in imported else Reason.BEST
    return Choice(tuple(weights), reason, tuple(weights.values()))


def playable(stats: PositionStats, weighting: Weighting) -> list[MoveEstimate]:
    """Thinking, and each move that can bear on the choice at some safety."""
    found = estimate(stats, weighting)
    rivals, think = ranked(stats, weighting, found, 0.0), found.think
    # Between these ends the slack is linear in the safety, and the margin at most that.
    (_, slack_0), (margin, slack_1) = (variety(stats, weighting, found, end) for end in (0, 1))
    bars = [(think.value - slack_0, think.best_play - slack_1)]
    bars += [(each.value - NARROW_VARIETY, each.best_play - margin) for each in rivals]
    first = max(found.moves, key=_PRIOR, default=None)
    return [think, *(each for each in rivals if each is first or _can_clear(each, bars))]


def _can_clear(move: MoveEstimate, bars: list[tuple[float, float]]) -> bool:
    """Whether at one safety it reaches all these scores, each given for safety 0 and 1."""
    low, high = 0.0, 1.0
    for bar_0, bar_1 in bars:
        at_0, at_1 = move.value - bar_0, move.best_play - bar_1
        if at_0 < 0 and at_1 < 0:
            return False
        if at_0 < 0:
            low = max(low, at_0 / (at_0 - at_1))
        elif at_1 < 0:
            high = min(high, at_0 / (at_0 - at_1))
    return low <= high


def _forced(stats: PositionStats, weighting: Weighting) -> Choice | None:
    steering = weighting.steering
    if (pinned := steering.pinned(stats.key)) is not None:
        return Choice((pinned,), Reason.PINNED)
    if weighting.settings.ruleset.counted:
        return None
    wins = [move for move in stats.edges if stats.after(move).proof == stats.to_move]
    wins = [move for move in wins if move not in steering.banned(stats.key)]
    return Choice(_by_games(stats, weighting, wins)[:1], Reason.PROVEN) if wins else None


def _own_move_is_closed(stats: PositionStats, weighting: Weighting, found: Estimate) -> bool:
    """Left to think, the engine might play a move that is banned or proven to lose."""
    own = [move for move, edge in stats.edges.items() if edge.tally.own]
    own += [each.move for each in found.moves if each.support >= found.think.support]
    return not weighting.closed_moves(stats).isdisjoint(own)


def _own_move_does_worse(
    stats: PositionStats, found: Estimate, best: MoveEstimate, safety: float
) -> bool:
    """Left to think, the engine mostly plays one move, which its games have put below the best."""
    own = {move: edge.tally.own for move, edge in stats.edges.items()}
    return any(
        own.get(each.move, 0) > max(1, sum(own.values()) / 2)
        and each.value < each.prior + found.shift
        and each.score(safety) < best.score(safety)
        for each in found.moves
    )


def _by_games(stats: PositionStats, weighting: Weighting, moves: list[int]) -> Line:
    """Most played first. Ties go to the lower point as the position's own line names it."""
    ranks = {move: (-stats.tally(move).all_games, -stats.tally(move).all_wins) for move in moves}
    if len(set(ranks.values())) == len(moves):
        return tuple(sorted(moves, key=ranks.__getitem__))
    settings = weighting.settings
    onto = settings.position(settings.canonical(stats.line)).canonical()[1]
    return tuple(sorted(moves, key=lambda m: (ranks[m], min(preimage(s, m) for s in onto))))


def _most_played(stats: PositionStats, weighting: Weighting, least: int) -> Choice:
    if forced := _forced(stats, weighting):
        return forced
    closed = weighting.closed_moves(stats)
    played = [m for m in stats.edges if stats.tally(m).all_games >= least and m not in closed]
    if played:
        return Choice(_by_games(stats, weighting, played)[:1], Reason.MOST_PLAYED)
    onward = weighting.steering.towards_pins(stats.key)
    return Choice((onward[0],), Reason.TOWARDS_PIN) if onward else Choice((), Reason.FEW_GAMES)


@dataclass
class Chooser(Playable):
    """Everything that plays, exports or shows a book asks one of these, so they all agree."""

    book: BookReader
    #: If given, plainly the most-played move with at least this many games.
    min_games: int | None = None
    #: Whether the target format can hold a move.
    holds: Callable[[Position, int], bool] = lambda _, move: move != PASS
    #: Whether to vary among equally good moves even at safety 0.
    vary: bool = False
    safety: float = DEFAULT_SAFETY

    @property
    def settings(self) -> Settings:
        return self.book.settings

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.settings.ruleset)

    def choice(self, here: Oriented, stats: PositionStats, reach: int = 0) -> Choice:
        """With actual moves. An ending with at most `reach` playable points is solved."""
        weighting, position = self.book.weighting, here.position
        if position.passes:
            # A key does not say that the last move was a pass, after which a pass ends the game.
            return Choice((), Reason.THINK)
        if self.min_games:
            choice = _most_played(stats, weighting, self.min_games)
        else:
            choice = choose(stats, weighting, self.safety, vary=self.vary)
        solvable = reach and choice.reason not in (Reason.PINNED, Reason.PROVEN)
        if solvable and (winning := self._winning_move(here, reach)) is not None:
            return Choice((winning,), Reason.PROVEN)
        if not choice.moves:
            return choice
        moves = tuple(map(here.actual, choice.moves))
        if all(self.holds(position, move) for move in moves):
            return Choice(moves, choice.reason, choice.weights)
        pairs = zip(moves, choice.weights, strict=False)
        held = {move: weight for move, weight in pairs if self.holds(position, move)}
        if not held or (moves[0] not in held and choice.reason != Reason.IMPORTED):
            return Choice((), Reason.CANNOT_HOLD)
        return Choice(tuple(held), choice.reason, (1.0, *list(held.values())[1:]))

    def at(self, position: Position) -> Choice:
        return self.choice(Oriented.of(position), self.book.find(position))

    def _winning_move(self, here: Oriented, reach: int) -> int | None:
        """The log keeps only where a solved ending starts; its moves are found again."""
        solver, rules, grid = self.solver, self.settings.ruleset, self.settings.grid
        if not solver.in_reach(here.position, reach):
            return None
        # The solver's choice among several wins depends on the board's orientation.
        board = grid.images(here.position.board)[grid.symmetries.index(here.onto[0])]
        position = Position.of(grid, board, here.position.to_move)
        if solver.winner(position) != position.to_move:
            return None
        banned, turned = self.book.weighting.steering.banned(here.key), Oriented.of(position)
        for move in (solver.winning_move(position), *rules.legal_moves(position)):
            wins = solver.winner(rules.play(position, move)) == position.to_move
            if wins and turned.canonical(move) not in banned:
                return here.actual(turned.canonical(move))
        return None

    def in_game(self, game: Game) -> Choice:
        """Only the moves that the game's history allows."""
        here = Oriented.of(game.position)
        reach = MAX_REACH if self.last_proof(game.moves) == game.position.to_move else 0
        choice = self.choice(here, self.book.find(game.position), reach)
        legal = {move: share for move, share in choice.shares.items() if game.allows(move)}
        return Choice(tuple(legal), choice.reason, tuple(legal.values()))

    def weights(self, game: Game) -> Weights:
        choice = self.in_game(game)
        return dict(zip(choice.moves, choice.weights, strict=False))

    def last_proof(self, line: Sequence[int]) -> int | None:
        """The winner by the last recorded proof along the line, as far as that is legal."""
        if not self.solver.applies:
            return None
        rules, position, proof = self.settings.ruleset, self.settings.start, None
        for move in (*line, None):
            known = self.book.find(position).proof
            proof = proof if known is None else known
            if move is None or not rules.is_legal(position, move):
                break
            position = rules.play(position, move)
        return proof
