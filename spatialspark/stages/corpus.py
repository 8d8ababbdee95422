"""The corpus stage: text files to a vocabulary and bags of words.

Each page is parsed once. The first pass leaves its snippets in scratch files over their own words
and counts those words; the second renumbers them by the vocabulary.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from spatialspark import console
from spatialspark.config.maps import CorpusSettings
from spatialspark.console import describe_dropped
from spatialspark.corpus import files, pieces, snippets, vocabulary
from spatialspark.corpus.reading import read_articles
from spatialspark.errors import UserError
from spatialspark.runtime import storage

if TYPE_CHECKING:  # executors import this module, and need no MLflow
    from spatialspark.stages.job import Job


FAN_IN = 32  # tables of frequencies that one task sums


@dataclass
class Tally:
    """What the first pass found."""

    parts: list[str] = field(default_factory=list)
    snippets: int = 0
    dropped: Counter[str] = field(default_factory=Counter)

    def __iadd__(self, other: Tally) -> Self:
        self.parts += other.parts
        self.snippets += other.snippets
        self.dropped += other.dropped
        return self


def build_corpus(job: Job, inputs: Sequence[str], out: str | Path) -> None:
    settings = job.settings.corpus
    found = storage.find_files(inputs)
    sources = {"text": (", ".join(inputs), storage.digest_files(found))}
    own_words = None
    if settings.vocabulary:
        own_words = vocabulary.read_word_list(storage.find_files([settings.vocabulary])[0])
        sources["vocabulary"] = (settings.vocabulary, storage.digest(sorted(own_words)))

    out = storage.locate(out)
    with job.stage("corpus", files.CORPUS, out, job.settings.only("corpus"), sources) as stage:
        if stage.unchanged:
            return
        # Backwards, so that a download that was cut short fails at once.
        tasks = list(enumerate(pieces.divide(found)))[::-1]
        tally = Tally()
        for own in job.cluster.map(partial(_parse, settings, stage.scratch), tasks, "Reading text"):
            tally += own
        _check(tally, settings)
        tables = [stage.scratch / "words" / name for name in tally.parts]
        while len(tables) > FAN_IN:  # through files, as all the words would not fit Spark's results
            groups = list(batched(tables, FAN_IN, strict=False))
            tables = job.cluster.map(_sum_to_file, groups)
        words = _choose_words(_sum(tables), settings, own_words)
        files.write_table(words, stage.folder / files.VOCABULARY)
        renumber = partial(_renumber, stage.scratch, stage.folder)
        kept = sum(job.cluster.map(renumber, tally.parts))

        dropped = tally.dropped + Counter({"snippets with no known word": tally.snippets - kept})
        stage.facts.update(snippets=kept, words=len(words), dropped=dict(sorted(dropped.items())))
        stage.run.log_metrics({"snippets": kept, "words": len(words)})
        stage.run.log_metrics({f"dropped/{reason}": count for reason, count in dropped.items()})
        console.say(
            f"corpus: {kept:,} snippets over {len(words):,} words.{describe_dropped(dropped)}"
        )


def _parse(settings: CorpusSettings, scratch: Path, task: tuple[int, list[pieces.Piece]]) -> Tally:
    number, own_pieces = task
    dropped: Counter[str] = Counter()
    articles = (
        article
        for piece in own_pieces
        for article in read_articles(piece, settings.allow_truncated, dropped)
    )
    tally = Tally()
    for index, paragraphs in enumerate(snippets.batches(articles)):
        batch = snippets.to_snippets(paragraphs, settings.min_words, dropped)
        name = f"part-{number:06}-{index:05}.parquet"
        files.write_bags(batch.bags, batch.articles, scratch / "bags" / name)
        files.write_table(batch.frequencies(), scratch / "words" / name)
        tally += Tally([name], len(batch.articles))
    return replace(tally, dropped=+dropped)


def _sum(tables: Sequence[Path]) -> pa.Table:
    return vocabulary.add_frequencies([files.read_table(file) for file in tables])


def _sum_to_file(tables: Sequence[Path]) -> Path:
    total = tables[0].with_name(f"sum-{tables[0].name}")
    files.write_table(_sum(tables), total)
    return total


def _check(tally: Tally, settings: CorpusSettings) -> None:
    if tally.dropped[snippets.UNSPACED] > tally.snippets:
        raise UserError(
            "Most of the text is in a script without spaces, such as Thai. "
            "Put spaces between its words with a segmenter first."
        )
    if not tally.snippets:
        raise UserError(
            f"The input holds no paragraph of corpus.min_words={settings.min_words} words or more."
            + describe_dropped(tally.dropped)
        )


def _choose_words(
    frequencies: pa.Table, settings: CorpusSettings, own_words: set[str] | None
) -> pa.Table:
    if own_words is None:
        words = vocabulary.most_frequent(frequencies, settings.min_count, settings.vocabulary_size)
        problem = f"No word is in corpus.min_count={settings.min_count} snippets or more. Lower it."
    else:
        words = vocabulary.listed(frequencies, own_words)
        problem = f"No word of {settings.vocabulary} is in the text."
        console.say(f"corpus: {len(words):,} of {len(own_words):,} listed words are in the text.")
    if not len(words):
        raise UserError(problem)
    return words


def _renumber(scratch: Path, folder: Path, name: str) -> int:
    known = files.read_table(folder / files.VOCABULARY)["word"]
    own = files.read_table(scratch / "words" / name)["word"]
    numbers = pc.index_in(own, known).fill_null(-1).to_numpy()
    bags, articles = files.read_bags(scratch / "bags" / name, len(own))
    columns = numbers[bags.indices]
    bags = csr_array((columns >= 0, columns.clip(0), bags.indptr), (len(articles), len(known)))
    bags.eliminate_zeros()
    kept = np.diff(bags.indptr) > 0
    if kept.any():
        # Transposing twice sorts each bag, several times quicker than `sort_indices`.
        files.write_bags(bags[kept].tocsc().tocsr(), articles[kept], folder / "bags" / name)
    return int(kept.sum())
