"""The figures that a book keeps about one position.

Moves are in the position's canonical orientation, and mirror images go by the least of them.
Every dict is kept in a fixed order, so that sums and ties do not depend on the records' order.
"""

import math
from collections.abc import Collection

from msgspec import Struct, field

from autobook.book.analysis import Weights
from autobook.book.records import Counts, Played
from autobook.go.grid import BLACK, Line
from autobook.go.position import Key

#: Tallies are indexed by the engine's colour, or by this for other players' games.
OTHERS = 2
#: A win rate with no score is read as a lead of this many points for each unit of log-odds.
POINTS_PER_LOG_ODDS = 5.0


class RealGames(Struct, array_like=True, gc=False):
    """The games through one move that the engine played outside a build, by its colour."""

    games: list[int] = field(default_factory=lambda: [0, 0])
    #: The rest are of the present engine only.
    own: list[int] = field(default_factory=lambda: [0, 0])
    #: An unknown result counts as a draw. A GTP session hears of its own resignations but not of
    #: the opponent's, so the known results alone would look like a run of losses.
    points: list[float] = field(default_factory=lambda: [0.0, 0.0])
    decided: list[int] = field(default_factory=lambda: [0, 0])

    def count(self, game: Played, engine: int, inherited: bool) -> None:
        self.games[engine] += 1
        if not inherited:
            share = game.share(engine)
            self.own[engine] += 1
            self.points[engine] += 0.5 if share is None else share
            self.decided[engine] += share is not None


class Tally(Struct, array_like=True, gc=False):
    """The games through one move."""

    games: list[int] = field(default_factory=lambda: [0, 0, 0])
    #: For the player who made the move.
    wins: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    #: Games in which the player chose the move unforced. A real opponent's are under `real`.
    free: list[int] = field(default_factory=lambda: [0, 0])
    #: Games with no known winner. They count as other players' games.
    undecided: int = 0
    #: The rest are about games in which the book's engine made the move.
    inherited_games: int = 0
    inherited_wins: float = 0.0
    #: Games that had a forecast further down the line, and their results less those forecasts.
    forecast_games: int = 0
    surplus_thousandths: int = 0
    #: Games in which the move was played as an advisor's first choice.
    advised: int = 0
    real: RealGames | None = None

    @property
    def all_games(self) -> int:
        return sum(self.games)

    @property
    def all_wins(self) -> float:
        return sum(self.wins)

    @property
    def decided(self) -> int:
        return sum(self.games) - self.undecided

    def count(self, game: Played | Counts, ply: int, mover: int, inherited: bool) -> None:
        """Add a game whose move number `ply`, from 0, is this one, made by `mover`."""
        if isinstance(game, Counts):
            self.games[OTHERS] += game.games
            self.wins[OTHERS] += game.black_wins if mover == BLACK else game.games - game.black_wins
            return
        share = game.share(mover)
        side = OTHERS if game.engine is None or share is None else game.engine
        self.games[side] += 1
        if game.real and game.engine is not None:
            self.real = self.real or RealGames()
            self.real.count(game, game.engine, inherited)
        if side != OTHERS and ply not in game.forced and (side == mover or not game.real):
            self.free[side] += 1
        elif ply in game.advised:
            self.advised += 1
        if share is None:
            self.undecided += 1
            return
        self.wins[side] += share
        if side == mover and inherited:
            self.inherited_games += 1
            self.inherited_wins += share
        elif side == mover and game.forecast and ply < game.forecast.ply:
            self.forecast_games += 1
            self.surplus_thousandths += round(1000 * (share - game.forecast.chance))


#: Shared, so never counted into.
NO_GAMES = Tally()


class Advice(Struct, frozen=True, array_like=True, gc=False):
    """One advisor's analysis of a position."""

    #: Best first.
    weights: Weights
    #: For the player to move.
    win_rate: float | None = None
    score: float | None = None
    effort: int = 0

    @property
    def lead(self) -> float | None:
        """In points, for the player to move. Scores come first, because win rates saturate."""
        if self.score is not None or self.win_rate is None:
            return self.score
        rate = min(0.99, max(0.01, self.win_rate))
        return POINTS_PER_LOG_ODDS * math.log(rate / (1 - rate))


