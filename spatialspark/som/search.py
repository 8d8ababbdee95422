"""The map step: each snippet's best cell."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from spatialspark.som.block import UNPLACED, Rows
from spatialspark.som.codebook import SHORTLIST, Codebook
from spatialspark.som.simd import AHEAD, TILE, first_largest, score_tile

Visit = tuple[int, np.ndarray, Sequence[np.ndarray]]  # a tile, its visitors, and their entries


class Matches(NamedTuple):
    cells: np.ndarray
    runners_up: np.ndarray  # UNPLACED on a map of one cell
    errors: np.ndarray


def best_cells(
    codebook: Codebook,
    rows: Rows,
    weights: np.ndarray,
    chosen: np.ndarray | None = None,
    previous: np.ndarray | None = None,
) -> Matches:
    """Search for the cell of each `chosen` row, given the words' squared `weights`.

    Given the chosen rows' `previous` cells and a codebook with a coarse map, search only the tiles
    that the coarse map ranks best, and that of the previous cell. Otherwise the search is exact.
    Ties go to the lowest cell.
    """
    layout = codebook.layout
    *weighted, squares = weigh(rows, weights, chosen)

    def rank(visits: Iterable[Visit], keep: int) -> tuple[np.ndarray, np.ndarray]:
        labels = np.full((len(squares), keep), UNPLACED, np.int32)
        scores = np.full((len(squares), keep), -np.inf, np.float32)
        for tile, visitors, entries in visits:  # so that frequent words' rows stay in cache
            _visit(
                codebook.table[tile], codebook.scale[tile], codebook.bias[tile],
                layout.labels[tile], *entries, visitors, labels, scores,
            )  # fmt: skip
        return labels, scores

    everyone = np.arange(len(squares))
    visits = [(tile, everyone, weighted) for tile in range(len(layout.labels))]
    fine: Iterable[Visit] = visits[: layout.fine_tiles]
    if previous is not None and (coarse := visits[layout.fine_tiles :]):
        shortlist, _ = rank(coarse, SHORTLIST)
        home = np.where(previous == UNPLACED, UNPLACED, layout.places[previous] // TILE)
        home[(shortlist == home[:, None]).any(axis=1)] = UNPLACED
        by_tile = _group(np.column_stack([shortlist, home]), layout.fine_tiles)
        fine = ((tile, own, _take(*weighted, own)) for tile, own in enumerate(by_tile))
    cells, scores = rank(fine, 2)
    return Matches(cells[:, 0], cells[:, 1], codebook.errors(scores[:, 0], squares))


def weigh(rows: Rows, weights: np.ndarray, chosen: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """Return the rows' offsets, words and factors weight² · x, and each one's Σ weight² · x²."""
    chosen = np.arange(len(rows.indptr) - 1) if chosen is None else chosen
    return tuple(_weigh(*rows, weights, chosen))


def _group(wanted: np.ndarray, tiles: int) -> list[np.ndarray]:
    """Return, for each tile, the rows of `wanted` that name it."""
    flat = wanted.astype(np.int16).ravel()  # which NumPy sorts by radix
    order = np.argsort(flat, kind="stable")
    return np.split(order // wanted.shape[1], np.searchsorted(flat[order], np.arange(tiles)))[1:]


@njit(cache=True, nogil=True)
def _room(indptr: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return offsets, words and factors with room for `rows`, and for reading ahead."""
    starts = np.zeros(len(rows) + 1, np.int64)
    for place, row in enumerate(rows):
        starts[place + 1] = starts[place] + indptr[row + 1] - indptr[row]
    words = np.empty(starts[-1] + AHEAD, np.int32)
    words[starts[-1] :] = 0
    return starts, words, np.empty(starts[-1], np.float32)


@njit(cache=True, nogil=True)
def _weigh(
    indptr: np.ndarray, words: np.ndarray, values: np.ndarray, weights: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    starts, own, factors = _room(indptr, rows)
    squares = np.empty(len(rows))
    for place, row in enumerate(rows):
        total, shift = 0.0, indptr[row] - starts[place]
        for i in range(starts[place], starts[place + 1]):
            value = values[i + shift] if len(values) else np.float32(1)
            own[i] = words[i + shift]
            factors[i] = weights[own[i]] * value
            total += factors[i] * value
        squares[place] = total
    return starts, own, factors, squares


@njit(cache=True, nogil=True)
def _take(
    indptr: np.ndarray, words: np.ndarray, factors: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `rows` end to end, where the search can read ahead from one into the next."""
    starts, own_words, own_factors = _room(indptr, rows)
    for place, row in enumerate(rows):
        source, target = np.uint64(indptr[row]), np.uint64(starts[place])
        for i in range(np.uint64(starts[place + 1] - starts[place])):
            own_words[target + i], own_factors[target + i] = words[source + i], factors[source + i]
    return starts, own_words, own_factors


@njit(cache=True, nogil=True)
def _visit(
    table: np.ndarray, scale: np.ndarray, bias: np.ndarray, labels: np.ndarray,
    indptr: np.ndarray, words: np.ndarray, factors: np.ndarray,
    visitors: np.ndarray, best_labels: np.ndarray, best_scores: np.ndarray,
) -> None:  # fmt: skip
    """Score rows on one tile, and keep each visitor's best few labels in order, each label once."""
    scores, last = np.empty(TILE, np.float32), best_labels.shape[1] - 1
    for i, row in enumerate(visitors):
        top = score_tile(table, words, factors, indptr[i], indptr[i + 1], scale, bias, scores)
        while top >= best_scores[row, last]:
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
