"""Ends an engine together with its children, and ends those that outlive us, even after a kill.

Only the kernel can follow a child whose parent has gone, so each system has its own way.

On Windows each engine is in a job object, which ends its processes when our handle to it closes.

Elsewhere each engine leads a process group. A helper process reads `+GROUP` and `-GROUP` lines.
When its pipe closes, we are gone, and it kills the groups that are left. It runs this file without
the package, to start quickly.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from typing import Any

if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import HANDLE

    #: Keywords for `Popen`. They keep the terminal's Ctrl-C from the child.
    APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW}

    _EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE, _SET_QUOTA_AND_TERMINATE = 9, 0x2000, 0x101
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = HANDLE
    _jobs: dict[int, HANDLE] = {}

    def _join(job: HANDLE, pid: int) -> None:
        """A process that has ended already cannot join, and need not."""
        if process := _kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid):
            _kernel.AssignProcessToJobObject(job, HANDLE(process))
            _kernel.CloseHandle(HANDLE(process))

    def prepare() -> None:
        """Job objects need no helper."""

    def watch(group: int) -> None:
        import psutil

        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose flags follow two 64-bit times.
        limits = (ctypes.c_uint32 * (36 if sys.maxsize > 1 << 32 else 28))()
        limits[4] = _KILL_ON_JOB_CLOSE
        job = _jobs[group] = HANDLE(_kernel.CreateJobObjectW(None, None))
        size = ctypes.sizeof(limits)
        if not _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, size):
            raise ctypes.WinError(ctypes.get_last_error())
        _join(job, group)
        # Later children join by themselves.
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(group).children(recursive=True):
                _join(job, child.pid)

    def kill_group(group: int) -> None:
        if job := _jobs.get(group):
            _kernel.TerminateJobObject(job, 1)

    def forget(group: int) -> None:
        if job := _jobs.pop(group, None):
            _kernel.CloseHandle(job)

else:
    APART: dict[str, Any] = {"start_new_session": True}

    _lock = threading.Lock()
    _helper: "subprocess.Popen[bytes] | None" = None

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
                    **APART,
                )
            assert _helper.stdin
            _helper.stdin.write(line.encode())

    def prepare() -> None:
        """Before an engine starts. A kill while the helper was starting would orphan it."""
        _tell("")

    def watch(group: int) -> None:
        _tell(f"+{group}\n")

    def kill_group(group: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)

    def forget(group: int) -> None:
        if _helper:
            _tell(f"-{group}\n")


def _reap() -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for group in groups:
        kill_group(group)


if __name__ == "__main__":
    _reap()
