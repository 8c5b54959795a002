"""One game between two live engines: their books, their clocks, and its end."""

from collections.abc import Callable, Sequence
from random import Random

from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.engines.player import Engine
from autobook.go.game import Game
from autobook.go.grid import BLACK, RESIGN, WHITE
from autobook.go.time_control import Clock, TimeControl
from autobook.play.adjudication import Adjudicator
from autobook.play.lineup import ThinkingTimes
from autobook.play.scoring import Scorer, Verdict, resignation

#: The engine's own moves just after the book ends show what a book move saves.
TIMED_MOVES = 3


class Timekeeper:
    """With no time control it only notes the times."""

    def __init__(
        self, settings: Settings, control: TimeControl | None, earlier: ThinkingTimes
    ) -> None:
        self._settings, self._control = settings, control
        self.times = dict(earlier)

    def _clock_at(self, ply: int) -> Clock | None:
        if self._control is None:
            return None
        clock = self._control.start()
        for earlier in range(ply % 2, ply, 2):
            clock = clock.after(self.times.get(earlier, 0.0))
        return clock

    def genmove(self, player: Engine, game: Game) -> int:
        """RESIGN also stands for running out of time, which `ran_out_at` tells apart."""
        ply = len(game.moves)
        move = player.genmove(game, clock=self._clock_at(ply))
        self.times[ply] = player.thought
        return move

    def ran_out_at(self, ply: int) -> bool:
        clock = self._clock_at(ply)
        return clock is not None and self.times.get(ply, 0.0) > clock.allowance

    def totals(self) -> tuple[float, ...]:
        """Black's seconds, then White's."""
        mover = self._settings.mover
        return tuple(
            sum(seconds for ply, seconds in self.times.items() if mover(ply) == colour)
            for colour in (BLACK, WHITE)
        )


class BookPlay:
    """Chooses each move of one game from the player's book, or else by asking its engine."""

    def __init__(
        self,
        books: Sequence[Repertoire | None],
        rng: Random,
        timekeeper: Timekeeper,
        *,
        vary: bool,
        charged: int | None = None,
    ) -> None:
        """`books` is Black's, then White's. The `charged` colour searches before each book move."""
        self._books, self._rng, self._vary = books, rng, vary
        self._timekeeper, self._charged = timekeeper, charged
        #: Indexes of the moves that came from a book.
        self.book_moves: list[int] = []
        self.charged_seconds = 0.0
        self._seconds: tuple[list[float], list[float]] = [], []

    def choose(self, player: Engine, game: Game) -> int:
        colour = game.position.to_move
        book = self._books[colour]
        if book and (move := book.reply(game, self._rng, vary=self._vary)) is not None:
            if colour == self._charged:
                self._timekeeper.genmove(player, game)
                self.charged_seconds += player.thought
                if self._timekeeper.ran_out_at(len(game.moves)):
                    return RESIGN
            self.book_moves.append(len(game.moves))
            return move
        move = self._timekeeper.genmove(player, game)
        if len(self._seconds[colour]) < TIMED_MOVES:
            self._seconds[colour].append(player.thought)
        return move

    def opening_seconds(self) -> tuple[float, ...]:
        """Each colour's mean time over its first few searched moves."""
        return tuple(sum(times) / len(times) if times else 0.0 for times in self._seconds)


def move_limit(settings: Settings) -> int:
    return 3 * settings.size**2 + 40


def play_out(
    game: Game,
    players: Sequence[Engine],
    scorer: Scorer,
    choose: Callable[[Engine, Game], int] = Engine.genmove,
    adjudicator: Adjudicator | None = None,
) -> Verdict:
    """Continue `game` in place to its end. `players` is Black, then White."""
    settings = players[0].settings
    if adjudicator:
        adjudicator.new_game()
    while not game.finished and len(game.moves) < move_limit(settings):
        mover = game.position.to_move
        move = choose(players[mover], game)
        if move == RESIGN:
            return resignation(mover)
        game.play(move)
        if adjudicator and not game.finished and (verdict := adjudicator.after_move(game)):
            return verdict
    return scorer.score(game, players)
