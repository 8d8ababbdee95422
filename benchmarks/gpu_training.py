"""Exact search on a GPU beside cuSPARSE, and training in process on resampled snippets.

Usage: python benchmarks/gpu_training.py BAGS.npz [SNIPPETS]
Make the bags with `scipy.sparse.save_npz("bags", Corpus.open(folder).bags())`.
"""

import sys

import cupy
import cupyx.scipy.sparse
import numpy as np
from measure import compare, seconds
from scipy import sparse

from spatialspark import SelfOrganizingMap


def main(bags: sparse.csr_array, snippets: int) -> None:
    som = SelfOrganizingMap(device="gpu").fit(bags)
    word_major = cupy.asarray(np.ascontiguousarray(som.codebook_.T))

    def cusparse() -> None:
        for start in range(0, bags.shape[0], 2**16):
            block = cupyx.scipy.sparse.csr_matrix(sparse.csr_matrix(bags[start : start + 2**16]))
            (block @ word_major).argmax(axis=1).get()

    compare("Exact search", seconds(lambda: som.predict(bags), 3), "cuSPARSE", seconds(cusparse, 3))
    many = bags[np.random.default_rng(0).integers(bags.shape[0], size=snippets)]
    print(f"{snippets:,} resampled snippets: {seconds(lambda: som.fit(many)):.0f} s")


if __name__ == "__main__":
    bags = sparse.csr_array(sparse.load_npz(sys.argv[1]), dtype=np.float32)
    main(bags, int(sys.argv[2]) if sys.argv[2:] else 57_962_486)
