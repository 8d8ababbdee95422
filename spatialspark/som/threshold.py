"""Selecting the largest of many values, for compiled code."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def threshold(values: np.ndarray, most: int, spare: int = 0) -> tuple[np.float32, np.integer]:
    """Return a positive cut, and how many that equal it join those above it to make the `most`.

    It is found sooner if up to `spare` values too many may be above it.
    """
    # Positive floats sort as their bits do. Counting is vectorised, so bisection beats selection.
    bits, below, top = values.view(np.int32), np.uint32(2**31 - 2), np.int32(0)
    for i in range(len(bits)):
        below, top = min(below, np.uint32(bits[i] - 1)), max(top, bits[i])  # Zero wraps round.
    low, high, above = np.int64(below) + 1, np.int64(top) + 1, np.int32(0)
    while high - low > 1:
        trial, count = np.int32((low + high) // 2), np.int32(0)
        for i in range(len(bits)):
            count = np.int32(count + (bits[i] >= trial))
        if most <= count <= most + spare:
            return np.int32(trial).view(np.float32), np.int64(most)
        if count > most:
            low = np.int64(trial)
        else:
            high, above = np.int64(trial), count
    return np.int32(low).view(np.float32), np.int64(most - above)
