"""Ends engines that outlive us, even after SIGKILL.

A helper process reads `+GROUP` and `-GROUP` lines. When its pipe closes, we are gone, and it
kills the process groups that are left. It runs this file without the package, to start quickly.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

_lock = threading.Lock()
_helper: "subprocess.Popen[bytes] | None" = None


def watch(group: int) -> None:
    _tell(f"+{group}\n")


def forget(group: int) -> None:
    _tell(f"-{group}\n")


def _tell(line: str) -> None:
    global _helper
    with _lock, contextlib.suppress(BrokenPipeError):
        if _helper is None:
            _helper = subprocess.Popen(
                [sys.executable, "-I", "-S", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
        assert _helper.stdin
        _helper.stdin.write(line.encode())


def kill_group(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _reap() -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for group in groups:
        kill_group(group)


if __name__ == "__main__":
    _reap()
