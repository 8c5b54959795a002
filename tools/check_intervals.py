"""How often a book's 95% intervals agree with fresh games.

python -m tools.check_intervals BOOK MATCH_FOLDER [--least 5]

The folder is that of `autobook match ENGINE OPPONENT --book BOOK`, against an opponent that the
book was built against. Each book move that was played in at least --least games is one case. It
agrees if the games' score lies within the interval, widened by the games' own sampling error.
"""

import argparse
import json
import math
from collections import defaultdict
from pathlib import Path

from autobook.book.paths import positions_along
from autobook.formats.sgf_read import first_game
from autobook.model.estimate import estimate
from autobook.model.playing import Chooser
from autobook.reading.books import reading


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("book", type=Path)
    parser.add_argument("match", type=Path)
    parser.add_argument("--least", type=int, default=5)
    options = parser.parse_args()
    (results,) = options.match.glob("*.jsonl")
    with reading(options.book) as book:
        scores, positions, chooser = defaultdict(list), {}, Chooser(book)
        games = map(json.loads, results.read_text().splitlines())
        games = sorted(games, key=lambda game: game["number"])
        for game, path in zip(games, sorted(options.match.glob("*.sgf")), strict=True):
            with path.open("rb") as file:
                moves = tuple(move for _, move in first_game(file).turns)
            steps = list(zip(moves, positions_along(book.settings, moves), strict=False))
            for move, here in steps[game["number"] % 2 :: 2]:
                chosen = chooser.at(here.position).moves
                if here.canonical(move) in map(here.canonical, chosen):
                    scores[here.key, here.canonical(move)].append(game["score"])
                    positions[here.key] = here.position
        agreed, errors = 0, []
        for (key, move), played in scores.items():
            if len(played) >= options.least:
                found = estimate(book.find(positions[key]), book.weighting, [move])
                (each,) = (each for each in found.moves if each.move == move)
                value, (low, high) = min(0.99, max(0.01, each.value)), found.interval(each)
                error = sum(played) / len(played) - value
                sampling = 1.96 * math.sqrt(value * (1 - value) / len(played))
                agreed += abs(error) <= math.hypot((high if error > 0 else low) - value, sampling)
                errors.append(error)
    print(f"{agreed} of {len(errors)} agree; score less value: {sum(errors) / len(errors):+.3f}")


if __name__ == "__main__":
    main()
