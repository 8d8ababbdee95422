"""One run at a time for each output."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from spatialspark.errors import UserError
from spatialspark.runtime.storage import is_local

LEASE_SECONDS = 120.0


@contextmanager
def exclusive(lock: Path, what: Path) -> Iterator[None]:
    """Hold `lock`, or fail at once if a live run does."""
    busy = UserError(f"Another run is writing {what}. Wait for it, or choose another output.")
    if not is_local(lock):
        with _lease(lock, busy):
            yield
        return
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(blocking=False)  # the kernel frees it when its process dies
    except Timeout:
        raise busy from None
    with held:
        yield


@contextmanager
def _lease(lock: Path, busy: UserError) -> Iterator[None]:
    """A store cannot tell that a run died, so the holder renews a file with its expiry time."""

    def renew(mode: str) -> None:
        with lock.open(mode) as stream:
            stream.write(str(time.time() + LEASE_SECONDS).encode())

    def keep_renewing() -> None:
        while not finished.wait(LEASE_SECONDS / 6):
            with suppress(OSError):  # the next try comes well before the lease ends
                renew("wb")

    with suppress(FileNotFoundError):
        if float(lock.read_bytes()) > time.time():
            raise busy
        lock.unlink()
    try:
        renew("xb")
    except FileExistsError:
        raise busy from None
    finished = threading.Event()
    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        finished.set()
        renewer.join()
        lock.unlink(missing_ok=True)
