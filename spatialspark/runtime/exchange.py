"""Arrays that tasks share through a store, mapped into memory from one copy on each machine."""

import ctypes
import mmap
import os
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

import numpy as np
from filelock import FileLock

ABANDONED_AFTER = 24 * 3600  # seconds without a write, after which a cache is a dead run's

# Python workers outlive their tasks, so what one task mapped serves the next.
_mapped: dict[Path, Sequence[np.ndarray]] = {}  # by the file that holds them, past any link
_held: dict[Path, IO[bytes]] = {}  # by the driver


@dataclass(frozen=True)
class Exchange:
    """A `som.workspace.Workspace` for Spark tasks.

    Each array is written once, to this machine's cache and to `store`, which need not allow
    mapping or renaming. Where all tasks run on one machine, the store is the cache.
    """

    store: Path
    one_machine: bool

    @classmethod
    def create(cls, scratch: Path, one_machine: bool) -> Self:
        store = scratch / f"spatialspark-arrays-{uuid.uuid4().hex}"
        store.mkdir()
        return cls(store, one_machine)

    def put(self, name: str, *arrays: np.ndarray) -> None:
        with _whole(self._cache() / name) as stream:
            for array in arrays:
                np.save(stream, np.ascontiguousarray(array))
                stream.write(bytes(-stream.tell() % 64))
        if not self.one_machine:
            with (
                (self._cache() / name).open("rb") as source,
                (self.store / name).open("wb") as copy,
            ):
                shutil.copyfileobj(source, copy)

    def get(self, name: str) -> Sequence[np.ndarray]:
        file = self._cache_path / name
        if file not in _mapped:
            with self._lock(name):
                if not file.exists():
                    with (self.store / name).open("rb") as source, _whole(file) as copy:
                        shutil.copyfileobj(source, copy)
            _mapped[file] = _map_arrays(file)
        return _mapped[file]

    def reserve(self, name: str, shape: tuple[int, ...]) -> None:
        """On one Linux machine, hold a table in memory that ends with the driver.

        As a file it would be flushed to disk each epoch, which takes longer than the epoch. The
        memory of a dropped table is used again, as the workers have its pages mapped already.
        """
        if not (self.one_machine and sys.platform == "linux"):
            return
        size = 2 * int(np.prod(shape))
        used = {link.readlink() for link in self.store.iterdir() if link.is_symlink()}
        spare = [file for file in _held if file.parent == self.store and file not in used]
        for file in [file for file in spare if file.stat().st_size != size]:
            spare.remove(file)
            file.unlink()
            _held.pop(file).close()
        if not spare:
            spare = [self.store / f"memory-{name}"]
            memory = _held[spare[0]] = _memory_file(name)
            memory.truncate(size)
            spare[0].symlink_to(f"/proc/{os.getpid()}/fd/{memory.fileno()}")
        (self.store / name).symlink_to(spare[0])

    @contextmanager
    def writing(self, name: str, shape: tuple[int, ...], shard: slice) -> Iterator[np.ndarray]:
        table = self._table(name, shape)
        yield table
        part = f"{name}.{shard.start}"
        if not self.one_machine:
            with (self.store / part).open("wb") as stream:
                for tile in table:
                    stream.write(tile[shard].tobytes())
        (self._cache() / part).touch()

    def joined(self, name: str, shape: tuple[int, ...], shards: Sequence[slice]) -> np.ndarray:
        table = self._table(name, shape)
        for shard in shards:
            part = f"{name}.{shard.start}"
            fetched = self._cache_path / part
            if fetched.exists():
                continue
            with self._lock(part):
                if not fetched.exists():
                    with (self.store / part).open("rb") as stream:
                        for rows in table[:, shard]:
                            if len(data := stream.read(rows.nbytes)) < rows.nbytes:
                                raise OSError(f"{self.store / part} is cut short.")
                            rows[:] = np.frombuffer(data, np.uint16).reshape(rows.shape)
                    fetched.touch()
        return table

    def drop(self, name: str) -> None:
        """Remove an array from the store. Each machine follows when it next needs the room."""
        for file in self.store.iterdir():
            if _array_name(file) == name:
                file.unlink()

    def release(self, _: object = None) -> None:
        """Free this process's maps and this machine's cache. It has the form of a task."""
        _mapped.clear()
        while _held:
            _held.popitem()[1].close()
        shutil.rmtree(self._cache_path, ignore_errors=True)

    @property
    def _cache_path(self) -> Path:
        return self.store if self.one_machine else Path(tempfile.gettempdir(), self.store.name)

    def _cache(self) -> Path:
        self._cache_path.mkdir(mode=0o700, exist_ok=True)
        return self._cache_path

    def _lock(self, name: str) -> FileLock:
        return FileLock(self._cache() / f"{name}.lock")

    def _table(self, name: str, shape: tuple[int, ...]) -> np.ndarray:
        file = self._cache_path / name
        if file.is_symlink():
            file = file.readlink()
        if file not in _mapped:
            for gone in [old for old in _mapped if not old.exists()]:
                del _mapped[gone]
            with self._lock(name):
                if not file.exists():
                    self._prune(name)
                    with _whole(file) as stream:
                        _allocate(stream, 2 * int(np.prod(shape)))
            _mapped[file] = [np.asarray(np.memmap(file, np.uint16, "r+", shape=shape))]
        return _mapped[file][0]

    def _prune(self, new: str) -> None:
        """Remove what the store no longer holds, and the caches of dead runs."""
        if self.one_machine:
            return
        wanted = {new, *map(_array_name, self.store.iterdir())}
        for file in self._cache_path.iterdir():
            if _array_name(file) not in wanted:
                _mapped.pop(file, None)
                file.unlink(missing_ok=True)
        for cache in self._cache_path.parent.glob("spatialspark-arrays-*"):
            with suppress(OSError):
                if time.time() - cache.stat().st_mtime > ABANDONED_AFTER:
                    shutil.rmtree(cache)


def _memory_file(name: str) -> IO[bytes]:
    # Pythons that are built for old systems, as conda-forge's are, lack `os.memfd_create`.
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), 0)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return os.fdopen(descriptor, "wb")


def _array_name(file: Path) -> str:
    return file.name.partition(".")[0]


@contextmanager
def _whole(file: Path) -> Iterator[IO[bytes]]:
    """Write a file that is never seen half written."""
    draft = file.with_name(f"{file.name}.{os.getpid()}.draft")
    with draft.open("wb") as stream:
        yield stream
    draft.replace(file)


def _allocate(stream: IO[bytes], size: int) -> None:
    stream.truncate(size)
    if hasattr(os, "posix_fallocate"):  # a full disk is then an error here, not a SIGBUS later
        os.posix_fallocate(stream.fileno(), 0, size)


def _map_arrays(file: Path) -> list[np.ndarray]:
    """Map a row of `.npy` records, with one file descriptor for all."""
    arrays = []
    with file.open("rb") as stream:
        memory = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)
        while stream.tell() < len(memory):
            np.lib.format.read_magic(stream)
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
            arrays.append(np.ndarray(shape, dtype, memory, stream.tell()))
            stream.seek(-(-arrays[-1].nbytes // 64) * 64, os.SEEK_CUR)
    return arrays
