"""A semantic map: a fingerprint for every word."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from spatialspark.errors import UnknownWordError, UserError
from spatialspark.semantic_map import files
from spatialspark.semantic_map.files import SEMANTIC_MAP, Lists
from spatialspark.semantic_map.fingerprint import Fingerprint, merge
from spatialspark.som.grid import Grid
from spatialspark.sources import local_folder
from spatialspark.text import tokenise

if TYPE_CHECKING:  # SciPy takes longer to import than a query does to run
    from scipy.sparse import csr_array

Query = str | Fingerprint  # a word, or any fingerprint


class Region(NamedTuple):
    """Cells that touch, and the words that hold most of them, the more frequent first in a tie."""

    fingerprint: Fingerprint
    words: list[str]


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
    def load(cls, source: str | Path) -> SemanticMap:
        """Open a map's folder or Rasa JSON file, its URI in a store, or an MLflow model URI."""
        folder = local_folder(source)
        if folder.is_file():
            from spatialspark.semantic_map import rasa_json

            return rasa_json.read(folder)
        facts = SEMANTIC_MAP.read(folder, used=files.FINGERPRINTS)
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
        cls, words: list[str], matrix: csr_array, grid: Grid, lineage: str, active_cells: int
    ) -> SemanticMap:
        """Make a map from the non-zero entries of a (words, cells) matrix."""
        by_word, by_cell = matrix.sorted_indices(), matrix.tocsc()
        cells = Lists(by_word.indptr.astype(np.int64), by_word.indices.astype(np.uint16))
        holders = Lists(by_cell.indptr.astype(np.int64), by_cell.indices.astype(np.int32))
        return cls(words, grid, lineage, active_cells, cells, holders)

    def save(self, target: str | Path) -> None:
        """Write the map to a folder or, in Rasa's format, to a file named `*.json`."""
        from spatialspark.semantic_map.saving import save

        save(self, target)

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
    def matrix(self) -> csr_array:
        """The fingerprints as a (words, cells) matrix of ones."""
        return self.cells_by_word.matrix(self.grid.size)

    def digest(self) -> str:
        """Return a hash of the words and their fingerprints."""
        total = sha256(repr((self.words, self.grid, self.active_cells)).encode())
        for array in self.cells_by_word:
            total.update(array.data)
        return total.hexdigest()[:32]

    def index(self, word: str) -> int:
        """Return a word's place in `words`."""
        found = self._find(word)
        if found is None:
            near = difflib.get_close_matches(word.lower(), self.words, cutoff=0.75)
            hint = f" Did you mean {' or '.join(near)}?" if near else ""
            raise UnknownWordError(f"{word!r} is not a word of this map.{hint}")
        return found

    def known(self, text: str) -> np.ndarray:
        """Return the place in `words` of each of a text's words that has one."""
        return np.array([self._rows[w] for w in tokenise(text) if w in self._rows], np.int32)

    def embed(self, text: str) -> Fingerprint:
        """Merge the fingerprints of a text's words, skipping those that the map does not hold."""
        return self.merge([self.cells_by_word.at(row) for row in self.known(text).tolist()])

    def merge(self, parts: Iterable[Fingerprint | np.ndarray]) -> Fingerprint:
        """Return the cells that fingerprints, or arrays of cells, agree on."""
        cells = [part.on(self.lineage) if isinstance(part, Fingerprint) else part for part in parts]
        return self._fingerprint(merge(cells, self.grid.adjacent, self.active_cells))

    def similarity(self, first: Query, second: Query) -> float:
        """Return the cosine of two words or fingerprints, from 0 to 1."""
        return self._resolve(first).cosine(self._resolve(second))

    def most_similar(self, query: Query, n: int = 10) -> list[tuple[str, float]]:
        """Return the `n` nearest words that share a cell with `query`, less a query word itself."""
        fingerprint = self._resolve(query)
        cosines = self._overlaps(fingerprint, [query]) * self._inverse_norms
        norm = len(fingerprint) ** 0.5
        return [(self.words[row], float(cosines[row]) / norm) for row in _best(cosines, n)]

    def senses(self, query: Query, n: int = 5, words: int = 5) -> list[Region]:
        """Return the `n` largest regions of a word or fingerprint, each with its typical words."""
        return self._regions(self._resolve(query), [query], n, words)

    def why(self, first: Query, second: Query, n: int = 5, words: int = 5) -> list[Region]:
        """Return the `n` largest regions that two words or fingerprints share."""
        return self._regions(
            self._resolve(first) & self._resolve(second), [first, second], n, words
        )

    def filter(self, examples: Iterable[str], others: Iterable[str] = ()) -> Fingerprint:
        """Return a fingerprint that texts like the `examples` are near, and the `others` are not.

        Its cells are those that a larger share of the examples hold than of the others.
        """
        (wanted, few), (unwanted, many) = self._votes(examples), self._votes(others)
        if not wanted.any():
            raise UserError("No example holds a word of this map.")
        lead = wanted * max(1, many) - unwanted * few  # the shares' difference, kept exact
        return self._fingerprint(np.sort(_best(lead, self.active_cells)))

    def pooled(self, width: int, height: int) -> SemanticMap:
        """Return a smaller map, in which a cell is active if any that it covers was."""
        grid = replace(self.grid, width=width, height=height)
        if width > self.grid.width or height > self.grid.height:
            raise UserError(
                f"{width}×{height} is larger than {self.grid.width}×{self.grid.height}."
            )
        covering = Lists(np.arange(self.grid.size + 1), self.grid.cells_on(grid))
        matrix = self.matrix @ covering.matrix(grid.size)
        most = int(np.diff(matrix.indptr).max(initial=1))
        return self.from_matrix(self.words, matrix, grid, f"{self.lineage}/{width}x{height}", most)

    def _overlaps(self, fingerprint: Fingerprint, leaving_out: Iterable[Query]) -> np.ndarray:
        """Return how many of a fingerprint's cells each word holds."""
        holders = Lists.of(
            [self.words_by_cell.at(c) for c in fingerprint.on(self.lineage).tolist()]
        )
        overlaps = np.bincount(holders.items, minlength=len(self))
        overlaps[[self.index(word) for word in leaving_out if isinstance(word, str)]] = 0
        return overlaps

    def _regions(self, whole: Fingerprint, asked: list[Query], n: int, words: int) -> list[Region]:
        whole.on(self.lineage)
        return [
            Region(part, [self.words[row] for row in _best(self._overlaps(part, asked), words)])
            for part in whole.regions()[: max(n, 0)]
        ]

    def _votes(self, texts: Iterable[str]) -> tuple[np.ndarray, int]:
        """Return how many of the texts' fingerprints hold each cell, and how many there are."""
        if isinstance(texts, str):
            raise UserError("Give a list of texts, not one text.")
        cells = [self.embed(text).cells for text in texts]
        return np.bincount(Lists.of(cells).items, minlength=self.grid.size), len(cells)

    def _find(self, word: str) -> int | None:
        for spelling in (word, word.lower()):
            if spelling in self._rows:
                return self._rows[spelling]
        tokens = tokenise(word)
        return self._rows.get(tokens[0]) if len(tokens) == 1 else None

    def _resolve(self, item: Query) -> Fingerprint:
        return self[item] if isinstance(item, str) else item

    def _fingerprint(self, cells: np.ndarray) -> Fingerprint:
        return Fingerprint(cells.astype(np.int32), self.grid, self.lineage)

    @cached_property
    def _rows(self) -> dict[str, int]:
        rows = {word: row for row, word in enumerate(self.words)}
        for word in [word for word in self.words if not word.islower()]:  # as in one of Rasa's
            rows.setdefault(word.lower(), rows[word])
        return rows

    @cached_property
    def _inverse_norms(self) -> np.ndarray:
        return np.maximum(np.diff(self.cells_by_word.offsets), 1) ** -0.5


def _best(scores: np.ndarray, n: int) -> np.ndarray:
    """Return the places of the `n` highest scores above zero, the earlier first in a tie."""
    if n < 1:
        return np.empty(0, int)
    least = np.partition(scores, -min(n, len(scores)))[-min(n, len(scores))]
    near = np.flatnonzero(scores >= least if least > 0 else scores > 0)
    return near[np.argsort(-scores[near], kind="stable")[:n]]
