"""Locks that the kernel frees when their holder dies. Lock files are never deleted."""

import contextlib
import errno
import functools
import itertools
import os
import random
import re
import secrets
import socket
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from autobook.errors import AutobookError, LockError
from autobook.progress import on_tick
from autobook.store.files import names_in

TIMEOUT_VARIABLE = "AUTOBOOK_LOCK_TIMEOUT"
#: How long a holder may show no sign of life.
STUCK_SECONDS = 30.0
#: How long we wait even for a holder that is visibly working, such as a repair.
LONGEST_WAIT = 3600.0
PULSE_SECONDS = 0.5
_UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
#: File system types, and the mount options that keep their locks from other hosts.
_HOST_LOCAL = {
    "nfs": {"nolock", "local_lock=flock", "local_lock=all"},
    "nfs4": {"local_lock=flock", "local_lock=all"},
    "cifs": {"nobrl"},
    "smb3": {"nobrl"},
    "lustre": {"localflock", "noflock"},
    "fuse.sshfs": {"rw"},
}


def _cannot_lock(where: Path, why: str) -> LockError:
    return LockError(
        f"the file system at {where} cannot lock ({why}); "
        "build on a local disk and combine the books with `autobook merge`"
    )


def require_locking(folder: Path, mounts: Path = Path("/proc/mounts")) -> None:
    """Refuse a mount whose options say that its locks succeed without excluding other hosts.

    Only Linux shows them. Elsewhere, `Slot` finds it out when a second host comes.
    """
    try:
        rows = [line.split() for line in mounts.read_text("utf-8", "replace").splitlines()]
    except OSError:
        return
    folder, deepest = folder.resolve(), (-1, "", "")
    for _, point, kind, options, *_ in rows:
        point = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), point)
        if folder.is_relative_to(point) and len(point) >= deepest[0]:
            deepest = len(point), kind, options
    _, kind, options = deepest
    if local := _HOST_LOCAL.get(kind, set()).intersection(options.split(",")):
        raise _cannot_lock(folder, f"{kind} mounted {min(local)} keeps locks to one host")


@functools.cache
def _boot_id() -> str:
    with contextlib.suppress(OSError):
        if sys.platform == "linux":
            return Path("/proc/sys/kernel/random/boot_id").read_text("ascii").strip()
    import psutil

    # `psutil.boot_time` drifts with the clock. The start of the system's first process is fixed.
    with contextlib.suppress(psutil.Error, OSError):
        return f"{psutil.Process(min(filter(None, psutil.pids()))).create_time():.0f}"
    return ""


def this_boot() -> dict[str, str]:
    """This host, and an id that changes when it restarts. A restart may lose unsynced writes."""
    return {socket.gethostname(): _boot_id()}


def has_restarted(boots: dict[str, str]) -> bool:
    return any(boots.get(host, boot) != boot for host, boot in this_boot().items())


def _try_shared_lock(descriptor: int) -> None:
    """filelock has only exclusive locks, by which two enquirers would take each other for holders.

    Raises BlockingIOError if it is held.
    """
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        first_byte, fail_at_once, lock_violation = (ctypes.c_uint64 * 4)(), 1, 33
        if kernel.LockFileEx(handle, fail_at_once, 0, 1, 0, first_byte):
            kernel.UnlockFileEx(handle, 0, 1, 0, first_byte)
        elif ctypes.get_last_error() == lock_violation:
            raise BlockingIOError
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)


def is_held(path: Path) -> bool:
    """Whether someone holds the lock. It writes nothing, so it works on a read-only copy."""
    try:
        with path.open("rb") as file:
            _try_shared_lock(file.fileno())
    except BlockingIOError:
        return True
    except OSError as error:
        if error.errno in (errno.EMFILE, errno.ENFILE):
            raise
    return False


def _stuck_seconds() -> float:
    with contextlib.suppress(ValueError):
        if (seconds := float(os.environ.get(TIMEOUT_VARIABLE, STUCK_SECONDS))) >= 0:
            return seconds
    raise AutobookError(f"{TIMEOUT_VARIABLE} must be a number of seconds")


