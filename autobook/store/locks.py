"""Locks that the kernel frees when their holder dies. Lock files are never deleted."""

import contextlib
import errno
import fcntl
import os
import random
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from autobook.errors import AutobookError, LockError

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
    """Refuse a network mount whose locks succeed without excluding other hosts."""
    try:
        rows = [line.split() for line in mounts.read_text(errors="replace").splitlines()]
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


def this_boot() -> dict[str, str]:
    """This host, and an id that changes when it restarts. A restart may lose unsynced writes."""
    try:
        return {socket.gethostname(): Path("/proc/sys/kernel/random/boot_id").read_text().strip()}
    except OSError:
        return {socket.gethostname(): ""}


def has_restarted(boots: dict[str, str]) -> bool:
    return any(boots.get(host, boot) != boot for host, boot in this_boot().items())


def is_held(path: Path) -> bool:
    """Whether someone holds the lock. It writes nothing, so it works on a read-only copy."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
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
        self._threads = threading.Lock()
        self._pulse = path.with_suffix(".pulse")
        self._pulsed = 0.0
        self._turns = 0
        self._owner: int | None = None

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

    def pulsing(self, tick: Callable[[], None]) -> Callable[[], None]:
        """`tick`, and also show waiters that we are working. They compare bytes, never clocks."""

        def both() -> None:
            if time.monotonic() - self._pulsed > PULSE_SECONDS:
                self._beat()
            tick()

        return both

    def _beat(self) -> None:
        self._pulsed = time.monotonic()
        with contextlib.suppress(OSError):
            self._pulse.write_text(str(random.getrandbits(64)))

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
        if self._owner == threading.get_ident():
            yield
            return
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
                self._owner = threading.get_ident()
                self._pulsed = time.monotonic()
                yield
            finally:
                self._owner = None
                self.release()
        finally:
            self._threads.release()
