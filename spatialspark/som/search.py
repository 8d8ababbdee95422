"""The map step: each snippet's best cell."""

from typing import NamedTuple

import numpy as np
from numba import njit

from spatialspark.som.block import UNPLACED, Rows
from spatialspark.som.codebook import SHORTLIST, Codebook
from spatialspark.som.simd import TILE, first_largest, score_tile


class Matches(NamedTuple):
    cells: np.ndarray
    runners_up: np.ndarray  # UNPLACED on a map of one cell
    errors: np.ndarray


def best_cells(
    codebook: Codebook, rows: Rows, weights: np.ndarray, previous: np.ndarray | None = None
) -> Matches:
    """Search for each row's cell, given the words' squared `weights`. Ties go to the lowest cell.

    Given each row's `previous` cell and a codebook with a coarse map, search only the tiles that
    the coarse map ranks best, and that of the previous cell. Otherwise the search is exact.
    """
    layout, count = codebook.layout, len(rows.indptr) - 1
    factors, squares = _weigh(rows.indptr, rows.words, rows.values, weights)

    def rank(visits: list[tuple[int, np.ndarray]], keep: int) -> tuple[np.ndarray, np.ndarray]:
        labels = np.full((count, keep), UNPLACED, np.int32)
        scores = np.full((count, keep), -np.inf, np.float32)
        for tile, visitors in visits:  # outermost, so that frequent words' rows stay in cache
            _visit(
                codebook.table[tile], codebook.scale[tile], codebook.bias[tile],
                layout.labels[tile], rows.indptr, rows.words, factors, visitors, labels, scores,
            )  # fmt: skip
        return labels, scores

    everyone = np.arange(count, dtype=np.int32)
    visits = [(tile, everyone) for tile in range(len(layout.labels))]
    fine, coarse = visits[: layout.fine_tiles], visits[layout.fine_tiles :]
    if coarse and previous is not None:
        shortlist, _ = rank(coarse, SHORTLIST)
        home = np.where(previous == UNPLACED, UNPLACED, layout.places[previous] // TILE)
        home[(shortlist == home[:, None]).any(axis=1)] = UNPLACED
        tiles = np.column_stack([shortlist, home]).astype(np.int16)
        order = np.argsort(tiles, axis=None, kind="stable")
        starts = np.searchsorted(tiles.ravel()[order], np.arange(layout.fine_tiles))
        fine = list(enumerate(np.split(np.int32(order // tiles.shape[1]), starts)[1:]))
    cells, scores = rank(fine, 2)
    return Matches(cells[:, 0], cells[:, 1], codebook.errors(scores[:, 0], squares))


@njit(cache=True, nogil=True)
def _weigh(
    indptr: np.ndarray, words: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return weight² · x for each entry, and Σ weight² · x² for each row."""
    factors, squares = np.empty(len(words), np.float32), np.empty(len(indptr) - 1)
    for row in range(len(squares)):
        total = 0.0
        for i in range(indptr[row], indptr[row + 1]):
            value = values[i] if len(values) else np.float32(1)
            factors[i] = weights[words[i]] * value
            total += factors[i] * value
        squares[row] = total
    return factors, squares


@njit(cache=True, nogil=True)
def _visit(
    table: np.ndarray, scale: np.ndarray, bias: np.ndarray, labels: np.ndarray,
    indptr: np.ndarray, words: np.ndarray, factors: np.ndarray,
    visitors: np.ndarray, best_labels: np.ndarray, best_scores: np.ndarray,
) -> None:  # fmt: skip
    """Score rows on one tile, and keep each row's best few labels in order, each label once."""
    scores, last = np.empty(TILE, np.float32), best_labels.shape[1] - 1
    for row in visitors:
        score_tile(table, words, factors, indptr[row], indptr[row + 1], scale, bias, scores)
        while True:
            lane = first_largest(scores)
            score, label = scores[lane], labels[lane]
            if not _beats(score, label, best_scores[row, last], best_labels[row, last]):
                break
            scores[lane] = -np.inf
            place = 0
            while place < last and best_labels[row, place] != label:
                place += 1
            if score < best_scores[row, place]:  # the label is listed, with a better score
                continue
            while place and _beats(
                score, label, best_scores[row, place - 1], best_labels[row, place - 1]
            ):
                best_scores[row, place] = best_scores[row, place - 1]
                best_labels[row, place] = best_labels[row, place - 1]
                place -= 1
            best_scores[row, place], best_labels[row, place] = score, label


@njit(cache=True, nogil=True, inline="always")
def _beats(score: float, label: int, other_score: float, other_label: int) -> bool:
    return score > other_score or (score == other_score and label < other_label)
