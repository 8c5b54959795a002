"""It plays at random and never resigns, but for the first process that is asked for a move.

That one waits until the folder `out` has as many games as its argument, and then resigns.
"""

import random
import sys
import time
from pathlib import Path

POINTS = [f"{column}{row}" for column in "ABCDEFGHJ" for row in (1, 3, 5, 7, 9)]


def is_first():
    try:
        Path("straggling").mkdir()
    except FileExistsError:
        return False
    return True


for line in sys.stdin:
    command, reply = line.split()[0], ""
    if command == "clear_board":
        unplayed = random.sample(POINTS, len(POINTS))
    elif command == "genmove" and is_first():
        for _ in range(300):
            time.sleep(0.2)
            if len(list(Path("out").glob("*.sgf"))) >= int(sys.argv[1]):
                break
        reply = "resign"
    elif command == "genmove":
        reply = unplayed.pop()
    print(f"= {reply}\n", flush=True)
    if command == "quit":
        break
