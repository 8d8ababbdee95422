"""Public tasks on which to score an encoder, which returns a row for each of a task's texts.

Each folder of TASKS is one task, in tab-separated files with no header:

    train.tsv.gz, test.tsv.gz                            label, text
    pairs.tsv.gz                                         text, text, rating
    documents.tsv.gz, queries.tsv.gz, relevant.tsv.gz    id, text; id, text; query id, document id
"""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

EXAMPLES, DRAWS = 10, 5

type Encode = Callable[[list[str]], Any]


def columns(file: Path) -> list[list[str]]:
    with gzip.open(file, "rt", encoding="utf-8", newline="\n") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines]
    return [list(column) for column in zip(*rows, strict=True)]


def draw_examples(labels: list[str], seed: int) -> dict[str, np.ndarray]:
    """Draw row numbers for each label."""
    given, random = np.array(labels), np.random.default_rng(seed)
    return {
        name: random.permutation(np.flatnonzero(given == name))[:EXAMPLES]
        for name in np.unique(given)
    }


def labelling(folder: Path, encode: Encode) -> float:
    """Return the accuracy of the nearest centred mean of ten examples a label."""
    (labels, train), (truth, test) = (columns(folder / f"{n}.tsv.gz") for n in ("train", "test"))
    rows, accuracies = normalize(encode(train + test)), []
    for seed in range(DRAWS):
        drawn = draw_examples(labels, seed)
        means = normalize(np.vstack([np.asarray(rows[own].sum(axis=0)) for own in drawn.values()]))
        best = (rows[len(train) :] @ normalize(means - means.mean(axis=0)).T).argmax(axis=1)
        accuracies.append(np.mean(np.array(list(drawn))[best] == truth))
    return float(np.mean(accuracies))


def similarity(folder: Path, encode: Encode) -> float:
    """Return Spearman's correlation of the cosine with people's ratings."""
    first, second, ratings = columns(folder / "pairs.tsv.gz")
    rows = sparse.csr_array(normalize(encode(first + second)))
    cosines = (rows[: len(first)] * rows[len(first) :]).sum(axis=1)
    return float(spearmanr(cosines, np.array(ratings, float)).statistic)


def search(folder: Path, encode: Encode) -> float:
    documents, queries = (columns(folder / f"{n}.tsv.gz")[1] for n in ("documents", "queries"))
    rows = normalize(encode(documents + queries))
    cosines = safe_sparse_dot(rows[len(documents) :], rows[: len(documents)].T, dense_output=True)
    return ndcg(folder, np.argsort(-cosines, axis=1))


def ndcg(folder: Path, rankings: Any) -> float:
    """Return the mean nDCG@10, given each query's documents as row numbers, best first."""
    documents, queries = (columns(folder / f"{n}.tsv.gz")[0] for n in ("documents", "queries"))
    relevant = set(zip(*columns(folder / "relevant.tsv.gz"), strict=True))
    gains, scores = 1 / np.log2(np.arange(2, 12)), []
    for query, ranking in zip(queries, rankings, strict=True):
        if wanted := sum(asked == query for asked, _ in relevant):
            hits = [(query, documents[row]) in relevant for row in ranking[:10]]
            scores.append(gains[: len(hits)] @ hits / gains[:wanted].sum())
    return float(np.mean(scores))


def score(tasks: Path, encode: Encode) -> dict[str, float]:
    kinds = {"train.tsv.gz": labelling, "pairs.tsv.gz": similarity, "queries.tsv.gz": search}
    return {
        folder.name: task(folder, encode)
        for folder in sorted(tasks.iterdir())
        for file, task in kinds.items()
        if (folder / file).exists()
    }
