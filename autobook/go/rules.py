"""The rule sets, behind one interface."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from autobook.errors import IllegalMoveError
from autobook.go.grid import BLACK, PASS, WHITE, Grid, Line
from autobook.go.position import EMPTY, NO_KO, Position, breathes, region


class Ko(Enum):
    #: Only retaking a single stone at once is forbidden. A longer cycle draws the game.
    SIMPLE = "simple"
    #: No move may repeat an earlier board.
    POSITIONAL = "positional"


class Scoring(Enum):
    #: Stones and the points that they surround.
    AREA = "area"
    #: Surrounded points and prisoners.
    TERRITORY = "territory"
    #: The player with no legal move loses.
    LAST_MOVE = "last move"


@dataclass(frozen=True)
class Rules(ABC):
    name: str
    game: str
    sgf_name: str
    scoring: Scoring
    ko: Ko = Ko.POSITIONAL
    #: Whether a chain of two or more stones may take its own last liberty.
    suicide: bool = False
    #: Whether stones that could be captured come off before the count.
    removes_dead: bool = False
    #: White's points for each handicap stone.
    compensation: int = 0
    #: For an even game.
    komi: float = 0.0
    komi_9x9: float | None = None

    @cached_property
    def counted(self) -> bool:
        """Whether games end by passing and are then counted, with komi."""
        return self.scoring is not Scoring.LAST_MOVE

    def default_komi(self, size: int, handicap: int) -> float:
        if handicap and self.counted:
            return 0.5
        return self.komi_9x9 if size == 9 and self.komi_9x9 is not None else self.komi

    def start(self, grid: Grid, handicap: Line = ()) -> Position:
        board = bytes(BLACK if point in handicap else EMPTY for point in grid.points)
        return Position.of(grid, board, WHITE if handicap else BLACK)

    @abstractmethod
    def play(self, position: Position, move: int) -> Position:
        """The next position, or IllegalMoveError. Superko is the business of `Game`."""

    @abstractmethod
    def finished(self, position: Position) -> bool: ...

    def is_legal(self, position: Position, move: int) -> bool:
        try:
            self.play(position, move)
        except IllegalMoveError:
            return False
        return True

    def legal_moves(self, position: Position) -> list[int]:
        return [move for move in (*position.grid.points, PASS) if self.is_legal(position, move)]


def _place(position: Position, move: int) -> tuple[bytearray, list[int]]:
    """Put the stone down and lift what it captures."""
    grid, mover = position.grid, position.to_move
    if position.board[move] != EMPTY:
        raise IllegalMoveError(f"{grid.names[move]} is occupied")
    board = bytearray(position.board)
    board[move] = mover
    captured: list[int] = []
    for point in grid.neighbours[move]:
        if board[point] == 1 - mover and not breathes(board, grid, point):
            for stone in region(board, grid, point):
                board[stone] = EMPTY
                captured.append(stone)
    return board, captured


class Go(Rules):
    def play(self, position: Position, move: int) -> Position:
        grid, mover = position.grid, position.to_move
        if move == PASS:
            return position._replace(to_move=1 - mover, ko=NO_KO, passes=position.passes + 1)
        if move == position.ko:
            raise IllegalMoveError(f"{grid.names[move]} retakes a ko")
        board, captured = _place(position, move)
        ko, codes = NO_KO, grid.stone_hashes
        hashes = position.hashes ^ codes[mover][move]
        for stone in captured:
            hashes ^= codes[1 - mover][stone]
        if len(captured) == 1:
            if all(position.board[point] == 1 - mover for point in grid.neighbours[move]):
                ko = captured[0]
        elif not captured and not breathes(board, grid, move):
            chain = region(board, grid, move)
            if not self.suicide or len(chain) == 1:
                raise IllegalMoveError(f"{grid.names[move]} is suicide")
            for stone in chain:
                board[stone] = EMPTY
                hashes ^= codes[mover][stone]
        return Position(grid, bytes(board), hashes, 1 - mover, ko)

    def finished(self, position: Position) -> bool:
        return position.passes >= 2


class NoGo(Rules):
    def play(self, position: Position, move: int) -> Position:
        grid = position.grid
        if move == PASS:
            raise IllegalMoveError("NoGo has no pass")
        board, captured = _place(position, move)
        if captured:
            raise IllegalMoveError(f"{grid.names[move]} captures")
        if not breathes(board, grid, move):
            raise IllegalMoveError(f"{grid.names[move]} is suicide")
        hashes = position.hashes ^ grid.stone_hashes[position.to_move][move]
        return Position(grid, bytes(board), hashes, 1 - position.to_move)

    def finished(self, position: Position) -> bool:
        board = position.board
        return not any(
            board[point] == EMPTY and self.is_legal(position, point)
            for point in position.grid.points
        )


CHINESE = Go("chinese", "Go", "Chinese", Scoring.AREA, removes_dead=True, compensation=1, komi=7.5)
JAPANESE = Go(
    "japanese", "Go", "Japanese", Scoring.TERRITORY, Ko.SIMPLE, removes_dead=True, komi=6.5
)
TROMP_TAYLOR = Go("tromp-taylor", "Go", "Tromp-Taylor", Scoring.AREA, suicide=True, komi=7.5)
CGOS = Go("cgos", "Go", "CGOS", Scoring.AREA, komi=7.5, komi_9x9=7.0)
NOGO = NoGo("nogo", "NoGo", "NoGo", Scoring.LAST_MOVE)
RULES: dict[str, Rules] = {
    rules.name: rules for rules in (CHINESE, JAPANESE, TROMP_TAYLOR, CGOS, NOGO)
}
