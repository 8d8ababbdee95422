import contextlib
import json
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spatialspark.errors import UserError
from spatialspark.relations import cleaning, visual_genome
from spatialspark.relations.schema import COLUMNS

MAN = {"name": "Man", "x": 10, "y": 20, "w": 30, "h": 40, "synsets": ["man.n.01"]}
HORSE = {"names": ["horse", "mare"], "x": 0, "y": 50, "w": 100, "h": 50, "synsets": ["horse.n.01"]}
RIDING = {"subject": MAN, "predicate": "SITTING  on ", "object": HORSE, "synsets": ["sit.v.01"]}
SIZES = [{"id": 2, "width": 100, "height": 100}, {"image_id": 1, "width": 200, "height": 100}]


def read(folder, images, need_synsets=False):
    text = images if isinstance(images, str) else json.dumps(images)
    (folder / "relationships.json").write_text(text, encoding="utf-8")
    (folder / "image_data.json").write_text(json.dumps(SIZES))
    sizes, dropped = visual_genome.read_sizes([folder / "image_data.json"]), Counter()
    blocks = visual_genome.read_relations(
        folder / "relationships.json", sizes, need_synsets, dropped
    )
    rows = [cleaning.clean(block, dropped) for block in blocks]
    return pd.concat(rows) if rows else pd.DataFrame(columns=COLUMNS), dropped


def test_versions_mix_and_sizes_are_joined_by_id(tmp_path):
    images = [
        {key: n, "relationships": [RIDING]} for key, n in [("id", 1), ("image_id", 2.0), ("id", 3)]
    ]
    rows, dropped = read(tmp_path, "\ufeff" + json.dumps(images, indent=1))
    words = ["man", "sitting on", "horse"]
    assert rows.to_numpy().tolist() == [
        pytest.approx(["1", 200, 100, *words, 0.05, 0.2, 0.15, 0.4, 0, 0.5, 0.5, 0.5]),
        pytest.approx(["2", 100, 100, *words, 0.1, 0.2, 0.3, 0.4, 0, 0.5, 1, 0.5]),
    ]
    assert dropped == {"without an image size": 1}


@given(st.integers(8, 600))
def test_a_chunk_may_end_anywhere(tmp_path_factory, chunk):
    text = json.dumps([{"id": 1, "relationships": [RIDING]}] * 3, indent=1) + "\n"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(visual_genome, "CHUNK", chunk)
        assert len(read(tmp_path_factory.getbasetemp(), text)[0]) == 3


def test_every_drop_is_counted(tmp_path):
    changes = [{}, {"synsets": []}, {"object": None}, {"subject": MAN | {"name": "", "names": []}}]
    images = [{"id": 1, "relationships": [RIDING | change for change in changes]}]
    assert read(tmp_path, images)[1] == {"malformed": 1, "without a word": 1}
    assert read(tmp_path, images, need_synsets=True)[1]["without a synset"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps([{"id": 1, "relationships": [RIDING]}] * 2)[:-30], "cut short"),
        ("", "not a list of images"),
        ('{"images": []}', "not a list of images"),
        ('[{"id": 1, "objects": []}]', "not Visual Genome's relationships.json"),
        ('[{"id": ' + "[" * 100_000, "nested too deeply"),
        ('[{"relationships": []}] [{}]', "is not JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_other_files_are_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*MAN]), inner),
    max_leaves=5,
)


@settings(max_examples=100)
@given(st.sampled_from([*RIDING, *MAN, "names"]), anything)
def test_any_value_is_kept_counted_or_refused(tmp_path_factory, key, value):
    relation = RIDING | {"object": HORSE | {key: value}} | {key: value}
    with contextlib.suppress(UserError):
        rows, dropped = read(
            tmp_path_factory.getbasetemp(), [{"id": 1, "relationships": [relation]}]
        )
        assert len(rows) + dropped.total() == 1
