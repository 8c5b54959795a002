"""One game between two live engines: their books, their clocks, and its end."""

from collections.abc import Sequence
from random import Random
from statistics import fmean

from autobook.book.settings import Settings
from autobook.engines.analyser import GtpAnalyser
from autobook.engines.player import Engine
from autobook.errors import EngineError
from autobook.go.grid import BLACK, COLOUR_LETTERS, RESIGN, WHITE, Line
from autobook.go.time_control import Clock
from autobook.play.adjudication import ADJUDICATION
from autobook.play.lineup import EngineSpecs, Outcome, Pairing, ThinkingTimes
from autobook.play.scoring import Scorer, Verdict, loss_on_time, resignation

#: The engine's own moves just after the book ends show what a book move saves.
TIMED_MOVES = 3


def move_limit(settings: Settings) -> int:
    return 3 * settings.size**2 + 40


class LiveGame:
    def __init__(
        self,
        specs: EngineSpecs,
        pairing: Pairing,
        players: Sequence[Engine],
        moves: Line,
        times: ThinkingTimes | None,
    ) -> None:
        """`players` is Black, then White."""
        self._specs, self._pairing, self.players = specs, pairing, players
        self.game, self.times = specs.settings.game(moves), dict(times or {})
        self._first_ply, self._rng = len(moves), Random(pairing.seed)
        self._book_moves: list[int] = []
        self._charged_seconds = 0.0

    def _clock(self) -> Clock | None:
        """The mover's."""
        if self._specs.clock is None:
            return None
        clock, ply = self._specs.clock.start(), len(self.game.moves)
        for earlier in range(ply % 2, ply, 2):
            clock = clock.after(self.times.get(earlier, 0.0))
        return clock

    def _is_out_of_time(self) -> bool:
        clock = self._clock()
        return clock is not None and self.times.get(len(self.game.moves), 0.0) > clock.allowance

    def search(self) -> int:
        """The engine's own move. RESIGN also stands for running out of time."""
        player = self.players[self.game.position.to_move]
        move = player.genmove(self.game, clock=self._clock())
        self.times[len(self.game.moves)] = player.thought
        return move

    def _choose(self) -> int:
        specs, pairing, ply = self._specs, self._pairing, len(self.game.moves)
        index = pairing.players[self.game.position.to_move]
        book = specs.book_of(index) if index or pairing.use_book else None
        if not book or (move := book.reply(self.game, self._rng)) is None:
            return self.search()
        if index == 0 and pairing.charge_book:
            self.search()
            self._charged_seconds += self.times[ply]
            if self._is_out_of_time():
                return RESIGN
        self._book_moves.append(ply)
        return move

    def play_out(self, scorer: Scorer, referee: GtpAnalyser | None) -> Verdict:
        game, rule, leaders = self.game, self._specs.adjudication, []
        while not game.finished and len(game.moves) < move_limit(self._specs.settings):
            if (move := self._choose()) == RESIGN:
                return resignation(game.position.to_move)
            game.play(move)
            if rule and referee and not game.finished:
                leaders.append(leader := rule.leader(referee, game))
                if leader is not None and leaders[-rule.moves :].count(leader) == rule.moves:
                    return Verdict(f"{COLOUR_LETTERS[leader]}+", ADJUDICATION)
        return scorer.score(game, self.players)

    def outcome(self, verdict: Verdict | None, failure: EngineError | None) -> Outcome:
        if self._is_out_of_time():
            verdict = loss_on_time(self.game.position.to_move)
        opening, totals = [], []
        for colour in (BLACK, WHITE):
            plies = [ply for ply in self.times if self._specs.settings.mover(ply) == colour]
            own = [ply for ply in plies if ply >= self._first_ply and ply not in self._book_moves]
            opening.append(fmean([self.times[ply] for ply in own[:TIMED_MOVES]] or [0.0]))
            totals.append(sum(self.times[ply] for ply in plies))
        return Outcome(
            tuple(self.game.moves), (self.players[0].name, self.players[1].name), verdict, failure,
            tuple(self._book_moves), tuple(opening), tuple(totals), self._charged_seconds,
        )  # fmt: skip
