"""What reading a book costs at two sizes, for books of games and of evaluated positions.

python -m tools.bench_readers games [--older AUTOBOOK] [--keep FOLDER]
python -m tools.bench_readers positions [--keep FOLDER]

AUTOBOOK is the command of a release that reads format 1; its export is timed on the same log.
"""

import argparse
import json
import shlex
import shutil
import tempfile
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

from autobook.book.records import ADVISOR, Opinion, fresh_id
from autobook.store.log import BATCH
from autobook.store.writer import Writer
from tests.support import appointed, fake
from tools.bench_store import POINTS, SETTINGS, fill, row
from tools.measuring import Cost, autobook

REPLIES = 10
FIRST_MOVE = "boardsize 9\nclear_board\ngenmove b\nquit\n"


def made_up_opinions(source: str) -> Iterator[Opinion]:
    """Black's positions, breadth first: one move in each, and then ten replies."""
    rng, todo, seen = Random(0), deque([()]), set()
    while True:
        line = todo.popleft()
        if (key := SETTINGS.position(line).key) in seen:
            continue
        seen.add(key)
        move, *others = rng.sample([point for point in POINTS if point not in line], REPLIES + 1)
        weights = {move: 0.8, others[0]: 0.1, others[1]: 0.1}
        yield Opinion(fresh_id(), line, ADVISOR, weights, source, 0.5, 0.0, 1)
        todo += [(*line, move, reply) for reply in others]


def fill_with_opinions(book: Path, positions: int) -> None:
    if not book.exists():
        advisor = appointed("advisor")
        opinions = islice(made_up_opinions(advisor[0].id), positions)
        with Writer(book, SETTINGS) as writer:
            writer.add(advisor)
            while batch := list(islice(opinions, BATCH)):
                writer.add(batch)


def report(name: str, costs: list[Cost]) -> None:
    row(f"{name}, CPU s", [cost.cpu_seconds for cost in costs])
    row("  MB", [cost.megabytes for cost in costs])


def least_of_three(command: str, books: list[Path], *more: str) -> list[Cost]:
    rounds = [
        [autobook(command, book, *more, typed=FIRST_MOVE) for book in books] for _ in range(3)
    ]
    return [min(each, key=lambda cost: cost.cpu_seconds) for each in zip(*rounds, strict=True)]


def older_export(book: Path, older: str, scratch: Path) -> Cost:
    copy = scratch / f"older-{book.name}"
    shutil.copytree(book / "games", copy / "games")
    (copy / "book.json").write_text(json.dumps({"format": 1, **SETTINGS.as_dict()}))
    return autobook("export", copy, program=shlex.split(older))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("kind", choices=["games", "positions"])
    parser.add_argument("--size", type=int, help="of the larger book: 100,000 or 1,000,000")
    parser.add_argument("--older", metavar="AUTOBOOK")
    parser.add_argument("--keep", type=Path, help="keep the books, and reuse them next time")
    arguments = parser.parse_args()
    of_games = arguments.kind == "games"
    larger = arguments.size or (100_000 if of_games else 1_000_000)
    with tempfile.TemporaryDirectory() as name:
        sizes = larger // 10, larger
        books = [(arguments.keep or Path(name)) / f"{size}-{arguments.kind}" for size in sizes]
        for book, size in zip(books, sizes, strict=True):
            (fill if of_games else fill_with_opinions)(book, size)
        print(f"{arguments.kind:<34}{sizes[0]:>10,}{sizes[1]:>10,}   ratio")
        for command, *more in (["show"], ["status"], ["gtp", fake()]):
            report(command, least_of_three(command, books, *more))
        kind = "pachi" if of_games else "fuego"
        report(f"export for {kind}", [autobook("export", book, "--format", kind) for book in books])
        packs = [Path(name) / f"{size}.pack" for size in sizes]
        pairs = zip(books, packs, strict=True)
        report(
            "export as a pack",
            [autobook("export", b, "--format", "pack", "-o", p) for b, p in pairs],
        )
        row("  MB of the pack", [pack.stat().st_size / 1e6 for pack in packs])
        report("gtp from the pack", least_of_three("gtp", packs, fake()))
        if arguments.older:
            report("older export", [older_export(b, arguments.older, Path(name)) for b in books])


if __name__ == "__main__":
    main()
