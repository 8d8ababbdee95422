"""Training a 128×128 map, beside sparse-som (`pip install sparse-som`) and SciPy.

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


def exact_search(som: SelfOrganizingMap, bags: sparse.csr_array) -> None:
    som.threads, many, few = 1, bags[:65_536], bags[:5_000]
    word_major = np.ascontiguousarray(som.codebook_.T)

    def scipy() -> None:
        for start in range(0, few.shape[0], 250):
            (few[start : start + 250] @ word_major).argmax(axis=1)

    ours = seconds(lambda: som.predict(many), 3) / many.shape[0]
    compare(
        "Exact search of 1,000 snippets", 1000 * ours, "SciPy", 1000 * seconds(scipy, 3) / 5_000
    )


def in_process(bags: sparse.csr_array, theirs: float) -> None:
    som = SelfOrganizingMap(SIDE, SIDE, epochs=EPOCHS)
    SelfOrganizingMap(32, 32, epochs=3).fit(bags[:100])  # Numba compiles once after an install
    compare("In process", seconds(lambda: som.fit(bags)), "sparse-som, scaled", theirs)
    exact_search(som, bags)


def main(folder: Path, rating_files: list[Path]) -> None:
    bags = Corpus.open(folder).bags()
    print(f"{bags.shape[0]:,} snippets, {bags.shape[1]:,} words, {bags.nnz:,} postings")
    theirs = sparse_som_seconds(bags)

    in_process(bags, theirs)
    with tempfile.TemporaryDirectory() as scratch:
        cost = submit(Path(scratch), "train_map", folder, "--out", "map")
        compare("By spark-submit, whole process", cost.seconds, "sparse-som, scaled", theirs)
        words = SemanticMap.load(Path(scratch, "map"))
        for name, pairs in ratings.read_sets(rating_files).items():
            print(f"{name}: {ratings.agreement(words, pairs)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), [Path(name) for name in sys.argv[2:]])
