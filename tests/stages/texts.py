"""Synthetic articles on topics with words of their own, and ratings that follow the topics."""

import itertools

import numpy as np

TOPICS = {
    topic: [f"{topic}{letter}" for letter in "abcdefghijklmnopqrst"]
    for topic in ("horse", "moon", "acid", "king", "river", "music")
}
SMALL_MAP = ("map.width=26", "map.height=26", "map.epochs=6")


def write_articles(folder, files=3, articles=60, first=0):
    folder.mkdir(exist_ok=True)
    for number in range(first, first + files):
        random, lines = np.random.default_rng(number), []
        for article, topic in zip(range(articles), itertools.cycle(TOPICS)):
            lines.append(f"= {topic} {topic}{number}x{article} =")
            lines += [f"the {' '.join(random.choice(TOPICS[topic], 7))}" for _ in range(10)]
        (folder / f"part {number}.txt").write_text("\n".join(lines))
    return folder


def write_ratings(file):
    words = [word for own in TOPICS.values() for word in own[:4]]
    pairs = itertools.combinations(words, 2)
    file.write_text("".join(f"{a}\t{b}\t{int(a[:-1] == b[:-1])}\n" for a, b in pairs))
    return file


def map_bytes(folder):
    """Every file of a saved map, by name."""
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
