"""Search and labelling on public tasks, and speed on Wikipedia's paragraphs, beside bm25s.

The peer needs `.uv/bin/uv pip install bm25s`. text_tasks.py describes TASKS.

Usage: python benchmarks/documents.py quality MAP TASKS
       python benchmarks/documents.py speed MAP TEXT
"""

import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import bm25s
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import Stemmer
from measure import command
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from text_tasks import columns, draw_examples, ndcg

from spatialspark import Documents, SemanticMap
from spatialspark.corpus.pieces import divide
from spatialspark.corpus.reading import read_articles
from spatialspark.runtime.inputs import find_files

DRAWS, QUERIES, QUERY_WORDS = 3, 200, 6

type Search = Callable[[str], list[int]]


def build(words: SemanticMap | str, texts: list[str]) -> Documents:
    return Documents.build(words, pa.table({"id": np.arange(len(texts)), "text": texts}))


def peer(texts: list[str], backend: str = "numpy", stemmer: object = None) -> Search:
    index, options = bm25s.BM25(backend=backend), {"stemmer": stemmer, "show_progress": False}
    index.index(bm25s.tokenize(texts, **options), show_progress=False)

    def search(query: str) -> list[int]:
        [tokens] = bm25s.tokenize(query, return_ids=False, **options)
        # Its Numba back end refuses a query that has only stop words.
        return index.retrieve([tokens], show_progress=False)[0][0] if tokens else []

    return search


def quality(source: str, tasks: Path) -> None:
    words = SemanticMap.load(source)
    for folder in sorted(file.parent for file in tasks.glob("*/queries.tsv.gz")):
        texts, queries = (columns(folder / f"{n}.tsv.gz")[1] for n in ("documents", "queries"))
        documents, theirs = build(words, texts), peer(texts, stemmer=Stemmer.Stemmer("english"))
        ours = ndcg(folder, [documents.search(query)["id"].tolist() for query in queries])
        print(
            f"{folder.name}: {ours:.3f}; bm25s {ndcg(folder, map(theirs, queries)):.3f}", flush=True
        )
    for folder in sorted(file.parent for file in tasks.glob("*/train.tsv.gz")):
        (labels, train), (truth, test) = (
            columns(folder / f"{n}.tsv.gz") for n in ("train", "test")
        )
        documents, results = build(words, train + test), []
        rows = TfidfVectorizer(sublinear_tf=True).fit_transform(train + test)
        for seed in range(DRAWS):
            drawn = np.concatenate(list(draw_examples(labels, seed).values()))
            given, start = np.take(labels, drawn), time.perf_counter()
            found = documents.label({"text": np.take(train, drawn), "label": given})
            took = time.perf_counter() - start
            theirs = (
                LogisticRegression(alpha=0.1)
                .fit(rows[drawn], given)
                .score(rows[len(train) :], truth)
            )
            results.append(
                [
                    np.mean(found["label"][len(train) :] == truth),
                    found.attrs["accuracy"],
                    took,
                    theirs,
                ]
            )
        line = "{}: {:.3f}, reported as {:.3f}, in {:.0f} s; TF-IDF and logistic regression {:.3f}"
        print(line.format(folder.name, *np.mean(results, axis=0)), flush=True)


def time_one(name: str, source: str, file: Path, step: int) -> None:
    """Each query is a run of words from one paragraph, which it should find."""
    table, random = pq.read_table(file), np.random.default_rng(0)
    table = table.take(np.arange(0, len(table), step))
    queries = {}
    for row in random.choice(len(table), QUERIES).tolist():
        words = table["text"][row].as_py().split()
        first = random.integers(max(1, len(words) - QUERY_WORDS))
        queries[row] = " ".join(words[first : first + QUERY_WORDS])
    texts = table["text"] if name == "ours" else table["text"].to_pylist()

    start = time.perf_counter()
    if name == "ours":
        documents = build(source, texts)
        search = lambda query: documents.search(query)["id"].tolist()  # noqa: E731
    else:
        search = peer(texts, name.removeprefix("bm25s "))
    built = time.perf_counter() - start
    search("the first query compiles")
    start = time.perf_counter()
    found = np.mean([row in search(query) for row, query in queries.items()])
    each = (time.perf_counter() - start) / len(queries)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{name}, {len(table):,}: {built:.1f} s, "
        f"{1000 * each:.1f} ms a query, {found:.0%} found, {peak:.1f} GB",
        flush=True,
    )


def write_paragraphs(text: str, file: Path) -> None:
    pieces = (piece for task in divide(find_files([text])) for piece in task)
    texts = [
        p.text for piece in pieces for own in read_articles(piece, False, Counter()) for p in own
    ]
    pq.write_table(
        pa.table({"id": np.arange(len(texts)), "text": texts}), file, row_group_size=2**16
    )


def speed(source: str, text: str, scratch: Path) -> None:
    file = scratch / "paragraphs.parquet"
    runs = [("ours", 10), ("ours", 1), ("bm25s numpy", 1), ("bm25s numba", 1)]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # Each has its own peak memory.
        pool.submit(write_paragraphs, text, file).result()
        for name, step in runs:
            pool.submit(time_one, name, source, file, step).result()
    print("index:", command(scratch, "spatialspark", "index", source, file, "--out", "index"))
    print("search:", command(scratch, "spatialspark", "search", "index", "the crew reached orbit"))
    start = time.perf_counter()
    Documents.load(scratch / "index")
    print(f"It opens in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    if sys.argv[1] == "quality":
        quality(sys.argv[2], Path(sys.argv[3]))
    else:
        with tempfile.TemporaryDirectory() as temporary:
            speed(str(Path(sys.argv[2]).resolve()), sys.argv[3], Path(temporary))
