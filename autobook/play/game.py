"""Our own twogtp: plays a game out between two live engines."""

from collections.abc import Callable, Sequence

from autobook.book.settings import Settings
from autobook.engines.player import Engine
from autobook.go.game import Game
from autobook.go.grid import RESIGN
from autobook.play.adjudication import Adjudicator
from autobook.play.scoring import Scorer, Verdict, resignation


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
