"""An instant GTP engine that gives values, in a made-up game whose truth is known.

Each stone is worth a fixed number of points, the same in every mirror image. The engine plays
at random among the first --choices points by worth. After --moves moves the side behind resigns.
"""

import argparse
import os
import sys
import time
from functools import cache
from pathlib import Path
from random import Random

from autobook.go.grid import grid_of
from autobook.go.rules import CHINESE

parser = argparse.ArgumentParser()
parser.add_argument("--name", default="valuer")
parser.add_argument("--version", default="1")
parser.add_argument("--moves", type=int, default=8)
parser.add_argument("--choices", type=int, default=12)
parser.add_argument("--no-values", action="store_true", help="have only genmove")
parser.add_argument("--ranks-only", action="store_true", help="analyse, but give no score")
parser.add_argument("--thinks", action="store_true", help="make as many more visits as are asked")
parser.add_argument("--sleep", type=float, default=0, help="seconds an analysis")
parser.add_argument("--waits-for", type=Path, help="analyse only the start until this file exists")
parser.add_argument("--pids", help="the id of the process that analyses is appended here")
parser.add_argument("--inverted", action="store_true", help="take the worst moves for the best")
parser.add_argument("--log", help="each analysed position is appended here, with any *EFFORT")
options, rng = parser.parse_args(), Random()
grid = grid_of(9)
position, played = CHINESE.start(grid), 0


@cache
def worths(grid):
    return [Random(min(images)).uniform(0, 3) for images in zip(*grid.symmetries, strict=True)]


def worth(point):
    return worths(grid)[point]


def lead():
    signs = {position.to_move: 1, 1 - position.to_move: -1, 2: 0}
    stones = sum(
        signs[colour] * worth(point) for point, colour in enumerate(position.board) if colour < 2
    )
    # The player who is a stone short has it still to play.
    return stones + (2.5 if played % 2 else 0)


def ranked(sign=1):
    points = sorted(grid.points, key=lambda point: -sign * worth(point))
    return [point for point in points if CHINESE.is_legal(position, point)]


def note(path, text):
    if path:
        with open(path, "a") as file:  # noqa: PTH123
            print(text, file=file)


def answer(command, words):
    global grid, position, played
    if command in ("boardsize", "clear_board"):
        grid = grid_of(int(words[0])) if words else grid
        position, played = CHINESE.start(grid), 0
    elif command in ("play", "genmove"):
        if command == "genmove" and played >= options.moves and lead() < 0.01 * (played % 2):
            return "resign"
        if command == "genmove" and played > 2 * options.moves:
            return "resign"
        move = grid.parse(words[1]) if words[1:] else rng.choice(ranked()[: options.choices])
        position, played = CHINESE.play(position, move), played + 1
        return "" if words[1:] else grid.names[move]
    elif command == "autobook-analyze":
        time.sleep(options.sleep)
        while played and options.waits_for and not options.waits_for.exists():
            time.sleep(0.05)
        effort = int(words[1]) if words[1:] else 1
        note(options.log, position.key if effort == 1 else f"{position.key}*{effort}")
        note(options.pids, os.getpid())
        sign = -1 if options.inverted else 1
        moves = (f"{grid.names[p]} {0.7**rank:.5f}" for rank, p in enumerate(ranked(sign)[:16]))
        score = [] if options.ranks_only else [f"score {sign * lead():.2f}"]
        return "\n".join([*score, f"visits {7 * effort if options.thinks else 7}", *moves])
    elif command == "set_random_seed":
        rng.seed(int(words[0]))
    commands = "set_random_seed" if options.no_values else "set_random_seed\nautobook-analyze"
    texts = {"name": options.name, "version": options.version, "list_commands": commands}
    return texts.get(command, "2" if command == "protocol_version" else "")


for line in sys.stdin:
    name, *arguments = line.split()
    print(f"= {answer(name, arguments)}\n", flush=True)
    if name == "quit":
        break
