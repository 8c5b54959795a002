"""One descent of the book, which yields the opening of the next game, or else a proof."""

from dataclasses import dataclass, field

from autobook.book.analysis import Analysis
from autobook.book.opinions import opinion_of
from autobook.book.records import ENGINE, Forecast, Proof, Record, best_first, fresh_id
from autobook.building.cursor import Cursor
from autobook.building.policy import Defer, Policy, Situation
from autobook.errors import AutobookError
from autobook.go.grid import RESIGN, Line
from autobook.go.solver import MAX_REACH, QUICK_REACH, Solver
from autobook.model.stats import chance
from autobook.play.lineup import Pairing
from autobook.play.runner import Runner

#: A position earns one more point of solving effort for this many games spent on it.
GAMES_PER_POINT = 4


def _proof(line: Line, winner: int) -> Proof:
    return Proof(fresh_id(), line, winner)


def prove(cursor: Cursor, solver: Solver) -> list[Proof]:
    """New proofs that settle the cursor's position, or none."""
    stats, line, position = cursor.stats, tuple(cursor.game.moves), cursor.game.position
    mover = stats.to_move
    if not solver.applies:
        return []
    if stats.proof is not None:
        # It was proven by another order of moves, which this record joins to it.
        return [_proof(line, stats.proof)]
    if any(stats.after(move).proof == mover for move in stats.edges):
        return [_proof(line, mover)]
    moves = cursor.legal_moves()
    if all(map(cursor.is_lost, moves)):
        return [_proof(line, 1 - mover)]
    reach = min(MAX_REACH, QUICK_REACH + stats.total.all_games // GAMES_PER_POINT)
    if not solver.in_reach(position, reach):
        return []
    winner = solver.winner(position)
    moves = (
        [solver.winning_move(position)] if winner == mover else [*map(cursor.here.actual, moves)]
    )
    return [_proof(line, winner), *(_proof((*line, move), winner) for move in moves)]


@dataclass
class Walk:
    cursor: Cursor
    runner: Runner
    pairing: Pairing
    policy: Policy
    solver: Solver
    engine: int
    #: The id of the engine's source.
    source: str
    #: Whether this game leaves the book at once, to show what the advisor's moves are worth.
    is_control: bool = False
    #: Indexes of the moves that the search chose, and of those that the advisor listed.
    forced: list[int] = field(default_factory=list)
    advised: list[int] = field(default_factory=list)
    #: Opinions and proofs found on the way, for the caller to log.
    found: list[Record] = field(default_factory=list)
    forecast: Forecast | None = None
    resigned: bool = False
    times: dict[int, float] = field(default_factory=dict)

    def descend(self, prefix: Line = ()) -> bool:
        """Move the cursor to the end of the opening. False: a proof came up instead."""
        cursor = self.cursor
        for move in prefix:
            self._force(move)
        while len(cursor.line) < cursor.settings.depth:
            if proofs := prove(cursor, self.solver):
                self.found += proofs
                return False
            if cursor.game.finished or not self._step():
                break
        return True

    def _note_forecast(self, *, thinks: bool) -> None:
        stats, weighting = self.cursor.stats, self.cursor.weighting
        advice, fit = weighting.advice(stats), weighting.calibration
        if advice and (lead := advice.lead) is not None:
            lead = lead - thinks * fit.mean_loss if stats.to_move == self.engine else -lead
            expected = chance(lead / fit.scale + fit.offsets[self.engine])
            self.forecast = Forecast(len(self.cursor.line), round(lead, 2), round(expected, 3))

    def _force(self, actual: int) -> None:
        self.forced.append(len(self.cursor.line))
        self.cursor.advance(actual)

    def _step(self) -> bool:
        cursor, steering = self.cursor, self.cursor.weighting.steering
        pinned = steering.pinned(cursor.here.key)
        if pinned is not None and cursor.is_open(pinned):
            self._force(cursor.here.actual(pinned))
            return True
        turn = Situation(cursor, self.engine, self._consult)
        choice = Defer.LEAVE if self.is_control else self.policy.choose(turn)
        self._note_forecast(thinks=isinstance(choice, Defer))
        if not isinstance(choice, Defer):
            advice = cursor.weighting.advice(cursor.stats)
            if cursor.stats.to_move == self.engine and advice and choice in advice.weights:
                self.advised.append(len(cursor.line))
            self._force(cursor.actual(choice))
            return True
        proofs = (cursor.stats.after(move).proof for move in cursor.stats.edges)
        guarded = len(cursor.line) < steering.reach or any(each is not None for each in proofs)
        return (choice is Defer.ASK or guarded) and self._ask()

    def _ask(self) -> bool:
        cursor, line = self.cursor, tuple(self.cursor.game.moves)
        move, self.times[len(line)] = self.runner.reply(self.pairing, line, self.times)
        if move == RESIGN:
            self.resigned = True
            return False
        if cursor.is_open(cursor.here.canonical(move)):
            cursor.advance(move)
            return True
        self._consult(ENGINE)
        liked = best_first(cursor.stats.suggestions[ENGINE])
        instead = [*filter(cursor.is_open, liked)][:3] or [*cursor.plausible_moves()][:3]
        if not instead:
            where = cursor.settings.grid.spell(cursor.game.moves) or "the start"
            raise AutobookError(f"every move after {where} is banned or proven to lose")
        self._force(cursor.actual(cursor.rng.choice(instead)))
        return True

    def _consult(self, kind: str) -> None:
        cursor, source = self.cursor, self.source
        if kind in cursor.stats.suggestions:
            return
        line = tuple(cursor.game.moves)
        analysis = Analysis(self.runner.evaluate(self.pairing, line, kind))
        opinion = opinion_of(analysis, line, cursor.here, kind, source)
        cursor.learn(opinion)
        self.found.append(opinion)
