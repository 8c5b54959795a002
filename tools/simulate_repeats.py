"""Coverage and width of a match's interval when games repeat. No engine runs.

    python -m tools.simulate_repeats [TRIALS]

A seed decides a game. The worlds differ in where the engines' seeds come from.
"""

import statistics
import sys
from collections import Counter
from random import Random
from typing import NamedTuple

from autobook.rating.scores import Sample, Trial

#: The first player's chance in any game but the usual one, which it wins as Black.
CHANCE = 0.55


class World(NamedTuple):
    #: `fresh` for each game, the `clock` at each game, the same sequence from each `start`, or
    #: one for all the games of a `process`.
    seeds: str
    #: Sets of engine processes: the workers of each sitting.
    workers: int = 1
    sittings: int = 1
    #: The share of all seeds that give the usual game.
    usual: float = 0.0
    #: How many games start within one tick of the clock, on average.
    per_tick: float = 1.0

    @property
    def truth(self):
        return self.usual + (1 - self.usual) * CHANCE


WORLDS = {
    "no repeats": World("fresh"),
    "one game a fifth of the time": World("fresh", usual=0.2),
    "the same, 4 workers in 3 sittings": World("fresh", 4, 3, usual=0.2),
    "seeded by the clock, 10 games a tick": World("clock", per_tick=10),
    "the same, 4 workers and a usual game": World("clock", 4, usual=0.2, per_tick=10),
    "the same seed at each start, 4 workers": World("start", 4),
    "the same in 3 sittings, and a usual game": World("start", 4, 3, usual=0.2),
    "one seed for each process, 4 workers in 3 sittings": World("process", 4, 3),
}


def play(world, games, rng):
    played, turns, now, trials = {}, Counter(), 0.0, []
    for number in range(games):
        colour = number % 2
        process = number * world.sittings // games, rng.randrange(world.workers)
        turns[process] += 1
        now += rng.expovariate(world.per_tick)
        seeds = {"fresh": number, "clock": int(now), "start": turns[process], "process": process}
        key = colour, seeds[world.seeds]
        if key not in played:
            is_usual = colour == 0 and rng.random() < 2 * world.usual
            played[key] = ("usual", 1.0) if is_usual else (key, float(rng.random() < CHANCE))
        trials.append(Trial(*played[key], colour, process))
    return trials


def measure(world, games, trials, seed=0):
    """How often the interval holds the truth, and its median half-width in Elo."""
    rng = Random(seed)
    samples = [Sample.of(play(world, games, rng)) for _ in range(trials)]
    covered = sum(each.interval().low <= world.truth <= each.interval().high for each in samples)
    widths = [(each.elo().high - each.elo().low) / 2 for each in samples]
    return covered / trials, statistics.median(widths)


def main():
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for name, world in WORLDS.items():
        figures = (measure(world, games, trials) for games in (100, 300, 1200))
        cells = " | ".join(f"{covered:.1%}, ±{width:.0f}" for covered, width in figures)
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
