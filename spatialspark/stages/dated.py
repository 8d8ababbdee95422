"""Paths that hold the run's date, and the folders that earlier runs left at them."""

import datetime
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from spatialspark import console
from spatialspark.config import Settings
from spatialspark.errors import UserError
from spatialspark.manifest import peek
from spatialspark.runtime import publishing, storage

RECORD = "run.json"
_DATE = re.compile(r"\{date(?::([^{}]*))?\}")


def with_date(settings: Settings, date: datetime.date) -> Settings:
    """Fill in each `{date}`, or `{date:%Y%m%d}` with any `strftime` form."""

    def fill(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [fill(item) for item in value]
        if isinstance(value, str):
            return _DATE.sub(lambda found: date.strftime(found[1] or "%Y-%m-%d"), value)
        return value

    return Settings.model_validate(fill(settings.model_dump()))


@dataclass(frozen=True)
class Series:
    """The folders that one `out` setting gives, on any date."""

    root: Path  # the part of `out` before any date
    pattern: str  # the rest

    @classmethod
    def of(cls, out: str) -> Self:
        dated = _DATE.search(out)
        cut = out.rfind("/", 0, dated.start()) + 1 if dated else len(out)
        return cls(storage.locate(out[:cut] or "."), out[cut:].rstrip("/"))

    @property
    def lock(self) -> Path:
        return self.root / f".run-{storage.digest(self.pattern)[:8]}.lock"

    def record(self, folder: Path, date: datetime.date, finished: bool) -> None:
        if self.pattern:
            folder.mkdir(parents=True, exist_ok=True)
            facts = {"out": self.pattern, "date": date.isoformat(), "finished": finished}
            (folder / RECORD).write_text(json.dumps(facts))

    def folders(self) -> dict[Path, bool]:
        """Return each run's folder, newest first, and whether the run finished."""
        found = []
        for file in (
            self.root.glob(f"{_DATE.sub('*', self.pattern)}/{RECORD}") if self.pattern else []
        ):
            with suppress(ValueError, KeyError, TypeError):  # somebody else's file
                facts = json.loads(file.read_bytes())
                if facts["out"] == self.pattern:
                    found.append((facts["date"], file.parent, facts["finished"]))
        return {folder: finished for _, folder, finished in sorted(found, reverse=True)}

    def prune(self, keep: int, current: Path) -> None:
        """Remove what we wrote before the newest `keep` finished runs.

        A registered model needs none of it, as MLflow holds a copy of its own.
        """
        for folder, finished in self.folders().items():
            if keep > 0:
                keep -= finished
            elif folder != current:
                _remove_outputs(folder)
                (folder / RECORD).unlink()
                _remove_if_empty(folder)
                console.say(f"Pruned {folder}")


def _remove_outputs(folder: Path) -> None:
    for child in list(folder.iterdir()):
        if manifest := peek(child):
            with suppress(UserError):  # it stays if somebody added a file to it
                publishing.check_replaceable(child, manifest["spatialspark"])
                storage.remove(child)
        elif re.fullmatch(r"\.\w+\.(lock|checkpoints|whole|draft-\w+)", child.name):
            storage.remove(child) if child.is_dir() else child.unlink()
        elif child.name == "templates" and child.is_dir():
            _remove_outputs(child)
            _remove_if_empty(child)


def _remove_if_empty(folder: Path) -> None:
    if storage.is_local(folder) and not any(folder.iterdir()):
        folder.rmdir()
