"""What a book knows of a position that bears on its place in a suite of openings."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from autobook.book.analysis import Weights
from autobook.book.paths import Oriented
from autobook.book.records import Opinion
from autobook.go.grid import BLACK, WHITE
from autobook.go.position import Key, Position
from autobook.model.graph import BookReader
from autobook.model.stats import OTHERS, Advice, PositionStats

#: A move that was played less often says nothing about anyone's habits.
FEW_GAMES = 2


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
