"""Replacing an output folder so that readers never see half of one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from upath import UPath

from spatialspark.errors import UserError
from spatialspark.manifest import MANIFEST, peek
from spatialspark.runtime.storage import is_local, remove


def beside(out: Path, role: str) -> Path:
    """Return the hidden neighbour of `out` that plays `role` while it is being made."""
    return out.with_name(f".{out.name}.{role}")


def check_replaceable(out: Path, kind: str) -> None:
    """Refuse `out` unless it is new, empty, or holds only what we wrote as a `kind`."""
    if not out.exists():
        return
    if not out.is_dir():
        raise UserError(f"{out} is a file. Choose a folder for the output.")
    manifest = peek(out)
    if manifest and manifest["spatialspark"] != kind:
        raise UserError(f"{out} holds a {manifest['spatialspark']}. Choose another folder.")
    ours = {MANIFEST, *manifest["files"]} if manifest else set()
    for file in out.rglob("*"):
        if file.is_file() and file.relative_to(out).as_posix() not in ours:
            raise UserError(
                f"{out} holds {file.relative_to(out)}, which spatialspark did not write. "
                "Move it away or choose another folder."
            )


def recover(out: Path) -> None:
    """Finish or clear away what a killed run left. The caller holds the lock of `out`."""
    whole = beside(out, "whole")
    if is_local(out) and whole.exists():
        _swap(whole, out)
    elif not is_local(out) and whole.exists():
        _copy_over(out.with_name(whole.read_text()), out)
    for leftover in list(out.parent.iterdir()) if out.parent.exists() else []:
        if leftover.name.startswith(beside(out, "draft-").name):
            remove(leftover)


@contextmanager
def temporary(out: Path) -> Iterator[Path]:
    """Yield a new folder beside `out`. Its name is unique: a dead run's tasks may still write."""
    draft = beside(out, f"draft-{uuid.uuid4().hex[:8]}")
    draft.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
    finally:
        if is_local(out) or not beside(out, "whole").exists():  # else `recover` needs it
            remove(draft)


@contextmanager
def publishing(out: Path, kind: str) -> Iterator[Path]:
    """Yield a new folder, which takes the place of `out` if the block succeeds."""
    with temporary(out) as draft:
        yield draft
        check_replaceable(out, kind)  # the work may have taken hours
        if is_local(out):
            _swap(draft.rename(beside(out, "whole")), out)
        else:
            beside(out, "whole").write_text(draft.name)
            _copy_over(draft, out)


@contextmanager
def replacing(out: Path, opening: str) -> Iterator[IO[str]]:
    """Yield a text file that takes the place of `out`, unless that lacks our `opening`."""

    def start() -> bytes:
        with out.open("rb") as stream:
            return stream.read(len(opening))

    if out.exists() and (out.is_dir() or start() not in (b"", opening.encode())):
        raise UserError(f"{out} is there already. Move it away or choose another name.")
    with temporary(out) as draft:
        with (draft / out.name).open("w", encoding="utf-8") as stream:
            yield stream
        (draft / out.name).rename(out)


def copy_output(source: Path, target: Path) -> None:
    """Copy a published folder, manifest last. Its files never change, so links will do."""
    manifest = peek(source)
    assert manifest is not None
    for name in [*manifest["files"], MANIFEST]:
        if is_local(target):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(source / name, target / name)
            except OSError:  # not every file system has links
                shutil.copyfile(source / name, target / name)
        else:
            cast(UPath, target).fs.cp_file(str(source / name), str(target / name))


def _swap(whole: Path, out: Path) -> None:
    if out.exists():
        out.rename(beside(out, f"draft-{uuid.uuid4().hex[:8]}"))
    whole.rename(out)
    recover(out)


def _copy_over(draft: Path, out: Path) -> None:
    """A store cannot rename, but every reader refuses a folder that has no manifest."""
    (out / MANIFEST).unlink(missing_ok=True)
    remove(out)
    copy_output(draft, out)
    beside(out, "whole").unlink()
