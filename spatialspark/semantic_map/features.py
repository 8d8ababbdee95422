"""Fingerprints as sparse matrices, for other tools' models."""

from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array

from spatialspark.errors import UserError
from spatialspark.semantic_map.files import Lists
from spatialspark.semantic_map.model import SemanticMap
from spatialspark.som.grid import Grid

Pooling = Literal["sum", "mean", "merge"]


def check_pooling(pooling: str) -> None:
    if pooling not in get_args(Pooling):
        raise UserError(f"pooling must be one of {', '.join(get_args(Pooling))}, not {pooling!r}.")


def adjacency(grid: Grid) -> csr_array:
    """Return the matrix that joins each cell to itself and its neighbours."""
    near = np.vstack([np.arange(grid.size), grid.adjacent])
    steps, cells = np.nonzero(near >= 0)
    joins = np.ones(len(cells), np.float32), (cells, near[steps, cells])
    return csr_array(joins, (grid.size, grid.size))


def token_features(words: SemanticMap, tokens: Iterable[str]) -> csr_array:
    """Return (tokens, cells + 1). The last column marks a token that holds no known word."""
    unknown = np.array([words.grid.size])
    found = (words[token] if token in words else words.embed(token) for token in tokens)
    cells = Lists.of([own.cells if len(own) else unknown for own in found])
    return cells.matrix(words.grid.size + 1)


def sentence_features(words: SemanticMap, tokens: csr_array, pooling: Pooling) -> csr_array:
    """Pool the rows of `token_features` into one."""
    if pooling == "merge":
        known = tokens.indices < words.grid.size
        cells = [words.merge([tokens.indices[known]]).cells, tokens.indices[~known][:1]]
        return Lists.of([np.concatenate(cells)]).matrix(tokens.shape[1])
    weights = np.ones((1, tokens.shape[0]), np.float32)
    return csr_array(weights / (tokens.shape[0] if pooling == "mean" else 1)) @ tokens


def text_features(words: SemanticMap, texts: Iterable[str], pooling: Pooling) -> csr_array:
    """Return (texts, cells), from the words that the map holds."""
    if pooling == "merge":
        return Lists.of([words.embed(text).cells for text in texts]).matrix(words.grid.size)
    offsets, rows = Lists.of([words.known(text) for text in texts])
    used, places = np.unique(rows, return_inverse=True)  # so that a small call stays small
    counts = Lists(offsets, places).matrix(len(used))
    if pooling == "mean":
        lengths = np.diff(counts.indptr)
        counts.data /= lengths.repeat(lengths)
    return counts @ Lists.of([words.cells_by_word.at(row) for row in used]).matrix(words.grid.size)
