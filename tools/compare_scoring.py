"""Compares our own count of finished games with engines' `final_score`.

python -m tools.compare_scoring --player CMD --scorer CMD [--scorer CMD...] --games 200
"""

import argparse
import contextlib
from collections import Counter
from random import Random

from autobook.book.settings import Settings
from autobook.engines.player import Engine
from autobook.go.counting import estimate, result_text
from autobook.go.game import Game
from autobook.go.grid import RESIGN
from autobook.play.game import move_limit
from autobook.play.scoring import parse_score

RANDOM_MOVES = 4


def finished_game(player: Engine, rng: Random) -> Game:
    """Self-play from a few random moves off the edge, until a game ends in two passes."""
    settings = player.settings
    inner = [point for point in settings.grid.points if settings.grid.height(point) >= 2]
    while True:
        player.new_game(rng.randrange(1, 1 << 30))
        game = settings.game(tuple(rng.sample(inner, RANDOM_MOVES)))
        while not game.finished and len(game.moves) < move_limit(settings):
            if (move := player.genmove(game)) == RESIGN:
                break
            game.play(move)
        if game.finished and not game.cycled:
            return game


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--player", required=True)
    parser.add_argument("--scorer", action="append", required=True)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--rules", default="japanese")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    settings, rng = Settings.choose(rules=options.rules), Random(options.seed)
    with contextlib.ExitStack() as stack:
        player, *scorers = (
            stack.enter_context(contextlib.closing(Engine(command, settings, 300)))
            for command in (options.player, *options.scorer)
        )
        counts = Counter[str]()
        for _ in range(options.games):
            game = finished_game(player, rng)
            lead, is_sure = estimate(game, settings.komi, settings.handicap)
            scores = (parse_score(each.ask_at(game.moves, "final_score")) for each in scorers)
            is_confirmed = any(score and score[0] == result_text(lead)[0] for score in scores)
            kind = "sure" if is_sure else "undecided"
            counts[f"{kind}, and {'a' if is_confirmed else 'no'} scorer names the same winner"] += 1
            if is_sure and not is_confirmed:
                print(result_text(lead), settings.grid.spell(game.moves), flush=True)
    for kind, count in sorted(counts.items()):
        print(f"{count:5} {kind}")


if __name__ == "__main__":
    main()
