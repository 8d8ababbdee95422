"""The cells in which each word stands out, from exact counts.

The codebook would not do: half precision and Fourier round-off both spoil a rare word's values.
"""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from spatialspark.som.neighbourhood import Neighbourhood
from spatialspark.som.threshold import threshold
from spatialspark.som.update import CHUNK_VALUES


def peak_cells(
    counts: csr_array, totals: np.ndarray, smoothing: Neighbourhood, most: int
) -> csr_array:
    """Mark each word's `most` cells with the highest Σ h·counts / Σ h·totals.

    A cell where that is zero is never marked, and ties go to the lowest cell.
    """
    grid, words = smoothing.grid, counts.shape[0]
    scale = smoothing.reciprocal(totals)
    peaks = np.full((words, most), -1, np.int32)
    planes = np.empty((max(1, CHUNK_VALUES // grid.size), grid.height, grid.width), np.float32)
    for start in range(0, words, len(planes)):
        chunk = planes[: words - start]
        smoothing.stamp(counts, start, chunk)
        _select(chunk.reshape(len(chunk), -1), scale, peaks[start:])
    indptr = np.concatenate([[0], (peaks >= 0).sum(axis=1).cumsum()]).astype(np.int32)
    return csr_array((np.ones(indptr[-1], bool), peaks[peaks >= 0], indptr), counts.shape)


@njit(cache=True, nogil=True)
def _select(planes: np.ndarray, scale: np.ndarray, peaks: np.ndarray) -> None:
    most = peaks.shape[1]
    cells, values = np.empty(len(scale), np.int32), np.empty(len(scale), np.float32)
    for word in range(len(planes)):
        found = np.uint64(0)
        for cell in range(len(scale)):
            cells[found], values[found] = cell, planes[word, cell] * scale[cell]
            found += np.uint64(planes[word, cell] > 0)
        least, ties = threshold(values[:found], most)
        kept = 0
        for i in range(found):
            if values[i] > least or (values[i] == least and ties > 0):
                ties -= values[i] == least
                peaks[word, kept] = cells[i]
                kept += 1
