"""Choosing a suite of openings: plausible, even, distinct, and spread over the first moves.

Each opening is one walk down a tree of plausible moves. A position's moves take turns, so the
suite branches as early as it can, and so does any first part of it. A position is assessed only
when a walk arrives there.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import NamedTuple

from autobook.book.analysis import Weights
from autobook.book.paths import Oriented
from autobook.book.records import Opinion, best_first
from autobook.book.settings import Settings
from autobook.go.game import Game
from autobook.go.grid import BLACK, PASS, WHITE, Line
from autobook.go.position import Key, Position
from autobook.model.graph import BookReader
from autobook.model.stats import OTHERS, Advice, PositionStats
from autobook.openings.options import OpeningsOptions

#: A move that was played less often says nothing about anyone's habits.
FEW_GAMES = 2

#: A plausible move has this much of the top move's weight, and loses at most so many points.
LEAST_WEIGHT, MOST_LOSS = 0.01, 1.5
#: The order of the turns is drawn with the moves' weights raised to this power.
FLATTENING = 0.6
#: How many points beyond the margin a line may stray at its start. It narrows to 0 at the end.
LEEWAY = 1.5
#: Without a value, a position needs this many games. A point of margin is this much of the score.
LEAST_GAMES, SCORE_PER_POINT = 8, 0.1


class Assessment(NamedTuple):
    """Figures are for the player to move."""

    #: By canonical move: its share of the advisor's weights or of the games, whichever is more.
    moves: Weights
    #: The advisor's value, in points.
    lead: float | None = None
    #: Distinct games with a known result, and the score in them between equal players.
    games: int = 0
    score: float = 0.5


class Assessor:
    """Reads the book's figures, and the answers that advisors gave for earlier suites."""

    def __init__(self, book: BookReader, answers: Iterable[Opinion]) -> None:
        self._book = book
        self._answers: dict[str, dict[Key, Advice]] = {}
        # Copies of a book hold the same records in different orders.
        for answer in sorted(answers, key=lambda each: each.id):
            self.add(answer)
        start = book.find(book.settings.start)
        rates = [_engine_rate(start, side) for side in (BLACK, WHITE) if start.total.games[side]]
        #: What the book's engine scores from an even position.
        self._strength = sum(rates) / len(rates) if rates else 0.5

    def add(self, answer: Opinion) -> None:
        here = Oriented.of(self._book.settings.position(answer.moves))
        advice = Advice(here.pooled(answer.weights), answer.win_rate, answer.score, answer.effort)
        self._answers.setdefault(answer.source, {})[here.key] = advice

    def by_anyone(self, position: Position) -> Assessment:
        """Prefers the advisor that has given the most answers, and then the book's own."""
        stats = self._book.find(position)
        ranked = sorted(self._answers, key=lambda source: (-len(self._answers[source]), source))
        given = (self._answers[source].get(stats.key) for source in ranked)
        advice = next(filter(None, given), None) or self._book.weighting.advice(stats)
        return self._assessment(stats, advice)

    def by_one(self, position: Position, for_suites: str, as_advisor: str) -> Assessment | None:
        """One engine's, which has these two source ids. None if it has not been asked."""
        stats = self._book.find(position)
        answers: Mapping[Key, Advice] = self._answers.get(for_suites, {})
        advice = answers.get(stats.key) or stats.advice.get(as_advisor)
        return self._assessment(stats, advice) if advice else None

    def _assessment(self, stats: PositionStats, advice: Advice | None) -> Assessment:
        if stats.proof is not None:
            return Assessment({})
        weights = advice.weights if advice else {}
        total = sum(weights.values())
        moves = {move: weight / total for move, weight in weights.items()}
        for move, edge in stats.edges.items():
            if (games := edge.tally.all_games) >= FEW_GAMES:
                moves[move] = max(moves.get(move, 0.0), games / stats.total.all_games)
        return Assessment(moves, advice.lead if advice else None, *self._results(stats))

    def _results(self, stats: PositionStats) -> tuple[int, float]:
        total, summary = stats.total, stats.summary
        games = total.games[OTHERS] - total.undecided
        # The tally's wins are those of the player who has just moved.
        surplus = games / 2 - total.wins[OTHERS]
        for engine in (BLACK, WHITE):
            gained = summary.distinct[engine] * (_engine_rate(stats, engine) - self._strength)
            surplus += gained if engine == stats.to_move else -gained
            games += summary.distinct[engine]
        return games, 0.5 + surplus / games if games else 0.5


def _engine_rate(stats: PositionStats, engine: int) -> float:
    rate = stats.total.wins[engine] / max(1, stats.total.games[engine])
    return 1 - rate if engine == stats.to_move else rate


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
