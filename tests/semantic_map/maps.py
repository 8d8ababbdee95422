"""Small maps, each beside the plain sets that specify it."""

from collections import Counter

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

from spatialspark import SemanticMap
from spatialspark.som.grid import Grid
from tests.som import twins

ANIMALS = {"horse": {0, 1, 2, 3}, "pony": {1, 2, 3}, "café": {3, 9}, "moon": {10, 11}}
SMALL = Grid(4, 4)
MOST = 4
texts = st.lists(st.sampled_from("abcdez"), max_size=8).map(" ".join)  # no map holds "z"


def make_map(cells, grid=SMALL, lineage="test"):
    matrix = np.array([[cell in own for cell in range(grid.size)] for own in cells.values()])
    return SemanticMap.from_matrix(list(cells), sparse.csr_array(matrix), grid, lineage, MOST)


@st.composite
def maps(draw, kind):
    grid = draw(twins.grids(6, [kind]))
    cells = {word: draw(st.sets(st.integers(0, grid.size - 1), min_size=1)) for word in "abcde"}
    return cells, make_map(cells, grid)


def merged(cells, grid, text):
    votes = Counter(cell for word in text.split() for cell in cells.get(word, ()))
    distance = twins.distances(grid)
    score = {
        c: n + 0.618 * sum(votes[o] for o in votes if distance[c, o] == 1) for c, n in votes.items()
    }
    return set(sorted(score, key=lambda cell: (-score[cell], cell))[:MOST])


def as_sets(words):
    return {word: set(words[word].cells.tolist()) for word in words}
