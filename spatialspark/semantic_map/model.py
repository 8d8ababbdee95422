"""A semantic map: a fingerprint for every word."""

import difflib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spatialspark.errors import UnknownWordError
from spatialspark.manifest import local_folder
from spatialspark.semantic_map import files
from spatialspark.semantic_map.files import SEMANTIC_MAP, Lists
from spatialspark.semantic_map.fingerprint import Fingerprint, merge
from spatialspark.som.grid import Grid
from spatialspark.text import tokenise

if TYPE_CHECKING:  # SciPy takes longer to import than a query does to run
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class SemanticMap:
    """Words and their fingerprints. Lookups ignore letter case, as the corpus did."""

    words: list[str]
    grid: Grid
    lineage: str
    active_cells: int  # the most in a fingerprint
    cells_by_word: Lists
    words_by_cell: Lists

    @classmethod
    def load(cls, source: str | Path) -> "SemanticMap":
        """Open a map's folder, its URI in a store, or an MLflow model URI."""
        folder = local_folder(source)
        facts = SEMANTIC_MAP.read(folder)
        return cls(
            files.load_words(folder),
            Grid(**facts["grid"]),
            facts["lineage"],
            facts["active_cells"],
            Lists.load(folder, "cells_by_word"),
            Lists.load(folder, "words_by_cell"),
        )

    @classmethod
    def from_matrix(
        cls, words: list[str], matrix: "csr_array", grid: Grid, lineage: str, active_cells: int
    ) -> "SemanticMap":
        """Make a map from the non-zero entries of a (words, cells) matrix."""
        by_word, by_cell = matrix.sorted_indices(), matrix.tocsc()
        cells = Lists(by_word.indptr.astype(np.int64), by_word.indices.astype(np.uint16))
        holders = Lists(by_cell.indptr.astype(np.int64), by_cell.indices.astype(np.int32))
        return cls(words, grid, lineage, active_cells, cells, holders)

    def write(self, folder: Path) -> dict[str, Any]:
        """Write the map's files, and return the facts that its manifest must hold."""
        files.save_words(folder, self.words)
        self.cells_by_word.save(folder, "cells_by_word")
        self.words_by_cell.save(folder, "words_by_cell")
        return {
            "grid": asdict(self.grid),
            "lineage": self.lineage,
            "active_cells": self.active_cells,
        }

    def __repr__(self) -> str:
        return f"<SemanticMap: {len(self):,} words on {self.grid.width}×{self.grid.height} cells>"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._find(word) is not None

    def __getitem__(self, word: str) -> Fingerprint:
        return self._fingerprint(self.cells_by_word.at(self.index(word)))

    @property
    def matrix(self) -> "csr_array":
        """The fingerprints as a (words, cells) matrix of ones."""
        from scipy.sparse import csr_array

        offsets, cells = self.cells_by_word
        parts = np.ones(len(cells), np.float32), cells.astype(np.int32), offsets
        return csr_array(parts, (len(self), self.grid.size))

    def index(self, word: str) -> int:
        """Return a word's place in `words`."""
        found = self._find(word)
        if found is None:
            near = difflib.get_close_matches(word.lower(), self.words, cutoff=0.75)
            hint = f" Did you mean {' or '.join(near)}?" if near else ""
            raise UnknownWordError(f"{word!r} is not a word of this map.{hint}")
        return found

    def embed(self, text: str) -> Fingerprint:
        """Merge the fingerprints of a text's words, skipping those that the map does not hold."""
        known = (self._rows[word] for word in tokenise(text) if word in self._rows)
        cells = [self.cells_by_word.at(row) for row in known]
        return self._fingerprint(merge(cells, self._neighbours, self.active_cells))

    def similarity(self, first: str | Fingerprint, second: str | Fingerprint) -> float:
        """Return the cosine of two words or fingerprints, from 0 to 1."""
        return self._resolve(first).cosine(self._resolve(second))

    def most_similar(self, query: str | Fingerprint, n: int = 10) -> list[tuple[str, float]]:
        """Return the `n` nearest words that share a cell with `query`, less a query word itself."""
        cells = self._resolve(query).on(self.lineage)
        if not len(cells) or n < 1:
            return []
        holders = np.concatenate([self.words_by_cell.at(cell) for cell in cells.tolist()])
        cosines = np.bincount(holders, minlength=len(self)) * self._inverse_norms
        if isinstance(query, str):
            cosines[self.index(query)] = 0
        least = np.partition(cosines, -min(n, len(self)))[-min(n, len(self))]
        near = np.flatnonzero(cosines >= least if least else cosines)
        best = near[np.argsort(-cosines[near], kind="stable")[:n]]
        return [(self.words[row], float(cosines[row]) / len(cells) ** 0.5) for row in best]

    def _find(self, word: str) -> int | None:
        if word in self._rows:
            return self._rows[word]
        tokens = tokenise(word)
        return self._rows.get(tokens[0]) if len(tokens) == 1 else None

    def _resolve(self, item: str | Fingerprint) -> Fingerprint:
        return self[item] if isinstance(item, str) else item

    def _fingerprint(self, cells: np.ndarray) -> Fingerprint:
        return Fingerprint(cells.astype(np.int32), self.grid, self.lineage)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _neighbours(self) -> np.ndarray:
        return self.grid.neighbours(np.arange(self.grid.size))

    @cached_property
    def _inverse_norms(self) -> np.ndarray:
        return np.maximum(np.diff(self.cells_by_word.offsets), 1) ** -0.5
