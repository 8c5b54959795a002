"""How even a second engine finds a random sample of a suite, and how widely the suite spreads.

python -m tools.check_openings JUDGE_CMD SUITE... [--sample 50] [--seed 0] [--within 2]

It exits 1 unless nine in ten of every sample are within the margin.
"""

import argparse
import contextlib
import statistics
import sys
from collections import Counter
from pathlib import Path
from random import Random

from autobook.book.settings import Settings
from autobook.go.grid import BLACK, Line
from autobook.matches.options import MatchOptions
from autobook.matches.setup import choose_settings, read_suite
from autobook.play.advisor import Advisor
from autobook.play.lineup import EngineSpecs
from autobook.rating.scores import wilson

REQUIRED_SHARE = 0.9


def load(path: Path) -> tuple[Settings, list[Line]]:
    suite = read_suite(path)
    settings = choose_settings(MatchOptions(), [], suite)
    return settings, [opening.line(settings) for opening in suite]


def spread(settings: Settings, lines: list[Line]) -> list[Counter[int]]:
    """How many openings pass through each position, after one move, after two, and so on."""
    plies = range(1, min(map(len, lines)) + 1)
    return [Counter(settings.position(line[:ply]).key for line in lines) for ply in plies]


def blacks_leads(judge: str, settings: Settings, lines: list[Line]) -> list[float]:
    with contextlib.closing(Advisor(EngineSpecs(settings, (), 600, advisor=judge))) as advisor:
        advisor.start()
        answers = advisor.analyse([(line, 1) for line in lines])
    leads = []
    for line, answer in zip(lines, answers, strict=True):
        if answer.score is None:
            sys.exit("the judge gives no score")
        leads.append(answer.score if settings.mover(len(line)) == BLACK else -answer.score)
    return leads


def check(path: Path, options: argparse.Namespace) -> bool:
    settings, lines = load(path)
    counts = spread(settings, lines)
    print(f"{path.name}: {len(lines)} openings")
    print("  positions after each move:", *map(len, counts))
    print("  most openings through one:", *(max(each.values()) for each in counts))
    sample = Random(options.seed).sample(lines, min(options.sample, len(lines)))
    leads = blacks_leads(options.judge, settings, sample)
    even = sum(abs(lead) <= options.within for lead in leads)
    share = wilson(even / len(leads), len(leads))
    print(
        f"  within {options.within:g} points: {even} of {len(leads)} "
        f"(95% interval {share.low:.0%} to {share.high:.0%})\n"
        f"  Black's lead: mean {statistics.fmean(leads):+.2f}, "
        f"from {min(leads):+.2f} to {max(leads):+.2f}",
        flush=True,
    )
    return share.value >= REQUIRED_SHARE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge")
    parser.add_argument("suites", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--within", type=float, default=2.0)
    options = parser.parse_args()
    passed = [check(path, options) for path in options.suites]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
