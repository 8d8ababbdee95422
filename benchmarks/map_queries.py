"""Queries on a trained map, through each interface, and beside gensim.

Usage: python benchmarks/map_queries.py MAP MODEL_URI     (the same map, logged in MLflow)
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from measure import command, compare, seconds

from spatialspark import SemanticMap
from spatialspark.runtime import tracking


def main(folder: Path, uri: str) -> None:
    words, random = SemanticMap.load(folder), np.random.default_rng(0)
    peer = KeyedVectors(300)
    peer.add_vectors(words.words, random.standard_normal((len(words), 300), np.float32))
    queries = random.choice(words.words[:20_000], 1000).tolist()
    ours = seconds(lambda: [words.most_similar(word) for word in queries], 2)
    theirs = seconds(lambda: [peer.most_similar(word) for word in queries], 2)
    compare(f"1,000 most_similar over {len(words):,} words", ours, "gensim", theirs)

    with tempfile.TemporaryDirectory() as scratch:
        whole = seconds(
            lambda: command(Path(scratch), "spatialspark", "similar", folder, "horse"), 5
        )
    print(f"spatialspark similar, whole process: {whole:.2f} s")

    import mlflow  # after `tracking` has turned its telemetry off

    tracking.choose_server()
    model = mlflow.pyfunc.load_model(uri)
    texts = [" ".join(random.choice(words.words[:20_000], 10)) for _ in range(5000)]
    print(f"5,000 texts of ten words, Python: {seconds(lambda: [*map(words.embed, texts)]):.2f} s")
    print(f"The same, MLflow model: {seconds(lambda: model.predict(texts)):.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
