"""The engines that one worker keeps alive, and the questions that it can put to them."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from random import Random

from autobook.book.analysis import Weights
from autobook.book.records import ENGINE, WIN_RATES
from autobook.engines import candidates
from autobook.engines.analyser import GtpAnalyser
from autobook.engines.player import Engine
from autobook.engines.spec import EngineSpec
from autobook.errors import EngineError
from autobook.go.grid import Line
from autobook.play.adjudication import Adjudicator
from autobook.play.advisor import Games
from autobook.play.game import BookPlay, Timekeeper, play_out
from autobook.play.lineup import (
    EngineSpecs,
    GameRunner,
    Outcome,
    Pairing,
    Roster,
    ThinkingTimes,
    starting,
)
from autobook.play.scoring import UNDECIDED, Scorer, loss_on_time, resignation
from autobook.play.twogtp import play_with_twogtp

_QUESTIONS = {ENGINE: candidates.considered_candidates, WIN_RATES: candidates.win_rates}


def _engine_seed(rng: Random) -> int:
    # To some engines 0 means the clock, and they read a signed 32-bit number.
    return rng.randrange(1, 1 << 30)


def _announce(players: Sequence[Engine], result: str) -> None:
    """As a server does, so that an engine which learns from its games hears every result."""
    for player in players:
        with contextlib.suppress(EngineError):
            if player.knows("cgos-gameover"):
                player.ask(f"cgos-gameover {result}")


class LocalRunner(GameRunner):
    def __init__(self, specs: EngineSpecs, stopped: Callable[[], bool] = bool) -> None:
        super().__init__()
        self._specs, self._stopped = specs, stopped
        self._players = [specs.engine(player, stopped, specs.clock) for player in specs.players]
        self._referee = specs.engine(specs.referee, stopped) if specs.referee else None
        self._adjudicator: Adjudicator | None = None
        if specs.adjudication and self._referee:
            self._adjudicator = Adjudicator(specs.adjudication, self._referee)
        self._scorer = Scorer(specs.settings, self._players, self._referee)
        self._games = Games(specs.settings)
        self._pairing: Pairing | None = None

    def _engines(self) -> Iterator[Engine]:
        return filter(None, (*self._players, self._referee))

    def start(self) -> Roster:
        if self._specs.twogtp:
            EngineSpec(self._specs.twogtp).arguments()
        with starting():
            analysers = [GtpAnalyser(player) for player in self._players]
            players = [analyser.identify() for analyser in analysers]
            referee = GtpAnalyser(self._referee).identify() if self._referee else None
            if self._adjudicator:
                self._adjudicator.check_referee()
            scoring = self._scorer.warnings()
        warnings = [warning for engine in self._engines() for warning in engine.warnings]
        if analysers and analysers[0].obstacle and not self._specs.advisor:
            warnings.append(f"{analysers[0].obstacle}, so its values are not used")
        return Roster(players, None, warnings + scoring, referee)

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for engine in self._engines():
                stack.callback(engine.close, politely=not self._stopped())

    def _pair(self, pairing: Pairing) -> list[Engine]:
        """Black and White. A new pairing starts a new game."""
        if pairing != self._pairing:
            self._pairing, rng = pairing, Random(pairing.seed)
            for engine in self._engines():
                engine.new_game(_engine_seed(rng))
        return [self._players[index] for index in pairing.players]

    def replies(self, requests: Sequence[tuple[int, Line]], seed: int) -> list[int]:
        settings, rng = self._specs.settings, Random(seed)
        moves = []
        for index, line in requests:
            player = self._players[index]
            player.new_game(_engine_seed(rng))
            moves.append(player.genmove(self._games.after(line), rng.choice(settings.symmetries)))
        return moves

    def timed_reply(self, pairing: Pairing, moves: Line, times: ThinkingTimes) -> tuple[int, float]:
        game = self._specs.settings.game(moves)
        player = self._pair(pairing)[game.position.to_move]
        move = Timekeeper(self._specs.settings, self._specs.clock, times).genmove(player, game)
        return move, player.thought

    def evaluate(self, pairing: Pairing, moves: Line, kind: str) -> Weights:
        self._pair(pairing)
        return _QUESTIONS[kind](self._players[0], self._specs.settings.game(moves))

    def timed_finish(
        self, pairing: Pairing, moves: Line, resigned: bool, times: ThinkingTimes
    ) -> Outcome:
        specs, players = self._specs, self._pair(pairing)
        game, books = specs.settings.game(moves), dict(enumerate(specs.books))
        if not pairing.use_book:
            books.pop(0, None)
        by_colour = [books.get(index) for index in pairing.players]
        timekeeper = Timekeeper(specs.settings, specs.clock, times)
        play = BookPlay(
            by_colour, Random(pairing.seed), timekeeper, vary=specs.vary_book,
            charged=pairing.players.index(0) if pairing.charge_book else None,
        )  # fmt: skip
        verdict = failure = None
        try:
            if resigned:
                verdict = resignation(game.position.to_move)
            elif specs.twogtp:
                verdict = play_with_twogtp(specs, game, players, self._scorer, self._stopped)
            else:
                verdict = play_out(game, players, self._scorer, play.choose, self._adjudicator)
        except EngineError as error:
            error.conceal([secret for engine in self._engines() for secret in engine.spec.secrets])
            failure = error
        if timekeeper.ran_out_at(len(game.moves)):
            verdict = loss_on_time(game.position.to_move)
        if verdict and verdict.result != UNDECIDED and not specs.twogtp:
            _announce(players, verdict.result)
        return Outcome(
            tuple(game.moves), (players[0].name, players[1].name), verdict, failure,
            tuple(play.book_moves), play.opening_seconds(), timekeeper.totals(),
            play.charged_seconds,
        )  # fmt: skip
