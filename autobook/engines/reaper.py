"""Ends an engine together with its children, and ends those that outlive us, even after a kill.

Only the kernel can follow a child whose parent has gone, so each system has its own way.

On Windows each engine is in a job object, which ends its processes when our handle to it closes.

Elsewhere each engine leads a session and a process group. A helper process is told of each start,
of its group and of its end. When its pipe closes, we are gone, and it kills the groups that are
left. If we died before we knew a group, it finds that engine by a mark in its environment. It runs
this file without the package, to start quickly.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from typing import Any

MARK = "AUTOBOOK_ENGINE_ID"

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

    def prepare(mark: str) -> None:
        """Job objects need no helper."""

    def watch(mark: str, group: int) -> None:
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
                    [sys.executable, "-P", __file__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    bufsize=0,
                    # We may be another autobook's engine, and this must outlive us.
                    env=os.environ | {MARK: ""},
                    **APART,
                )
            assert _helper.stdin
            _helper.stdin.write(line.encode())

    def prepare(mark: str) -> None:
        """Before an engine starts with this MARK."""
        _tell(f"+{mark}\n")

    def watch(mark: str, group: int) -> None:
        _tell(f"-{mark}\n+{group}\n")

    def kill_group(group: int) -> None:
        """And the other groups of its session, such as `timeout` makes."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
        import psutil

        for pid in filter(None, psutil.pids()):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                if os.getsid(pid) == group:
                    os.killpg(os.getpgid(pid), signal.SIGKILL)

    def forget(group: int) -> None:
        if _helper:
            _tell(f"-{group}\n")

    def _reap() -> None:
        left: set[str] = set()
        for line in sys.stdin:
            (left.add if line[0] == "+" else left.discard)(line[1:-1])
        for group in filter(str.isdigit, left):
            kill_group(int(group))
        if marks := {each for each in left if not each.isdigit()}:
            import psutil

            for process in psutil.process_iter(["environ"]):
                if (process.info["environ"] or {}).get(MARK) in marks:
                    kill_group(process.pid)

    if __name__ == "__main__":
        _reap()
