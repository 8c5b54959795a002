"""A GTP session: each command is answered from the book, or relayed to the engine and followed."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from autobook.book.repertoire import Playable
from autobook.engines.server import colour_named, parse_command
from autobook.errors import AutobookError, EngineError
from autobook.front import commands, showing
from autobook.front.books import BookFile, BookPlayer, Found, Unused, where
from autobook.front.commands import Effect
from autobook.front.controller import Controller
from autobook.front.engine import RelayedEngine, Reply, Step, record_in
from autobook.front.games import GameWatcher
from autobook.front.options import GtpOptions
from autobook.front.tracker import Tracker

_STARTING = (*commands.RESIZING, "clear_board", "loadsgf")
_NAMES_A_MOVE = re.compile(r"\b([a-z]\d{1,2}|pass)\s*$", re.IGNORECASE)
_RESTRICTIONS = frozenset(["allow", "avoid"])
#: Lizzie takes any engine but KataGo for Leela Zero, and needs its minor version to be this.
_LIZZIE_MINOR_VERSION = 15
#: Lizzie drops a report that comes while it changes the board, so the book's is repeated.
REPORT_SECONDS = 0.5
#: While the controller is silent: how often the engine's output is read, and for how long.
IDLE_SECONDS, DISCARD_SECONDS = 0.1, 0.002


@contextlib.contextmanager
def open_session(
    files: Sequence[BookFile], engine_command: str, options: GtpOptions, controller: Controller
) -> Iterator["Session"]:
    """A book that proves to be wrong only after the start is an error at the end."""
    player = BookPlayer(files, options)
    player.check_books()
    if options.learn and all(file.is_folder is False for file in files):
        raise AutobookError(
            "--learn needs a BOOKDIR, since games cannot be added to a pack or an fbook; "
            "`autobook merge PACK BOOKDIR` or `autobook import FBOOK BOOKDIR` makes one"
        )
    with contextlib.ExitStack() as stack:
        games = GameWatcher(None)
        if options.learn:
            from autobook.front.learning import Learner  # It would slow every session's start.

            learner = Learner([file.path for file in files], options.any_komi)
            stack.callback(learner.close)
            games = GameWatcher(learner.learn)
        engine = RelayedEngine(engine_command, options)
        stack.callback(engine.close)
        if engine_command.split()[0] == "builtin":
            rules = Step(f"autobook-rules {player.rules().name}", key="autobook-rules")
            engine.ask(rules.line)
            engine.journal.steps.append(rules)
        yield Session(controller, engine, player, games, shows_book=options.show_book)
    player.check_books()


class Session:
    def __init__(
        self,
        controller: Controller,
        engine: RelayedEngine,
        player: BookPlayer,
        games: GameWatcher,
        *,
        shows_book: bool,
    ) -> None:
        self._controller, self._engine, self._player = controller, engine, player
        self._journal, self._games, self._shows_book = engine.journal, games, shows_book
        self._komi_is_from_record = False
        self.tracker = Tracker(player.rules, self._change_game)

    def run(self) -> None:
        """Answer until `quit` or the end of input. An engine past saving raises EngineError."""
        while True:
            if self._has_input(IDLE_SECONDS):
                line = self._controller.next_line()
                if line is None or not self.answer(line):
                    return

    def _has_input(self, seconds: float) -> bool:
        if not (has_input := self._controller.has_input(seconds)):
            self._engine.discard_output(DISCARD_SECONDS)
        return has_input

    def answer(self, line: str) -> bool:
        """Answer one line, and say whether the session goes on."""
        if (request := parse_command(line)) is None:
            return True
        number, command, words = request
        self._controller.take_id(number)
        # After a record, `clear_board` is followed by a question of our own.
        if command in commands.BATCHED and not self._komi_is_from_record:
            self._send_batch(line)
        try:
            reply = self._reply(command, words)
        except EngineError as error:
            self._controller.finish(str(error), accepted=False)
            raise
        self._games.tell()
        self._controller.finish(reply.text, accepted=reply.accepted, hold=self._engine.ahead > 0)
        return command != "quit"

    def _send_batch(self, first: str) -> None:
        """Waking the engine and the controller for each command would cost more than the rest."""
        if self._engine.ahead:
            return
        batch = []
        for request in map(parse_command, [first, *self._controller.lines]):
            if request is None or request.command not in commands.BATCHED:
                break
            batch.append(" ".join([request.command, *request.words]))
        self._engine.send_ahead(batch)

    def _reply(self, command: str, words: list[str]) -> Reply:
        if command == "quit":
            self._games.finish()  # A controller may kill us as soon as it has the reply.
            return Reply(True, "")
        if command == commands.BOOK_MOVES:
            return self._draw(words)
        if command in commands.ANALYSES and self._shows_book:
            info = self._info(command, words, self._player.deadline())
            if info or self._lacks_analysis:
                return self._report(info)
        if command in commands.MOVE_REQUESTS:
            return self._move(command, words)
        self._games.note_notice(command, words)
        if command in (*commands.RESIZING, "gg-undo"):
            self.tracker.engine_commands = self._engine_commands
        reply = self._relay(command, words)
        if reply.accepted:
            self._games.note_reply(command, words, reply.text)
            self._follow(command, words, reply.text)
        elif self.tracker.follow_refusal(command, words):
            self._journal.steps.append(Step(" ".join([command, *words]), required=False))
        return self._with_own_commands(command, words, reply)

    def _with_own_commands(self, command: str, words: list[str], reply: Reply) -> Reply:
        """The engine's reply, with our commands added wherever it lists its own."""
        if command in ("known_command", "list_commands"):
            own = commands.OWN_COMMANDS + commands.ADDED_ANALYSES * self._lacks_analysis
            if command == "known_command" and len(words) == 1 and words[0] in own:
                return Reply(True, "true")
            if command == "list_commands" and reply.accepted:
                added = [name for name in own if name not in reply.text.split()]
                return Reply(True, "\n".join([reply.text, *added]).strip())
        if command in commands.NOTICES and not reply.accepted:
            return Reply(True, "")
        if command == commands.ANALYZE_COMMANDS:
            theirs = reply.text if reply.accepted else ""
            return Reply(True, f"{theirs}\ngfx/Book Moves/{commands.BOOK_MOVES} %m".strip())
        if command == "version" and self._lacks_analysis:
            return Reply(True, f"0.{_LIZZIE_MINOR_VERSION} (engine version {reply.text})")
        return reply

    @cached_property
    def _engine_commands(self) -> set[str]:
        return set(self._engine.ask("list_commands").text.split())

    @property
    def _lacks_analysis(self) -> bool:
        """Whether only the book can answer the analysis commands that we offer."""
        return self._shows_book and self._engine_commands.isdisjoint(commands.ANALYSES)

    def _draw(self, words: list[str]) -> Reply:
        colour = colour_named(words[0]) if words else self.tracker.turn
        if colour is None:
            return Reply(False, "syntax error")
        found = self._player.find(self.tracker, colour, Playable.replies, self._player.deadline())
        if isinstance(found, Unused):
            return Reply(True, f"TEXT Book unused: {found.reason}")
        return Reply(True, showing.gogui_labels(found) if found else "TEXT Out of the book")

    def _info(self, command: str, words: list[str], deadline: float) -> str | None:
        """The book's report on the position, if it has one."""
        colour, board = colour_named(words[0]) if words else None, self.tracker.board
        if colour is None:
            colour = self.tracker.turn
        if colour is None:
            colour = board.game.position.to_move if board else None
        if colour is None or _RESTRICTIONS.intersection(words):
            return None
        found = self._player.find(self.tracker, colour, showing.rows_of, deadline)
        if isinstance(found, Unused):
            self._player.decline(found.reason)
        return showing.info_line(command, found) if isinstance(found, Found) else None

    def _report(self, info: str | None) -> Reply:
        """As an engine's analysis does, it runs until the next line of input."""
        self._controller.add_line("")
        while True:
            self._controller.add_line(info or "")
            if self._has_input(REPORT_SECONDS):
                return Reply(True, "")

    def _relay(self, command: str, words: list[str]) -> Reply:
        on_line = self._controller.add_line if commands.streams(command) else None
        return self._engine.ask(" ".join([command, *words]), self._controller, on_line)

    def _move(self, command: str, words: list[str]) -> Reply:
        colour = self._mover(command, words)
        if colour is None:
            self._player.decline(f"`{command}` names no colour")
        elif _RESTRICTIONS.intersection(words):
            self._player.decline(f"`{command}` restricts the moves")
        elif text := self._book_reply(command, colour):
            return Reply(True, text)
        elif command in commands.ADDED_ANALYSES and self._lacks_analysis:
            accepted, text = self._engine_move("genmove", ["bw"[colour]], colour)
            return Reply(accepted, commands.move_reply(command, text.strip()) if accepted else text)
        return self._engine_move(command, words, colour)

    def _mover(self, command: str, words: list[str]) -> int | None:
        for word in (command.removeprefix("genmove_"), *words[:1]):
            if (colour := colour_named(word)) is not None:
                return colour
        # Leela Zero and KataGo let the analysing forms leave the colour out.
        implied = not words or words[0][0].isdigit() or len(words) > 1
        return self.tracker.turn if implied and command in commands.ANALYSING_MOVES else None

    def _book_reply(self, command: str, colour: int) -> str | None:
        """If the book has a move, it is played and the engine is told of it."""
        deadline, plays = self._player.deadline(), command not in commands.SUGGESTIONS
        if not (found := self._player.choose(self.tracker, colour, deadline)):
            return None
        words = ["bw"[colour], found.game.position.grid.names[found.answer[0]]]
        shown = self._shows_book and command in commands.ANALYSING_MOVES
        info = self._info(command, words, deadline) if shown else None
        if plays and not self._engine.ask(" ".join(["play", *words])).accepted:
            self._player.decline(f"the engine refused its move {words[1]}")
            return None
        self._player.announce(f"book {where(self.tracker, colour)}: {words[1]}, from {found.name}")
        if plays:
            self._games.asked(self.tracker.board, colour, self.tracker.komi, found.number)
            self._follow("play", words, "")
        reply = commands.move_reply(command, words[1])
        return f"\n{info}{reply}" if info else reply

    def _engine_move(self, command: str, words: list[str], colour: int | None) -> Reply:
        reply = self._relay(command, words)
        if reply.accepted and colour is not None:
            self.tracker.follow_thinking(colour)
        if not reply.accepted or command in commands.SUGGESTIONS:
            return reply
        if colour is None or not (vertex := commands.move_in(command, reply.text)):
            self.tracker.lose(f"cannot tell what `{command}` played")
            self._journal.unrepeatable = command
            return reply
        self._games.asked(self.tracker.board, colour, self.tracker.komi, None)
        if vertex.lower() == "resign":
            self._games.resigned(colour)
        else:
            if self._games.is_concession(vertex):
                self._games.resigned(colour)
                self._games.finish()
            self._follow("play", ["bw"[colour], vertex], "")
        return reply

    def _follow(self, command: str, words: list[str], reply: str) -> None:
        line, effect = " ".join([command, *words]), commands.effect_of(command)
        if effect is Effect.BOARD:
            # The game is over even if the engine keeps its stones.
            if command in commands.RESIZING:
                self._games.finish()
            self.tracker.follow(command, words, reply)
            self._games.board_changed(self.tracker.board)
            if command in ("undo", "gg-undo"):
                self._games.taken_back()
            self._journal.steps.append(_board_step(command, words, reply))
            self._komi_is_from_record |= command == "loadsgf"
            if self._komi_is_from_record and command in _STARTING:
                self._ask_komi()
        elif effect is Effect.SETTING:
            if command == "komi":
                self._komi_is_from_record = False
                self.tracker.follow_komi(words)
            self._journal.steps.append(Step(line, commands.setting_key(command, words)))
        elif command == "time_left":
            self._journal.set_time_left(words)
        elif effect is Effect.UNKNOWN:
            self.tracker.follow_unknown(command)
            if not reply.strip():  # It was an order, and not a question.
                self._journal.steps.append(Step(line, key=line, required=False))
            elif _NAMES_A_MOVE.search(reply):
                self._journal.unrepeatable = command
        elif words and (colour := colour_named(words[0])) is not None:
            self.tracker.follow_thinking(colour)

    def _change_game(self) -> None:
        self._games.finish()
        self._journal.start_game()
        self._player.start_game()

    def _ask_komi(self) -> None:
        """Engines differ on a record without komi, and on whether its komi outlasts the game."""
        reply = self._engine.ask("get_komi")
        if reply.accepted:
            self.tracker.follow_komi(reply.text.split())
            self._journal.steps.append(
                Step(f"komi {reply.text.strip()}", key="komi", required=False)
            )


def _board_step(command: str, words: list[str], reply: str) -> Step:
    line = " ".join([command, *words])
    if command == "place_free_handicap":  # Asked again, the engine might choose other points.
        return Step(" ".join(["set_free_handicap", *reply.split()]))
    if command == "loadsgf":
        return Step(line, key="size", record=record_in(words[0]) if words else None)
    if command in commands.RESIZING:
        return Step(line, key="size")
    return Step(line, key=command if command == "autobook-rules" else None)
