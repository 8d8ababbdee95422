"""A small map on which each topic's words share a band of cells."""

import numpy as np
from scipy import sparse

from spatialspark import SemanticMap
from spatialspark.som.grid import Grid

TOPICS = {
    "riding": ["horse", "pony", "saddle", "stable", "mare", "foal", "bridle", "gallop", "jockey"],
    "space": ["moon", "orbit", "rocket", "crew", "comet", "planet", "lunar", "launch", "astronaut"],
    "fruit": ["apple", "pear", "plum", "cherry", "peach", "grape", "melon", "lemon", "orchard"],
}


def topic_map():
    names = ["the", *(word for own in TOPICS.values() for word in own)]
    random, strengths = np.random.default_rng(0), np.zeros((len(names), 256))
    strengths[0, -20:] = 1
    for row in range(1, len(names)):
        strengths[row, (row - 1) // 9 * 64 + random.choice(40, 20, False)] = random.random(20) + 1
    frequencies = np.array([0.9, *[0.01] * 27])
    return SemanticMap.from_matrix(
        names, sparse.csr_array(strengths), Grid(16, 16), "a", 20, frequencies
    )
