"""The book's move in any position, as it lies on the board, for a given way of exporting."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from random import Random

from autobook.book.paths import Oriented
from autobook.book.settings import Settings
from autobook.go.game import Game
from autobook.go.grid import PASS, Line, preimage
from autobook.go.position import Position
from autobook.go.solver import MAX_REACH, Solver
from autobook.model.choice import Choice, Reason, choose
from autobook.model.estimate import TUNING, Tuning
from autobook.model.graph import BookReader
from autobook.model.stats import PositionStats


@dataclass
class Chooser:
    book: BookReader
    #: If given, plainly the most-played move with at least this many games.
    min_games: int | None = None
    #: Whether the target format can hold a move.
    holds: Callable[[Position, int], bool] = lambda _, move: move != PASS
    #: Whether to keep moves that are about as good as the best, and their lines.
    vary: bool = False
    tuning: Tuning = TUNING

    @property
    def settings(self) -> Settings:
        return self.book.settings

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.settings.ruleset)

    def choice(self, here: Oriented, stats: PositionStats, reach: int = 0) -> Choice:
        """With actual moves. An ending with at most `reach` playable points is solved."""
        weighting = self.book.weighting
        advice = weighting.advice_in_use(stats)
        choice = choose(stats, weighting, advice, self.min_games, self.tuning)
        moves = tuple(map(here.actual, choice.moves))
        solvable = reach and choice.reason not in (Reason.PINNED, Reason.PROVEN)
        if solvable and (winning := self._winning_move(here, reach)) is not None:
            moves, choice = (winning,), Choice((), Reason.PROVEN)
        if choice.reason == Reason.IMPORTED:
            return choice._replace(moves=tuple(m for m in moves if self.holds(here.position, m)))
        if moves and not self.holds(here.position, moves[0]):
            return Choice((), Reason.CANNOT_HOLD)
        others = (
            [move for move in moves[1:] if self.holds(here.position, move)] if self.vary else []
        )
        return choice._replace(moves=(*moves[:1], *others))

    def at(self, position: Position) -> Choice:
        return self.choice(Oriented.of(position), self.book.find(position))

    def is_merely_popular(self, line: Line) -> bool:
        return self.at(self.settings.position(line)).reason == Reason.MOST_PLAYED

    def _winning_move(self, here: Oriented, reach: int) -> int | None:
        """The log keeps only where a solved ending starts; its moves are found again."""
        solver, rules, grid = self.solver, self.settings.ruleset, self.settings.grid
        if not solver.in_reach(here.position, reach):
            return None
        # The solver's choice among several wins depends on the board's orientation.
        board = grid.images(here.position.board)[grid.symmetries.index(here.onto[0])]
        position = Position.of(grid, board, here.position.to_move)
        if solver.winner(position) != position.to_move:
            return None
        banned, turned = self.book.weighting.steering.banned(here.key), Oriented.of(position)
        for move in (solver.winning_move(position), *rules.legal_moves(position)):
            wins = solver.winner(rules.play(position, move)) == position.to_move
            if wins and turned.canonical(move) not in banned:
                return here.actual(turned.canonical(move))
        return None

    def replies(self, game: Game) -> Line:
        """The book's legal moves in the game's position, best first."""
        here = Oriented.of(game.position)
        reach = MAX_REACH if self._is_won(game) else 0
        moves = self.choice(here, self.book.find(game.position), reach).moves
        return tuple(filter(game.allows, moves))

    def _is_won(self, game: Game) -> bool:
        """Whether the last proof on the way here is a win for the player to move."""
        if not self.solver.applies:
            return False
        position, proof = self.settings.start, None
        for move in (*game.moves, None):
            known = self.book.find(position).proof
            proof = proof if known is None else known
            if move is None or not game.rules.is_legal(position, move):
                break
            position = game.rules.play(position, move)
        return proof == game.position.to_move

    def reply(self, game: Game, rng: Random, *, vary: bool = False) -> int | None:
        """As `Repertoire.reply`, but looked up as it is needed."""
        if not (moves := self.replies(game)):
            return None
        here, move = Oriented.of(game.position), rng.choice(moves) if vary else moves[0]
        image = preimage(rng.choice(here.onto), here.canonical(move))
        return image if game.allows(image) else move
