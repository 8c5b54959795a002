"""The figures about one position, which the table, the graph, the page and SGF all show."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from autobook.book.choice import Reason, choose
from autobook.book.estimate import Estimator
from autobook.book.paths import Oriented, positions_along
from autobook.book.records import Source
from autobook.book.stats import NO_EDGE, Advice, Tally
from autobook.book.values import ReplyModel, chance, seen_replies
from autobook.go.grid import BLACK, WHITE, Line
from autobook.go.position import Key, Position
from autobook.go.solver import QUICK_REACH
from autobook.matches.rating import Estimate, wilson
from autobook.search.playing import Chooser

#: A move with nothing but a smaller prior is not shown.
LEAST_PRIOR = 0.005


@dataclass
class MoveReport:
    """Wins, rates and values are for the player who makes the move."""

    #: The move, and then its mirror images.
    symmetric_moves: list[int]
    mover: int
    tally: Tally
    #: Games of the book's engine, as either colour, that differ.
    distinct: int
    prior: float
    #: By which the search and the export rank the move for the engine, and how widely it samples.
    score: float
    exploration: float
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
    pinned: bool
    banned: bool

    @property
    def move(self) -> int:
        return self.symmetric_moves[0]

    @property
    def games(self) -> int:
        return self.tally.all_games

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
        flags = {"book move": self.picked, "pinned": self.pinned, "banned": self.banned}
        return [name for name, on in (flags | {proof: self.proof is not None}).items() if on]


class PositionReport(NamedTuple):
    position: Position
    games: int
    #: Most played first, in the position's own orientation.
    rows: list[MoveReport]
    reason: Reason
    proof: int | None
    finished: bool
    #: Whether the rows' scores rest on anything: games of the engine, or values.
    has_estimates: bool
    advice: Advice | None
    advisor: Source | None
    advice_in_use: bool

    @property
    def main(self) -> MoveReport | None:
        """The book's move, or else the most played."""
        picked = (row for row in self.rows if row.picked)
        return next(picked, next((row for row in self.rows if row.games and not row.banned), None))


class Explorer:
    def __init__(self, chooser: Chooser, in_flight: Iterable[Line] = ()) -> None:
        self.chooser, self.book, self.settings = chooser, chooser.book, chooser.settings
        self._in_flight: Counter[tuple[Key, int]] = Counter(
            (here.key, here.canonical(move))
            for line in in_flight
            for move, here in zip(line, positions_along(self.settings, line), strict=False)
        )

    def look(self, position: Position, *, solve: bool = False) -> PositionReport:
        """`solve` also settles every move of a small ending that no build has recorded."""
        chooser, weighting, rules = self.chooser, self.book.weighting, self.settings.ruleset
        here, stats, mover = Oriented.of(position), self.book.find(position), position.to_move
        in_use, steering = weighting.advice_in_use(stats), weighting.steering
        advice = in_use or weighting.latest_advice(stats)
        estimator = Estimator(stats, advice, bool(in_use), chooser.tuning)
        choice = chooser.choice(here, stats, QUICK_REACH if solve else 0)
        picked = [here.canonical(move) for move in choice.moves[:1]]
        valued = {each.move: each for each in choose(stats, weighting, in_use).candidates}
        model = ReplyModel.of(stats, advice, weighting).opponents if advice else None
        proof, proofs = stats.proof, {move: stats.proof_after(move) for move in stats.edges}
        if solve and chooser.solver.in_reach(position, QUICK_REACH):
            proof = chooser.solver.winner(position)
            for actual in rules.legal_moves(position):
                proofs[here.canonical(actual)] = chooser.solver.winner(rules.play(position, actual))
        rows, replies, towards = [], seen_replies(stats), steering.towards_orders(here.key)
        for move in {*proofs, *estimator.prior, *picked, *towards}:
            edge, belief = stats.edges.get(move, NO_EDGE), estimator.belief(move)
            candidate, outlook = valued.get(move), edge.outlook(mover)
            lead = edge.below.lead if edge.below else None
            log_odds = outlook.log_odds if outlook else None
            row = MoveReport(
                here.symmetric_moves(move), mover, edge.tally,
                distinct=sum(edge.results(side, mover)[0] for side in (BLACK, WHITE)),
                prior=estimator.prior.get(move, 0.0),
                score=chance(candidate.merit) if candidate else belief.mean,
                exploration=belief.deviation * chooser.tuning.exploration,
                lead=None if lead is None else 0.0 - lead,
                value=None if log_odds is None else chance(log_odds),
                length=1 + outlook.length if outlook and in_use else None,
                replies=replies.get(move, 0),
                reply_chance=None if model is None else model.get(move, 0.0),
                leads_on=edge.below is not None or move in towards,
                in_flight=self._in_flight[here.key, move],
                proof=proofs.get(move),
                picked=move in picked,
                pinned=steering.pinned(here.key) == move,
                banned=move in steering.banned(here.key),
            )  # fmt: skip
            notable = row.games or row.replies or row.marks or row.in_flight or row.leads_on
            if notable or row.prior >= LEAST_PRIOR:
                rows.append(row)
        rows.sort(key=lambda row: (-row.games, not row.picked, -row.prior, row.move))
        author = next((each for each, given in stats.advice.items() if given is advice), "")
        return PositionReport(
            position, stats.total.all_games, rows, choice.reason, proof, rules.finished(position),
            bool(valued or stats.total.games[mover]), advice, weighting.sources.known.get(author),
            bool(in_use),
        )  # fmt: skip

    def after(self, report: PositionReport, row: MoveReport) -> PositionReport:
        return self.look(self.settings.ruleset.play(report.position, row.move))
