"""The figures that a book keeps about one position.

Moves are in the position's canonical orientation, and mirror images go by the least of them.
Every dict is kept in a fixed order, so that sums and ties do not depend on the records' order.
"""

import math

from msgspec import Struct, field

from autobook.book.analysis import Weights
from autobook.book.records import Counts, Played
from autobook.go.grid import BLACK, Line
from autobook.go.position import Key

#: Tallies are indexed by the engine's colour, or by this for other players' games.
OTHERS = 2
#: The kinds of game that bear on the engine's making a move: in its builds, in its real games, by
#: a former engine, and by other players.
SPARRING, REAL, FORMER, IMPORTED = GAME_KINDS = range(4)
#: A win rate with no score is read as a lead of this many points for each unit of log-odds.
POINTS_PER_LOG_ODDS = 5.0


def chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def log_odds(rate: float, limit: float = 0.0001) -> float:
    rate = min(1 - limit, max(limit, rate))
    return math.log(rate / (1 - rate))


class Tally(Struct, array_like=True, gc=False):
    """The games through one move."""

    games: list[int] = field(default_factory=lambda: [0, 0, 0])
    #: For the player who made the move.
    wins: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    #: Games with no known winner. They count as other players' games.
    undecided: int = 0
    #: How often the engine chose the move unforced, and how often its sparring and real opponents.
    own: int = 0
    replies: int = 0
    real_replies: int = 0
    #: By kind of game: those that are evidence for the engine's making the move, and their points.
    trials: list[int] = field(default_factory=lambda: [0, 0, 0, 0])
    points: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0, 0.0])

    @property
    def all_games(self) -> int:
        return sum(self.games)

    @property
    def all_wins(self) -> float:
        return sum(self.wins)

    @property
    def decided(self) -> int:
        return sum(self.games) - self.undecided

    def count(self, game: Played | Counts, ply: int, mover: int, former: bool) -> None:
        """Add a game whose move number `ply`, from 0, is this one, made by `mover`."""
        if isinstance(game, Counts):
            wins = game.black_wins if mover == BLACK else game.games - game.black_wins
            self.games[OTHERS] += game.games
            self.wins[OTHERS] += wins
            self._try(IMPORTED, game.games, wins)
            return
        share = game.share(mover)
        side = OTHERS if game.engine is None or share is None else game.engine
        self.games[side] += 1
        self.wins[side] += share or 0.0
        self.undecided += share is None
        if game.engine is None:
            # Many old records have no result, and their moves are still worth knowing.
            self._try(IMPORTED, 1, 0.5 if share is None else share)
        elif game.engine == mover:
            self.own += ply not in game.forced
            if share is not None:
                self._try(FORMER if former else REAL if game.real else SPARRING, 1, share)
        elif game.real:
            self.real_replies += 1
        else:
            self.replies += ply not in game.forced

    def _try(self, kind: int, games: int, points: float) -> None:
        self.trials[kind] += games
        self.points[kind] += points


#: Shared, so never counted into.
NO_GAMES = Tally()


class Advice(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One advisor's analysis of a position. Its values are for the player to move."""

    #: Best first.
    weights: Weights
    win_rate: float | None = None
    score: float | None = None
    effort: int = 0
    #: From a book that has its own search behind it: the win rate after each of that book's moves.
    rates: Weights | None = None

    @property
    def lead(self) -> float | None:
        """In points. A score comes first, because win rates saturate, unless moves go by rates."""
        if self.win_rate is None or (self.score is not None and not self.rates):
            return self.score
        return POINTS_PER_LOG_ODDS * log_odds(self.win_rate, 0.0001 if self.rates else 0.01)


class Outlook(Struct, frozen=True, array_like=True, gc=False):
    """What the advisor's values below a position promise the engine, as one colour."""

    #: Its lead in points against the opponents that the book knows, and against best play.
    expected: float
    best_play: float
    #: The expected number of book moves still to come.
    length: float


class Summary(Struct, frozen=True, array_like=True, gc=False):
    """What a position passes up to the moves that lead to it. Pairs go by the engine's colour."""

    #: The engine's games that differ within the book's depth.
    distinct: tuple[int, ...] = (0, 0)
    #: The winner under perfect play.
    proof: int | None = None
    #: The advisor's own value, for the player to move. Without it an outlook has only its length.
    lead: float | None = None
    #: The visits of all analyses here and below, to two digits.
    effort: float = 0.0
    #: Empty until an advisor has analysed the position.
    outlooks: tuple[Outlook, ...] = ()


BLANK = Summary()


class Edge(Struct, array_like=True, omit_defaults=True, gc=False):
    #: None if only one game has reached the next position, or it leads back up the graph.
    below: Summary | None = None
    #: How often an opponent gave this reply when asked outside a game.
    asked: int = 0
    counted: Tally | None = None
    #: Whether a record other than a game has this move in its line. Only then do the advisor's
    #: values pass up it, or a lost game could raise its own move by transposing.
    linked: bool = False

    @property
    def tally(self) -> Tally:
        return self.counted or NO_GAMES

    def distinct(self, engine: int) -> int:
        """Games with the engine as that colour that differ within the book's depth."""
        below = self.below.distinct[engine] if self.below else 0
        return min(self.tally.games[engine], below or 1)


NO_EDGE = Edge()


class PositionStats(Struct, array_like=True, omit_defaults=True, gc=False):
    key: Key
    to_move: int
    #: The shortest line that is known to reach it, in the orientation of its record.
    line: Line = ()
    #: The keys of the positions that lead here, each with the move.
    parents: list[tuple[Key, int]] = field(default_factory=list)
    summary: Summary = BLANK
    #: By advisor.
    advice: dict[str, Advice] = field(default_factory=dict)
    edges: dict[int, Edge] = field(default_factory=dict)
    #: Its wins are those of the player who is not to move.
    counted: Tally | None = None
    #: Candidates from anyone but an advisor, by kind.
    suggestions: dict[str, Weights] = field(default_factory=dict)
    proof: int | None = None

    @property
    def total(self) -> Tally:
        return self.counted or NO_GAMES

    def tally(self, move: int) -> Tally:
        return self.edges.get(move, NO_EDGE).tally

    def after(self, move: int) -> Summary:
        return self.edges.get(move, NO_EDGE).below or BLANK

    def edge(self, move: int) -> Edge:
        """Made if it is new."""
        if move not in self.edges:
            self.edges = dict(sorted([*self.edges.items(), (move, Edge())]))
        return self.edges[move]

    def suggest(self, kind: str, weights: Weights) -> None:
        # A maximum, unlike the latest or a float sum, is the same in any order.
        known = self.suggestions.get(kind, {})
        moves = sorted({*known, *weights})
        merged = {move: max(known.get(move, 0.0), weights.get(move, 0.0)) for move in moves}
        self.suggestions = dict(sorted({**self.suggestions, kind: merged}.items()))

    def advise(self, advisor: str, advice: Advice) -> None:
        """Of two analyses by one advisor the one with more effort stands, in any order."""

        def fullness(each: Advice) -> tuple[object, ...]:
            return each.lead is not None, each.effort, len(each.weights), repr(each)

        if known := self.advice.get(advisor):
            advice = max(known, advice, key=fullness)
        self.advice = dict(sorted({**self.advice, advisor: advice}.items()))
