"""The store's costs at two book sizes, and under 64 workers.

python -m tools.bench_store [--games 10000 100000] [--keep FOLDER]
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from random import Random

from autobook.book.records import Played, fresh_id
from autobook.book.settings import Settings
from autobook.go.grid import Line
from autobook.store.writer import Writer
from tests.support import assert_sound, fake, games_of, start
from tools.measuring import Stopwatch, autobook, entries_under

SETTINGS = Settings()
#: No two of these touch, so any order of them is legal.
POINTS = [point for point in SETTINGS.grid.points if point % 2 == 0]
FORCED = 6


def made_up_game(rng: Random) -> Played:
    """In each position the favourite move gets half the games, the next a quarter, and so on."""
    free, moves = POINTS[:], list[int]()
    for _ in range(36):
        rank = int(rng.expovariate(0.69))
        moves.append(free.pop((hash(tuple(moves[-3:])) + 7 * rank) % len(free)))
    line: Line = tuple(moves)
    colour, result = rng.randrange(2), rng.choice(["B+R", "W+R"])
    return Played(
        fresh_id(), line, result, "one", "other", colour, (), "resignation", time=rng.random()
    )


def fill(book: Path, games: int) -> None:
    rng = Random(games)
    with Writer(book, SETTINGS) as writer:
        while (missing := games - games_of(book)) > 0:
            writer.add(made_up_game(rng) for _ in range(min(missing, 20_000)))


def milliseconds_a_game(books: list[Path]) -> list[float]:
    """Reserve and record, taking the books in turn so that the machine's moods hit both."""
    rng, writers = Random(0), [Writer(book, SETTINGS) for book in books]
    times: list[list[float]] = [[] for _ in books]
    for _ in range(300):
        game = made_up_game(rng)
        for writer, samples in zip(writers, times, strict=True):
            watch = Stopwatch()
            writer.add([game], writer.reserve(SETTINGS.canonical(game.moves)[:FORCED]))
            samples.append(watch.seconds)
    for writer in writers:
        writer.close()
    return [1000 * statistics.mean(samples) for samples in times]


def row(name: str, values: list[float]) -> None:
    print(
        f"{name:<34}{values[0]:>10.2f}{values[1]:>10.2f}{values[1] / values[0]:>8.2f}", flush=True
    )


def compare(folder: Path, sizes: list[int]) -> None:
    books = [folder / f"{games}-games" for games in sizes]
    for book, games in zip(books, sizes, strict=True):
        fill(book, games)
    print(f"{'games':<34}{sizes[0]:>10,}{sizes[1]:>10,}   ratio")
    row("files and folders a game", [entries_under(book) / games_of(book) for book in books])
    row("store, ms a game", milliseconds_a_game(books))
    quick = {"build's start, s": ["build", fake(), fake(), "--games", 0]}
    for name, command in quick.items():
        rounds = [[autobook(*command, book).seconds for book in books] for _ in range(5)]
        row(name, [min(each) for each in zip(*rounds, strict=True)])
    row(
        "worker's memory, MB",
        [autobook("build", fake(), fake(), b, "--games", 200).megabytes for b in books],
    )
    for command in (
        ["check"],
        ["export", "--format", "html", "-o", folder / "page.html"],
    ):
        costs = [autobook(*command, book) for book in books]
        row(f"{' '.join(command[:3])}, s", [cost.seconds for cost in costs])
        row("  MB", [cost.megabytes for cost in costs])


def crowd(book: Path, builds: int = 64, games: int = 20) -> None:
    watch = Stopwatch()
    running = [start("build", fake(), fake(), book, "--games", games) for _ in range(builds)]
    failed = sum(build.communicate() is None or build.returncode != 0 for build in running)
    print(
        f"{builds} builds of {games} games: {assert_sound(book)} games, "
        f"{failed} failed, {watch.seconds:.0f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, nargs=2, default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="keep the books, and reuse them next time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(arguments.keep or Path(folder), arguments.games)
        crowd(Path(folder) / "crowd")


if __name__ == "__main__":
    main()
