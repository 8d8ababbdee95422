import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spatialspark.config.templates import ExperimentSettings
from spatialspark.errors import UserError
from spatialspark.experiment import plan
from spatialspark.relations import splits
from spatialspark.relations.schema import ROLES

RANDOM = np.random.default_rng(0)
THINGS = [*"abcdefghijk", "toy a"]
ROWS = pd.DataFrame(
    {
        "image_id": RANDOM.integers(400, size=3000).astype(str),
        "subject": RANDOM.choice(["person"] * 20 + THINGS, 3000),
        "relation": RANDOM.choice(["holds", "rides", "on", "sits on", "b"], 3000),
        "object": RANDOM.choice(THINGS, 3000),
    }
)
SETTINGS = ExperimentSettings(folds=3)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(0, 2))
def test_held_out_items_and_images_never_reach_training(seed, fold):
    rows, held_out = plan.mark(ROWS, SETTINGS, seed)
    texts = rows[ROLES].agg(" ".join, axis=1)
    for block in plan.blocks(SETTINGS):
        train, test = block.training.split(rows, fold)[0], block.split(rows, fold)[1]
        assert train.any()
        assert test.any()
        assert not set(rows["image_id"][train]) & set(rows["image_id"][test])
        if block.test_set in plan.GENERALISED:
            seen = set(texts[train]) | set(" ".join(texts[train]).split())
            assert bool(seen & set(held_out[block.test_set])) != block.generalisation


def test_a_word_in_most_rows_is_never_drawn():
    assert all("person" not in splits.draw_words(ROWS, seed) for seed in range(20))


@pytest.mark.parametrize("by", ["image", "row"])
def test_each_row_is_tested_once(by):
    rows, _ = plan.mark(ROWS, ExperimentSettings(fold_by=by), seed=0)
    tested = sum(plan.Block("implicit").split(rows, fold)[1].astype(int) for fold in range(10))
    np.testing.assert_array_equal(tested, ROWS["relation"] != "on")


@pytest.mark.parametrize(
    ("relation", "by_default", "in_the_paper"),
    [
        ("in front of", "explicit", "explicit"),
        ("riding", "implicit", "implicit"),
        ("sitting on", "implicit", None),
        ("on the left of", "explicit", None),
    ],
)
def test_languages(relation, by_default, in_the_paper):
    assert splits.language(relation, phrases=True) == by_default
    assert splits.language(relation, phrases=False) == in_the_paper


def test_a_set_too_small_to_mean_anything_is_refused():
    rows, _ = plan.mark(ROWS, SETTINGS, 0, words=["unicorn"])
    with pytest.raises(UserError, match="The words set has 0 rows"):
        plan.check_sizes(rows, SETTINGS)


def test_lists_are_read_as_the_authors_publish_them(tmp_path):
    (tmp_path / "triplets.csv").write_text("subj,rel,obj\nMan,wearing,Blue Jeans\n")
    (tmp_path / "words.csv").write_text("\ufeffKite\r\n\r\nteddy bear,\r\n")
    assert plan.read_triplets(tmp_path / "triplets.csv") == [("man", "wearing", "blue jeans")]
    assert plan.read_words(tmp_path / "words.csv") == ["kite", "teddy bear"]


def test_one_hot_words_are_not_run_twice():
    variants = plan.variants(ExperimentSettings(models="reg", train_vectors=[True, False]))
    names = "EMB", "RND", "1H", "EMB trained", "RND trained", "ctrl"
    assert list(map(str, variants)) == [f"REG {name}" for name in names]
