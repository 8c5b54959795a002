"""Choosing a suite of openings: plausible, even, distinct, and spread over the first moves.

Each opening is one walk down a tree of plausible moves. A position's moves take turns, so the
suite branches as early as it can, and so does any first part of it. A position is assessed only
when a walk arrives there.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from random import Random

from autobook.book.paths import Oriented
from autobook.book.records import best_first
from autobook.book.settings import Settings
from autobook.go.game import Game
from autobook.go.grid import PASS, Line
from autobook.go.position import Key
from autobook.openings.assessment import Assessment
from autobook.openings.options import OpeningsOptions

#: A plausible move has this much of the top move's weight, and loses at most so many points.
LEAST_WEIGHT, MOST_LOSS = 0.01, 1.5
#: The order of the turns is drawn with the moves' weights raised to this power.
FLATTENING = 0.6
#: How many points beyond the margin a line may stray at its start. It narrows to 0 at the end.
LEEWAY = 1.5
#: Without a value, a position needs this many games. A point of margin is this much of the score.
LEAST_GAMES, SCORE_PER_POINT = 8, 0.1

Assess = Callable[[Game], Assessment]


@dataclass
class _Node:
    game: Game
    assessment: Assessment
    #: In order of their turns: moves not yet tried, then positions that may hold more openings.
    branches: "deque[int | _Node]"


def openings(settings: Settings, assess: Assess, options: OpeningsOptions) -> Iterator[Line]:
    """Up to `count`. The order depends only on the answers of `assess` and on the seed."""
    tree = _Tree(settings, assess, options)
    return islice(iter(lambda: tree.next_below(tree.root), None), options.count)


def _plausible_moves(game: Game, assessment: Assessment) -> dict[int, float]:
    """As they lie on the board, best first."""
    here, weights = Oriented.of(game.position), assessment.moves
    least = LEAST_WEIGHT * max(weights.values(), default=0.0)
    moves = {here.actual(move): weights[move] for move in best_first(weights) if move != PASS}
    return {move: weight for move, weight in moves.items() if weight >= least and game.allows(move)}


class _Tree:
    def __init__(self, settings: Settings, assess: Assess, options: OpeningsOptions) -> None:
        self._assess, self._options = assess, options
        #: With the length of the line. The first order of moves to reach a position keeps it.
        self._reached: set[tuple[Key, int]] = set()
        start = settings.game()
        self.root = self._node(start, assess(start))
        # An unfair komi or a handicap has to be given back in the course of the line.
        self._leeway = max(LEEWAY, abs(self.root.assessment.lead or 0.0))

    def next_below(self, node: _Node) -> Line | None:
        while node.branches:
            branch = node.branches.popleft()
            child = branch if isinstance(branch, _Node) else self._follow(node, branch)
            if child is None:
                continue
            if len(child.game.moves) == self._options.length:
                if self._is_even(child):
                    return tuple(child.game.moves)
            elif line := self.next_below(child):
                node.branches.append(child)
                return line
        return None

    def _node(self, game: Game, assessment: Assessment) -> _Node:
        rng = Random(f"{self._options.seed} {game.position.key}")
        weights = _plausible_moves(game, assessment)
        order = sorted(weights, key=lambda move: rng.expovariate(weights[move] ** FLATTENING))
        return _Node(game, assessment, deque(order))

    def _follow(self, parent: _Node, move: int) -> _Node | None:
        """None if the move leads to nothing new, loses too much or strays too far from even."""
        game = parent.game.followed_by(move)
        place = game.position.key, len(game.moves)
        if game.finished or place in self._reached:
            return None
        assessment = self._assess(game)
        before, after = parent.assessment.lead, assessment.lead
        if after is not None:
            length, margin = self._options.length, self._options.margin
            if abs(after) > margin + self._leeway * (1 - len(game.moves) / length):
                return None
            # The two leads are for opposite players.
            if before is not None and before + after > MOST_LOSS:
                return None
        self._reached.add(place)
        return self._node(game, assessment)

    def _is_even(self, node: _Node) -> bool:
        margin, game, assessment = self._options.margin, node.game, node.assessment
        if assessment.lead is None:
            # Rounded, so that a score on the very limit counts for either player.
            distance = round(abs(assessment.score - 0.5) / SCORE_PER_POINT, 6)
            return assessment.games >= LEAST_GAMES and distance <= margin
        # One value is noisy where the position is sharp, so the best move has to confirm it.
        best = next(iter(_plausible_moves(game, assessment)), None)
        onward = None if best is None else self._assess(game.followed_by(best)).lead
        return onward is None or abs(onward) <= margin
