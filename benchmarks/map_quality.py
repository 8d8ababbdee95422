"""What the fast recipe costs in quality: beside the blog's exact recipe, and beside sparse-som.

All train in process on the same snippets. Squared error is unweighted, on held-out articles.

Usage: python benchmarks/map_quality.py CORPUS SIDE SNIPPETS [--peer] RATINGS...
"""

import math
import sys
from functools import partial
from pathlib import Path

import numpy as np
from measure import seconds
from scipy import sparse

from spatialspark import SelfOrganizingMap, SemanticMap
from spatialspark.corpus.files import Corpus, read_bags
from spatialspark.semantic_map import ratings
from spatialspark.som.grid import Grid
from spatialspark.som.neighbourhood import Neighbourhood
from spatialspark.som.peaks import peak_cells

UNWEIGHTED = {"metric": "euclidean", "idf": 0}
RECIPES = {
    "default": {},
    "default, exact search": {"search": "exact"},
    "fast, unweighted": UNWEIGHTED,
    "blog": {**UNWEIGHTED, "schedule": "shrink", "search": "exact"},
}


def main(corpus: Corpus, side: int, snippets: int, peer: bool, rating_files: list[Path]) -> None:
    words, sets = corpus.vocabulary["word"].to_pylist(), ratings.read_sets(rating_files)
    held = np.concatenate([read_bags(part, len(words))[1] % 40 == 0 for part in corpus.parts])
    bags = corpus.bags()
    bags, unseen = bags[~held][:snippets], bags[held]
    print(f"{side}×{side}, {bags.shape[0]:,} snippets, {unseen.shape[0]:,} held out")

    def report(
        name: str, elapsed: float, cells: np.ndarray, grid: Grid, error: float | None
    ) -> None:
        """Extract every side's fingerprints in the same way, from its snippets' cells."""
        counts = sparse.csr_array(
            bags.T @ sparse.eye_array(grid.size, format="csr", dtype="f")[cells]
        )
        most = math.ceil(0.02 * grid.size)
        peaks = peak_cells(counts, counts.sum(axis=0), Neighbourhood(grid, 0.5), most)
        result = SemanticMap.from_matrix(words, peaks, grid, name, most)
        scores = [
            f"{n} {ratings.agreement(result, pairs).spearman:.3f}" for n, pairs in sets.items()
        ]
        scores += [f"squared error {error:.3f}"] if error else []
        print(f"{name}: {elapsed:.1f} s, {', '.join(scores)}", flush=True)

    for name, recipe in RECIPES.items():
        som = SelfOrganizingMap(side, side, **recipe)
        elapsed = seconds(partial(som.fit, bags))
        error = som.quantisation_error(unseen) if "metric" in recipe else None
        report(name, elapsed, som.cells_, som.grid, error)

    if peer:
        import sparse_som

        som = sparse_som.BSom(side, side, len(words), sparse_som.topology.HEXA)
        elapsed = seconds(lambda: som.train(sparse.csr_matrix(bags), epochs=20))
        codebook = som.codebook.reshape(side * side, -1)
        scores = 2 * (unseen @ codebook.T) - (codebook**2).sum(axis=1)
        error = (unseen.sum(axis=1) - scores.max(axis=1)).mean()
        row, column = som.bmus(sparse.csr_matrix(bags)).T
        report("sparse-som", elapsed, row * side + column, Grid(side, side, torus=False), error)


if __name__ == "__main__":
    folder, side, snippets, *rest = sys.argv[1:]
    files = [Path(name) for name in rest if name != "--peer"]
    main(Corpus.open(Path(folder).resolve()), int(side), int(snippets), "--peer" in rest, files)
