"""A saved map's files: JSON, and arrays that are memory-mapped, never unpickled."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spatialspark.manifest import Format

SEMANTIC_MAP = Format("semantic map", 1)


class Lists(NamedTuple):
    """Sorted lists of numbers, end to end: list i is `items[offsets[i] : offsets[i + 1]]`."""

    offsets: np.ndarray
    items: np.ndarray

    def at(self, index: int) -> np.ndarray:
        return self.items[self.offsets[index] : self.offsets[index + 1]]

    def save(self, folder: Path, name: str) -> None:
        for field, array in self._asdict().items():
            with (folder / f"{name}.{field}.npy").open("wb") as stream:
                np.save(stream, array)

    @classmethod
    def load(cls, folder: Path, name: str) -> "Lists":
        files = (folder / f"{name}.{field}.npy" for field in cls._fields)
        return cls(*(np.asarray(np.load(file, mmap_mode="r")) for file in files))


def save_words(folder: Path, words: list[str]) -> None:
    (folder / "words.json").write_text(json.dumps(words, ensure_ascii=False), encoding="utf-8")


def load_words(folder: Path) -> list[str]:
    return list(json.loads((folder / "words.json").read_bytes()))
