"""A referee whose arguments are Black's lead after 0, 1, 2... moves. The last one then stands."""

import sys

leads, moves = [float(word) for word in sys.argv[1:]], 0
for line in sys.stdin:
    command, *words = line.split()
    reply = ""
    if command == "list_commands":
        reply = "autobook-analyze"
    elif command == "clear_board":
        moves = 0
    elif command == "play":
        moves += 1
    elif command == "autobook-analyze":
        lead = leads[min(moves, len(leads) - 1)] * (1 if words[0] == "b" else -1)
        reply = f"winrate {0.5 + lead / 100} score {lead}\nA1 1 B2 1 C3 1 D4 1 E5 1 F6 1"
    print(f"= {reply}\n", flush=True)
    if command == "quit":
        break