class Outlook(Struct, frozen=True, array_like=True, gc=False):
    """What preparation below a position promises the book's engine, as one colour."""

    #: Of a win. None if the advisor gives no values.
    log_odds: float | None
    #: The expected number of book moves still to come.
    length: float
    #: For each `Aim`, minus the log of the chance of reaching the next question to ask.
    costs: tuple[float, ...]


class Exposure(Struct, frozen=True, array_like=True, gc=False):
    """The real games that the book's present moves would allow again, for one colour."""

    games: int = 0
    points: float = 0.0
    #: The most times that any one of them was lost, less the times that it was won.
    repeats: int = 0


NO_EXPOSURE = Exposure()


class Summary(Struct, frozen=True, array_like=True, gc=False):
    """What a position passes up to the moves that lead to it. Pairs go by the engine's colour."""

    #: Games that differ within the book's depth. Repeats are not evidence.
    distinct: tuple[int, ...] = (0, 0)
    #: The engine's win rate over those games.
    rates: tuple[float, ...] = (0.0, 0.0)
    #: The winner under perfect play.
    proof: int | None = None
    #: The advisor's own value, in points for the player to move.
    lead: float | None = None
    #: Empty until an advisor has analysed the position.
    outlooks: tuple[Outlook, ...] = ()
    #: Empty until a real game has come here.
    exposures: tuple[Exposure, ...] = ()


class Edge(Struct, array_like=True, omit_defaults=True, gc=False):
    #: None if only one game has reached the next position, or it leads back up the graph.
    below: Summary | None = None
    #: How often an opponent gave this reply when asked outside a game.
    asked: int = 0
    counted: Tally | None = None

    @property
    def tally(self) -> Tally:
        return self.counted or NO_GAMES

    def outlook(self, side: int) -> Outlook | None:
        below = self.below
        return below.outlooks[side] if below and below.outlooks else None

    def results(self, engine: int, mover: int) -> tuple[int, float]:
        """Distinct games with the engine as that colour, and its win rate over them."""
        tally = self.tally
        games = tally.games[engine]
        if not games:
            return 0, 0.0
        if self.below and self.below.distinct[engine]:
            return min(games, self.below.distinct[engine]), self.below.rates[engine]
        rate = tally.wins[engine] / games
        return 1, rate if engine == mover else 1 - rate


NO_EDGE = Edge()


class PositionStats(Struct, array_like=True, omit_defaults=True, gc=False):
    key: Key
    to_move: int
    #: The shortest line that is known to reach it, in the orientation of its record.
    line: Line = ()
    #: The keys of the positions that lead here, each with the move.
    parents: list[tuple[Key, int]] = field(default_factory=list)
    summary: Summary = Summary()
    #: By advisor.
    advice: dict[str, Advice] = field(default_factory=dict)
    edges: dict[int, Edge] = field(default_factory=dict)
    #: Its wins are those of the player who is not to move.
    counted: Tally | None = None
    #: Candidates from anyone but an advisor, by kind.
    opinions: dict[str, Weights] = field(default_factory=dict)
    proof: int | None = None

    @property
    def total(self) -> Tally:
        return self.counted or NO_GAMES

    def tally(self, move: int) -> Tally:
        return self.edges.get(move, NO_EDGE).tally

    def proof_after(self, move: int) -> int | None:
        below = self.edges.get(move, NO_EDGE).below
        return below.proof if below else None

    def moves_with_games(self, side: int) -> Collection[int]:
        return [move for move, edge in self.edges.items() if edge.tally.games[side]]

    def edge(self, move: int) -> Edge:
        """Made if it is new."""
        if move not in self.edges:
            self.edges = dict(sorted([*self.edges.items(), (move, Edge())]))
        return self.edges[move]

    def suggest(self, kind: str, weights: Weights) -> None:
        # A maximum, unlike the latest or a float sum, is the same in any order.
        known = self.opinions.get(kind, {})
        moves = sorted({*known, *weights})
        merged = {move: max(known.get(move, 0.0), weights.get(move, 0.0)) for move in moves}
        self.opinions = dict(sorted({**self.opinions, kind: merged}.items()))

    def advise(self, advisor: str, advice: Advice) -> None:
        """Of two analyses by one advisor the fuller stands, in any order."""

        def fullness(each: Advice) -> tuple[object, ...]:
            return each.effort, len(each.weights), repr(each)

        if known := self.advice.get(advisor):
            advice = max(known, advice, key=fullness)
        self.advice = dict(sorted({**self.advice, advisor: advice}.items()))
