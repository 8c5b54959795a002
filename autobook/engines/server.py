"""The engine's side of GTP: its commands, and a board as they drive it."""

import copy
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from autobook.errors import AutobookError
from autobook.go.game import Game
from autobook.go.grid import BLACK, MAX_SIZE, MIN_SIZE, PASS, WHITE, Line, grid_of
from autobook.go.position import EMPTY, NO_KO, Position, breathes
from autobook.go.rules import Rules

MAX_COMMAND_BYTES = 1 << 16


class Request(NamedTuple):
    #: The command's id, or "".
    number: str
    command: str
    words: list[str]


def parse_command(line: str) -> Request | None:
    """None for a blank line or a comment."""
    words = line.partition("#")[0].split()
    number = words.pop(0) if words and words[0].isdigit() else ""
    return Request(number, words[0], words[1:]) if words else None


def check_length(raw: bytes) -> None:
    if len(raw) >= MAX_COMMAND_BYTES:
        raise AutobookError(f"a GTP command is longer than {MAX_COMMAND_BYTES:,} bytes")


def colour_named(word: str) -> int | None:
    return {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}.get(word.lower())


def parse_colour(word: str) -> int:
    colour = colour_named(word)
    if colour is None:
        raise AutobookError("syntax error")
    return colour


def serve(answer: Callable[[str, list[str]], str], source: BinaryIO, sink: BinaryIO) -> None:
    """Answer commands until `quit` or the end of input."""
    while raw := source.readline(MAX_COMMAND_BYTES):
        check_length(raw)
        if (request := parse_command(raw.decode("utf-8-sig", errors="replace"))) is None:
            continue
        number, command, words = request
        try:
            mark, text = "=", "" if command == "quit" else answer(command, words)
        except AutobookError as error:
            mark, text = "?", str(error)
        except (IndexError, ValueError):
            mark, text = "?", "syntax error"
        text = re.sub(r"\n\s*\n", "\n", text)
        sink.write(f"{mark}{number} {text}\n\n".encode())
        sink.flush()
        if command == "quit":
            return


class Turn(NamedTuple):
    colour: int
    move: int


class Board:
    """Either colour may move at any time, and moves can be taken back."""

    def __init__(self, rules: Rules, size: int) -> None:
        self.rules, self.grid = rules, grid_of(size)
        self.clear()

    def clear(self, stones: Line = ()) -> None:
        self._begin(self.rules.start(self.grid, stones))
        #: The handicap.
        self.stones = stones
        #: Whether the game began from stones other than a handicap.
        self.has_setup = False

    def _begin(self, start: Position) -> None:
        self._start = start
        self.game = Game(self.rules, start)
        self.turns: list[Turn] = []

    def _require_empty(self) -> None:
        if self.stones or self.has_setup or self.turns:
            raise AutobookError("board not empty")

    def place_handicap(self, names: Iterable[str]) -> None:
        self.set_up([Turn(BLACK, self.grid.parse(name)) for name in names])

    def set_up(self, stones: Sequence[Turn]) -> None:
        """Put stones on an empty board. Black's alone are a handicap."""
        self._require_empty()
        colours = {point: colour for colour, point in stones}
        board = bytes(colours.get(point, EMPTY) for point in self.grid.points)
        if PASS in colours or not all(breathes(board, self.grid, point) for point in colours):
            raise AutobookError("bad vertex list")
        if WHITE in colours.values():
            self._begin(Position.of(self.grid, board, BLACK))
            self.has_setup = True
        else:
            self.clear(tuple(sorted(colours)))

    def game_for(self, colour: int) -> Game:
        """The game, with that colour to move. It is for reading: moves go through `play`."""
        position = self.game.position
        if position.to_move == colour:
            return self.game
        game = copy.copy(self.game)
        game.position = position._replace(to_move=colour, ko=NO_KO)
        return game

    def play(self, colour: int, move: int) -> None:
        game = self.game_for(colour)
        game.play(move)
        self.game = game
        self.turns.append(Turn(colour, move))

    def undo(self) -> Turn:
        if not self.turns:
            raise AutobookError("cannot undo")
        *kept, undone = self.turns
        self._begin(self._start)
        for colour, move in kept:
            self.play(colour, move)
        return undone


def load_record(rules: Rules, words: list[str]) -> tuple[Board, float | None]:
    """The board and komi after `loadsgf FILE [MOVE_NUMBER]`.

    The importer's reader mends a record, which an engine does not do. So this one takes a record
    exactly as written, and refuses whatever engines read in different ways.
    """
    from sgfmill import sgf, sgf_moves  # Most sessions never need it.

    try:
        record = sgf.Sgf_game.from_bytes(Path(words[0]).read_bytes(), override_encoding="latin-1")
        start, moves = sgf_moves.get_setup_and_moves(record)
        root, size = record.get_root(), record.get_size()
        komi = root.get("KM") if root.has_property("KM") else None
        handicap = record.get_handicap()
    except (OSError, ValueError):
        raise AutobookError("it is not a plain record of a game") from None
    if not MIN_SIZE <= size <= MAX_SIZE:
        raise AutobookError(f"no book is for {size}x{size}")
    if any(len(node) > 1 for node in record.get_main_sequence()):
        # GNU Go takes the first, and KataGo the longest.
        raise AutobookError("engines differ on which variation they load")
    if handicap and start.is_empty():
        raise AutobookError("engines differ on a handicap without stones")
    if words[1:] and int(words[1]) < 1:
        raise AutobookError("moves count from 1")

    def turn(colour: str, cell: Any) -> Turn:
        return Turn(parse_colour(colour), PASS if cell is None else cell[0] * size + cell[1])

    board = Board(rules, size)
    board.set_up([turn(*stone) for stone in start.list_occupied_points()])
    for move in moves[: int(words[1]) - 1 if words[1:] else None]:
        board.play(*turn(*move))
    return board, komi
