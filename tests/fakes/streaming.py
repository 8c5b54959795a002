"""A GTP engine that analyses until it is interrupted, and dies or hangs to order.

Like Pachi, it takes no notice of a blank line. It always moves at E5, and keeps no board.
"""

import argparse
import os
import select
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--log", type=Path, help="input lines are appended here")
parser.add_argument("--fails-at", help="the command that goes wrong")
parser.add_argument("--fault", choices=["die", "die-late", "hang", "babble"], default="die")
parser.add_argument("--times", type=int, default=1, help="counted in the file `faults`")
parser.add_argument("--refuses", help="a command that it refuses once it has been restarted")
parser.add_argument("--ponders", action="store_true", help="after its move, as Leela Zero does")
options = parser.parse_args()
stdin, faults = os.fdopen(0, "rb", buffering=0), Path("faults")
REPLIES = {"name": "streaming", "protocol_version": "2", "genmove": "E5", "odd-genmove": "E5"}
REPLIES |= {"place_free_handicap": "C3 G7", "kata-raw-nn": "symmetry 0\n\nsymmetry 1"}
REPLIES |= {"list_commands": "name\nlz-analyze"}
REPLIES |= {"gogui-analyze_commands": "string/Name/name", "final_score": "W+7.5"}


def read():
    line = stdin.readline().decode(errors="backslashreplace")
    if not line:
        sys.exit()
    if options.log:
        with options.log.open("a") as file:
            file.write(line)
    return line.strip()


def write(text):
    print(text, flush=True)


def fault_count():
    return len(faults.read_text()) if faults.exists() else 0


def fail():
    faults.write_text("x" * (fault_count() + 1))
    if options.fault == "die-late":
        write("=\ninfo move A1 visits 1")
    while options.fault == "babble":
        write("thinking " * 1000)
    if options.fault == "hang":
        time.sleep(600)
    os._exit(3)


def analyse(start="="):
    """Returns the command that ended it."""
    write(start)
    while True:
        write("info move E5 visits 1")
        if select.select([stdin], [], [], 0.01)[0] and (line := read().partition("#")[0]):
            write("")
            return line


line = ""
while True:
    line = line or read()
    command, line = (line.split() or [""])[0], ""
    if command == "quit":
        break
    if command in ("", "#"):
        continue
    if command == options.fails_at and fault_count() < options.times:
        fail()
    if command == options.refuses and fault_count():
        write("? no\n")
    elif command in ("lz-analyze", "kata-analyze"):
        line = analyse()
    elif command.endswith("genmove_analyze") and options.ponders:
        line = analyse("=\nplay E5")
    elif command.endswith("genmove_analyze"):
        write("=\ninfo move E5 visits 1\nplay E5\n")
    elif command == "chatter":
        write("=\n")
        print("x" * 200_000, file=sys.stderr, flush=True)
        Path("chattered").touch()
    elif command == "ponder":
        while read() != "# interrupt":
            pass
        write("= interrupted\n")
    else:
        write(f"= {REPLIES.get(command, '')}\n")
