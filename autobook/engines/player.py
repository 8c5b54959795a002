"""An engine as a player: started on demand, and kept in step with any line that we ask about."""

import contextlib
import re
import time
from collections.abc import Callable, Sequence

from autobook.book.settings import Settings
from autobook.engines.process import Process
from autobook.errors import AutobookError, EngineError, RefusalError
from autobook.go.game import Game
from autobook.go.grid import PASS, RESIGN

#: Loading a network can take far longer than a move.
START_SECONDS = 120.0
_RULES_COMMANDS = ("autobook-rules", "kata-set-rules")
_COMPLAINT = re.compile(r"illegal|invalid|error", re.IGNORECASE)


class Engine:
    def __init__(
        self, command: str, settings: Settings, timeout: float, stopped: Callable[[], bool] = bool
    ) -> None:
        self.command, self.settings, self._timeout = command, settings, timeout
        self._stopped = stopped
        self._process: Process | None = None
        #: The moves on the engine's board; None when we must set it up afresh.
        self._moves: list[int] | None = None
        self._seed: int | None = None
        self.name = command
        self._commands: frozenset[str] = frozenset()
        #: Seconds that the last `genmove` took.
        self.thought = 0.0

    def start(self) -> Process:
        if self._process is None:
            self._process, self._moves = Process(self.command, self._stopped), None
            try:
                self._greet(self._process)
            except BaseException:
                self.close(politely=False)
                raise
        return self._process

    def _greet(self, process: Process) -> None:
        def optional(command: str, timeout: float = self._timeout) -> str:
            with contextlib.suppress(RefusalError):
                return process.ask(command, timeout)
            return ""

        name = optional("name", min(START_SECONDS, 10 * self._timeout) + self._timeout)
        self.name = " ".join(f"{name} {optional('version')}".split())[:100] or self.command[:100]
        self._commands = frozenset(optional("list_commands").split())
        for command in self._commands.intersection(_RULES_COMMANDS):
            process.ask(f"{command} {self.settings.rules}", self._timeout)
        try:
            self.ask(f"boardsize {self.settings.size}")
        except RefusalError:
            # NoGo engines are often fixed at 9x9, and lack the command.
            if self.settings.ruleset.counted or self.settings.size != 9:
                raise

    def close(self, *, politely: bool = True) -> None:
        process, self._process = self._process, None
        if process:
            process.close(politely=politely)

    def knows(self, command: str) -> bool:
        self.start()
        return command in self._commands

    def ask(self, command: str, patience: float = 1, *, fenced: bool = False) -> str:
        """An engine that breaks is ended here, and starts again at the next command."""
        process = self.start()
        try:
            return process.ask(command, self._timeout * patience, fenced=fenced)
        except RefusalError:
            raise
        except AutobookError:
            self.close(politely=False)
            raise

    def fail(self, problem: str) -> EngineError:
        """End the engine for a wrong answer, and return the error to raise."""
        error = self.start().failure(problem)
        self.close(politely=False)
        return error

    def _insist(self, command: str) -> str:
        try:
            return self.ask(command)
        except RefusalError as refusal:
            raise self.fail(f"refused {command!r}: {refusal.stderr[:200]}") from None

    def new_game(self, seed: int) -> None:
        self._moves, self._seed = None, seed

    def show(self, moves: Sequence[int]) -> None:
        """Bring the engine's board to this line, sending as little as possible."""
        self.start()
        if self._moves is None or self._moves != list(moves[: len(self._moves)]):
            self._set_up()
            self._moves = []
        for ply in range(len(self._moves), len(moves)):
            self._play(self.settings.mover(ply), moves[ply])
            self._moves.append(moves[ply])

    def _set_up(self) -> None:
        settings = self.settings
        self._insist("clear_board")
        if settings.ruleset.counted:
            self._insist(f"komi {settings.komi:g}")
        if self._seed is not None and self.knows("set_random_seed"):
            with contextlib.suppress(RefusalError):
                self.ask(f"set_random_seed {self._seed}")
            self._seed += 1
        if settings.stones and self.knows("set_free_handicap"):
            self._insist(f"set_free_handicap {settings.grid.spell(settings.stones)}")
        else:
            for stone in settings.stones:
                self._play(0, stone)

    def _play(self, colour: int, move: int) -> None:
        command = f"play {'bw'[colour]} {self.settings.grid.names[move]}"
        if _COMPLAINT.search(reply := self._insist(command)):
            raise self.fail(f"answered {command!r} with {reply[:200]!r}")

    def genmove(self, game: Game) -> int:
        """A legal move in the game, or RESIGN. The game itself is not changed."""
        self.show(game.moves)
        command = f"genmove {'bw'[game.position.to_move]}"
        started = time.perf_counter()
        reply = self._insist(command)
        self.thought = time.perf_counter() - started
        word = reply.partition("\n")[0].strip()
        if word.lower() == "resign":
            return RESIGN
        try:
            move = self.settings.grid.parse(word)
        except AutobookError:
            raise self.fail(f"answered {command!r} with {reply[:200]!r}") from None
        if move == PASS and not game.rules.counted:
            return RESIGN
        if not game.allows(move):
            raise self.fail(f"played the illegal move {word} at move {len(game.moves) + 1}")
        assert self._moves is not None
        self._moves.append(move)
        return move
