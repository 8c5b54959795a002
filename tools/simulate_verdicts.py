"""How often `run`'s rule claims a gain, for a book whose true gain is known. No engine runs."""

import argparse
from random import Random
from typing import NamedTuple

from autobook.matches.result import Score
from autobook.rating.scores import Sample, elo, expected_score
from autobook.runs.result import Gain, RunVerdict


class World(NamedTuple):
    #: The engine's chance against each opponent, without a book.
    chances: tuple[float, ...]
    #: For each opponent: with the book, and without.
    games: tuple[int, int]
    #: The share of games with the book that repeat one of a few, each with a fixed result.
    repeats: float = 0.0


WORLDS = {
    "one level opponent": World((0.5,), (260, 260)),
    "few games": World((0.5,), (10, 20)),
    "lopsided": World((0.93,), (100, 100)),
    "three unlike opponents": World((0.2, 0.5, 0.85), (88, 88)),
    "five opponents, few games": World((0.1, 0.3, 0.5, 0.7, 0.9), (6, 20)),
    "half of the games repeat": World((0.5, 0.6), (130, 130), 0.5),
}
REPEATED_GAMES = 5


def _play(chance: float, games: int, repeats: float, rng: Random) -> Score:
    usual = [(-1 - number, float(rng.random() < chance)) for number in range(REPEATED_GAMES)]
    sample = Sample.of(
        [
            rng.choice(usual) if rng.random() < repeats else (n, float(rng.random() < chance))
            for n in range(games)
        ]
    )
    return Score.of([sample])


def share_claimed(world: World, true_gain: float, runs: int, rng: Random) -> float:
    claims = 0
    for _ in range(runs):
        after = [
            _play(expected_score(elo(chance) + true_gain), world.games[0], world.repeats, rng)
            for chance in world.chances
        ]
        gain = Gain.of(after, [_play(chance, world.games[1], 0, rng) for chance in world.chances])
        claims += gain is not None and gain.verdict is RunVerdict.GAIN
    return claims / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    runs = parser.parse_args().runs
    for name, world in WORLDS.items():
        useless, useful = (share_claimed(world, gain, runs, Random(name)) for gain in (0, 100))
        print(f"{name:<28} useless: {useless:5.1%}   +100 Elo: {useful:5.1%}")


if __name__ == "__main__":
    main()
