"""Deleting only what we can prove that we wrote.

An output's manifest lists its files. A folder for work in progress holds a mark, which is written
before anything else and removed after everything else.
"""

from collections.abc import Collection
from pathlib import Path

from spatialspark.errors import UserError
from spatialspark.manifest import MANIFEST, peek
from spatialspark.runtime import storage

MARK = ".spatialspark-work"


def check_replaceable(out: Path, kind: str) -> None:
    """Refuse `out` unless it is new, empty, or holds only what we wrote as a `kind`."""
    if not out.exists():
        return
    if not out.is_dir():
        raise UserError(f"{out} is a file. Choose a folder for the output.")
    manifest = peek(out)
    if manifest and manifest["spatialspark"] != kind:
        raise UserError(f"{out} holds a {manifest['spatialspark']}. Choose another folder.")
    if not manifest and (out / MANIFEST).exists():
        raise UserError(
            f"{out / MANIFEST} is damaged, or is not ours. Move {out} away, or choose another."
        )
    if others := foreign_files(out):
        raise UserError(
            f"{out} holds {others[0]}, which spatialspark did not write. "
            "Move it away or choose another folder."
        )


def foreign_files(out: Path) -> list[str]:
    ours = _listed(out)
    return [name for name, path in storage.contents(out).items() if name not in ours]


def remove_output(out: Path) -> None:
    """Remove the files that a manifest lists, then the manifest, then the empty folders."""
    remove_files(out, _listed(out) - {MANIFEST})
    remove_files(out, _listed(out))
    for folder in [*sorted(out.rglob("*"), reverse=True), out]:
        storage.remove_if_empty(folder)


def remove_files(folder: Path, names: Collection[str]) -> None:
    for name, path in storage.contents(folder).items():
        if name in names:
            path.unlink()


def make_marked(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARK).touch()
    return folder


def marked_in(parent: Path, prefix: str = "") -> list[Path]:
    """Return the marked folders in `parent` whose names start with `prefix`."""
    children = sorted(parent.iterdir()) if parent.is_dir() else []
    return [c for c in children if c.name.startswith(prefix) and (c / MARK).exists()]


def remove_marked(folder: Path) -> None:
    if (folder / MARK).exists():
        for child in list(folder.iterdir()):
            if child.name != MARK:
                storage.remove(child)
        storage.remove(folder)


def _listed(out: Path) -> set[str]:
    manifest = peek(out)
    return {MANIFEST, *manifest["files"]} if manifest else set()
