"""Queries on a trained map, beside gensim's, and each command as a whole process.

Usage: python benchmarks/map_queries.py MAP
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import command, compare, gensim, seconds

from spatialspark import SemanticMap

COMMANDS = [
    ("similar", "horse"),
    ("similar", "apple - fruit"),
    ("senses", "jaguar"),
    ("why", "horse", "camel"),
    ("evaluate-map",),
    ("atlas",),
    ("pool-map", 64, 64, "--out", "small"),
    ("convert-map", "--out", "map.json"),
]


def main(folder: Path, scratch: Path) -> None:
    words, random = SemanticMap.load(folder), np.random.default_rng(0)
    queries = random.choice(words.words[:20_000], 1000).tolist()
    ours = seconds(lambda: [words.most_similar(word) for word in queries], 2)
    theirs = gensim("most_similar", words.words, queries)
    compare(f"1,000 most_similar over {len(words):,} words", ours, "gensim", theirs)

    for name, *arguments in COMMANDS:
        cost = command(scratch, "spatialspark", name, folder, *arguments)
        print(name, *arguments, f"takes {cost.seconds:.2f} s")
    cost = command(scratch, "spatialspark", "convert-map", "map.json", "--out", "imported")
    print(f"convert-map from JSON takes {cost.seconds:.2f} s and {cost.gigabytes:.1f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
