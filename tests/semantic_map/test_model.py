import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from spatialspark import SemanticMap, UserError
from spatialspark.semantic_map.files import SEMANTIC_MAP
from spatialspark.som.grid import Grid
from tests.som import twins

ANIMALS = {"horse": {0, 1, 2, 3}, "pony": {1, 2, 3}, "café": {3, 9}, "moon": {10, 11}}


def make_map(cells, grid=Grid(4, 4), lineage="test", most=4):  # noqa: B008
    matrix = np.array([[cell in own for cell in range(grid.size)] for own in cells.values()])
    return SemanticMap.from_matrix(list(cells), sparse.csr_array(matrix), grid, lineage, most)


@st.composite
def maps(draw):
    grid = draw(twins.grids(6))
    cells = {word: draw(st.sets(st.integers(0, grid.size - 1), min_size=1)) for word in "abcde"}
    return cells, make_map(cells, grid)


@pytest.fixture
def saved(tmp_path):
    SEMANTIC_MAP.write(tmp_path, **make_map(ANIMALS).write(tmp_path))
    return tmp_path


def test_a_saved_map_answers(saved):
    words = SemanticMap.load(saved)
    assert words["Horse"].cells.tolist() == [0, 1, 2, 3]
    assert ("CAFE\u0301" in words, "zebra" in words, "horse pony" in words) == (True, False, False)
    assert words.similarity("horse", "pony") == pytest.approx(3 / 12**0.5)
    assert [word for word, _ in words.most_similar("horse")] == ["pony", "café"]
    assert words.most_similar(words.embed("A zebra, a MOON!"), n=1) == [("moon", pytest.approx(1))]
    assert words.most_similar(words.embed("zebra")) == []


def test_an_unknown_word_is_an_error_that_suggests_others():
    with pytest.raises(KeyError, match="Did you mean horse"):
        make_map(ANIMALS)["hors"]


@given(maps())
def test_the_algebra_matches_sets(made):
    cells, words = made
    (a, b), (x, y) = (cells["a"], cells["b"]), (words["a"], words["b"])
    for ours, theirs in [(x & y, a & b), (x | y, a | b), (x - y, a - b)]:
        assert ours.cells.tolist() == sorted(theirs)
    assert (x.overlap(y), x.jaccard(y)) == (len(a & b), len(a & b) / len(a | b))
    cosines = {w: len(a & own) / (len(a) * len(own)) ** 0.5 for w, own in cells.items() if a & own}
    found = words.most_similar(x)
    assert dict(found) == pytest.approx(cosines)
    assert [score for _, score in found] == sorted(dict(found).values(), reverse=True)


@given(maps(), st.lists(st.sampled_from("abcdez"), max_size=8))
def test_embedding_is_the_boosted_merge(made, text):
    cells, words = made
    votes, distance = (
        Counter(c for w in text for c in cells.get(w, ())),
        twins.distances(words.grid),
    )
    score = {
        c: n + 0.618 * sum(votes[o] for o in votes if distance[c, o] == 1) for c, n in votes.items()
    }
    expected = sorted(score, key=lambda cell: (-score[cell], cell))[:4]
    assert words.embed(" ".join(text)).cells.tolist() == sorted(expected)


def test_fingerprints_of_unrelated_maps_cannot_be_compared():
    words, other = make_map(ANIMALS), make_map(ANIMALS, lineage="other")
    for act in (words["horse"].overlap, words["horse"].__or__, words.most_similar):
        with pytest.raises(UserError, match="unrelated maps"):
            act(other["horse"])


def test_a_cut_file_is_refused_by_name(saved):
    file = saved / "cells_by_word.items.npy"
    file.write_bytes(file.read_bytes()[:-2])
    with pytest.raises(UserError, match=r"cells_by_word\.items\.npy is missing or cut short"):
        SemanticMap.load(saved)


def test_a_newer_format_is_refused(saved):
    manifest = json.loads((saved / "manifest.json").read_text())
    (saved / "manifest.json").write_text(json.dumps({**manifest, "format": 99}))
    with pytest.raises(UserError, match=r"format 99.*Upgrade"):
        SemanticMap.load(saved)
