"""Looks positions up in a book, and reports on them."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from autobook.book.paths import Oriented, positions_along
from autobook.exploring.position_report import MoveReport, PositionReport
from autobook.go.grid import BLACK, WHITE, Line
from autobook.go.position import Key, Position
from autobook.go.solver import MAX_REACH, QUICK_REACH
from autobook.model.choice import Choice, Reason, choose
from autobook.model.estimate import Estimator, own_moves
from autobook.model.playing import Chooser
from autobook.model.stats import NO_EDGE, PositionStats
from autobook.model.values import ReplyModel, chance, seen_replies

#: A move with nothing but a smaller prior is not shown.
LEAST_PRIOR = 0.005


class Explorer:
    def __init__(self, chooser: Chooser, in_flight: Iterable[Line] = ()) -> None:
        self.chooser, self.book, self.settings = chooser, chooser.book, chooser.settings
        self._in_flight: Counter[tuple[Key, int]] = Counter(
            (here.key, here.canonical(move))
            for line in in_flight
            for move, here in zip(line, positions_along(self.settings, line), strict=False)
        )

    def look(
        self, position: Position, *, solve: bool = False, winner: int | None = None
    ) -> PositionReport:
        """`solve` also settles every move of a small ending that no build has recorded.

        `winner` is for a position that is known to be proven, recorded or not.
        """
        chooser, weighting = self.chooser, self.book.weighting
        here, stats, mover = Oriented.of(position), self.book.find(position), position.to_move
        in_use, steering = weighting.advice_in_use(stats), weighting.steering
        advice = in_use or weighting.latest_advice(stats)
        estimator, habits = Estimator(stats, advice, bool(in_use), chooser.tuning), own_moves(stats)
        proof, proofs = self._proofs(here, stats, solve, winner)
        choice = self._choice(here, stats, MAX_REACH if proof == mover else 0)
        if choice.reason == Reason.PROVEN:
            proofs[choice.moves[0]] = mover
        valued = {each.move: each for each in choose(stats, weighting, in_use).candidates}
        model = ReplyModel.of(stats, advice, weighting).opponents if advice else None
        rows, replies, towards = [], seen_replies(stats), steering.towards_orders(here.key)
        for move in {*proofs, *estimator.prior, *choice.moves, *towards}:
            edge, belief = stats.edges.get(move, NO_EDGE), estimator.belief(move)
            candidate, outlook = valued.get(move), edge.outlook(mover)
            lead = edge.below.lead if edge.below else None
            log_odds = outlook.log_odds if outlook else None
            row = MoveReport(
                here.symmetric_moves(move), move, mover, edge.tally,
                distinct=sum(edge.results(side, mover)[0] for side in (BLACK, WHITE)),
                engine_distinct=edge.results(mover, mover)[0],
                habit=habits.get(move, 0.0),
                prior=estimator.prior.get(move, 0.0),
                score=chance(candidate.merit) if candidate else belief.mean,
                exploration=belief.deviation * chooser.tuning.exploration,
                competes=move in valued if valued else edge.tally.games[mover] > 0,
                lead=None if lead is None else 0.0 - lead,
                value=None if log_odds is None else chance(log_odds),
                length=1 + outlook.length if outlook and in_use else None,
                replies=replies.get(move, 0),
                reply_chance=None if model is None else model.get(move, 0.0),
                leads_on=edge.below is not None or move in towards,
                in_flight=self._in_flight[here.key, move],
                proof=proofs.get(move),
                picked=move in choice.moves[:1],
                alternative=move in choice.moves[1:],
                pinned=steering.pinned(here.key) == move,
                banned=move in steering.banned(here.key),
            )  # fmt: skip
            notable = row.games or row.replies or row.marks or row.in_flight or row.leads_on
            if notable or row.prior >= LEAST_PRIOR:
                rows.append(row)
        rows.sort(key=lambda row: (-row.games, not row.picked, -row.prior, row.move))
        author = next((each for each, given in stats.advice.items() if given is advice), "")
        return PositionReport(
            position, stats.total.all_games, rows, choice.reason, proof,
            self.settings.ruleset.finished(position), stats.total.games[mover], bool(valued),
            advice, weighting.sources.known.get(author), bool(in_use),
        )  # fmt: skip

    def _choice(self, here: Oriented, stats: PositionStats, reach: int) -> Choice:
        """With canonical moves."""
        choice = self.chooser.choice(here, stats, reach)
        return choice._replace(moves=tuple(map(here.canonical, choice.moves)))

    def _proofs(
        self, here: Oriented, stats: PositionStats, solve: bool, winner: int | None
    ) -> tuple[int | None, dict[int, int | None]]:
        """The winner here, and after each canonical move."""
        position, rules, solver = here.position, self.settings.ruleset, self.chooser.solver
        proof = winner if stats.proof is None else stats.proof
        proofs = {move: stats.proof_after(move) for move in stats.edges}
        if solve and solver.in_reach(position, QUICK_REACH):
            proof = solver.winner(position)
            for actual in rules.legal_moves(position):
                proofs[here.canonical(actual)] = solver.winner(rules.play(position, actual))
        elif proof == 1 - position.to_move:
            proofs |= dict.fromkeys(map(here.canonical, rules.legal_moves(position)), proof)
        return proof, proofs

    def follow(self, line: Line) -> PositionReport:
        """After these moves. Below a recorded proof it solves as far as the export does."""
        solver, winner = self.chooser.solver, None
        path = list(accumulate(line, self.settings.ruleset.play, initial=self.settings.start))
        if solver.in_reach(path[-1], MAX_REACH):
            *earlier, recorded = (self.book.find(position).proof for position in path)
            if recorded is None and any(proof is not None for proof in earlier):
                winner = solver.winner(path[-1])
        return self.look(path[-1], solve=True, winner=winner)

    def after(self, report: PositionReport, row: MoveReport) -> PositionReport:
        """As in the export, an ending is solved only below a proof."""
        position = self.settings.ruleset.play(report.position, row.move)
        return self.look(position, winner=row.proof)
