"""Plant bad moves in a sound fbook, audit it, and check the findings with a much longer look.

python -m tools.plant_mistakes FOLDER BOOK ADVISOR_CMD --cpu-minutes 5

FOLDER keeps the planted book and the audit, so a second run only checks the findings again.
`--check REPORT` checks the mistakes in any `autobook audit --json` instead, by this advisor.
"""

import argparse
import contextlib
import json
import sys
from itertools import cycle
from pathlib import Path
from random import Random

from autobook.auditing.diff import LineShares
from autobook.book.repertoire import Entry, Repertoire
from autobook.book.settings import Settings
from autobook.formats import fbook
from autobook.model.stats import Advice
from autobook.play.advisor import Advisor
from autobook.play.lineup import EngineSpecs
from autobook.reading.books import load_fbook, parse_line
from tests.support import AUTOBOOK
from tools.arena import run_for

#: A planted move loses between so many points, by a look of this effort.
LEAST_LOSS, MOST_LOSS, PLANTING_EFFORT = 3.0, 10.0, 12


def loss(advisor, line, move, better, effort):
    answers = advisor.analyse([((*line, each), effort) for each in (move, better)])
    after_move, after_better = (Advice(*answer).lead for answer in answers)
    return after_move - after_better


def likeliest(book, count):
    shares = LineShares(book)
    return sorted(book, key=lambda entry: (-shares.of(entry.line), len(entry.line)))[:count]


def plant(advisor, settings, entries, count, rng):
    """The depths take turns, in a random order. Each move is a random one of those that lose."""
    depths = sorted({len(entry.line) for entry in entries} - {0, 1})
    planted = {}
    for depth in cycle(rng.sample(depths, len(depths))):
        line, replies, _ = rng.choice([entry for entry in entries if len(entry.line) == depth])
        game = settings.game(line)
        move = rng.choice(game.allowed_among(settings.grid.points))
        if line in planted or not fbook.holds(settings, game.position, move):
            continue
        for effort in (1, PLANTING_EFFORT):
            if not LEAST_LOSS <= loss(advisor, line, move, replies[0], effort) <= MOST_LOSS:
                break
        else:
            planted[line] = move
        if len(planted) == count:
            return planted
    return planted


def audit(arguments, cpu_seconds):
    command = [*AUTOBOOK, "audit", *map(str, arguments), "--time", "9d", "--json"]
    _, output, _ = run_for(command, cpu_seconds)
    return output or sys.exit("the audit failed")


def check(advisor, settings, report, options):
    """A finding is rejected if the longer look puts its loss within the audit's tolerance."""
    rejected, mistakes = 0, report["mistakes"][: options.limit]
    for each in mistakes:
        *line, move = parse_line(settings, [*each["line"], each["move"]])
        better = settings.grid.parse(each["better"])
        longer = loss(advisor, tuple(line), move, better, options.effort)
        rejected += longer <= report["tolerance"]
        shown = {key: each[key] for key in ("move", "better", "loss", "loss_interval", "visits")}
        print(" ".join(each["line"]), shown, f"longer look: {longer:.1f}", flush=True)
    print(f"rejected {rejected} of {len(mistakes)} findings at effort {options.effort}")


def measure(options, stack):
    book, folder = load_fbook(options.book, {})[0], options.folder
    settings = book.settings
    advisor = stack.enter_context(open_advisor(settings, options.advisor))
    entries = likeliest(book, options.lines)
    planted_book, report_file = folder / "planted.fbook", folder / "report.json"
    if not planted_book.exists():
        moves = plant(advisor, settings, entries, options.moves, Random(options.seed))
        changed = [Entry(e.line, (moves.get(e.line, e.replies[0]),)) for e in entries]
        folder.mkdir(parents=True, exist_ok=True)
        planted_book.write_text(fbook.for_fuego(Repertoire(settings, changed)), encoding="utf-8")
    if not report_file.exists():
        arguments = planted_book, "--advisor", options.advisor
        report_file.write_bytes(audit(arguments, 60 * options.cpu_minutes))
    report, sound = json.loads(report_file.read_bytes()), {e.line: e.replies[0] for e in entries}
    planted = load_fbook(planted_book, {})[0]
    lines = {entry.line for entry in planted if entry.replies[0] != sound[entry.line]}
    found = lines & {parse_line(settings, each["line"]) for each in report["mistakes"]}
    depths = sorted(len(line) + 1 for line in lines)
    print(f"found {len(found)} of {len(lines)}, planted at moves {depths} in {len(planted)} lines")
    check(advisor, settings, report, options)


def open_advisor(settings, command):
    return contextlib.closing(Advisor(EngineSpecs(settings, (), 3600, advisor=command)))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("book", type=Path, nargs="?")
    parser.add_argument("advisor")
    parser.add_argument("--check", type=Path, metavar="REPORT")
    parser.add_argument("--lines", type=int, default=2000, help="the likeliest of BOOK's")
    parser.add_argument("--moves", type=int, default=20)
    parser.add_argument("--cpu-minutes", type=float, default=5)
    parser.add_argument("--effort", type=int, default=256, help="of the longer look")
    parser.add_argument("--limit", type=int, help="check only so many of the costliest")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        if options.check:
            report = json.loads(options.check.read_bytes())
            settings = Settings(**report["settings"])
            advisor = stack.enter_context(open_advisor(settings, options.advisor))
            check(advisor, settings, report, options)
        elif options.book:
            measure(options, stack)
        else:
            parser.error("give FOLDER and BOOK, or --check")


if __name__ == "__main__":
    main()
