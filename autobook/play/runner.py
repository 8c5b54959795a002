"""The engines that one worker keeps alive, and the questions that it can put to them."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

from autobook.book.analysis import Analysis, Identity, Weights
from autobook.book.records import ADVISOR, ENGINE, WIN_RATES
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.engines import candidates
from autobook.engines.analyser import Analyser, GtpAnalyser
from autobook.engines.katago_json import JsonAnalyser, is_json_engine
from autobook.engines.player import Engine
from autobook.engines.process import split_command
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError, EngineError, EngineStartError, RefusalError
from autobook.go.game import Game
from autobook.go.grid import Line
from autobook.go.time_control import TimeControl
from autobook.play.adjudication import Adjudication, Adjudicator
from autobook.play.book_play import BookPlay
from autobook.play.game import play_out
from autobook.play.pairing import Outcome, Pairing
from autobook.play.scoring import Scorer, loss_on_time, resignation
from autobook.play.timed_runner import TimedRunner
from autobook.play.timekeeping import ThinkingTimes, Timekeeper
from autobook.play.twogtp import play_with_twogtp

__all__ = ["EngineSpecs", "LocalRunner", "Outcome", "Pairing", "Roster"]

REMEMBERED_GAMES = 4000
_QUESTIONS = {ENGINE: candidates.considered_candidates, WIN_RATES: candidates.win_rates}


@dataclass(frozen=True)
class EngineSpecs:
    """Everything that a runner needs, so that another machine can set one up."""

    settings: Settings
    #: In a build the first is the book's engine.
    players: tuple[str | EngineSpec, ...]
    timeout: float
    referee: str | EngineSpec | None = None
    advisor: str | EngineSpec | None = None
    twogtp: str | None = None
    #: In a match, each player's book.
    books: tuple[Repertoire | None, ...] = ()
    vary_book: bool = False
    adjudication: Adjudication | None = None
    #: The folder for each process's traffic, on the machine that runs it.
    gtp_log: Path | None = None
    #: For each player. The referee and the advisor have none.
    clock: TimeControl | None = None

    def __post_init__(self) -> None:
        if self.clock and self.twogtp:
            raise AutobookError("gogui-twogtp cannot keep our clocks; give --clock or --twogtp")


class Roster(NamedTuple):
    """What the engines said when they started."""

    players: list[Identity]
    advisor: Identity | None
    warnings: list[str]


def _engine_seed(rng: Random) -> int:
    # To some engines 0 means the clock, and they read a signed 32-bit number.
    return rng.randrange(1, 1 << 30)


class LocalRunner(TimedRunner):
    """Any question may come at any time: engines are brought to the position as needed."""

    def __init__(self, specs: EngineSpecs, stopped: Callable[[], bool] = bool) -> None:
        super().__init__()
        self._specs, self._stopped = specs, stopped

        def new_engine(engine: str | EngineSpec, clock: TimeControl | None = None) -> Engine:
            spec = EngineSpec.of(engine)
            if is_json_engine(spec):
                raise EngineStartError(
                    f"{spec.command!r} can only be an advisor; to play, use `katago gtp`"
                )
            return Engine(spec, specs.settings, specs.timeout, stopped, specs.gtp_log, clock)

        self._players = [new_engine(player, specs.clock) for player in specs.players]
        self._referee = new_engine(specs.referee) if specs.referee else None
        self._adjudicator: Adjudicator | None = None
        if specs.adjudication and self._referee:
            self._adjudicator = Adjudicator(specs.adjudication, self._referee)
        self._advisor: Engine | None = None
        self._analyser: Analyser
        if specs.advisor and is_json_engine(advisor := EngineSpec.of(specs.advisor)):
            self._analyser = JsonAnalyser(
                advisor, specs.settings, specs.timeout, stopped, specs.gtp_log
            )
        else:
            self._advisor = new_engine(specs.advisor) if specs.advisor else None
            self._analyser = GtpAnalyser(self._advisor or self._players[0])
        self._scorer = Scorer(specs.settings, self._players, self._referee)
        self._games: dict[Line, Game] = {}
        self._pairing: Pairing | None = None

    def _engines(self) -> Iterator[Engine]:
        return filter(None, (*self._players, self._referee, self._advisor))

    def start(self) -> Roster:
        """Start everything now, so that a wrong command shows at once."""
        if self._specs.twogtp:
            split_command(self._specs.twogtp)
        try:
            players = [GtpAnalyser(player).identify() for player in self._players]
            advisor = self._analyser.identify() if self._specs.advisor else None
            if self._referee:
                self._referee.show(())
            if self._adjudicator:
                self._adjudicator.check_referee()
            scoring = self._scorer.warnings()
        except RefusalError as refusal:
            raise EngineStartError(str(refusal)) from None
        except EngineError as error:
            raise EngineStartError("\n  ".join([str(error), *error.stderr.splitlines()])) from None
        warnings = [warning for engine in self._engines() for warning in engine.warnings]
        warnings += self._analyser.warnings + scoring
        return Roster(players, advisor, list(dict.fromkeys(warnings)))

    def close(self) -> None:
        politely = not self._stopped()
        with contextlib.ExitStack() as stack:
            stack.callback(self._analyser.close, politely=politely)
            for engine in self._engines():
                stack.callback(engine.close, politely=politely)

    def _pair(self, pairing: Pairing) -> list[Engine]:
        """Black and White. A new pairing starts a new game."""
        if pairing != self._pairing:
            self._pairing, rng = pairing, Random(pairing.seed)
            for engine in self._engines():
                engine.new_game(_engine_seed(rng))
        return [self._players[index] for index in pairing.players]

    def _game(self, line: Line) -> Game:
        """Shared, so never to be played in. A search mostly asks one move past an earlier line."""
        game = self._games.get(line)
        if game is None:
            before = self._games.get(line[:-1])
            game = before.followed_by(line[-1]) if before else self._specs.settings.game(line)
            if len(self._games) >= REMEMBERED_GAMES:
                self._games.clear()
            self._games[line] = game
        return game

    def analyse(self, requests: Sequence[tuple[Line, int]]) -> list[Analysis]:
        """The advisor's view, or else the first player's, of each line at an effort of 1 to 4."""
        return self._analyser.analyse([(self._game(line), effort) for line, effort in requests])

    def replies(self, requests: Sequence[tuple[int, Line]], seed: int) -> list[int]:
        """Each player's move after its line, or RESIGN, asked in a random orientation."""
        settings, rng = self._specs.settings, Random(seed)
        moves = []
        for index, line in requests:
            player = self._players[index]
            player.new_game(_engine_seed(rng))
            moves.append(player.genmove(self._game(line), rng.choice(settings.symmetries)))
        return moves

    def timed_reply(self, pairing: Pairing, moves: Line, times: ThinkingTimes) -> tuple[int, float]:
        game = self._specs.settings.game(moves)
        player = self._pair(pairing)[game.position.to_move]
        move = Timekeeper(self._specs.settings, self._specs.clock, times).genmove(player, game)
        return move, player.thought

    def evaluate(self, pairing: Pairing, moves: Line, source: str) -> Weights:
        self._pair(pairing)
        if source == ADVISOR:
            return self.analyse([(moves, 1)])[0].weights
        return _QUESTIONS[source](self._players[0], self._specs.settings.game(moves))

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
                verdict = play_with_twogtp(
                    specs.twogtp,
                    game,
                    players,
                    self._scorer,
                    specs.timeout,
                    self._stopped,
                    specs.gtp_log,
                )
            else:
                verdict = play_out(game, players, self._scorer, play.choose, self._adjudicator)
        except EngineError as error:
            error.conceal([secret for engine in self._engines() for secret in engine.spec.secrets])
            failure = error
        if timekeeper.ran_out_at(len(game.moves)):
            verdict = loss_on_time(game.position.to_move)
        return Outcome(
            tuple(game.moves), (players[0].name, players[1].name), verdict, failure,
            tuple(play.book_moves), play.opening_seconds(), timekeeper.totals(),
            play.charged_seconds,
        )  # fmt: skip
