"""Paths on this machine or in a shared store: finding inputs and publishing outputs."""

import atexit
import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

import fsspec
from upath import UPath

from spatialspark.errors import UserError
from spatialspark.manifest import peek


def locate(path: str | Path) -> Path:
    """Return an absolute path, which executors can use too. A URI gets the same interface."""
    text = str(path).removeprefix("file://")
    if "://" not in text:
        return Path(text).expanduser().resolve()
    try:
        # Other machines write there too, so a remembered listing would be stale.
        location = UPath(text, use_listings_cache=False)
        location.fs  # noqa: B018  # fails here, by name, if the store's driver is not installed
    except (ImportError, ValueError) as error:
        raise UserError(f"Cannot open {text}: {error}") from error
    return cast(Path, location)


def is_local(path: Path) -> bool:
    return "://" not in str(path)


def find_files(inputs: Iterable[str | Path]) -> list[Path]:
    """Expand files, folders and globs into files, each once, in a stable order."""
    found: dict[Path, None] = {}
    for name in inputs:
        path = locate(name)
        matches = [path] if path.exists() else _glob(path)
        if not matches:
            raise UserError(f"{name} does not exist.")
        files = [file for match in matches for file in _files_below(match)]
        if not files:
            raise UserError(f"{name} holds no files.")
        found.update(dict.fromkeys(files))
    return list(found)


def _glob(pattern: Path) -> list[Path]:
    store, path = fsspec.url_to_fs(str(pattern))
    return sorted(locate(store.unstrip_protocol(match)) for match in store.glob(path))


def _files_below(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        # Hidden files, Hadoop's markers and our own outputs are not data that the user put here.
        if not child.name.startswith(".") and child.name != "_SUCCESS" and not peek(child):
            yield from _files_below(child)


def digest(value: Any) -> str:
    """Return a short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def digest_files(files: Iterable[Path]) -> str:
    """Hash the files' contents, whatever their names."""
    with ThreadPoolExecutor() as pool:
        return digest(list(pool.map(_checksum, files)))


def _checksum(file: Path) -> str:
    # An object store has hashed the file already, which saves downloading it.
    if not is_local(file) and (tag := cast(UPath, file).fs.info(str(file)).get("ETag")):
        return str(tag)
    checksum = hashlib.sha256()
    with file.open("rb") as stream:
        while chunk := stream.read(2**20):
            checksum.update(chunk)
    return checksum.hexdigest()


def download(folder: str | Path) -> Path:
    """Return a folder as one on this machine. A copy lasts as long as the process."""
    source = locate(folder)
    if is_local(source):
        return source
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    copy = temporary_folder() / source.name
    cast(UPath, source).fs.get(str(source), str(copy), recursive=True)
    return copy


def temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="spatialspark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def remove(folder: Path) -> None:
    if is_local(folder):
        shutil.rmtree(folder, ignore_errors=True)
    elif folder.exists():
        cast(UPath, folder).fs.rm(str(folder), recursive=True)