class Lock:
    """Excludes other processes, and this one's other threads."""

    def __init__(self, path: Path) -> None:
        import filelock  # Slow to import, and readers never lock.

        self.path = path
        self._file = filelock.FileLock(
            path, thread_local=False, fallback_to_soft=False, preserve_lock_file=True
        )
        self._threads = threading.RLock()
        self._pulse = path.with_suffix(".pulse")
        self._pulsed = 0.0
        self._turns = 0

    def try_acquire(self) -> bool:
        try:
            self._file.acquire(blocking=False)
        except TimeoutError:
            return False
        except NotImplementedError:
            raise _cannot_lock(self.path.parent, "no flock") from None
        except OSError as error:
            if error.errno in _UNSUPPORTED:
                raise _cannot_lock(self.path.parent, os.strerror(error.errno)) from None
            raise
        return True

    def release(self) -> None:
        self._file.release()

    def _beat_if_due(self) -> None:
        """Show waiters that we are working. They compare bytes, never clocks."""
        if time.monotonic() - self._pulsed > PULSE_SECONDS:
            self._beat()

    def _beat(self) -> None:
        self._pulsed = time.monotonic()
        with contextlib.suppress(OSError):
            self._pulse.write_bytes(b"%d" % random.getrandbits(64))

    def _read_pulse(self) -> bytes:
        with contextlib.suppress(OSError), self._pulse.open("rb") as file:
            return file.read(32)
        return b""

    def _naps(self, started: float) -> Iterator[float]:
        """Growing waits, until the holder seems stuck."""
        changed = started
        limit, seen, nap = _stuck_seconds(), (self._read_pulse(), self._turns), 0.001
        while True:
            yield nap * random.uniform(0.5, 1.5)
            nap, now = min(0.1, nap * 2), time.monotonic()
            if (pulse := (self._read_pulse(), self._turns)) != seen:
                seen, changed = pulse, now
            if now - changed > limit or now - started > LONGEST_WAIT:
                raise LockError(
                    f"the lock {self.path} has been held for {now - started:.0f} seconds; "
                    "resume or end the process that holds it (do not delete the file)"
                )

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """The thread that holds it may take it again."""
        naps = self._naps(time.monotonic())
        while not self._threads.acquire(timeout=1):
            next(naps)
        try:
            waited = False
            while not self.try_acquire():
                time.sleep(next(naps))
                waited = True
            try:
                if waited:
                    self._beat()  # Others may be waiting too: the queue is moving.
                self._turns += 1
                self._pulsed = time.monotonic()
                with on_tick(self._beat_if_due):
                    yield
            finally:
                self.release()
        finally:
            self._threads.release()


def claim_folder(path: Path, job: str) -> Lock:
    """For one match or run, which keeps JOB.json there. The caller releases the lock."""
    path.mkdir(parents=True, exist_ok=True)
    if (names := names_in(path) - {f"{job}.lock"}) and f"{job}.json" not in names:
        raise AutobookError(f"{path} holds something other than a {job}")
    if not (lock := Lock(path / f"{job}.lock")).try_acquire():
        raise AutobookError(f"another {job} is running in {path}")
    return lock


def slot_path(folder: Path, slot: object) -> Path:
    return folder / f"worker-{slot}.lock"


class Slot:
    """A lock that a writer holds for as long as it lives, with a claim to it in a file beside it.

    Writers remove the claims to slots that they find free. So one that has lost its claim knows
    that its locks do not exclude another writer, on any system and any kind of mount.
    """

    def __init__(self, folder: Path) -> None:
        locks = (Lock(slot_path(folder, number)) for number in itertools.count())
        self._lock = next(lock for lock in locks if lock.try_acquire())
        self.name = self._lock.path.stem.removeprefix("worker-")
        self._claim = self._lock.path.with_suffix(f".{secrets.token_hex(8)}.claim")
        #: It exists if two writers may have changed the derived files at once.
        self.overlap = folder / "overlap"

    def claim(self) -> None:
        self._claim.touch()

    def remove_dead_claims(self) -> None:
        for claim in self._claim.parent.glob("worker-*.claim"):
            lock = claim.with_suffix("").with_suffix(".lock")
            if claim != self._claim and (lock == self._lock.path or not is_held(lock)):
                claim.unlink(missing_ok=True)

    def require_claim(self) -> None:
        try:
            # A network mount may answer `stat` from its cache.
            os.close(os.open(self._claim, os.O_RDONLY))
        except FileNotFoundError:
            with contextlib.suppress(OSError):
                self.overlap.touch()
            why = "another host took a lock that this process holds, or its files were removed"
            raise _cannot_lock(self._claim.parent, why) from None

    def release(self) -> None:
        with contextlib.suppress(OSError):
            self._claim.unlink()
        self._lock.release()
