"""A GTP session: each command is answered from the book, or relayed to the engine and followed."""

import re
from collections.abc import Callable

from autobook.engines.server import colour_named, parse_command
from autobook.errors import EngineError
from autobook.front import commands, gogui
from autobook.front.commands import Effect, MoveRequest, ReplyForm
from autobook.front.controller import Controller, Response
from autobook.front.engine import RestartingEngine
from autobook.front.games import GameWatcher, SessionGame
from autobook.front.journal import Step
from autobook.front.player import BookPlayer
from autobook.front.relay import Reply
from autobook.front.tracker import Tracker

_STARTING = (*commands.RESIZING, "clear_board", "loadsgf")
_NAMES_A_MOVE = re.compile(r"\b([a-z]\d{1,2}|pass)\s*$", re.IGNORECASE)


class Session:
    """`on_game` is given each game that the engine played. It runs before the next reply."""

    def __init__(
        self,
        controller: Controller,
        engine: RestartingEngine,
        player: BookPlayer,
        on_game: Callable[[SessionGame], None] | None = None,
    ) -> None:
        self._controller, self._engine, self._player = controller, engine, player
        self._journal = engine.journal
        self._games = GameWatcher(on_game)
        self._komi_is_from_record = False
        self.tracker = Tracker(player.rules, self._change_game)

    def run(self) -> None:
        """Answer until `quit` or the end of input. An engine past saving raises EngineError."""
        try:
            while (line := self._controller.next_line(self._engine.idle_until)) is not None:
                if not self.answer(line):
                    break
        finally:
            self._games.finish()

    def answer(self, line: str) -> bool:
        """Answer one line, and say whether the session goes on."""
        if (request := parse_command(line)) is None:
            return True
        number, command, words = request
        response = Response(self._controller, number)
        try:
            reply = self._reply(command, words, response)
        except EngineError as error:
            response.finish(str(error), accepted=False)
            raise
        response.finish(reply.text, accepted=reply.accepted)
        return command != "quit"

    def _reply(self, command: str, words: list[str], response: Response) -> Reply:
        if command == "quit":
            self._games.finish()  # A controller may kill us as soon as it has the reply.
            return Reply(True, "")
        if command == gogui.BOOK_MOVES:
            colour = colour_named(words[0]) if words else self.tracker.turn
            if colour is None:
                return Reply(False, "syntax error")
            return Reply(True, self._player.draw(self.tracker, colour))
        if request := commands.MOVE_REQUESTS.get(command):
            return self._move(request, command, words, response)
        self._games.note_notice(command, words)
        if family := self.tracker.family_in_question(command, words):
            known = self._engine.ask(f"known_command {family.value}")
            self.tracker.families[family] = known.text.strip() == "true"
        reply = self._relay(command, words, response)
        if reply.accepted:
            self._games.note_score(command, words, reply.text)
            self._follow(command, words, reply.text)
        elif self.tracker.follow_refusal(command, words):
            self._journal.add(Step(" ".join([command, *words]), required=False))
        return gogui.with_own_commands(command, words, reply)

    def _relay(self, command: str, words: list[str], response: Response) -> Reply:
        on_line = response.add if commands.streams(command) else None
        return self._engine.ask(" ".join([command, *words]), self._controller, on_line)

    def _move(
        self, request: MoveRequest, command: str, words: list[str], response: Response
    ) -> Reply:
        colour = self._mover(request, words)
        if colour is None:
            self._player.decline(f"`{command}` names no colour")
        elif {"allow", "avoid"}.intersection(words):
            self._player.decline(f"`{command}` restricts the moves")
        elif vertex := self._player.choose(
            self.tracker,
            colour,
            lambda move, book: not request.plays or self._play(colour, move, book),
        ):
            return Reply(True, request.form.spell(vertex))
        reply = self._relay(command, words, response)
        if reply.accepted:
            self._follow_move(request, command, colour, request.form.vertex_in(reply.text))
        return reply

    def _mover(self, request: MoveRequest, words: list[str]) -> int | None:
        if request.colour is not None:
            return request.colour
        if words and (colour := colour_named(words[0])) is not None:
            return colour
        # Leela Zero and KataGo let the analysing forms leave the colour out.
        implied = not words or words[0][0].isdigit() or len(words) > 1
        return self.tracker.turn if implied and request.form is ReplyForm.ANALYSIS else None

    def _play(self, colour: int, vertex: str, book: str) -> bool:
        """Tell the engine of a book move."""
        words = ["bw"[colour], vertex]
        if not self._engine.ask(" ".join(["play", *words])).accepted:
            return False
        self._games.asked(self.tracker.board, colour, self.tracker.komi, book)
        self._follow("play", words, "")
        return True

    def _follow_move(
        self, request: MoveRequest, command: str, colour: int | None, vertex: str
    ) -> None:
        if colour is not None:
            self.tracker.follow_thinking(colour)
        if not request.plays:
            return
        if colour is None or not vertex:
            self.tracker.lose(f"cannot tell what `{command}` played")
            self._journal.unrepeatable = command
            return
        self._games.asked(self.tracker.board, colour, self.tracker.komi, None)
        if vertex.lower() == "resign":
            self._games.ending.resigned = colour
        else:
            self._follow("play", ["bw"[colour], vertex], "")

    def _follow(self, command: str, words: list[str], reply: str) -> None:
        line, effect = " ".join([command, *words]), commands.effect_of(command)
        if effect is Effect.BOARD:
            if (
                command in commands.RESIZING
            ):  # The game is over even if the engine keeps its stones.
                self._games.finish()
            self.tracker.follow(command, words, reply)
            self._games.board_changed(self.tracker.board)
            self._journal.add(_board_step(command, line, reply))
            self._komi_is_from_record |= command == "loadsgf"
            if self._komi_is_from_record and command in _STARTING:
                self._ask_komi()
        elif effect is Effect.SETTING:
            if command == "komi":
                self._komi_is_from_record = False
                self.tracker.follow_komi(words)
            self._journal.add(Step(line, commands.setting_key(command, words)))
        elif effect is Effect.CLOCK:
            self._journal.set_time_left(words)
        elif effect is Effect.UNKNOWN:
            self.tracker.follow_unknown(command)
            if not reply.strip():  # It was an order, and not a question.
                self._journal.add(Step(line, key=line, required=False))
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
            self._journal.add(Step(f"komi {reply.text.strip()}", key="komi", required=False))


def _board_step(command: str, line: str, reply: str) -> Step:
    if command == "place_free_handicap":  # Asked again, the engine might choose other points.
        return Step(" ".join(["set_free_handicap", *reply.split()]))
    if command in (*commands.RESIZING, "loadsgf"):
        return Step(line, key="size")
    return Step(line, key=command if command == "autobook-rules" else None)
