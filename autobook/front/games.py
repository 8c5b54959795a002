"""The games of a session, for whoever wants to keep them."""

from collections.abc import Callable
from dataclasses import dataclass, field

from autobook.book.records import fresh_id
from autobook.engines.board import Board, Turn
from autobook.engines.server import colour_named
from autobook.front import gogui
from autobook.go.grid import PASS, Line


@dataclass
class Ending:
    """What was said about the end of a game, as it was said."""

    #: Whether a server has declared the game over.
    declared: bool = False
    server_result: str | None = None
    resigned: int | None = None
    #: The engine's answers to `final_score` and `final_status_list dead`, after the last move.
    score: str | None = None
    dead_stones: str | None = None


@dataclass(frozen=True)
class SessionGame:
    size: int
    #: None if the controller never gave one.
    komi: float | None
    handicap_stones: Line
    turns: tuple[Turn, ...]
    #: The colour that the engine played.
    engine: int
    #: The index in `turns` of its first move. The controller gave those before it.
    first_ply: int
    #: By index in `turns`, the name of the book that gave the move.
    book_moves: dict[int, str]
    ending: Ending
    #: Empty unless the controller gave it.
    opponent: str = ""
    id: str = field(default_factory=fresh_id, compare=False)


class GameWatcher:
    """Hands each game on when it is known to be over, or its board is cleared."""

    def __init__(self, on_game: Callable[[SessionGame], None] | None) -> None:
        self._on_game = on_game
        #: The latest name. A server gives it before it clears the board for that game.
        self._next_opponent = ""
        self._forget()

    def _forget(self) -> None:
        #: By ply, the colour that the engine was asked to move for.
        self._asked: dict[int, int] = {}
        self._book_moves: dict[int, str] = {}
        self._board: Board | None = None
        self._komi: float | None = None
        self._opponent, self._id = "", fresh_id()
        self.ending = Ending()

    def asked(self, board: Board | None, colour: int, komi: float | None, book: str | None) -> None:
        """Before the move is on the board. The next game's komi may come before this one ends."""
        self._board, self._komi, self._opponent = board, komi, self._next_opponent
        if board:
            self._asked[len(board.turns)] = colour
            if book is not None:
                self._book_moves[len(board.turns)] = book

    def board_changed(self, board: Board | None) -> None:
        """A game that goes on, or is taken back, has not ended."""
        self._board, self.ending = board, Ending()
        plies = len(board.turns) if board else 0
        self._asked = {ply: colour for ply, colour in self._asked.items() if ply < plies}
        self._book_moves = {ply: book for ply, book in self._book_moves.items() if ply < plies}

    def note_notice(self, command: str, words: list[str]) -> None:
        """What the controller says of the game holds whatever the engine makes of it."""
        ending = self.ending
        if command == gogui.OPPONENT_NAME:
            self._next_opponent = " ".join(words)
        elif command in gogui.GAME_OVER:
            ending.declared, ending.server_result = True, words[0] if words else None
            self.finish()
        elif command == "play" and [word.lower() for word in words[1:]] == ["resign"]:
            ending.resigned = colour_named(words[0])
            self.finish()

    def note_score(self, command: str, words: list[str], reply: str) -> None:
        if command == "final_score":
            self.ending.score = reply.strip()
        elif command == "final_status_list" and words == ["dead"]:
            self.ending.dead_stones = reply

    def finish(self) -> None:
        """If a signal interrupts this, the next call hands on the game again with the same id."""
        board = self._board
        if self._on_game and board and (engine := self._side_played(board)) is not None:
            self._on_game(
                SessionGame(
                    board.grid.size, self._komi, board.stones, tuple(board.turns), engine,
                    min(self._asked), self._book_moves, self.ending, self._opponent, self._id,
                )
            )  # fmt: skip
        self._forget()

    def _side_played(self, board: Board) -> int | None:
        """None for analysis, self-play, and a game that began set up or had only one player."""
        colours = set(self._asked.values())
        if len(colours) != 1 or board.has_setup or all(t.colour in colours for t in board.turns):
            return None
        (colour,) = colours
        given = [
            ply
            for ply, turn in enumerate(board.turns)
            if turn.colour == colour and turn.move != PASS and ply not in self._asked
        ]
        # An opening is given first, and so is the earlier part of a game that a server resumes.
        if given and given[-1] > min(self._asked):
            return None
        return colour if self.ending.declared or len(self._asked) > len(given) else None
