"""The figures about one position, which the table, the graph, the page and SGF all show."""

from dataclasses import dataclass
from typing import NamedTuple

from autobook.book.records import Source
from autobook.go.grid import BLACK, WHITE
from autobook.go.position import Position
from autobook.model.playing import Reason
from autobook.model.stats import Advice, Tally
from autobook.rating.scores import Estimate, wilson


@dataclass
class MoveReport:
    """Wins, rates and values are for the player who makes the move."""

    #: The move, and then its mirror images.
    symmetric_moves: list[int]
    #: The same move in the position's canonical orientation.
    canonical: int
    mover: int
    tally: Tally
    #: Games of the book's engine, as either colour, that differ.
    distinct: int
    #: The same, of those in which the engine made the move.
    engine_distinct: int
    #: How often the engine plays it when left alone.
    habit: float
    prior: float
    #: By which the search and the export rank the move for the engine, and how widely it samples.
    score: float
    exploration: float
    #: Whether the score is one of those that the book compares here.
    competes: bool
    #: The advisor's own value of the next position, in points.
    lead: float | None
    #: The engine's chance of winning with the preparation behind the move, and its book moves.
    value: float | None
    length: float | None
    #: How often opponents have chosen the move, and the chance that they will.
    replies: int
    reply_chance: float | None
    #: Whether the book knows more of the next position than one game.
    leads_on: bool
    in_flight: int
    proof: int | None
    picked: bool
    #: A further move of an imported fbook, which the export keeps.
    alternative: bool
    pinned: bool
    banned: bool

    @property
    def move(self) -> int:
        return self.symmetric_moves[0]

    @property
    def games(self) -> int:
        return self.tally.all_games

    @property
    def engine_games(self) -> int:
        return self.tally.games[self.mover]

    @property
    def engine_rate(self) -> float | None:
        return self.tally.wins[self.mover] / self.engine_games if self.engine_games else None

    @property
    def is_open(self) -> bool:
        return not self.banned and self.proof != 1 - self.mover

    @property
    def rate(self) -> Estimate | None:
        tally = self.tally
        if not tally.decided:
            return None
        repeats = tally.games[BLACK] + tally.games[WHITE] - self.distinct
        return wilson(tally.all_wins / tally.decided, tally.decided - repeats)

    @property
    def marks(self) -> list[str]:
        proof = "proven win" if self.proof == self.mover else "proven loss"
        flags = {"book move": self.picked, "alternative": self.alternative}
        flags |= {"pinned": self.pinned, "banned": self.banned}
        return [name for name, on in (flags | {proof: self.proof is not None}).items() if on]


class PositionReport(NamedTuple):
    position: Position
    games: int
    #: Most played first, in the position's own orientation.
    rows: list[MoveReport]
    reason: Reason
    proof: int | None
    finished: bool
    #: Games in which the book's engine was the player to move.
    engine_games: int
    #: Whether the advisor's values rank the moves.
    by_values: bool
    advice: Advice | None
    advisor: Source | None
    advice_in_use: bool

    @property
    def pick(self) -> MoveReport | None:
        return next((row for row in self.rows if row.picked), None)

    @property
    def main(self) -> MoveReport | None:
        """The book's move, or else the most played."""
        return self.pick or next((row for row in self.rows if row.games and not row.banned), None)

    @property
    def is_blank(self) -> bool:
        return not (self.rows or self.games or self.advice) and self.proof is None

    @property
    def ranked(self) -> list[MoveReport]:
        """The book's move, then by score or else by games. The same in every orientation."""

        def rank(row: MoveReport) -> tuple[float, ...]:
            figures: tuple[float, ...] = row.games, row.replies, row.prior
            if self.by_values:
                figures = row.score if row.competes else 0.0, row.value or 0.0, *figures
            return not row.picked, *(-figure for figure in figures), row.canonical

        return sorted(self.rows, key=rank)
