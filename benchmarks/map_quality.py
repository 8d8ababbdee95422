"""What the fast recipe costs in quality: beside the blog's exact recipe, and beside sparse-som.

All train in process on the same snippets. Squared error is unweighted, on held-out articles.

Usage: python benchmarks/map_quality.py CORPUS SIDE SNIPPETS RATINGS...
           [--only RECIPE]... [--seed SEED]...
"""

import math
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from measure import seconds
from scipy import sparse

from spatialspark import SelfOrganizingMap, SemanticMap
from spatialspark.config.maps import MapSettings
from spatialspark.corpus.files import Corpus, read_bags
from spatialspark.semantic_map import ratings
from spatialspark.som.grid import Grid
from spatialspark.som.neighbourhood import Neighbourhood
from spatialspark.som.peaks import peak_cells

UNWEIGHTED = {"metric": "euclidean", "idf": 0}
EXACT = {"schedule": "shrink", "search": "exact"}
SMOOTHING = {"blog": 0.84}  # as in conf/blog.yaml
RECIPES = {
    "default": {},
    "default-exact": EXACT,
    "unweighted": UNWEIGHTED,
    "blog": UNWEIGHTED | EXACT,
}


def main(
    folder: Path, side: int, snippets: int, rating_files: list[Path],
    only: Annotated[list[str] | None, typer.Option()] = None,
    seed: Annotated[list[int] | None, typer.Option()] = None,
) -> None:  # fmt: skip
    corpus, chosen = Corpus.open(folder), only or [*RECIPES, "sparse-som"]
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
        most, scores = math.ceil(0.02 * grid.size), []
        for smoothing in sorted(
            {MapSettings.smoothing, SMOOTHING.get(name, MapSettings.smoothing)}
        ):
            peaks = peak_cells(counts, counts.sum(axis=0), Neighbourhood(grid, smoothing), most)
            result = SemanticMap.from_matrix(words, peaks, grid, name, most)
            found = (
                f"{n} {ratings.agreement(result, own).spearman:.3f}" for n, own in sets.items()
            )
            scores += [f"smoothing {smoothing}", *found]
        scores += [f"squared error {error:.3f}"] if error else []
        print(f"{name}: {elapsed:.1f} s, {', '.join(scores)}", flush=True)

    for (name, recipe), own_seed in product(RECIPES.items(), seed or [0]):
        if name not in chosen:
            continue
        som = SelfOrganizingMap(side, side, seed=own_seed, **recipe)
        elapsed = seconds(partial(som.fit, bags))
        error = som.quantisation_error(unseen) if "metric" in recipe else None
        report(name, elapsed, som.cells_, som.grid, error)
        del som

    if "sparse-som" in chosen:
        import sparse_som

        som = sparse_som.BSom(side, side, len(words), sparse_som.topology.HEXA)
        elapsed = seconds(lambda: som.train(sparse.csr_matrix(bags), epochs=20))
        codebook = som.codebook.reshape(side * side, -1)
        scores = 2 * (unseen @ codebook.T) - (codebook**2).sum(axis=1)
        error = (unseen.sum(axis=1) - scores.max(axis=1)).mean()
        row, column = som.bmus(sparse.csr_matrix(bags)).T
        report("sparse-som", elapsed, row * side + column, Grid(side, side, torus=False), error)


if __name__ == "__main__":
    typer.run(main)
