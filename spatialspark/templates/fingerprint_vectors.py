"""Dense word vectors from the fingerprints of a semantic map."""

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from spatialspark.relations.schema import normalise
from spatialspark.semantic_map.model import SemanticMap
from spatialspark.templates.vectors import WordVectors

WIDTH = 128
FITTED_ON = 10_000  # the first words of the map, which are its most frequent


def from_map(semantic_map: SemanticMap, seed: int) -> WordVectors:
    """Project each fingerprint onto the main directions of those of frequent words."""
    fingerprints = normalize(semantic_map.matrix.astype(np.float32))
    sample = fingerprints[:FITTED_ON]
    *_, directions = randomized_svd(sample, min(WIDTH, *sample.shape), n_iter=2, random_state=seed)
    vectors = fingerprints @ directions.T
    vectors = 5 * normalize(vectors - vectors[:FITTED_ON].mean(axis=0))
    return WordVectors([normalise(word) for word in semantic_map.words], vectors.astype(np.float16))
