"""An engine as a player: started on demand, and kept in step with any line that we ask about."""

import contextlib
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from autobook.book.analysis import Identity
from autobook.book.settings import Settings
from autobook.engines.dialects import COMPLETE, TimeCommands, agree_on_commands, rule_commands
from autobook.engines.fingerprint import fingerprint, start_time
from autobook.engines.process import FENCE, Process, start_timeout
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError, EngineError, NoAnswerError, RefusalError
from autobook.go.game import Game
from autobook.go.grid import PASS, RESIGN, Symmetry, preimage
from autobook.go.position import EMPTY
from autobook.go.time_control import Clock, TimeControl
from autobook.text import scrubbed

#: An engine that answers this soon after its time ran out has lost, but needs no restart.
LATE_SECONDS = 1.0
_COMPLAINT = re.compile(r"illegal|invalid|error", re.IGNORECASE)
#: A first search that takes more than this share of its clock is not counted, but repeated.
FIRST_SEARCH_SHARE = 0.05
#: Questions that are sent in one write.
PIPELINE = 64
#: How long a started engine may take over the second of two commands that came together.
BATCH_TEST_SECONDS = 2.0

T = TypeVar("T")


class Query(NamedTuple):
    """A command that analyses a game's position and plays nothing."""

    game: Game
    command: str
    #: It multiplies the timeout.
    patience: float = 1
    #: Commands to send just before it, which the engine must accept.
    before: tuple[str, ...] = ()
    #: With one, the answer does not depend on what was asked earlier.
    seed: int | None = None

    @property
    def fenced(self) -> bool:
        return not self.command.startswith("kata-")


