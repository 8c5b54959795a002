"""The engines that one worker keeps alive, and the questions that it can put to them."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from autobook.book.records import ADVISOR, ENGINE, WIN_RATES, Weights
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.engines import candidates
from autobook.engines.player import Engine
from autobook.engines.process import split_command
from autobook.errors import EngineError, EngineStartError
from autobook.go.game import Game
from autobook.go.grid import Line
from autobook.play.game import play_out
from autobook.play.scoring import Verdict, resignation
from autobook.play.twogtp import play_with_twogtp

#: The engine's own moves just after the book ends show what a book move saves.
TIMED_MOVES = 3
_QUESTIONS = {
    ENGINE: candidates.considered_candidates,
    ADVISOR: candidates.candidates,
    WIN_RATES: candidates.win_rates,
}


@dataclass(frozen=True)
class EngineSpecs:
    """Everything that a runner needs, so that another machine can set one up."""

    settings: Settings
    #: GTP commands. In a build the first is the book's engine.
    players: tuple[str, ...]
    timeout: float
    referee: str | None = None
    advisor: str | None = None
    twogtp: str | None = None
    #: In a match, the first player's book.
    book: Repertoire | None = None
    vary_book: bool = False


class Pairing(NamedTuple):
    """Who plays one game."""

    #: Indexes into `EngineSpecs.players`: Black, then White.
    players: tuple[int, int]
    seed: int
    use_book: bool = False


class Outcome(NamedTuple):
    moves: Line
    #: Black's, then White's.
    names: tuple[str, str]
    #: None if an engine spoiled the game, and then `failure` says how.
    verdict: Verdict | None
    failure: EngineError | None = None
    #: Indexes of the moves that came from the book.
    book_moves: tuple[int, ...] = ()
    #: The first player's mean time over its first few searched moves.
    opening_seconds: float = 0.0


class LocalRunner:
    """Any question may come at any time: engines are brought to the position as needed."""

    def __init__(self, specs: EngineSpecs, stopped: Callable[[], bool] = bool) -> None:
        self._specs, self._stopped = specs, stopped

        def new_engine(command: str) -> Engine:
            return Engine(command, specs.settings, specs.timeout, stopped)

        self._players = [new_engine(command) for command in specs.players]
        self._referee = new_engine(specs.referee) if specs.referee else None
        self._advisor = new_engine(specs.advisor) if specs.advisor else None
        self._pairing: Pairing | None = None

    def _engines(self) -> Iterator[Engine]:
        return filter(None, (*self._players, self._referee, self._advisor))

    def start(self) -> list[str]:
        """Start everything now, so that a wrong command shows at once. Returns players' names."""
        if self._specs.twogtp:
            split_command(self._specs.twogtp)
        for engine in self._engines():
            try:
                engine.show(())
            except EngineError as error:
                last = error.stderr.splitlines()[-3:]
                raise EngineStartError(" | ".join([str(error), *last])) from None
        return [player.name for player in self._players]

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for engine in self._engines():
                stack.callback(engine.close, politely=not self._stopped())

    def _seat(self, pairing: Pairing) -> list[Engine]:
        if pairing != self._pairing:
            self._pairing, rng = pairing, Random(pairing.seed)
            for engine in self._engines():
                engine.new_game(rng.randrange(1, 1 << 30))
        return [self._players[index] for index in pairing.players]

    def reply(self, pairing: Pairing, moves: Line) -> int:
        game = self._specs.settings.game(moves)
        return self._seat(pairing)[game.position.to_move].genmove(game)

    def evaluate(self, pairing: Pairing, moves: Line, source: str) -> Weights:
        self._seat(pairing)
        engine = self._advisor if source == ADVISOR and self._advisor else self._players[0]
        ask = _QUESTIONS[source]
        return ask(engine, self._specs.settings.game(moves))

    def finish(self, pairing: Pairing, moves: Line, resigned: bool = False) -> Outcome:
        """Play on from `moves`. An engine's failure comes back in the outcome, with the game."""
        specs, players = self._specs, self._seat(pairing)
        game, rng = specs.settings.game(moves), Random(pairing.seed)
        book = specs.book if pairing.use_book else None
        book_moves: list[int] = []
        seconds: list[float] = []

        def choose(player: Engine, game: Game) -> int:
            first = player is self._players[0]
            move = book.reply(game, rng, vary=specs.vary_book) if book and first else None
            if move is not None:
                book_moves.append(len(game.moves))
                return move
            move = player.genmove(game)
            if first and len(seconds) < TIMED_MOVES:
                seconds.append(player.thought)
            return move

        verdict = failure = None
        try:
            if resigned:
                verdict = resignation(game.position.to_move)
            elif specs.twogtp:
                verdict = play_with_twogtp(
                    specs.twogtp, game, players, self._referee, specs.timeout, self._stopped
                )
            else:
                verdict = play_out(game, players, self._referee, choose)
        except EngineError as error:
            failure = error
        names = players[0].name, players[1].name
        mean = sum(seconds) / len(seconds) if seconds else 0.0
        return Outcome(tuple(game.moves), names, verdict, failure, tuple(book_moves), mean)
