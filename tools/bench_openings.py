"""The games and CPU time that tell two engines apart, with a suite of openings and without.

    python -m tools.bench_openings A B SUITE GAMES GAMES_WITHOUT FOLDER

It plays both matches into a new FOLDER, and measures each one's variance, repeats and CPU time.
From those it derives the length of a test of 0 against so many Elo, with 5% errors either way.
"""

import argparse
import math
import statistics
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import msgspec

from autobook.matches.folder import GameResult
from autobook.rating.scores import expected_score
from tools.check_openings import load
from tools.measuring import autobook

ELO_GAPS = 100, 50, 30
Z = 2 * statistics.NormalDist().inv_cdf(0.95)


class Measurement(NamedTuple):
    games: int
    distinct: int
    score: float
    #: Of one game, as a multiple of the variance of independent wins and losses at that score.
    variance: float
    #: The chance that two games are the same. Games from different openings count as never so.
    repeats: float

    def games_needed(self, elo: float) -> float:
        """`match` takes n games for n / (1 + (n - 1) * repeats) independent ones."""
        independent = self.variance * (Z / 2 / (expected_score(elo) - 0.5)) ** 2
        room = 1 - independent * self.repeats
        return independent * (1 - self.repeats) / room if room > 0 else math.inf


def measure(folder: Path, *, paired: bool) -> Measurement:
    lines = (folder / "results.jsonl").read_bytes().splitlines()
    results = sorted(
        (msgspec.json.decode(line, type=GameResult) for line in lines), key=lambda r: r.number
    )
    scores, copies = [r.score for r in results], Counter(r.identity for r in results).values()
    games, score = len(scores), statistics.fmean(scores)
    if not paired:
        repeats = sum(count * (count - 1) for count in copies) / (games * (games - 1))
        return Measurement(games, len(copies), score, 1.0, repeats)
    pairs = [(one + other) / 2 for one, other in zip(scores[::2], scores[1::2], strict=True)]
    variance = 2 * statistics.variance(pairs) / (score * (1 - score))
    return Measurement(games, len(copies), score, variance, 0.0)


def report(title: str, found: Measurement, cpu_seconds: float) -> None:
    per_game = cpu_seconds / found.games
    print(
        f"{title}: {found.games} games, {found.distinct} distinct, score {found.score:.1%}, "
        f"variance {found.variance:.2f}, repeats {found.repeats:.3%}, {per_game:.2f} CPU-s a game"
    )
    for elo in ELO_GAPS:
        games = found.games_needed(elo)
        print(f"  {elo} Elo: {games:,.0f} games, {games * per_game / 60:.1f} CPU-minutes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs=2)
    parser.add_argument("suite", type=Path)
    parser.add_argument("games", type=int)
    parser.add_argument("games_without", type=int)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    settings, lines = load(options.suite)
    if options.games > 2 * len(lines):
        parser.error("the variance is for openings that are used once")
    options.folder.mkdir()
    common = ["match", *options.players, "--size", settings.size, "--komi", settings.komi]
    for title, games, more in (
        ("with", options.games, ["--openings", options.suite]),
        ("without", options.games_without, []),
    ):
        out = options.folder / title
        cost = autobook(*common, *more, "--games", games, "--seed", 1, "--out", out)
        report(title, measure(out, paired=bool(more)), cost.cpu_seconds)


if __name__ == "__main__":
    main()
