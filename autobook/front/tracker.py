"""The engine's board, komi and turn, worked out from the commands that it has accepted."""

from collections.abc import Callable, Container
from pathlib import Path

from autobook.engines.server import Board, Turn, load_record, parse_colour
from autobook.errors import AutobookError
from autobook.front.commands import RESIZING, UNFOLLOWED
from autobook.go.grid import BLACK, MAX_SIZE, MIN_SIZE, WHITE, handicap_points
from autobook.go.position import EMPTY
from autobook.go.rules import Rules

_COLOUR_BY_COMMAND = {"black": BLACK, "white": WHITE, "playwhite": WHITE}
#: NoGo engines are 9x9, and some have no `boardsize`.
_NOGO_SIZE = 9
#: Engines that take a common command in their own way, each by a command that only it knows.
_KATAGO, _FUEGO = "kata-get-rules", "fuego-license"


class Tracker:
    """Wherever engines differ on what a command does, the board becomes unknown.

    `game_ending` is called before a board is cleared or replaced, and then `rules`.
    """

    def __init__(self, rules: Callable[[], Rules], game_ending: Callable[[], None]) -> None:
        self._rules, self._game_ending = rules, game_ending
        #: Needed to follow `boardsize` and `gg-undo`.
        self.engine_commands: Container[str] = ()
        self.size = None if rules().counted else _NOGO_SIZE
        self.komi: float | None = None
        #: None while we cannot be sure of the position; `doubt` then says why.
        self.board: Board | None = None
        self.doubt = ""
        #: Whom the engine moves for when a command names no colour, if we can be sure.
        self.turn: int | None = None
        #: Whether nothing has been put on the board since it was cleared, whatever its size.
        self._empty = True
        self._clear()

    def lose(self, doubt: str) -> None:
        """Give up the position until the board is next cleared. The first cause stands."""
        if self.board or not self.doubt:
            self.doubt = doubt
        self.board, self.turn, self._empty = None, None, False

    def follow_unknown(self, command: str) -> None:
        self.lose(f"`{command}` may have changed the board")
        if any(part in command.lower() for part in ("size", "load", "sgf")):
            self.size = None

    def follow_refusal(self, command: str, words: list[str]) -> bool:
        """Whether the engine may have carried out part of it all the same, as GNU Go does."""
        if command == "loadsgf":
            partial = bool(words) and Path(words[0]).is_file()
        else:
            vacant = self.board is None or set(self.board.game.position.board) == {EMPTY}
            partial = command == "set_free_handicap" and vacant
        if partial:
            self.follow_unknown(command)
        return partial

    def follow_komi(self, words: list[str]) -> None:
        try:
            self.komi = float(words[0])
        except (ValueError, IndexError):
            self.komi = float("nan")  # It equals no book's.

    def follow_thinking(self, colour: int) -> None:
        """KataGo gives the turn to the colour that it last searched for; others do not."""
        if colour != self.turn:
            self.turn = None

    def follow(self, command: str, words: list[str], reply: str = "") -> None:
        """A command whose effect is `Effect.BOARD`."""
        try:
            if command in RESIZING:
                self._resize(words)
            elif command in UNFOLLOWED:
                self.follow_unknown(command)
            elif command == "loadsgf":
                self._load(words)
            elif command in ("clear_board", "autobook-rules", "set_position"):
                self._game_ending()
                self._clear()
                if command == "set_position" and words:
                    self._change("gogui-setup", words, reply)
            else:
                self._change(command, words, reply)
        except (AutobookError, ValueError, IndexError) as error:
            cause = f" ({error})" if isinstance(error, AutobookError) else ""
            self.lose(f"cannot follow `{' '.join([command, *words])[:60]}`{cause}")

    def _clear(self) -> None:
        self.board, self.turn, self._empty = None, BLACK, True
        if self.size is None:
            self.doubt = "the board's size is not known until a square `boardsize`"
        elif not MIN_SIZE <= self.size <= MAX_SIZE:
            self.doubt = f"no book is for {self.size}x{self.size}"
        else:
            self.board = Board(self._rules(), self.size)

    def _resize(self, words: list[str]) -> None:
        sides = set(":".join(words).split(":"))
        side = sides.pop() if len(sides) == 1 else ""
        before = self.size
        self.size = int(side) if side.isascii() and side.isdigit() else None
        if not self._empty and before in (None, self.size) and _KATAGO in self.engine_commands:
            self.lose("this engine's `boardsize` may keep the stones; send `clear_board`")
        else:
            self._game_ending()
            self._clear()

    def _load(self, words: list[str]) -> None:
        self._game_ending()
        self.size, self.board, self.doubt, self.turn, self._empty = None, None, "", None, False
        self.board, komi = load_record(self._rules(), words)
        self.size = self.board.grid.size
        if komi is not None:
            self.komi = komi

    def _change(self, command: str, words: list[str], reply: str) -> None:
        self._empty, board = False, self.board
        if board is None:
            self.turn = None
        elif command in ("undo", "gg-undo"):
            self._undo(board, command, words)
        elif command.endswith("_handicap"):
            board.place_handicap(_handicap_stones(board, command, words, reply))
            self.turn = WHITE if len(board.stones) > 1 else None
        elif command == "gogui-setup":
            board.set_up(_turns(board, words))
            self.turn = None
        elif command == "gogui-setup_player":
            self.turn = None
        else:
            self._play(board, command, words)

    def _play(self, board: Board, command: str, words: list[str]) -> None:
        if command in _COLOUR_BY_COMMAND:
            turns = [Turn(_COLOUR_BY_COMMAND[command], board.grid.parse(word)) for word in words]
        else:
            turns = _turns(board, words)
        if len(turns) != 1 and command != "gogui-play_sequence":
            raise AutobookError("it takes one move")
        for colour, move in turns:
            board.play(colour, move)
            self.turn = 1 - colour

    def _undo(self, board: Board, command: str, words: list[str]) -> None:
        if words and command == "undo":
            raise AutobookError("engines differ on its argument")
        if not words and command == "gg-undo" and _FUEGO in self.engine_commands:
            return
        for _ in range(int(words[0]) if words else 1):
            undone = board.undo()
            # Some engines give the turn to whoever was undone, and some work it out again.
            self.turn = undone.colour if undone.colour == board.game.position.to_move else None


def _turns(board: Board, words: list[str]) -> list[Turn]:
    pairs = zip(words[::2], words[1::2], strict=True)
    return [Turn(parse_colour(colour), board.grid.parse(vertex)) for colour, vertex in pairs]


def _handicap_stones(board: Board, command: str, words: list[str], reply: str) -> list[str]:
    if command == "set_free_handicap":
        return words
    if reply.split():
        return reply.split()
    if command == "fixed_handicap":  # Fuego does not list them.
        return board.grid.spell(handicap_points(board.grid.size, int(words[0]))).split()
    raise AutobookError("the engine did not list the stones")
