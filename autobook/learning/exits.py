"""Where a game left a book, and who left it."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from autobook.book.settings import Settings
from autobook.go.game import Game
from autobook.go.grid import PASS, Line
from autobook.go.position import Key


class LeftBy(StrEnum):
    """The values are part of the JSON."""

    #: It had no first move, or no answer to any reply.
    BOOK = "book"
    #: The book answers other replies, but not this one.
    OPPONENT = "opponent"
    #: It played another move than the book's.
    ENGINE = "engine"


class Exit(NamedTuple):
    #: None if the game ended in the book.
    left_by: LeftBy | None
    #: The moves before the engine was on its own, or before the game's end.
    line: Line
    #: For each book move that the engine played, its ply and the position after it.
    followed: tuple[tuple[int, Key], ...]
    #: The move that left the book. None if there is none, or the game ended before it.
    move: int | None = None
    #: What the book would have played in the engine's place.
    book_move: int | None = None

    @property
    def move_number(self) -> int | None:
        """Of the move that left the book, from 1."""
        if self.left_by is None:
            return None
        return len(self.line) if self.left_by is LeftBy.OPPONENT else len(self.line) + 1


class ExitFinder:
    def __init__(self, settings: Settings, replies: Callable[[Game], Line]) -> None:
        """`replies` gives the book's legal moves in a game's position, best first."""
        self._settings, self._replies = settings, replies
        self._answered: dict[Key, bool] = {}

    def find(self, moves: Line, side: int) -> Exit:
        """The first exit, though a transposition may lead back into the book.

        A record's own rules may have allowed a repetition that the book's rules forbid.
        """
        # CGOS writes a resignation as a pass.
        while moves and moves[-1] == PASS:
            moves = moves[:-1]
        game, followed = self._settings.game(), list[tuple[int, Key]]()
        for ply, move in enumerate(moves):
            if game.position.to_move == side:
                if not (wanted := self._book_moves(game)):
                    return Exit(LeftBy.BOOK, moves[:ply], tuple(followed), move)
                identify = game.position.identify
                if not game.allows(move) or identify(move) not in map(identify, wanted):
                    return Exit(LeftBy.ENGINE, moves[:ply], tuple(followed), move, wanted[0])
                game.play(move)
                followed.append((ply, game.position.key))
            elif game.allows(move) and self._book_moves(after := game.followed_by(move)):
                game = after
            elif self._answers_any_reply(game):
                return Exit(LeftBy.OPPONENT, moves[: ply + 1], tuple(followed), move)
            elif ply + 1 < len(moves):
                return Exit(LeftBy.BOOK, moves[: ply + 1], tuple(followed), moves[ply + 1])
            else:
                return Exit(LeftBy.BOOK, moves, tuple(followed))
        return Exit(None, moves, tuple(followed))

    def _book_moves(self, game: Game) -> Line:
        """As in `autobook gtp`, there are none after a pass."""
        return () if game.position.passes else self._replies(game)

    def _answers_any_reply(self, game: Game) -> bool:
        key = game.position.key
        if key not in self._answered:
            replies = game.allowed_among(self._settings.grid.points)
            self._answered[key] = any(self._replies(game.followed_by(move)) for move in replies)
        return self._answered[key]
