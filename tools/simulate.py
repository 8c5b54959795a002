"""Compare searches on the simulated engine: the true score of their books against games played.

python -m tools.simulate --worlds 30 --games 250 500 1000 2000
"""

import argparse
import json
import statistics
import threading
from collections.abc import Iterable

from autobook.building.episodes import Episodes, Plan
from autobook.building.policy import Policy, Shell, Thompson
from autobook.play.enrolment import Participants
from tests.memory import MemoryStore
from tests.support import appointed
from tools.simulated import SETTINGS, Style, World

#: The shell original exports at 26 real games. It is scored at whichever of these suits it best.
SHELL_THRESHOLDS = (5, 12, 26)


def grow_books(world: World, policy: Policy, stages: list[int]) -> Iterable[MemoryStore]:
    engine = appointed("engine")
    store, participants = MemoryStore(SETTINGS, engine), Participants([engine[0]] * 2)
    episodes = Episodes(Plan(policy, participants, seed=0), store, threading.Event())
    for games in stages:
        while episodes.played < games:
            episodes.play_one(world)
        yield store


def scores(policy: Policy, seeds: range, style: Style, stages: list[int]) -> list[list[float]]:
    """For each stage, the true score in each world."""
    exports = (
        [{}]
        if isinstance(policy, Thompson)
        else [{"min_games": games} for games in SHELL_THRESHOLDS]
    )
    table: list[list[list[float]]] = [[[] for _ in exports] for _ in stages]
    for seed in seeds:
        world = World(seed, style)
        for row, store in zip(table, grow_books(world, policy, stages), strict=True):
            for cell, export in zip(row, exports, strict=True):
                cell.append(world.true_score(store.export(**export)))
    return [max(row, key=statistics.mean) for row in table]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=30)
    parser.add_argument("--first-world", type=int, default=1000, help="tune on others than these")
    parser.add_argument("--games", type=int, nargs="+", default=[250, 500, 1000, 2000])
    parser.add_argument("--style", default="", metavar="NAME=VALUE,...")
    parser.add_argument("--no-shell", action="store_true")
    arguments = parser.parse_args()

    def values(text: str) -> dict[str, float]:
        return {k: float(v) for k, v in (pair.split("=") for pair in text.split(",") if pair)}

    policies: dict[str, Policy] = {} if arguments.no_shell else {"shell": Shell()}
    policies["default"] = Thompson()
    seeds = range(arguments.first_world, arguments.first_world + arguments.worlds)
    style = Style(**values(arguments.style))
    for name, policy in policies.items():
        table = scores(policy, seeds, style, arguments.games)
        cells = {
            games: [
                round(statistics.mean(row), 4),
                round(1.96 * statistics.stdev(row) / len(row) ** 0.5, 4),
            ]
            for games, row in zip(arguments.games, table, strict=True)
        }
        print(json.dumps({"search": name, "score_and_95%": cells}), flush=True)


if __name__ == "__main__":
    main()
