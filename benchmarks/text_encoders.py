"""Texts' fingerprints beside TF-IDF, MiniLM and Model2Vec: quality, and texts a second on one core.

The peers need `.uv/bin/uv pip install sentence-transformers 'model2vec[distill]'`.

Usage: python benchmarks/text_encoders.py TASKS SHORT_TASK LONG_TASK MAP [TAUGHT_MAP]
"""

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, median

import torch
from measure import seconds
from model2vec.distill import distill
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from text_tasks import Encode, columns, score

from spatialspark import SemanticMap, SemanticMapVectorizer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
ROUNDS, SLOW_TEXTS = 7, 200

type Fit = Callable[[list[str]], Encode]


def encoders(maps: list[SemanticMap]) -> Iterator[tuple[str, Fit]]:
    yield "TF-IDF", lambda texts: TfidfVectorizer(sublinear_tf=True).fit(texts).transform
    yield "merge", lambda _: partial(maps[0].encode, pooling="merge")
    for name, words in zip(["map", "taught map"], maps, strict=False):
        yield name, lambda _, words=words: words.encode
        for label, exact in [("fitted", False), ("fitted, with exact words", True)]:
            vectorizer = SemanticMapVectorizer(words, exact_words=exact)
            yield f"{name}, {label}", lambda texts, own=vectorizer: own.fit(texts).transform
    static = distill(MINILM)
    yield "Model2Vec", lambda _: partial(static.encode, use_multiprocessing=False)
    model = SentenceTransformer(MINILM)
    yield "MiniLM", lambda _: model.encode


def speed(fit: Fit, texts: list[str], slow: bool) -> tuple[float, float]:
    """Return texts a second, and the ratio to TF-IDF, which is timed in turn with it."""
    encode, peer = fit(texts), TfidfVectorizer().fit(texts).transform
    texts, cores, threads = (
        texts[: SLOW_TEXTS if slow else None],
        os.sched_getaffinity(0),
        torch.get_num_threads(),
    )
    os.sched_setaffinity(0, [min(cores)])
    torch.set_num_threads(1)
    encode(texts)
    # A number makes each round's texts new, as some tokenisers remember whole texts.
    rounds = [[f"{text} {n}" for text in texts] for n in range(1 if slow else ROUNDS)]
    times = [[seconds(partial(own, new)) for own in (encode, peer)] for new in rounds]
    os.sched_setaffinity(0, cores)
    torch.set_num_threads(threads)
    return len(texts) / median(t for t, _ in times), median(theirs / ours for ours, theirs in times)


def main(tasks: Path, short: str, long: str, *maps: str) -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    samples = [columns(tasks / name / "train.tsv.gz")[1] for name in (short, long)]
    for name, fit in encoders([SemanticMap.load(source) for source in maps]):
        scores = score(tasks, lambda texts, fit=fit: fit(texts)(texts))
        cells = [f"{task} {value:.3f}" for task, value in scores.items()]
        cells.append(f"mean {fmean(scores.values()):.3f}")
        cells += [
            "{:,.0f} a second ({:.2f}×)".format(*speed(fit, own, name == "MiniLM"))
            for own in samples
        ]
        print(name, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
