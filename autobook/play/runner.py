"""The engines that one worker keeps alive, and the questions that it can put to them."""

import contextlib
from collections.abc import Callable, Sequence
from random import Random

from autobook.book.analysis import Weights
from autobook.book.records import ENGINE, WIN_RATES
from autobook.engines import candidates
from autobook.engines.analyser import GtpAnalyser
from autobook.engines.player import Engine
from autobook.engines.spec import EngineSpec
from autobook.errors import EngineError
from autobook.go.grid import Line
from autobook.play.advisor import Games
from autobook.play.game import LiveGame
from autobook.play.lineup import EngineSpecs, Outcome, Pairing, Roster, ThinkingTimes, starting
from autobook.play.scoring import UNDECIDED, Scorer, resignation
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


class Runner:
    """One worker's engines. Any question may come at any time."""

    def __init__(self, specs: EngineSpecs, stopped: Callable[[], bool] = bool) -> None:
        self._specs, self._stopped = specs, stopped
        self._players = [specs.engine(player, stopped, specs.clock) for player in specs.players]
        referee = specs.engine(specs.referee, stopped) if specs.referee else None
        self._engines = [*self._players, *filter(None, [referee])]
        self._referee = GtpAnalyser(referee) if referee else None
        self._scorer = Scorer(specs.settings, self._players, referee)
        self._games = Games(specs.settings)
        self._pairing: Pairing | None = None

    def start(self) -> Roster:
        """Start every engine now, so that a wrong command shows at once."""
        if self._specs.twogtp:
            EngineSpec(self._specs.twogtp).arguments()
        with starting():
            analysers = [GtpAnalyser(player) for player in self._players]
            players = [analyser.identify() for analyser in analysers]
            referee = self._referee.identify() if self._referee else None
            if self._referee and referee and (rule := self._specs.adjudication):
                rule.check_referee(self._referee, referee.title, self._specs.settings.game())
            scoring = self._scorer.warnings()
        warnings = [warning for engine in self._engines for warning in engine.warnings]
        if analysers and analysers[0].obstacle and not self._specs.advisor:
            warnings.append(f"{analysers[0].obstacle}, so its values are not used")
        return Roster(players, None, warnings + scoring, referee)

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for engine in self._engines:
                stack.callback(engine.close, politely=not self._stopped())

    def _pair(self, pairing: Pairing) -> list[Engine]:
        """Black and White. A new pairing starts a new game."""
        if pairing != self._pairing:
            self._pairing, rng = pairing, Random(pairing.seed)
            for engine in self._engines:
                engine.new_game(_engine_seed(rng))
        return [self._players[index] for index in pairing.players]

    def replies(self, requests: Sequence[tuple[int, Line]], seed: int) -> list[int]:
        """Each player's move after its line, or RESIGN, asked in a random orientation."""
        specs, rng, moves = self._specs, Random(seed), []
        for index, line in requests:
            player, book, game = self._players[index], specs.book_of(index), self._games.after(line)
            if not book or (move := book.reply(game, rng)) is None:
                player.new_game(_engine_seed(rng))
                move = player.genmove(game, rng.choice(specs.settings.symmetries))
            moves.append(move)
        return moves

    def reply(
        self, pairing: Pairing, moves: Line, times: ThinkingTimes | None = None
    ) -> tuple[int, float]:
        """The move and its seconds. RESIGN may mean that time ran out, and `finish` tells which."""
        live = LiveGame(self._specs, pairing, self._pair(pairing), moves, times)
        return live.search(), live.times[len(moves)]

    def evaluate(self, pairing: Pairing, moves: Line, kind: str) -> Weights:
        """The first player's opinion of that kind."""
        self._pair(pairing)
        return _QUESTIONS[kind](self._players[0], self._specs.settings.game(moves))

    def finish(
        self,
        pairing: Pairing,
        moves: Line,
        resigned: bool = False,
        times: ThinkingTimes | None = None,
    ) -> Outcome:
        """Play on from `moves`. An engine's failure comes back in the outcome, with the game."""
        specs, players = self._specs, self._pair(pairing)
        live, verdict, failure = LiveGame(specs, pairing, players, moves, times), None, None
        try:
            if resigned:
                verdict = resignation(live.game.position.to_move)
            elif specs.twogtp:
                verdict = play_with_twogtp(specs, live.game, players, self._scorer, self._stopped)
            else:
                verdict = live.play_out(self._scorer, self._referee)
        except EngineError as error:
            error.conceal([secret for engine in self._engines for secret in engine.spec.secrets])
            failure = error
        outcome = live.outcome(verdict, failure)
        if outcome.verdict and outcome.verdict.result != UNDECIDED and not specs.twogtp:
            _announce(players, outcome.verdict.result)
        return outcome
