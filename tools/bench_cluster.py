"""A build on a loopback Dask cluster whose engines sleep instead of thinking.

python -m tools.bench_cluster [--slots 64] [--game-seconds 10] [--rounds 8]
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from autobook.book.records import Played
from autobook.store.folder import Folder
from tests.cluster import Cluster
from tests.support import assert_sound, fake
from tools.measuring import autobook

MOVES, WORKERS = 40, 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slots", type=int, default=64)
    parser.add_argument("--game-seconds", type=float, default=10)
    parser.add_argument("--rounds", type=int, default=8)
    arguments = parser.parse_args()
    slots, games = arguments.slots, arguments.slots * arguments.rounds
    nap = arguments.game_seconds / MOVES
    engine = fake("--moves", MOVES, "--sleep", nap)
    with tempfile.TemporaryDirectory() as name, Cluster(Path(name)) as cluster:
        for _ in range(WORKERS):
            cluster.add_worker(slots // WORKERS)
        command = "build", engine, engine, Path(name) / "book", "--scheduler", cluster.address
        idle = autobook(*command, "--games", 0)
        cost = autobook(*command, "--games", games)
        assert assert_sound(Path(name) / "book") == games
        records = Folder.open(Path(name) / "book").contents().records.values()
    played = sorted((r for r in records if isinstance(r, Played)), key=lambda game: game.time)
    # The ideal is the sleep that a game needs: once for each unforced move, and once to resign.
    thinking = statistics.mean(nap * (len(game.moves) - len(game.forced) + 1) for game in played)
    # Leave out the first round, in which engines start, and the last, in which slots fall idle.
    steady = played[slots - 1 : games - slots]
    rate = (len(steady) - 1) / (steady[-1].time - steady[0].time)
    print(f"steady: {rate:.2f} games/s, {rate * thinking / slots:.1%} of the ideal")
    print(f"start to finish: {games / cost.seconds * thinking / slots:.1%} of the ideal")
    each = (cost.cpu_seconds - idle.cpu_seconds) / games
    print(f"coordinator: {1000 * each:.1f} ms of CPU a game, {cost.megabytes:.0f} MB")
    print(f"one core feeds {10 / each:,.0f} slots at 10 s a game, {600 / each:,.0f} at 10 minutes")


if __name__ == "__main__":
    main()
