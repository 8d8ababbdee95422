"""gensim's word2vec at its defaults, on the paragraphs and words that `corpus` reads.

Usage: python benchmarks/word2vec.py TEXT RATINGS...
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import gensim
from scipy.spatial.distance import cosine
from scipy.stats import spearmanr

from spatialspark.corpus.pieces import divide
from spatialspark.corpus.reading import read_articles
from spatialspark.runtime.inputs import find_files
from spatialspark.semantic_map import ratings
from spatialspark.text import tokenise


def main(text: str, rating_files: list[Path], file: Path) -> None:
    with file.open("w", encoding="utf-8") as stream:
        for piece in (piece for task in divide(find_files([text])) for piece in task):
            for article in read_articles(piece, False, Counter()):
                stream.writelines(" ".join(tokenise(own.text)) + "\n" for own in article)
    sets = {
        name: [(first.lower(), second.lower(), score) for first, second, score in pairs]
        for name, pairs in ratings.read_sets(rating_files).items()
    }
    words = {word for pairs in sets.values() for pair in pairs for word in pair[:2]}
    vectors = gensim("word2vec", str(file), sorted(words))
    for name, pairs in sets.items():
        known = [(a, b, score) for a, b, score in pairs if a in vectors and b in vectors]
        cosines = [1 - cosine(vectors[a], vectors[b]) for a, b, _ in known]
        spearman = spearmanr(cosines, [score for *_, score in known]).statistic
        print(f"{name}: Spearman {spearman:.3f} on {len(known) / len(pairs):.0%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], [Path(name) for name in sys.argv[2:]], Path(folder, "words.txt"))