class Engine:
    """An engine that breaks is ended at once, and starts again at the next command."""

    def __init__(
        self,
        spec: str | EngineSpec,
        settings: Settings,
        timeout: float,
        stopped: Callable[[], bool] = bool,
        log_folder: Path | None = None,
        time_control: TimeControl | None = None,
    ) -> None:
        self.spec, self.settings, self.timeout = EngineSpec.of(spec), settings, timeout
        self._stopped, self._log_folder = stopped, log_folder
        self._time_control = time_control
        self._time_commands: TimeCommands | None = None
        self._process: Process | None = None
        #: The moves on the engine's board; None when we must set it up afresh.
        self._moves: list[int] | None = None
        self._seed: int | None = None
        self.identity = self.spec.identity("", "")
        self.commands: frozenset[str] = frozenset()
        #: The rules, size and set-up commands that it accepted at its start.
        self._preamble: list[str] = []
        self.warnings: list[str] = []
        self._takes_batches = True
        self._plays = [[f"play {colour} {name}" for name in settings.grid.names] for colour in "bw"]
        #: Seconds that the last search took.
        self.thought = 0.0
        self._started = 0.0
        #: Whether this process has searched. Its first search may load a network or tune a GPU.
        self._is_warm = False

    @property
    def name(self) -> str:
        return self.identity.title

    @property
    def took_rules(self) -> bool:
        """Whether it accepted a command that states the whole rule set."""
        return bool(self._preamble) and self._preamble[0].startswith(COMPLETE)

    def commands_for_a_copy(self) -> list[str]:
        """What another process of this engine needs, to play the next game as this one would."""
        self.start()
        return self._preamble + self._commands_to_seed()

    def start(self) -> Process:
        while self._process is None:
            self._started = start_time()
            process = Process(self.spec, self._stopped, log_folder=self._log_folder)
            self._process, self._moves, self._is_warm = process, None, False
            try:
                self._greet(process)
                if self._takes_batches and not self._answers_a_batch(process):
                    self._takes_batches = False
                    self.close(politely=False)
            except BaseException as error:
                if isinstance(error, EngineError) and not isinstance(error, RefusalError):
                    error.stderr = process.opening_output()
                self.close(politely=False)
                raise
        return self._process

    def identify(self) -> Identity:
        """With its fingerprint. The more it has done by now, the more of its files are known."""
        digest = fingerprint(self.spec, self.start().pid, self._started)
        return self.spec.identity(self.identity.name, self.identity.version, digest)

    def _greet(self, process: Process) -> None:
        """What a new process is asked and told before its first game."""
        spec, settings, patient = self.spec, self.settings, start_timeout(self.timeout)

        def ask(command: str) -> str:
            return process.ask(command, self.timeout)

        def optional(command: str, seconds: float = self.timeout) -> str:
            with contextlib.suppress(RefusalError):
                return process.ask(command, seconds)
            return ""

        def tell(command: str, seconds: float) -> None:
            process.ask(command, seconds)
            self._preamble.append(command)

        self.identity = spec.identity(optional("name", patient), optional("version"))
        process.name, self.commands = self.name, frozenset(optional("list_commands").split())
        self._preamble, self.warnings = [], []
        for command in rule_commands(settings.ruleset, self.commands):
            try:
                tell(command, self.timeout)
            except RefusalError as refusal:
                self.warnings.append(
                    f"{self.name} refused {settings.rules} rules, and plays by its own: "
                    f"{scrubbed(refusal.stderr, spec.secrets)[:200]}"
                )
        try:
            tell(f"boardsize {settings.size}", patient)
        except RefusalError:
            # NoGo engines are often fixed at 9x9, and lack the command.
            if settings.ruleset.counted or settings.size != 9:
                raise
        for command in spec.setup:
            tell(command, patient)
        if self._time_control:
            agreed = self._time_commands = agree_on_commands(self._time_control, self.commands, ask)
            unaware = "takes no time settings, but loses if its time runs out"
            if problem := agreed.shortcoming if agreed else unaware:
                self.warnings.append(f"{self.name} {problem}")

    def _answers_a_batch(self, process: Process) -> bool:
        """An engine that reads its input carelessly loses all but the first line of a write."""
        process.send(["name", "name"])
        try:
            for seconds in (self.timeout, BATCH_TEST_SECONDS):
                with contextlib.suppress(RefusalError):
                    process.receive("name", seconds)
        except EngineError:
            return False
        return True

    def close(self, *, politely: bool = True) -> None:
        process, self._process = self._process, None
        if process:
            process.close(politely=politely)

    def knows(self, command: str) -> bool:
        self.start()
        return command in self.commands

    def fail(self, problem: str) -> EngineError:
        """End the engine for a wrong answer, and return the error to raise."""
        error = self.start().failure(problem)
        self.close(politely=False)
        return error

    def new_game(self, seed: int | None = None) -> None:
        """Clear the board before the next question, and seed the engine if it takes a seed."""
        self._moves = None
        if seed is not None:
            self._seed = seed

    def ask(self, command: str) -> str:
        """Ask whatever the board holds."""
        return self._exchange([], command, self.timeout)

    def time_for_search(self, patience: float = 1) -> float:
        """The timeout of the next search, which is longer if it is the process's first."""
        self.start()
        was_warm, self._is_warm = self._is_warm, True
        return self.timeout * patience + (0 if was_warm else start_timeout(self.timeout))

    def forget_clock(self) -> None:
        if self._time_control:
            self._time_control = self._time_commands = None
            self.close()

    def show(self, moves: Sequence[int]) -> None:
        """Bring the engine's board to this line, sending as little as possible."""
        if setup := self._commands_to_reach(moves):
            self._exchange(setup, None, self.timeout)

    def ask_at(self, moves: Sequence[int], command: str) -> str:
        """`show` and `ask` in one write."""
        return self._exchange(self._commands_to_ask_at(moves), command, self.timeout)

    def ask_each(
        self, questions: Sequence[Query], read: Callable[[Game, str], T]
    ) -> list[T | None]:
        """Each reply as `read` gives it, or None for a refusal.

        Many are sent ahead, so that the engine works on the next while we read the last.
        """
        process, answers = self.start(), list[T | None]()
        together = self._takes_batches
        for first in range(0, len(questions), PIPELINE):
            batch, setups = questions[first : first + PIPELINE], []
            for each in batch:
                if each.seed is not None:
                    self.new_game(each.seed)
                setups.append([*self._commands_to_ask_at(each.game.moves), *each.before])
            try:
                if together:
                    lines: list[str] = []
                    for each, setup in zip(batch, setups, strict=True):
                        lines += [*setup, each.command, *[FENCE] * each.fenced]
                    process.send(lines)
                for each, setup in zip(batch, setups, strict=True):
                    timeout, fenced = self.time_for_search(each.patience), each.fenced and together
                    try:
                        reply = self._collect(process, setup, each.command, timeout, fenced)
                    except RefusalError:
                        answers.append(None)
                    else:
                        answers.append(read(each.game, reply))
            except BaseException:
                self.close(politely=False)
                raise
        return answers

    def _commands_to_ask_at(self, moves: Sequence[int]) -> list[str]:
        return self._commands_to_reach(moves) + self._commands_to_set_clock(moves, None)

    def _commands_to_set_clock(self, moves: Sequence[int], clock: Clock | None) -> list[str]:
        """Outside a game, the mover has a typical clock."""
        if not (commands := self._time_commands):
            return []
        clock = clock or commands.control.typical(len(moves) // 2, self.settings.size**2)
        return commands.time_left(self.settings.mover(len(moves)), clock)

    def _commands_to_reach(self, moves: Sequence[int]) -> list[str]:
        self.start()
        known, commands = self._moves, []
        # Pachi's clock runs from the last `play`, so each search needs a new one.
        stale_clock = known == list(moves) and "pachi-result" in self.commands
        suicide = self._past_last_suicide(moves)
        if (
            known is None
            or stale_clock
            or known != list(moves[: len(known)])
            or len(known) < suicide
        ):
            known = list(moves[:suicide])
            commands = self._commands_to_clear() + self._commands_to_place_stones(known)
        first = self.settings.start.to_move
        commands += [
            self._plays[(first + ply) % 2][moves[ply]] for ply in range(len(known), len(moves))
        ]
        self._moves = list(moves)
        return commands

    def _past_last_suicide(self, moves: Sequence[int]) -> int:
        """How many moves must be shown as the stones that they leave.

        Most engines reject a suicide, and Pachi and GNU Go have no command that allows it.
        """
        rules, position, count = self.settings.ruleset, self.settings.start, 0
        if rules.suicide and not self.took_rules:
            for ply, move in enumerate(moves, 1):
                position = rules.play(position, move)
                if move != PASS and position.board[move] == EMPTY:
                    count = ply
        return count

    def _commands_to_place_stones(self, moves: Sequence[int]) -> list[str]:
        settings = self.settings
        if not moves and settings.stones and "set_free_handicap" in self.commands:
            return [f"set_free_handicap {settings.grid.spell(settings.stones)}"]
        if not moves:
            return [self._plays[0][stone] for stone in settings.stones]
        position = settings.position(tuple(moves))
        # Some engines take the turn from the last stone.
        mover, last = position.to_move, 1 - position.to_move
        return [
            self._plays[colour][point]
            for colour in (mover, last)
            for point, stone in enumerate(position.board)
            if stone == colour
        ] + ([] if last in position.board else [self._plays[last][PASS]])

    def _commands_to_clear(self) -> list[str]:
        settings, commands = self.settings, ["clear_board"]
        # Some engines forget komi with the board, and in a batch it costs no round trip.
        if settings.ruleset.counted:
            commands.append(f"komi {settings.komi:g}")
        commands += self._commands_to_seed()
        if self._time_commands:
            commands.append(self._time_commands.settings())
        return commands

    def _commands_to_seed(self) -> list[str]:
        if self._seed is None or "set_random_seed" not in self.commands:
            return []
        self._seed += 1
        return [f"set_random_seed {self._seed - 1}"]

    def _exchange(self, setup: list[str], question: str | None, timeout: float) -> str:
        """A refusal of the question is a RefusalError; one in the set-up ends the engine."""
        process = self.start()
        try:
            if self._takes_batches:
                process.send(setup if question is None else [*setup, question])
            return self._collect(process, setup, question, timeout, False)
        except RefusalError:
            raise
        except AutobookError:
            self.close(politely=False)
            raise

    def _collect(
        self, process: Process, setup: list[str], question: str | None, timeout: float, fenced: bool
    ) -> str:
        """The commands have been sent already, unless the engine must get them one at a time."""
        together, done = self._takes_batches, 0
        while done < len(setup):
            if not together:
                process.send([setup[done]])
            self._confirm(process, setup[done])
            done += 1 + process.skip_empty_replies(len(setup) - done - 1 if together else 0)
        if question is None:
            return ""
        if not together:
            process.send([question])
        started = time.perf_counter()
        reply = process.receive(question, timeout, fenced=fenced)
        self.thought = time.perf_counter() - started
        return reply

    def _confirm(self, process: Process, command: str) -> None:
        try:
            reply = process.receive(command, self.timeout)
        except RefusalError as refusal:
            if command.startswith("set_random_seed"):
                return
            raise process.failure(f"refused {command!r}: {refusal.stderr[:200]}") from None
        if reply and command.startswith("play") and _COMPLAINT.search(reply):
            raise process.failure(f"answered {command!r} with {reply[:200]!r}")

    def _search(self, moves: Sequence[int], command: str, clock: Clock | None) -> str:
        """The reply to `genmove`, or a resignation in its place if the game's `clock` ran out."""
        if clock is None:
            allowance = self._time_control.start().allowance if self._time_control else 0
            timeout = self.time_for_search() + allowance
            return self._exchange(self._commands_to_ask_at(moves), command, timeout)
        # The set-up is confirmed first, so that the search alone is timed.
        if setup := self._commands_to_reach(moves) + self._commands_to_set_clock(moves, clock):
            self._exchange(setup, None, self.timeout)
        is_first = not self._is_warm
        limit = clock.allowance + LATE_SECONDS + self.time_for_search(0)
        try:
            reply = self._exchange([], command, limit)
        except NoAnswerError:
            self.thought = clock.allowance + LATE_SECONDS
            return "resign"
        if is_first and self.thought > FIRST_SEARCH_SHARE * clock.allowance:
            self._moves = None
            return self._search(moves, command, clock)
        if self.thought > clock.allowance:
            self._moves = None
            return "resign"
        return reply

    def genmove(
        self, game: Game, symmetry: Symmetry | None = None, clock: Clock | None = None
    ) -> int:
        """A legal move in the game, or RESIGN. The game itself is not changed.

        With a symmetry, the engine sees that image of the game, and its move is turned back.
        If its `clock` runs out the move is RESIGN, and `thought` is above the allowance.
        """
        moves = game.moves if symmetry is None else [symmetry[move] for move in game.moves]
        command = f"genmove {'bw'[game.position.to_move]}"
        try:
            reply = self._search(moves, command, clock)
        except RefusalError as refusal:
            raise self.fail(f"refused {command!r}: {refusal.stderr[:200]}") from None
        word = reply.partition("\n")[0].strip()
        if word.lower() == "resign":
            return RESIGN
        try:
            played = self.settings.grid.parse(word)
        except AutobookError:
            raise self.fail(f"answered {command!r} with {reply[:200]!r}") from None
        if played == PASS and not game.rules.counted:
            self._moves = None
            return RESIGN
        move = played if symmetry is None else preimage(symmetry, played)
        if not game.allows(move):
            raise self.fail(f"played the illegal move {word} at move {len(moves) + 1}")
        assert self._moves is not None
        self._moves.append(played)
        return move
