"""The one report on a position, which `show`, the page, the graph, SGF and the GUIs all draw."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autobook.book.paths import Oriented, positions_along
from autobook.book.records import Source
from autobook.errors import IllegalMoveError
from autobook.go.game import Game
from autobook.go.grid import BLACK, PASS, WHITE, Line
from autobook.go.position import Key, Position
from autobook.go.solver import MAX_REACH, QUICK_REACH
from autobook.model.backup import reply_chances
from autobook.model.estimate import Estimate, MoveEstimate, estimate
from autobook.model.lines import main_line
from autobook.model.playing import Choice, Chooser, Reason, choose
from autobook.model.stats import NO_EDGE, PositionStats, Tally

#: A move that has nothing but a smaller share of the support is left out.
LEAST_SUPPORT = 0.005
#: The most moves in a main line.
MAIN_LINE = 8


def clamped(chance: float) -> float:
    """The games' shift can take a value a little outside 0 to 1."""
    return min(1.0, max(0.0, chance))


@dataclass(eq=False)
class MoveReport:
    """Its figures are for the player who makes the move. None of them depends on safety."""

    #: The move as it lies on the board, and then its mirror images.
    symmetric_moves: list[int]
    mover: int
    estimate: MoveEstimate
    tally: Tally
    #: Games of the book's engine, as either colour, that differ.
    distinct: int
    #: Its share of the support that the advisor, the engine and imports give to all moves.
    support: float
    #: The advisor's own value of the next position, in points, and its visits there and below.
    lead: float | None
    visits: int
    #: How often opponents have chosen the move, and the chance that they will.
    replies: int
    reply_chance: float | None
    #: Whether the book knows more of the next position than one game.
    leads_on: bool
    in_play: int
    proof: int | None
    pinned: bool
    banned: bool
    #: Whether the book compares its score with the others'.
    competes: bool

    @property
    def move(self) -> int:
        return self.symmetric_moves[0]

    @property
    def canonical(self) -> int:
        return self.estimate.move

    @property
    def value(self) -> float:
        return clamped(self.estimate.value)

    @property
    def games(self) -> int:
        return self.tally.all_games

    @property
    def marks(self) -> list[str]:
        proof = "proven win" if self.proof == self.mover else "proven loss"
        flags = {"pinned": self.pinned, "banned": self.banned, proof: self.proof is not None}
        return [name for name, is_on in flags.items() if is_on]


class PositionReport(NamedTuple):
    here: Oriented
    stats: PositionStats
    estimate: Estimate
    advisor: Source | None
    #: Most played first.
    rows: list[MoveReport]
    #: The winner under perfect play, and that of the last recorded proof on the way here.
    proof: int | None
    recorded_proof: int | None
    finished: bool
    safety: float
    #: With canonical moves.
    choice: Choice

    @property
    def position(self) -> Position:
        return self.here.position

    @property
    def games(self) -> int:
        return self.stats.total.all_games

    @property
    def reason(self) -> Reason:
        return self.choice.reason

    @property
    def is_blank(self) -> bool:
        return not (self.rows or self.games or self.estimate.advice) and self.proof is None

    def score(self, move: MoveEstimate) -> float:
        return clamped(move.score(self.safety))

    def share(self, row: MoveReport) -> float | None:
        """How often the book plays it. An imported book's further move has 0."""
        return self.choice.shares[row.canonical] if row.canonical in self.choice.moves else None

    def _row(self, move: int) -> MoveReport | None:
        return next((row for row in self.rows if row.canonical == move), None)

    @property
    def pick(self) -> MoveReport | None:
        return self._row(self.choice.moves[0]) if self.choice.moves else None

    @property
    def main(self) -> MoveReport | None:
        """The book's move, or else the most played."""
        return self.pick or next((row for row in self.rows if row.games and not row.banned), None)

    @property
    def ranked(self) -> list[MoveReport]:
        """The book's moves, those that compete by score, and the rest by games."""
        rest = [row for row in self.rows if row.canonical not in self.choice.moves]
        rest.sort(key=lambda row: -row.estimate.score(self.safety) if row.competes else 1.0)
        return [*filter(None, map(self._row, self.choice.moves)), *rest]


