"""It plays at random, and resigns once the game has as many moves as its argument."""

import random
import sys

POINTS = [f"{column}{row}" for column in "ABCDEFGHJ" for row in (2, 4, 6, 8)]
#: With a second argument, each process has one seed for all its games.
seed = random.random() if sys.argv[2:] else None
played = []
for line in sys.stdin:
    command, *words = line.split()
    reply = ""
    if command == "clear_board":
        played = []
        random.seed(seed)
    elif command == "play":
        played.append(words[1].upper())
    elif command == "genmove" and len(played) >= int(sys.argv[1]):
        reply = "resign"
    elif command == "genmove":
        reply = random.choice([point for point in POINTS if point not in played])
        played.append(reply)
    print(f"= {reply}\n", flush=True)
    if command == "quit":
        break
