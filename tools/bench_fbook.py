"""`gtp` on a generated fbook, up to its first book move, beside an older autobook.

python -m tools.bench_fbook [--megabytes 4] [--size 9] [--older COMMAND]
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path
from random import Random

from autobook.book.settings import Settings
from tests.support import AUTOBOOK
from tools.measuring import Stopwatch

DEPTH, BRANCHES = 30, 3


def write_fbook(path: Path, settings: Settings, limit: int) -> int:
    """Random lines that branch at random depths. Returns how many it wrote."""
    rng, grid, rules = Random(0), settings.grid, settings.ruleset
    recent = deque([((), settings.start)], maxlen=1000)
    lines = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        while True:
            line, position = rng.choice(recent)
            if len(line) >= DEPTH or rng.random() < 0.02:
                line, position = (), settings.start
            move = rng.choice(grid.points)
            if not rules.is_legal(position, move):
                continue
            text = f"{settings.size} {grid.spell(line)} | {grid.names[move]}\n"
            if (limit := limit - len(text)) < 0:
                return lines
            file.write(text)
            lines += 1
            recent.extend([((*line, move), rules.play(position, move))] * BRANCHES)


def first_move(command: list[str], book: Path, size: int) -> tuple[float, float, str]:
    """Seconds, the peak in MB, and the move."""
    # An older autobook must not import this checkout.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    is_ours = command == list(AUTOBOOK)
    # Or the engine would answer while a large book is still being read.
    patience = ["--book-timeout", "600"] if is_ours else []
    watch = Stopwatch()
    with subprocess.Popen(
        [*command, "gtp", str(book), "builtin", "--seed", "1", *patience],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=None if is_ours else environment,
    ) as process:
        process.stdin.write(f"boardsize {size}\nkomi 7.5\n3 genmove b\n")
        process.stdin.flush()
        answer = next((line for line in process.stdout if line.startswith("=3")), None)
        seconds = watch.seconds
        if answer is None:
            sys.exit(f"{shlex.join(command)} gave no move")
        status = Path(f"/proc/{process.pid}/status").read_text()
    return seconds, int(status.split("VmHWM:")[1].split()[0]) / 1024, answer.split()[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=4)
    parser.add_argument("--size", type=int, default=9)
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    parser.add_argument("--older", type=shlex.split, help="the command of an older autobook")
    arguments = parser.parse_args()
    commands = {"this": list(AUTOBOOK)}
    if arguments.older:
        commands["older"] = arguments.older
    with tempfile.TemporaryDirectory() as folder:
        book = Path(folder) / "made-up.fbook"
        lines = write_fbook(book, Settings(arguments.size), int(arguments.megabytes * 2**20))
        print(f"{lines:,} lines", flush=True)
        runs = [
            {name: first_move(command, book, arguments.size) for name, command in commands.items()}
            for _ in range(arguments.runs)
        ]
    best = {name: min(run[name] for run in runs) for name in commands}
    for name, (seconds, megabytes, move) in best.items():
        print(f"{name}: {move} after {seconds:.2f} s, {megabytes:.0f} MB")
    if arguments.older:
        print(f"{best['older'][0] / best['this'][0]:.1f} times as fast")


if __name__ == "__main__":
    main()
