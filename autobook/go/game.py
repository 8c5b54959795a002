"""A game in progress: a position with the history that ko rules and prisoners need."""

from collections.abc import Iterable

from autobook.errors import IllegalMoveError
from autobook.go.grid import BLACK, PASS, WHITE
from autobook.go.position import EMPTY, Position
from autobook.go.rules import Ko, Rules

#: Under simple ko, a game is drawn when a position stands this often with no pass between.
CYCLE_LIMIT = 3


class Game:
    def __init__(self, rules: Rules, start: Position, moves: Iterable[int] = ()) -> None:
        self.rules = rules
        self.position = start
        self.moves: list[int] = []
        #: By colour, all the stones ever put on the board, handicap included.
        self.placed = [start.board.count(BLACK), start.board.count(WHITE)]
        #: Whether the players have gone round a long cycle, such as a triple ko.
        self.cycled = False
        self._start = start.board
        self._superko = rules.ko is Ko.POSITIONAL
        self._boards = {start.board}
        self._since_pass = {(start.board, start.to_move): 1}
        for move in moves:
            self.play(move)

    def _after(self, move: int) -> Position:
        position = self.rules.play(self.position, move)
        if self._superko and move != PASS and position.board in self._boards:
            raise IllegalMoveError(f"{position.grid.names[move]} repeats a position (superko)")
        return position

    def play(self, move: int) -> None:
        mover, position = self.position.to_move, self._after(move)
        self.position = position
        self.moves.append(move)
        if move == PASS:
            self._since_pass = {}
        else:
            self.placed[mover] += 1
        if self._superko:
            self._boards.add(position.board)
        else:
            situation = position.board, position.to_move
            times = self._since_pass[situation] = self._since_pass.get(situation, 0) + 1
            self.cycled = times >= CYCLE_LIMIT

    def followed_by(self, move: int) -> "Game":
        """A new game, one move longer."""
        game = Game.__new__(Game)
        game.__dict__.update(self.__dict__)
        game.moves, game.placed = self.moves.copy(), self.placed.copy()
        game._boards, game._since_pass = self._boards.copy(), self._since_pass.copy()
        game.play(move)
        return game

    def allows(self, move: int) -> bool:
        try:
            self._after(move)
        except IllegalMoveError:
            return False
        return True

    def allowed_among(self, moves: Iterable[int]) -> list[int]:
        """Like `allows` for each, but most points of an opening need no trial move."""
        board, neighbours = self.position.board, self.position.grid.neighbours
        played, start = set(self.moves), self._start
        captures_allowed, opponent = self.rules.counted, 1 - self.position.to_move
        allowed = []
        for move in moves:
            # A stone with a liberty, on a point never used, is no suicide and repeats nothing.
            if move != PASS and move not in played and start[move] == EMPTY:
                around = [board[point] for point in neighbours[move]]
                if EMPTY in around and (captures_allowed or opponent not in around):
                    allowed.append(move)
                    continue
            if self.allows(move):
                allowed.append(move)
        return allowed

    @property
    def finished(self) -> bool:
        return self.cycled or self.rules.finished(self.position)
