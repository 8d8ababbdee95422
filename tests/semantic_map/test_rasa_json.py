import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spatialspark import SemanticMap, UserError
from spatialspark.som.grid import Grid
from tests.semantic_map.maps import ANIMALS, as_sets, make_map, maps
from tests.som import twins

THEIRS = {
    "Width": 5, "Height": 2, "LocalTopology": 6, "GlobalTopology": "torus",
    "Embeddings": {"Berlin": [10, 1], "US": [2], "us": [3], "don't": [4], "<unk>": []},
}  # fmt: skip


def load(folder, facts, encoding="utf-8"):
    (folder / "theirs.json").write_text(json.dumps(facts), encoding)
    return SemanticMap.load(folder / "theirs.json")


@given(st.sampled_from(twins.KINDS).flatmap(maps))
def test_a_map_outlives_export_and_import(tmp_path_factory, made):
    (cells, words), folder = made, tmp_path_factory.mktemp("export")
    words.save(folder / "map.json")
    facts = json.loads((folder / "map.json").read_text())
    assert facts["Embeddings"] == {w: [c + 1 for c in sorted(own)] for w, own in cells.items()}
    assert (facts["Width"], facts["MaximumNumberOfActiveCells"]) == (words.grid.width, 4)
    SemanticMap.load(folder / "map.json").save(folder / "map")
    back = SemanticMap.load(folder / "map")
    assert (as_sets(back), back.grid, back["a"]) == (cells, words.grid, words["a"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_rasas_own_file_opens(tmp_path, encoding):
    words = load(tmp_path, THEIRS, encoding)
    assert (words.grid, words.active_cells) == (Grid(5, 2), 1)
    assert words["berlin"].cells.tolist() == [0, 9]
    assert [words[word].cells[0] for word in ("US", "us", "Us", "don't", "Don't")] == [
        1,
        2,
        2,
        3,
        3,
    ]
    assert words.embed("in BERLIN").cells.tolist() == [0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Width": "5"}, "Width must be int"),
        ({"Height": 10**9}, "from 1 to 65,536 cells"),
        ({"LocalTopology": 5}, "4 or 6 or 8"),
        ({"Embeddings": None}, "Embeddings must be dict"),
        ({"Embeddings": {"a": [0]}}, "'a' must be a list of whole numbers from 1 to 10"),
        ({"Embeddings": {"a": [10**30]}}, "from 1 to 10"),
        ({"Embeddings": {"a": [1.5]}}, "whole numbers"),
    ],
)
def test_a_faulty_file_is_refused_by_name(tmp_path, change, message):
    with pytest.raises(UserError, match=f"theirs.json is not a map.*{message}"):
        load(tmp_path, THEIRS | change)


def test_saving_replaces_only_what_it_wrote(tmp_path):
    words = make_map(ANIMALS)
    load(tmp_path, THEIRS)
    for _ in range(2):
        words.save(tmp_path / "ours.json")
    with pytest.raises(UserError, match="is there already"):
        words.save(tmp_path / "theirs.json")
    assert json.loads((tmp_path / "theirs.json").read_text()) == THEIRS
    assert {file.name for file in tmp_path.iterdir()} == {"ours.json", "theirs.json"}