class Explorer:
    """Reports on the positions of any book, with the moves that `chooser` plays."""

    def __init__(self, chooser: Chooser, in_play: Iterable[Line] = ()) -> None:
        self.chooser, self.book, self.settings = chooser, chooser.book, chooser.settings
        self._in_play: Counter[tuple[Key, int]] = Counter(
            (here.key, here.canonical(move))
            for line in in_play
            for move, here in zip(line, positions_along(self.settings, line), strict=False)
        )

    def in_game(self, game: Game, *, solve: bool = True) -> PositionReport:
        """With the choice that `gtp` makes, which the game's history may narrow."""
        # A controller's game may not begin as the book's do, so its moves are not replayed.
        report = self._below_proof(game.position, game.moves, solve=solve)
        return report._replace(choice=_canonical(report.here, self.chooser.in_game(game)))

    def follow(self, line: Line, *, solve: bool = True) -> PositionReport:
        """After these moves. `solve` settles every move of a small ending, recorded or not."""
        return self._below_proof(self.settings.position(line), line, solve=solve)

    def _below_proof(
        self, position: Position, line: Sequence[int], *, solve: bool
    ) -> PositionReport:
        solver, recorded, winner = self.chooser.solver, self.chooser.last_proof(line), None
        if (
            recorded is not None
            and self.book.find(position).proof is None
            and solver.in_reach(position, MAX_REACH)
        ):
            winner = solver.winner(position)
        return self.look(position, recorded, winner, solve=solve)

    def for_key(self, line: Line) -> PositionReport:
        """As if the line did not end with a pass: a position's key does not say so."""
        report = self.follow(line)
        return self.look(report.position._replace(passes=0)) if report.position.passes else report

    def after(self, report: PositionReport, row: MoveReport) -> PositionReport:
        position = self.settings.ruleset.play(report.position, row.move)
        return self.look(position, report.recorded_proof, row.proof)

    def look(
        self,
        position: Position,
        recorded: int | None = None,
        winner: int | None = None,
        *,
        solve: bool = False,
    ) -> PositionReport:
        """`recorded` is the last proof on the way here, and `winner` a proof of the position."""
        here, stats = Oriented.of(position), self.book.find(position)
        weighting, safety = self.book.weighting, self.chooser.safety
        recorded = recorded if stats.proof is None else stats.proof
        proof, proofs = self._proofs(here, stats, winner, solve=solve)
        # Like `gtp` and the export, it plays a solved ending only below a recorded win.
        reach = MAX_REACH if recorded == position.to_move else 0
        choice = _canonical(here, self.chooser.choice(here, stats, reach))
        if choice.reason == Reason.PROVEN:
            proof = proofs[choice.moves[0]] = position.to_move
        found, rows = self._rows(here, stats, proofs)
        advisor = weighting.sources.known.get(weighting.author(stats) or "")
        finished = self.settings.ruleset.finished(position)
        return PositionReport(
            here, stats, found, advisor, rows, proof, recorded, finished, safety, choice
        )

    def at_safeties(
        self, report: PositionReport, safeties: list[float]
    ) -> Iterator[PositionReport]:
        """Of a position that follows no pass. One estimate serves them all."""
        here, stats, weighting = report.here, report.stats, self.book.weighting
        choice, found = report.choice, estimate(stats, weighting)
        for safety in safeties:
            if report.reason not in (Reason.PINNED, Reason.PROVEN):
                choice = choose(stats, weighting, safety, found)
                if PASS in choice.moves:  # The chooser knows what to do in its place.
                    choice = _canonical(here, Chooser(self.book, safety=safety).choice(here, stats))
            yield report._replace(safety=safety, choice=choice)

    def main_line(
        self, start: Line | Game, report: PositionReport, row: MoveReport, most: int = MAIN_LINE
    ) -> Line:
        """After `start`: the move, and then the likeliest replies with the book's answers."""
        # A record that breaks the book's rule on repetition has no main line.
        with contextlib.suppress(IllegalMoveError):
            after = self.settings.ruleset.play(report.position, row.move)
            if row.leads_on or self.book.find(after).edges:
                game = start if isinstance(start, Game) else self.settings.game(start)
                return main_line(self.chooser, game, most, first=row.move)
        return (row.move,)

    def _rows(
        self, here: Oriented, stats: PositionStats, proofs: dict[int, int | None]
    ) -> tuple[Estimate, list[MoveReport]]:
        weighting, mover = self.book.weighting, here.position.to_move
        advice, steering = weighting.advice(stats), weighting.steering
        chances = reply_chances(stats, advice, weighting)
        ordered = steering.towards_orders(here.key)
        found = estimate(stats, weighting, {*proofs, *ordered, *chances})
        closed, support = weighting.closed_moves(stats), sum(each.support for each in found.moves)
        rows = []
        for each in found.moves:
            move = each.move
            edge, after = stats.edges.get(move, NO_EDGE), stats.after(move)
            row = MoveReport(
                here.symmetric_moves(move), mover, each, edge.tally,
                distinct=edge.distinct(BLACK) + edge.distinct(WHITE),
                support=each.support / (support or 1),
                lead=None if after.lead is None or after.proof is not None else 0.0 - after.lead,
                visits=round(after.effort),
                replies=edge.asked + edge.tally.replies + edge.tally.real_replies,
                reply_chance=chances.get(move, 0.0) if advice else None,
                leads_on=edge.below is not None or move in ordered,
                in_play=self._in_play[here.key, move],
                proof=proofs.get(move),
                pinned=steering.pinned(here.key) == move,
                banned=move in steering.banned(here.key),
                competes=each.competes and move not in closed,
            )  # fmt: skip
            is_known = row.games or row.replies or row.in_play or row.leads_on or row.marks
            if is_known or row.competes or row.support >= LEAST_SUPPORT:
                rows.append(row)
        rows.sort(key=lambda row: (-row.games, -row.replies, -row.support, row.canonical))
        return found, rows

    def _proofs(
        self, here: Oriented, stats: PositionStats, winner: int | None, *, solve: bool
    ) -> tuple[int | None, dict[int, int | None]]:
        """The winner here, and after each canonical move that is known or in play."""
        position, rules, solver = here.position, self.settings.ruleset, self.chooser.solver
        proof = winner if stats.proof is None else stats.proof
        proofs = dict.fromkeys(move for key, move in self._in_play if key == here.key)
        proofs |= {move: stats.after(move).proof for move in stats.edges}
        if solve and solver.in_reach(position, QUICK_REACH):
            proof = solver.winner(position)
            for actual in rules.legal_moves(position):
                proofs[here.canonical(actual)] = solver.winner(rules.play(position, actual))
        elif proof == 1 - position.to_move:
            proofs |= dict.fromkeys(map(here.canonical, rules.legal_moves(position)), proof)
        return proof, proofs


def _canonical(here: Oriented, choice: Choice) -> Choice:
    return choice._replace(moves=tuple(map(here.canonical, choice.moves)))
