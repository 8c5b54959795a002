"""Build books within a CPU budget, and judge each on fresh games against a panel.

python -m tools.arena FOLDER ENGINE_CMD --met NAME=CMD --stranger NAME=CMD --cpu-minutes 20

Results hang on a few lines, so --builds repeats the build. FOLDER keeps the books and the games,
and the same command resumes. Games without a book are played once, and serve every build.
"""

import argparse
import contextlib
import json
import shlex
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from autobook.rating.scores import Estimate, difference
from tests.support import AUTOBOOK


def run_json(*arguments: object) -> dict:
    return json.loads(subprocess.check_output([*AUTOBOOK, *map(str, arguments), "--json"]))


def build(book: Path, arguments: list[str], cpu_seconds: float) -> dict:
    """The budget covers the engines too, so that other load on the machine does not count."""
    command = [*AUTOBOOK, "build", *arguments[:2], str(book), *arguments[2:], "--json"]
    process, used = psutil.Popen(command, stdout=subprocess.PIPE), dict[int, float]()
    while process.poll() is None and sum(used.values()) < cpu_seconds:
        time.sleep(0.5)
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                used[each.pid] = sum(each.cpu_times()[:2])
    # A build that has proven its start, or has failed, is gone already.
    with contextlib.suppress(psutil.NoSuchProcess):
        process.send_signal(signal.SIGINT)
    output = process.communicate()[0]
    if process.returncode:
        sys.exit("the build failed")
    costs = {"cpu_seconds": round(sum(used.values())), "own_cpu_seconds": round(used[process.pid])}
    return json.loads(output) | costs


def judge(options: argparse.Namespace, book: Path, name: str, opponent: str) -> dict:
    common = [options.engine, opponent, "--workers", options.workers, *shlex.split(options.both)]
    games, bare_games = options.games, options.baseline_games or options.games
    bare = run_json(
        "match", *common, "--games", bare_games, "--out", book.parent / f"none-v-{name}"
    )
    out = book.with_name(f"{book.name}-v-{name}")
    booked = run_json("match", *common, "--games", games, "--out", out, "--book", book)
    gain = difference(*(Estimate(each["elo"], *each["elo_interval"]) for each in (booked, bare)))

    def figures(report: dict) -> dict:
        return {key: report[key] for key in ("games", "distinct_games", "score")}

    return {
        "opponent": name,
        "gain": [round(value) for value in gain],
        "with_book": figures(booked),
        "without": figures(bare),
        "book_moves": round(booked["book_moves"], 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("engine")
    parser.add_argument("--met", action="append", required=True, metavar="NAME=CMD")
    parser.add_argument("--stranger", action="append", default=[], metavar="NAME=CMD")
    parser.add_argument("--advisor", metavar="CMD")
    parser.add_argument("--cpu-minutes", type=float, default=20)
    parser.add_argument("--builds", type=int, default=1)
    parser.add_argument("--name", default="book", help="tells apart variants in one FOLDER")
    parser.add_argument("--games", type=int, default=400, help="against each opponent")
    parser.add_argument("--baseline-games", type=int, help="the same, without a book")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--both", default="", help="more options for builds and matches")
    parser.add_argument("--build", default="", help="more options for builds")
    options = parser.parse_args()
    met, strangers = (
        dict(e.split("=", 1) for e in each) for each in (options.met, options.stranger)
    )
    first, *others = met.values()
    arguments = [options.engine, first, *(word for cmd in others for word in ("--opponent", cmd))]
    arguments += ["--advisor", options.advisor] if options.advisor else []
    arguments += [
        "--workers",
        str(options.workers),
        *shlex.split(f"{options.both} {options.build}"),
    ]
    options.folder.mkdir(parents=True, exist_ok=True)
    for number in range(1, options.builds + 1):
        book = options.folder / f"{options.name}-{number}"
        record = book.with_suffix(".json")
        if not record.exists():
            if book.exists():
                sys.exit(f"{book} is from a build that did not finish; remove it")
            record.write_text(json.dumps(build(book, arguments, 60 * options.cpu_minutes)))
        print(json.dumps({"book": book.name, **json.loads(record.read_text())}), flush=True)
        for group, panel in (("met", met), ("never met", strangers)):
            gains = []
            for name, opponent in panel.items():
                result = judge(options, book, name, opponent)
                gains.append(result["gain"][0])
                print(json.dumps({"book": book.name, "group": group, **result}), flush=True)
            if gains:
                summary = {"mean": round(statistics.mean(gains)), "worst": min(gains)}
                print(json.dumps({"book": book.name, "group": group, **summary}), flush=True)


if __name__ == "__main__":
    main()
