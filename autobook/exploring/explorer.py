"""Looks positions up in a book, and reports on them."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from autobook.book.paths import Oriented, positions_along
from autobook.exploring.position_report import MoveReport, PositionReport
from autobook.go.grid import BLACK, WHITE, Line
from autobook.go.position import Key, Position
from autobook.go.solver import MAX_REACH, QUICK_REACH
from autobook.model.backup import reply_chances
from autobook.model.estimate import estimate
from autobook.model.playing import Choice, Chooser, Reason
from autobook.model.stats import NO_EDGE, PositionStats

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
        advice, steering = weighting.advice(stats), weighting.steering
        proof, proofs = self._proofs(here, stats, solve, winner)
        choice = self._choice(here, stats, MAX_REACH if proof == mover else 0)
        if choice.reason == Reason.PROVEN:
            proofs[choice.moves[0]] = mover
        model, towards = reply_chances(stats, advice, weighting), steering.towards_orders(here.key)
        found = estimate(stats, weighting, {*proofs, *choice.moves, *towards, *model})
        rows, total = [], sum(each.support for each in found.moves) or 1
        for each in found.moves:
            move, edge = each.move, stats.edges.get(each.move, NO_EDGE)
            lead, tally = stats.after(move).lead, edge.tally
            row = MoveReport(
                here.symmetric_moves(move), move, mover, tally,
                distinct=edge.distinct(BLACK) + edge.distinct(WHITE),
                engine_distinct=edge.distinct(mover),
                habit=0.0,
                prior=each.support / total,
                score=min(1.0, max(0.0, each.score(chooser.safety))),
                exploration=found.deviation(each) / 4,
                competes=each.competes,
                lead=None if lead is None else 0.0 - lead,
                value=min(1.0, max(0.0, each.value)),
                length=each.length,
                replies=edge.asked + tally.replies + tally.real_replies,
                reply_chance=model.get(move, 0.0) if advice else None,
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
        author = weighting.author(stats) or ""
        return PositionReport(
            position, stats.total.all_games, rows, choice.reason, proof,
            self.settings.ruleset.finished(position), stats.total.games[mover], bool(advice),
            advice, weighting.sources.known.get(author), not weighting.is_misled,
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
        proofs = {move: stats.after(move).proof for move in stats.edges}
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
