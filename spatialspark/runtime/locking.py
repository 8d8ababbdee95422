"""One run at a time for each output."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from spatialspark.errors import BusyError
from spatialspark.runtime.storage import is_local

LEASE_SECONDS = 120.0

type Confirm = Callable[[], None]


@contextmanager
def exclusive(lock: Path, what: Path) -> Iterator[Confirm]:
    """Hold `lock`, or fail at once if a live run does.

    Yield a function to call before each step that cannot be undone. It fails if the lock was lost.
    """
    busy = BusyError(f"Another run is writing {what}. Wait for it, or choose another output.")
    with (_file_lock if is_local(lock) else _lease)(lock, busy) as held:

        def confirm() -> None:
            if not held():
                raise BusyError(f"This run lost its lock on {what}, and so saved nothing more.")

        yield confirm


@contextmanager
def _file_lock(lock: Path, busy: BusyError) -> Iterator[Callable[[], bool]]:
    """The kernel frees this lock when its process dies. It is lost if its file is deleted."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        acquired = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise busy from None
    with acquired:
        inode = lock.stat().st_ino
        yield lambda: lock.exists() and lock.stat().st_ino == inode


@contextmanager
def _lease(lock: Path, busy: BusyError) -> Iterator[Callable[[], bool]]:
    """A store cannot tell that a run died, so its owner renews a file with an expiry time."""
    owner = uuid.uuid4().hex

    def write(mode: str) -> None:
        with lock.open(mode) as stream:
            stream.write(f"{time.time() + LEASE_SECONDS} {owner}".encode())

    def renew() -> bool:
        if owned := _read_lease(lock)[1] == owner:
            write("wb")
        return owned

    def keep_renewing() -> None:
        while not finished.wait(LEASE_SECONDS / 6):
            with suppress(OSError):  # The next try comes well before the lease ends.
                renew()

    if lock.exists():
        if _read_lease(lock)[0] > time.time():
            raise busy
        lock.unlink(missing_ok=True)
    try:
        write("xb")
    except FileExistsError:
        raise busy from None
    finished = threading.Event()
    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        yield renew
    finally:
        finished.set()
        renewer.join()
        if _read_lease(lock)[1] == owner:
            lock.unlink(missing_ok=True)


def _read_lease(lock: Path) -> tuple[float, str]:
    """Return a lease's expiry time and its owner. One that is missing or damaged has expired."""
    try:
        expiry, _, owner = lock.read_text().partition(" ")
        return float(expiry), owner
    except FileNotFoundError, ValueError:
        return 0, ""
