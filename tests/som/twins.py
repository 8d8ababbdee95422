"""Slow, obvious float64 versions of the kernels. They are the specification."""

import itertools

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

from spatialspark.som.grid import Grid

LATTICES = ("hexagonal", "chessboard", "euclidean")
KINDS = list(itertools.product(LATTICES, (True, False)))


@st.composite
def grids(draw, largest=12, kinds=KINDS):
    lattice, torus = draw(st.sampled_from(kinds))
    width, height = draw(st.integers(1, largest)), draw(st.integers(1, largest))
    return Grid(
        width, height + (height % 2 if lattice == "hexagonal" and torus else 0), lattice, torus
    )


def distances(grid):
    """All distances, as the least over a torus's copies, by cube coordinates on hexagons."""
    row, column = np.divmod(np.arange(grid.size), grid.width)
    found = []
    for down, across in itertools.product((-1, 0, 1) if grid.torus else (0,), repeat=2):
        other_row, other_column = row + down * grid.height, column + across * grid.width
        dy, dx = row[:, None] - other_row, column[:, None] - other_column
        if grid.lattice == "hexagonal":
            dq = (column - row // 2)[:, None] - (other_column - other_row // 2)
            found.append((abs(dq) + abs(dy) + abs(dq + dy)) / 2)
        elif grid.lattice == "chessboard":
            found.append(np.maximum(abs(dx), abs(dy)))
        else:
            found.append(np.hypot(dx, dy))
    return np.min(found, axis=0)


def influence(neighbourhood):
    d, r = distances(neighbourhood.grid), neighbourhood.radius
    if neighbourhood.shape == "bump":
        return np.where(d < r - 1e-6, np.sqrt(np.e) * np.exp(-(d**2) / (2 * r**2)) - 1, 0)
    return np.where(d <= 3 * r, np.exp(-(d**2) / (2 * r**2)), 0)


def scores(rows, codebook, weights, metric):
    x, w = rows * weights, codebook * weights
    if metric == "cosine":
        return x @ w.T / np.maximum(np.linalg.norm(w, axis=1), 1e-300)
    return 2 * x @ w.T - (w**2).sum(axis=1)


def updated(rows, cells, codebook, neighbourhood):
    h = influence(neighbourhood)[:, cells]
    totals = h.sum(axis=1, keepdims=True)
    return np.where(totals > 0, h @ rows / np.where(totals > 0, totals, 1), codebook)


def topical_bags(snippets, words=120, topics=6, seed=0):
    """Synthetic bags: each snippet draws mostly on the words of its topic, `row % topics`."""
    random = np.random.default_rng(seed)
    own = np.arange(snippets)[:, None] % topics == np.arange(words) % topics
    return sparse.csr_array(np.float32(random.random(own.shape) < np.where(own, 0.35, 0.02)))
