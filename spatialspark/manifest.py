"""The versioned description that makes a folder one of our outputs."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spatialspark.errors import UserError

MANIFEST = "manifest.json"
MODEL_URIS = ("models:/", "runs:/")


@dataclass(frozen=True)
class Format:
    """One kind of saved folder, at the version that this release writes."""

    kind: str
    version: int

    def write(self, folder: Path, **facts: Any) -> None:
        """Describe `folder`. Call this last: it records the files that make the folder whole."""
        files = {
            file.relative_to(folder).as_posix(): file.stat().st_size
            for file in sorted(folder.rglob("*"))
            if file.is_file() and file.name != MANIFEST
        }
        manifest = {"spatialspark": self.kind, "format": self.version, **facts, "files": files}
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")

    def read(self, folder: Path) -> dict[str, Any]:
        """Return the manifest of `folder`, having checked its kind, version and files."""
        if not folder.exists():
            raise UserError(f"{folder} does not exist.")
        manifest = peek(folder)
        if manifest is None:
            raise UserError(f"{folder} holds no {self.kind}: {MANIFEST} is missing or damaged.")
        if manifest["spatialspark"] != self.kind:
            raise UserError(f"{folder} holds no {self.kind}: it is a {manifest['spatialspark']}.")
        if manifest["format"] > self.version:
            raise UserError(
                f"{folder} is in {self.kind} format {manifest['format']}, and this release reads "
                f"up to {self.version}. Upgrade spatialspark."
            )
        for name, size in manifest["files"].items():
            file = folder / name
            if not file.exists() or file.stat().st_size != size:
                raise UserError(f"{file} is missing or cut short. Copy or build {folder} again.")
        return manifest


def peek(folder: Path) -> dict[str, Any] | None:
    """Return the manifest of `folder` unchecked, or None if it has none of ours."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    ours = isinstance(manifest, dict) and {"spatialspark", "format", "files"} <= manifest.keys()
    return manifest if ours else None


def local_folder(source: str | Path) -> Path:
    """Return a saved model as a folder on this machine, fetching it if `source` is a URI."""
    text = str(source)
    if text.startswith(MODEL_URIS):
        from spatialspark.runtime.tracking import download_model

        return download_model(text)
    if "://" in text:
        from spatialspark.runtime.storage import download

        return download(text)
    folder = Path(source).expanduser()
    return folder / "artifacts" / "model" if (folder / "MLmodel").exists() else folder
