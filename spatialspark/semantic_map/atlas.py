"""A map as one page of HTML that works offline."""

import base64
import gzip
import json
from dataclasses import replace
from importlib.resources import files

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import AgglomerativeClustering
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from spatialspark.semantic_map import ATLAS_WORDS
from spatialspark.semantic_map.features import adjacency
from spatialspark.semantic_map.files import Lists
from spatialspark.semantic_map.model import SemanticMap
from spatialspark.som.grid import Grid

OPENING = '<!doctype html>\n<meta name="generator" content="spatialspark">'
NAMING_WORDS = 6_000  # regions are drawn and named from words that everyone knows
REGIONS, DIMENSIONS = 72, 32


def render(words: SemanticMap, most: int = ATLAS_WORDS) -> str:
    """Return the page. Users' words travel inside its base64 data, never as markup."""
    grid, offsets = words.grid, words.cells_by_word.offsets[: most + 1]
    shown = Lists(offsets, words.cells_by_word.items[: offsets[-1]]).matrix(grid.size)
    shown.sort_indices()
    naming = shown[:NAMING_WORDS]
    plane = replace(grid, torus=False)  # a region must be in one piece on the page
    vectors = _cell_vectors(naming, plane)
    labels = _divide(vectors, plane)
    facts = {
        "width": grid.width,
        "height": grid.height,
        "hexagonal": grid.hexagonal,
        "words": words.words[:most],
        "allWords": len(words),
        "offsets": offsets.tolist(),
        "adjacent": grid.adjacent.tolist(),
        "labels": labels.tolist(),
        "regions": _describe(labels, vectors, naming, words.words, plane),
    }
    # The gaps between a word's cells are mostly small, so their bytes pack well apart.
    gaps = np.diff(shown.indices, prepend=0).astype("<u2").view(np.uint8)
    parts = {
        "FACTS": _packed(json.dumps(facts).encode()),
        "CELLS": _packed(gaps.reshape(-1, 2).T.tobytes()),
        "SCRIPT": _resource("atlas.js"),
    }
    page = _resource("atlas.html")
    for name, part in parts.items():
        page = page.replace(f"{{{{{name}}}}}", part)
    return page


def _resource(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _packed(data: bytes) -> str:
    return base64.b64encode(gzip.compress(data, compresslevel=1, mtime=0)).decode()


def _cell_vectors(fingerprints: csr_array, grid: Grid) -> np.ndarray:
    """Return a short vector for each cell, from the words in and around it."""
    size = min(DIMENSIONS, *fingerprints.shape)
    vectors, *_ = randomized_svd(fingerprints.T, size, n_iter=1, random_state=0)
    step = adjacency(grid)
    return np.asarray(normalize(step @ (step @ normalize(vectors))))


def _divide(vectors: np.ndarray, grid: Grid) -> np.ndarray:
    """Return each cell's region, by joining the neighbours that are most alike."""
    count = min(REGIONS, grid.size // 32)
    if count < 2:
        return np.zeros(grid.size, int)
    clustering = AgglomerativeClustering(count, connectivity=adjacency(grid))
    return np.asarray(clustering.fit_predict(vectors))


def _describe(
    labels: np.ndarray, vectors: np.ndarray, fingerprints: csr_array, words: list[str], grid: Grid
) -> list[dict[str, object]]:
    """Return each region's names, its innermost cell, and a hue that like regions share."""
    members = Lists(np.arange(grid.size + 1), labels).matrix(labels.max() + 1)
    overlaps = (normalize(fingerprints) @ members).toarray()
    centres = members.T @ vectors
    centres = np.pad(normalize(centres) - normalize(centres).mean(axis=0), [(0, 1), (0, 1)])
    across, down = np.linalg.svd(centres, full_matrices=False)[0][:-1, :2].T
    hues = np.arctan2(across, down).argsort().argsort() * 360 // len(across)

    # Depth spreads inwards from the borders, of regions and of the page.
    inside = (np.append(labels, -1)[grid.adjacent] == labels).all(axis=0)
    depth = np.zeros(grid.size)
    for _ in range(min(grid.width, grid.height)):
        depth = inside * (1 + depth[grid.adjacent].sum(axis=0) / max(1, len(grid.adjacent)))

    regions: list[dict[str, object]] = []
    for label, scores in enumerate(overlaps.T):
        best = [words[row] for row in np.argsort(-scores, kind="stable")[:20] if scores[row]]
        best.sort(key=lambda word: word.isascii() and (len(word) < 3 or word.isdigit()))
        by_stem = {word[:4]: word for word in reversed(best)}  # "film", and then not "films"
        names = [word for word in best if by_stem[word[:4]] == word][:3]
        middle = int(np.where(labels == label, depth, -1).argmax())
        regions.append({"names": names, "cell": middle, "hue": int(hues[label])})
    return regions
