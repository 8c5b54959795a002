"""A GTP engine that answers from a book, and hands everything else to a real engine."""

from collections.abc import Callable, Sequence
from random import Random

from autobook.book.repertoire import Repertoire
from autobook.engines.board import Board
from autobook.engines.server import parse_colour
from autobook.errors import AutobookError, RefusalError
from autobook.go.grid import MAX_SIZE, MIN_SIZE

_PLAYING = ("genmove", "kgs-genmove_cleanup", "gg_genmove", "genmove_debug")
#: These change the board in ways that we do not follow.
_OPAQUE = (
    "set_position",
    "rectangular_boardsize",
    "gogui-setup",
    "gogui-play_sequence",
    "black",
    "playwhite",
    "genmove_black",
    "genmove_white",
    "restricted_genmove",
)


def _streams(command: str) -> bool:
    """Analysis that runs until the next command cannot pass through a request and a reply."""
    return command.startswith(("lz-", "kata-")) and command.endswith(("analyze", "cancellable"))


class Front:
    """The engine sees every command first, so its board and ours never differ."""

    def __init__(
        self,
        books: Sequence[Repertoire],
        ask: Callable[[str], str],
        rng: Random,
        *,
        any_komi: bool = False,
        vary: bool = False,
    ) -> None:
        self._books = {book.settings.size: book for book in books}
        self._ask, self._rng, self._any_komi, self._vary = ask, rng, any_komi, vary
        self._rules = books[0].settings.ruleset
        self._komi: float | None = None
        # An engine's starting size is its own secret, except that NoGo engines are 9x9.
        self._size = None if self._rules.counted else 9
        #: None while we cannot be sure of the position.
        self._board: Board | None = None
        self._clear()

    def answer(self, command: str, words: list[str]) -> str:
        if _streams(command):
            raise AutobookError("unknown command")
        if command == "known_command" and _streams(words[0]):
            return "false"
        if command in ("genmove", "reg_genmove") and (reply := self._from_book(command, words)):
            return reply
        reply = self._ask(" ".join([command, *words]))
        if command == "list_commands":
            return "\n".join(name for name in reply.split() if not _streams(name))
        try:
            self._follow(command, words, reply)
        except (AutobookError, ValueError, IndexError):
            self._board = None
        return reply

    def _from_book(self, command: str, words: list[str]) -> str | None:
        board, colour = self._board, parse_colour(words[0])
        book = self._books.get(self._size or 0)
        if board is None or book is None:
            return None
        settings = book.settings
        if (
            settings.ruleset.counted
            and not self._any_komi
            and self._komi not in (None, settings.komi)
        ):
            return None
        # Passes change what a position is worth, and no book line has one.
        game = board.game_for(colour)
        move = None if game.position.passes else book.reply(game, self._rng, vary=self._vary)
        if move is None:
            return None
        name = board.grid.names[move]
        if command == "genmove":
            try:
                self._ask(f"play {'bw'[colour]} {name}")
            except RefusalError:
                return None
            board.play(colour, move)
        return name

    def _clear(self) -> None:
        known = self._size is not None and MIN_SIZE <= self._size <= MAX_SIZE
        self._board = Board(self._rules, self._size or 0) if known else None

    def _follow(self, command: str, words: list[str], reply: str) -> None:
        if command == "boardsize":
            self._size = int(words[0])
        if command in ("boardsize", "clear_board"):
            self._clear()
        elif command == "komi":
            self._komi = float(words[0])
        elif command == "loadsgf":
            self._load(words)
        elif command in _OPAQUE:
            self._board = None
        elif self._board:
            self._follow_moves(self._board, command, words, reply)

    def _follow_moves(self, board: Board, command: str, words: list[str], reply: str) -> None:
        if command == "play":
            board.play(parse_colour(words[0]), board.grid.parse(words[1]))
        elif command in _PLAYING and reply.lower() != "resign":
            board.play(parse_colour(words[0]), board.grid.parse(reply))
        elif command in ("undo", "gg-undo"):
            for _ in range(int(words[0]) if words else 1):
                board.undo()
        elif command in ("fixed_handicap", "place_free_handicap"):
            board.place_handicap(reply.split())
        elif command == "set_free_handicap":
            board.place_handicap(words)

    def _load(self, words: list[str]) -> None:
        self._size = None
        self._board, komi = Board.load(self._rules, words)
        self._size, self._komi = self._board.grid.size, self._komi if komi is None else komi
