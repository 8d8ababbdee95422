"""gensim's word2vec at its defaults, on the paragraphs and words that `corpus` reads.

Usage: python benchmarks/word2vec.py TEXT RATINGS...
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from gensim.models import Word2Vec

from spatialspark.corpus.pieces import divide
from spatialspark.corpus.reading import read_articles
from spatialspark.runtime.storage import find_files
from spatialspark.semantic_map import ratings
from spatialspark.text import tokenise


def main(text: str, rating_files: list[Path], file: Path) -> None:
    with file.open("w", encoding="utf-8") as stream:
        for piece in (piece for task in divide(find_files([text])) for piece in task):
            for article in read_articles(piece, False, Counter()):
                stream.writelines(" ".join(tokenise(own.text)) + "\n" for own in article)
    vectors = Word2Vec(corpus_file=str(file)).wv
    for name, pairs in ratings.read_sets(rating_files).items():
        lower = [pair._replace(first=pair[0].lower(), second=pair[1].lower()) for pair in pairs]
        print(f"{name}: {ratings.agreement(vectors, lower)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], [Path(name) for name in sys.argv[2:]], Path(folder, "words.txt"))
