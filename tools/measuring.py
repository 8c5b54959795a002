"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from tests.support import AUTOBOOK

# A child's peak memory starts at its parent's, so a small process does the launching.
_LAUNCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def autobook(*arguments: object, program: list[str] = AUTOBOOK, typed: str = "") -> Cost:
    command = [sys.executable, "-c", _LAUNCHER, *program, *map(str, arguments)]
    done = subprocess.run(command, input=typed, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(*map(float, done.stdout.split()))


def entries_under(folder: Path) -> int:
    return sum(len(folders) + len(files) for _, folders, files in os.walk(folder))


class Stopwatch:
    def __init__(self) -> None:
        self._started = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started
