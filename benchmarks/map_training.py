"""Training a 128×128 map, beside sparse-som (`.uv/bin/uv pip install sparse-som`) and SciPy.

Usage: python benchmarks/map_training.py CORPUS [RATINGS...]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import sparse_som
from measure import compare, seconds, submit
from scipy import sparse

from spatialspark import SelfOrganizingMap, SemanticMap
from spatialspark.corpus.files import Corpus
from spatialspark.semantic_map import ratings

SIDE, EPOCHS = 128, 20


def sparse_som_seconds(bags: sparse.csr_array) -> float:
    """Scale one epoch at the cheapest radius, on two samples, to all epochs on all snippets."""
    peer = sparse_som.BSom(SIDE, SIDE, bags.shape[1], sparse_som.topology.HEXA)

    def epoch(rows: int) -> float:
        sample = sparse.csr_matrix(bags[np.linspace(0, bags.shape[0] - 1, rows).astype(int)])
        return seconds(lambda: peer.train(sample, epochs=1, r0=0.5, rN=0.5))

    few, many = 2_000, 10_000
    short, long = epoch(few), epoch(many)
    # Part of an epoch does not grow with the snippets, so it is counted once.
    return EPOCHS * (short + (long - short) / (many - few) * (bags.shape[0] - few))


def exact_search(bags: sparse.csr_array, name: str, **recipe: object) -> None:
    """Search for snippets that the map has not seen, as its own are easier to place."""
    many, few = bags[:65_536], bags[:5_000]
    som = SelfOrganizingMap(SIDE, SIDE, **recipe).fit(bags[65_536:])
    som.threads = 1
    word_major = np.ascontiguousarray(som.codebook_.T)

    def scipy() -> None:
        for start in range(0, few.shape[0], 250):
            (few[start : start + 250] @ word_major).argmax(axis=1)

    ours = seconds(lambda: som.predict(many)) / many.shape[0]  # once, to include any setting up
    theirs = seconds(scipy, 3) / few.shape[0]
    compare(f"Exact search of 1,000 snippets, {name}", 1000 * ours, "SciPy", 1000 * theirs)


def in_process(bags: sparse.csr_array, theirs: float) -> None:
    som = SelfOrganizingMap(SIDE, SIDE, epochs=EPOCHS)
    few = bags[:10_000]
    SelfOrganizingMap(32, 32, epochs=3).fit(few).predict(few)  # Numba compiles once, when installed
    compare("In process", seconds(lambda: som.fit(bags)), "sparse-som, scaled", theirs)


def main(folder: Path, rating_files: list[Path]) -> None:
    bags = Corpus.open(folder).bags()
    print(f"{bags.shape[0]:,} snippets, {bags.shape[1]:,} words, {bags.nnz:,} postings")
    theirs = sparse_som_seconds(bags)

    in_process(bags, theirs)
    exact_search(bags, "default")
    exact_search(bags, "unweighted Euclidean", metric="euclidean", idf=0)
    with tempfile.TemporaryDirectory() as scratch:
        cost = submit(Path(scratch), "train_map", folder, "--out", "map")
        compare("By spark-submit, whole process", cost.seconds, "sparse-som, scaled", theirs)
        words = SemanticMap.load(Path(scratch, "map"))
        for name, pairs in ratings.read_sets(rating_files).items():
            print(f"{name}: {ratings.agreement(words, pairs)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), [Path(name) for name in sys.argv[2:]])
