"""Values a second, and our CPU for each, against an advisor that costs next to nothing.

python -m tools.bench_advisor [--positions 20000] [--rate 1000] [--python OTHER_PYTHON]

With --rate the advisor takes that many questions a second, as a GPU would, and the figure that
matters is how much of the time it was kept busy. --python measures another installed autobook.
The advisor speaks KataGo's JSON protocol, and is this file run as `katago analysis`.
"""

import argparse
import contextlib
import json
import shlex
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path
from random import Random

COLUMNS = "ABCDEFGHJ"
POINTS = [f"{column}{row}" for row in range(9, 0, -1) for column in COLUMNS]


def serve(rate: float, report: Path) -> None:
    """Its policy has about as many likely moves as a network's, and its leads are noise."""
    rng, policies = Random(0), []
    for _ in range(256):
        weights = [0.55**rank / (1 + rank) + 0.0007 * (rank < 24) for rank in range(len(POINTS))]
        rng.shuffle(weights)
        policies.append(json.dumps([round(weight / sum(weights), 4) for weight in [*weights, 0]]))
    first, free_at, busy = None, 0.0, 0.0
    for line in sys.stdin:
        query = json.loads(line)
        if "moves" not in query:
            print(json.dumps({"id": query["id"], "version": "1"}), flush=True)
            continue
        code = zlib.crc32(repr(query["moves"]).encode())
        visits = query.get("maxVisits", 1)
        if rate:
            now = time.monotonic()
            # The schedule runs a little ahead of the clock, so that no sleep's overshoot is lost.
            first, free_at, busy = (
                first or now,
                max(free_at, now) + visits / rate,
                busy + visits / rate,
            )
            if free_at - now > 0.02:
                time.sleep(free_at - now - 0.01)
                report.write_text(str(busy / (free_at - first)))
        root = f'{{"visits":{visits},"winrate":0.5,"scoreLead":{code % 300 / 100 - 1:.2f}}}'
        policy = policies[code >> 16 & 255]
        print(f'{{"id":"{query["id"]}","rootInfo":{root},"policy":{policy}}}', flush=True)


def main() -> None:
    import psutil

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--positions", type=int, default=20_000)
    parser.add_argument("--rate", type=float, default=0)
    parser.add_argument("--python", default=sys.executable)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, report = Path(name), Path(name, "busy")
        advisor = [sys.executable, __file__, "katago", "analysis", str(options.rate), str(report)]
        command = [options.python, "-P", "-m", "autobook", "extend", shlex.join(advisor)]
        command += [str(folder / "book"), "--trust", "--json", f"--positions={options.positions}"]
        process, seconds, memory = psutil.Popen(command, stdout=subprocess.PIPE), 0.0, 0
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                seconds = sum(process.cpu_times()[:2])
                memory = max(memory, process.memory_info().rss)
            time.sleep(0.05)
        result = json.loads(process.communicate()[0])
        print(
            f"{result['analysed']:,} values, {result['analysed'] / result['seconds']:,.0f} a second"
        )
        print(f"our CPU: {1000 * seconds / result['analysed']:.2f} ms a value; {memory >> 20} MB")
        if options.rate:
            print(f"the advisor was busy {float(report.read_text()):.0%} of the time")


if __name__ == "__main__":
    if sys.argv[1:3] == ["katago", "analysis"]:
        serve(float(sys.argv[3]), Path(sys.argv[4]))
    else:
        main()
