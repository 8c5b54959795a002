"""Compares our own count of finished games with engines' `final_score`.

python -m tools.compare_scoring --player CMD --scorer CMD [--scorer CMD...] --games 200
"""

import argparse
import contextlib
from collections import Counter
from random import Random

from autobook.book.settings import Settings
from autobook.engines.player import Engine
from autobook.go.counting import black_lead, dead_stones, result_text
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


def compare(scorer: Engine, game: Game, our_dead: set[int]) -> tuple[str, str, str]:
    """The kind of agreement, our result and the engine's."""
    settings = scorer.settings

    def count(dead: set[int]) -> str:
        return result_text(black_lead(game, settings.komi, settings.handicap, dead))

    ours, theirs = count(our_dead), parse_score(scorer.ask_at(game.moves, "final_score")) or "?"
    if ours == theirs:
        return "same score", ours, theirs
    their_dead = set(map(settings.grid.parse, scorer.ask("final_status_list dead").split()))
    cause = "other dead stones" if their_dead != our_dead else "same dead stones"
    winner = "same winner" if ours[0] == theirs[0] else "other winner"
    return f"{cause}, {winner}", ours, f"{theirs} (we count {count(their_dead)} with its dead)"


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
        counts: Counter[tuple[str, str]] = Counter()
        for number in range(1, options.games + 1):
            game = finished_game(player, rng)
            dead = dead_stones(game.position) if settings.ruleset.removes_dead else set()
            for scorer in scorers:
                kind, ours, theirs = compare(scorer, game, dead)
                counts[scorer.name, kind] += 1
                if kind != "same score":
                    moves = settings.grid.spell(game.moves)
                    print(
                        f"{number} {scorer.name} | {kind} | {ours} | {theirs} | {moves}", flush=True
                    )
    for (name, kind), count in sorted(counts.items()):
        print(f"{count:5} {name}: {kind}")


if __name__ == "__main__":
    main()
