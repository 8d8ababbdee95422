import json

import pytest

from spatialspark import SemanticMap, UserError
from tests.semantic_map.maps import ANIMALS, make_map


@pytest.fixture
def saved(tmp_path):
    make_map(ANIMALS).save(tmp_path / "map")
    return tmp_path / "map"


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


def test_fingerprints_of_unrelated_maps_cannot_be_compared():
    words, other = make_map(ANIMALS), make_map(ANIMALS, lineage="other")
    for act in (words["horse"].overlap, words["horse"].__or__, words.most_similar, words.senses):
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
