"""Build books within a CPU budget, and judge each on fresh games: met, never met and rival.

python -m tools.arena FOLDER ENGINE_CMD --met NAME=CMD --stranger NAME=CMD --advisor CMD --rival

The rival is the first --met engine with a counter-book, which it builds with the same advisor and
budget against the engine as it plays from its book. The control is the engine with no book, against
a counter-book of its own. Results hang on a few lines, so --builds repeats the build. FOLDER keeps
the books and the results, and the same command resumes; use a new one when an engine changes.
"""

import argparse
import contextlib
import json
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from autobook.rating.scores import Interval, difference

AUTOBOOK = [sys.executable, "-P", "-m", "autobook"]


def remembered(path: Path, work: Callable[[], dict]) -> dict:
    record = path.with_name(f"{path.name}.json")
    if not record.exists():
        record.write_text(json.dumps(work()))
    return json.loads(record.read_text())


def run_for(command: list[str], cpu_seconds: float) -> tuple[int, bytes, dict]:
    """Interrupts it after that much CPU time. Returns its exit status, its output and its costs.

    The budget covers its engines too, so that other load on the machine does not count. It leaves
    out any `autobook gtp` before them, or a book would get a weaker rival than no book does.
    """
    process, used = psutil.Popen(command, stdout=subprocess.PIPE), dict[int, float]()
    # It would block on a full pipe.
    output = ThreadPoolExecutor().submit(process.stdout.read)
    while process.poll() is None and sum(used.values()) < cpu_seconds:
        time.sleep(0.5)
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                if each.cmdline()[1:5] != [*AUTOBOOK[1:], "gtp"]:
                    used[each.pid] = sum(each.cpu_times()[:2])
    # One that has finished its work, or has failed, is gone already.
    with contextlib.suppress(psutil.NoSuchProcess):
        process.send_signal(signal.SIGINT)
    status, own = process.wait(), used.get(process.pid, 0.0)
    costs = {"cpu_seconds": round(sum(used.values())), "own_cpu_seconds": round(own)}
    return status, output.result(), costs


def build(book: Path, engine: str, opponent: str, more: list, cpu_seconds: float) -> dict:
    if book.exists():
        sys.exit(f"{book} is from a build that did not finish; remove it")
    command = [*AUTOBOOK, "build", engine, opponent, *map(str, [book, *more, "--json"])]
    status, output, costs = run_for(command, cpu_seconds)
    if status:
        sys.exit("the build failed")
    return json.loads(output) | costs


class Arena:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.folder = options, options.folder
        self.met, self.strangers = (
            dict(each.split("=", 1) for each in group) for group in (options.met, options.stranger)
        )
        self.shared = ["--workers", options.workers, *shlex.split(options.both)]
        self.building = [*self.shared, *shlex.split(options.build)]
        self.building += ["--advisor", options.advisor] if options.advisor else []

    def book(self, name: str, engine: str, opponents: list[str], *more: object) -> Path:
        book, seconds = self.folder / name, 60 * self.options.cpu_minutes
        arguments = [*self.building, *more, *(f"--opponent={each}" for each in opponents[1:])]
        built = remembered(book, lambda: build(book, engine, opponents[0], arguments, seconds))
        print(json.dumps({"book": name, **built}), flush=True)
        return book

    def match(self, name: str, engine: str, opponent: str, *more: object) -> dict:
        out = self.folder / name
        arguments = [engine, opponent, *self.shared, "--games", self.options.games, *more]
        command = [*AUTOBOOK, "match", *map(str, [*arguments, "--out", out, "--json"])]
        return remembered(out, lambda: json.loads(subprocess.check_output(command)))

    def counter_book(self, name: str, player: str) -> list[object]:
        """The options that give it to the rival in a match."""
        rival = next(iter(self.met.values()))
        book = self.book(f"counter-to-{name}", rival, [player], "--safety", 0)
        lines = book.with_name(f"{book.name}.fbook")
        if not lines.exists():
            export = ["export", str(book), "--safety=0", "--format=fuego", f"--output={lines}"]
            subprocess.run([*AUTOBOOK, *export], check=True)
        return ["--book-for", 2, lines]

    def judge(self, book: Path, safety: list[str]) -> None:
        engine, name = self.options.engine, book.name + "".join(safety).replace("=", "-")[1:]
        with_book = ["--book", book, *safety]
        for group, panel in (("met", self.met), ("never met", self.strangers)):
            gains = []
            for opponent, command in panel.items():
                bare = self.match(f"none-v-{opponent}", engine, command)
                booked = self.match(f"{name}-v-{opponent}", engine, command, *with_book)
                gains.append(report(name, group, opponent, booked, bare))
            if len(gains) > 1:
                summary = {"mean": round(statistics.mean(gains)), "worst": min(gains)}
                print(json.dumps({"book": name, "group": group, **summary}), flush=True)
        if not self.options.rival:
            return
        rival = next(iter(self.met.values()))
        bare = self.match("none-v-rival", engine, rival, *self.counter_book("none", engine))
        counter = self.counter_book(
            name, shlex.join([*AUTOBOOK, "gtp", *safety, str(book), engine])
        )
        booked = self.match(f"{name}-v-rival", engine, rival, *with_book, *counter)
        report(name, "rival", "its counter-book", booked, bare)
        if self.options.learn:
            copy = book.with_name(f"{name}-learning")
            if not copy.exists():
                shutil.copytree(book, copy)
            learner = shlex.join([*AUTOBOOK, "gtp", "--learn", *safety, str(copy), engine])
            learnt = self.match(f"{copy.name}-v-rival", learner, rival, *counter)
            report(copy.name, "rival", "the same counter-book", learnt, bare)


def report(book: str, group: str, opponent: str, booked: dict, bare: dict) -> int:
    gain = difference(*(Interval(each["elo"], *each["elo_interval"]) for each in (booked, bare)))
    with_book, without = (
        {key: each[key] for key in ("games", "distinct_games", "score")} for each in (booked, bare)
    )
    row = {"book": book, "group": group, "opponent": opponent, "gain": [*map(round, gain)]}
    row |= {"with_book": with_book, "without": without, "book_moves": booked["book_moves"]}
    print(json.dumps(row), flush=True)
    return round(gain.value)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("engine")
    parser.add_argument("--met", action="append", required=True, metavar="NAME=CMD")
    parser.add_argument("--stranger", action="append", default=[], metavar="NAME=CMD")
    parser.add_argument("--rival", action="store_true", help="also play a counter-book")
    parser.add_argument("--learn", action="store_true", help="and play it again with gtp --learn")
    parser.add_argument("--advisor", metavar="CMD")
    parser.add_argument("--safety", nargs="+", help="play each book at each of these")
    parser.add_argument("--cpu-minutes", type=float, default=20)
    parser.add_argument("--builds", type=int, default=1)
    parser.add_argument("--name", default="book", help="tells apart variants in one FOLDER")
    parser.add_argument("--games", type=int, default=400, help="in each match")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--both", default="", help="more options for builds and matches")
    parser.add_argument("--build", default="", help="more options for builds")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    arena = Arena(options)
    for number in range(1, options.builds + 1):
        book = arena.book(f"{options.name}-{number}", options.engine, [*arena.met.values()])
        for safety in options.safety or [None]:
            arena.judge(book, [f"--safety={safety}"] if safety else [])


if __name__ == "__main__":
    main()
