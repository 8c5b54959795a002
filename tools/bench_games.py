"""Games a second with real engines: a build against a bare GTP loop, or against Pachi's scripts.

python -m tools.bench_games loop "gnugo --mode gtp --chinese-rules --level 1"
python -m tools.bench_games shell PACHI_CMD OPPONENT_CMD PACHI_CHECKOUT GOGUI_TWOGTP

Each needs two idle cores: the sides being compared run at the same time, one on each.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from random import Random

from autobook.engines.spec import EngineSpec
from tests.support import games_of
from tools.measuring import Stopwatch, autobook, entries_under


def bare_loop(command: str, seconds: float) -> float:
    """The least that a controller can do: no rules, no timeouts, no store."""
    pipe, rng, watch = subprocess.PIPE, Random(1), Stopwatch()
    engines = [
        subprocess.Popen(EngineSpec(command).arguments(), stdin=pipe, stdout=pipe, text=True)
        for _ in "bw"
    ]

    def ask(side: int, text: str) -> str:
        source, sink = engines[side].stdout, engines[side].stdin
        print(text, file=sink, flush=True)
        return "".join(iter(source.readline, "\n"))[1:].strip().lower()

    games = 0
    while watch.seconds < seconds:
        for side in (0, 1):
            for text in (
                "boardsize 9",
                "clear_board",
                "komi 7.5",
                f"set_random_seed {rng.getrandbits(30)}",
            ):
                ask(side, text)
        moves: list[str] = []
        for ply in count():
            moves.append(ask(ply % 2, f"genmove {'bw'[ply % 2]}"))
            if moves[-1] == "resign" or ply > 280:
                break
            ask(1 - ply % 2, f"play {'bw'[ply % 2]} {moves[-1]}")
            if moves[-2:] == ["pass", "pass"]:
                ask(0, "final_score"), ask(1, "final_score")
                break
        games += 1
    for engine in engines:
        engine.communicate("quit\n")
    return games / watch.seconds


def build_rate(book: Path, engines: list[str], seconds: float, workers: int = 1) -> float:
    cost = autobook("build", *engines, book, "--time", seconds, "--workers", workers)
    print(
        f"  {workers} worker(s): {games_of(book)} games, "
        f"{entries_under(book) / games_of(book):.1f} files and folders a game"
    )
    return games_of(book) / cost.seconds


def against_loop(folder: Path, command: str, seconds: float) -> None:
    with ThreadPoolExecutor() as threads:
        bare = threads.submit(bare_loop, command, seconds)
        one = build_rate(folder / "one", [command, command], seconds)
    print(f"bare loop {bare.result():.3f} games/s, build {one:.3f}: {one / bare.result():.1%}")
    two = build_rate(folder / "two", [command, command], seconds / 2, workers=2)
    print(f"two workers {two:.3f} games/s: {two / one:.2f} times one")


def against_shell(
    folder: Path, engines: list[str], pachi: Path, twogtp: str, seconds: float
) -> None:
    scripts = shutil.copytree(pachi / "tools", folder / "tools") / "autobook"
    walk = scripts / "walk.sh"
    walk.write_text(re.sub("twogtp_path=.*", lambda _: f"twogtp_path={twogtp}", walk.read_text()))
    watch = Stopwatch()
    shell = subprocess.Popen(
        ["./autobook.sh", *engines, str(folder / "shell")],
        cwd=scripts, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True,
    )  # fmt: skip
    with ThreadPoolExecutor() as threads:
        # Its stats would count a game in hand as four, so time the results that it prints.
        ends = threads.submit(
            lambda: [watch.seconds for line in shell.stdout if b"Result:" in line]
        )
        try:
            ours = build_rate(folder / "ours", engines, seconds)
        finally:
            os.killpg(shell.pid, signal.SIGKILL)
    first, *later = ends.result()
    theirs = len(later) / (later[-1] - first)
    print(f"shell {1 + len(later)} games, {theirs:.3f} games/s")
    print(f"build {ours:.3f} games/s: {ours / theirs:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rival", choices=["loop", "shell"])
    parser.add_argument("words", nargs="+")
    parser.add_argument("--seconds", type=float, default=120)
    arguments = parser.parse_args()
    words = arguments.words
    with tempfile.TemporaryDirectory() as folder:
        if arguments.rival == "loop":
            against_loop(Path(folder), words[0], arguments.seconds)
        else:
            against_shell(Path(folder), words[:2], Path(words[2]), words[3], arguments.seconds)


if __name__ == "__main__":
    main()
