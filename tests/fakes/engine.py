"""An instant GTP engine with only the required commands, which misbehaves to order.

It plays at random. After --moves moves the loser resigns; both sides work out the same loser
from the moves, so a planted move really wins.
"""

import argparse
import itertools
import os
import select
import sys
import time
from pathlib import Path
from random import Random

from autobook.errors import AutobookError
from autobook.go.counting import area_lead, dead_stones, result_text
from autobook.go.game import Game
from autobook.go.grid import PASS, grid_of
from autobook.go.position import EMPTY
from autobook.go.rules import RULES

parser = argparse.ArgumentParser()
parser.add_argument("--name", default="fake")
parser.add_argument("--rules", default="chinese")
parser.add_argument("--moves", type=int, default=8)
parser.add_argument("--script", default="", help="moves to play in order, then pass")
parser.add_argument("--first", action="store_true", help="always play the first legal point")
parser.add_argument("--planted", help="PLY:VERTEX, or a mirror image, wins 90%% and others 35%%")
parser.add_argument("--favourite", help="play this whenever it is legal")
parser.add_argument("--always-wins", choices="BW")
parser.add_argument("--score", help="the answer to final_score, unless the board is full")
parser.add_argument("--sleep", type=float, default=0, help="seconds a genmove")
parser.add_argument("--first-sleep", type=float, default=0, help="more for the first genmove")
parser.add_argument("--quirk", action="append", default=[])
parser.add_argument("--fault", help="what goes wrong at move 3")
parser.add_argument("--once", type=Path, help="the fault happens only while this file is absent")
parser.add_argument("--pids", type=Path, help="process ids are appended here")
parser.add_argument("--log", type=Path, help="commands are appended here")
parser.add_argument("--answer", action="append", default=[], help="COMMAND=REPLY; ?REPLY refuses")
parser.add_argument("--lz-analyze", action="store_true")
options = parser.parse_args()
canned = dict(text.split("=", 1) for text in options.answer)
quirks, rules, rng = set(options.quirk), RULES[options.rules], Random()
grid, komi = grid_of(9), 7.5
game = Game(rules, rules.start(grid))


def note(path, text):
    if path:
        with path.open("a") as file:
            print(text, file=file)


def winner():
    if options.always_wins:
        return "BW".index(options.always_wins)
    luck = Random(str(game.moves[: options.moves])).random()
    if not options.planted:
        return int(luck < 0.5)
    ply, vertex = options.planted.split(":")
    found = game.moves[int(ply)] in {s[grid.parse(vertex)] for s in grid.symmetries}
    return (int(ply) + (luck > (0.9 if found else 0.35))) % 2


def fault(*kinds):
    due = options.fault in kinds and len(game.moves) >= 2
    if due and options.once:
        due = not options.once.exists()
        options.once.touch()
    if due:
        print("fake engine: something broke", file=sys.stderr, flush=True)
    return due


def genmove():
    time.sleep(options.sleep + options.first_sleep)
    options.first_sleep = 0
    if fault("die", "hang", "babble", "garbage", "illegal", "refuse"):
        if options.fault == "die":
            os._exit(3)
        while options.fault == "babble":
            print("thinking " * 1000)
        time.sleep(600 * (options.fault == "hang"))
        if options.fault == "refuse":
            raise AutobookError("cannot")
        return "out of memory" if options.fault == "garbage" else grid.names[game.moves[-1]]
    if options.script:
        script = options.script.split()
        move = grid.parse(script[len(game.moves)]) if len(game.moves) < len(script) else PASS
    elif len(game.moves) >= options.moves and winner() != game.position.to_move:
        return "resign"
    else:
        points = list(grid.points)
        if not options.first:
            rng.shuffle(points)
        points[:0] = [grid.parse(options.favourite)] if options.favourite else []
        move = next(filter(game.allows, points), PASS)
        if move == PASS and not rules.counted:
            return "PASS"
    game.play(move)
    return grid.names[move]


def answer(command, words):
    global grid, game, komi
    known = ["name", "version", "list_commands", "clear_board", "play", "genmove", "quit"]
    known += canned
    if "no-komi" not in quirks:
        known += ["boardsize", "komi"]
    if options.score:
        known.append("final_score")
    if options.lz_analyze:
        known.append("lz-analyze")
    if command in canned:
        if canned[command].startswith("?"):
            raise AutobookError(canned[command][1:])
        return canned[command]
    if command not in known:
        raise AutobookError("unknown command")
    if command in ("play", "genmove"):
        colour = ("b", "w").index(words[0] if "no-komi" in quirks else words[0][0].lower())
        game.position = game.position._replace(to_move=colour)
    if command in ("boardsize", "clear_board"):
        grid = grid_of(int(words[0])) if words else grid
        game = Game(rules, rules.start(grid))
    elif command == "play":
        if fault("reject"):
            raise AutobookError("illegal move")
        if fault("reject-quietly"):
            return "illegal move"
        game.play(grid.parse(words[1]))
    elif command == "genmove":
        return genmove()
    elif command == "quit":
        time.sleep(600 * ("ignore-quit" in quirks))
    elif command == "komi":
        komi = float(words[0])
    elif command == "final_score" and options.score == "all alive":
        return result_text(area_lead(game.position) - komi)
    elif command == "final_score" and game.position.board.count(EMPTY) <= 5:
        return result_text(area_lead(game.position, dead_stones(game.position)) - komi)
    texts = {"name": options.name, "list_commands": "\n".join(known), "final_score": options.score}
    return texts.get(command, "")


def stream_analysis():
    """Report until the next command, with 300 more visits each time."""
    print("= ", flush=True)
    for step in itertools.count(1):
        best = f"info move D7 visits {200 * step} winrate 6250 prior 100 order 0 pv D7 D6"
        print(f"{best} info move G3 visits {100 * step} winrate 10 prior 100 pv G3", flush=True)
        if select.select([sys.stdin], [], [], 0.01)[0]:
            print(flush=True)
            return


def first_line_of_each_read():
    while data := os.read(0, 65536):
        yield data.decode().splitlines()[0]


note(options.pids, os.getpid())
if "child" in quirks:
    import subprocess

    note(options.pids, subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
if "banner" in quirks:
    print("======\nFake 1.0 = ready?\n\n", flush=True)
for line in first_line_of_each_read() if "forgetful" in quirks else sys.stdin:
    note(options.log, line.strip())
    name, *arguments = line.split()
    if name == "lz-analyze" and options.lz_analyze:
        stream_analysis()
        continue
    try:
        mark, text = "=", answer(name, arguments)
    except AutobookError as error:
        mark, text = "?", str(error)
    if "stderr" in quirks:
        print("x" * 200_000, file=sys.stderr)
    if "banner" in quirks:
        print("depth 3, best E5\n")
    reply = (
        f"{mark}{' ' * ('tight' not in quirks)}{text.lower() if 'lower' in quirks else text}\n\n"
    )
    print(reply.replace("\n", "\r\n") if "crlf" in quirks else reply, end="", flush=True)
    if name == "quit":
        break
