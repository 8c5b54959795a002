"""Import of generated 19x19 games, against sgfmill's bare parse of the same file.

python -m tools.bench_import [--games 35000] [--keep FOLDER]
"""

import argparse
import tempfile
from pathlib import Path
from random import Random

from sgfmill import sgf

from autobook.book.settings import Settings
from autobook.formats.sgf_write import game_text, root_node
from autobook.go.playout import Scratch
from tests.support import games_of
from tools.measuring import Stopwatch, autobook

SETTINGS = Settings(size=19)
MOVES, OPENING = 200, 12


def made_up_record(rng: Random, empty: Scratch) -> str:
    """Popular openings, as archives have, and then legal moves at random."""
    board, moves = empty.copy(), list[int]()
    while len(moves) < MOVES:
        if len(moves) < OPENING:
            index = hash(tuple(moves)) + 7 * int(rng.expovariate(0.69))
        else:
            index = rng.getrandbits(20)
        move = board.empty[index % len(board.empty)]
        if board.sensible_in_go(move):
            board.play(move)
            moves.append(move)
    facts = {name: f"player {rng.randrange(500)}" for name in ("PB", "PW")}
    facts |= {"BR": "9p", "WR": "5d", "DT": "2001-02-03", "RE": rng.choice(["B+R", "W+2.5"])}
    return game_text(SETTINGS, tuple(moves), root_node(SETTINGS, facts.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=35_000)
    parser.add_argument("--keep", type=Path, help="keep the records, and reuse them next time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for games in (arguments.games // 5, arguments.games):
            source, book = (arguments.keep or Path(name)) / f"{games}.sgf", Path(name) / str(games)
            if not source.exists():
                rng, empty = Random(games), Scratch(SETTINGS.start)
                source.write_text("".join(made_up_record(rng, empty) for _ in range(games)))
            watch = Stopwatch()
            with source.open("rb") as file:
                for record in file:
                    sgf.Sgf_game.from_bytes(record)
            parse = watch.seconds
            cost = autobook("import", source, book, "--depth", 25)
            print(
                f"{games_of(book):,} games: import {cost.seconds:.1f} s "
                f"({1000 * cost.seconds / games:.2f} ms a game), {cost.megabytes:.0f} MB; "
                f"sgfmill {parse:.1f} s: {cost.seconds / parse:.1f} times",
                flush=True,
            )


if __name__ == "__main__":
    main()
