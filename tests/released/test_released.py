"""What a released commit saved still opens, and answers as it did then.

Each folder here was written by the commit that names it, from synthetic text and scenes, along with
its `answers.json`. Never write them again with later code.
"""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spatialspark import SemanticMap, SemanticMapModel, SpatialTemplates
from spatialspark.corpus.files import Corpus
from spatialspark.relations import store
from tests.stages.steps import train_map, train_templates

SAVED = Path(__file__).with_name("4e502ff")
ANSWERS = json.loads((SAVED / "answers.json").read_bytes())


def test_the_corpus_has_its_words_and_bags():
    corpus = Corpus.open(SAVED / "corpus")
    counts = zip(corpus.vocabulary["word"].to_pylist(), corpus.bags().sum(axis=0), strict=True)
    assert dict(counts) == ANSWERS["snippets_by_word"]


@pytest.mark.parametrize("name", ["map", "rasa.json"])
def test_a_map_answers_as_it_did(name):
    words = SemanticMap.load(SAVED / name)
    assert words.lineage == ANSWERS["lineage"]
    assert words["horse"].cells.tolist() == ANSWERS["horse"]
    assert dict(words.most_similar("horse", 3)) == pytest.approx(dict(ANSWERS["similar"]))
    assert [words.embed(text, "merge").cells.tolist() for text in ANSWERS["texts"]] == ANSWERS[
        "merged"
    ]


def test_a_map_gets_weighted_pooling_from_its_counts(tmp_path):
    folder = shutil.copytree(SAVED / "map", tmp_path / "map")
    words = SemanticMap.load(folder)
    shutil.rmtree(folder)
    assert words.embed("the horse") == words["horse"] != words.embed("the horse", "merge")
    counts = dict(zip(words, words.weighting.frequencies * 150, strict=True))
    assert counts == pytest.approx(ANSWERS["snippets_by_word"])


def test_the_relations_have_their_rows():
    rows = store.read_parts(store.parts(SAVED / "relations"))
    found = len(rows), rows["held_out"].sum(), rows["object"].nunique(), rows["object_x"].mean()
    assert found == pytest.approx(tuple(ANSWERS["relations"].values()))


@pytest.mark.parametrize(("name", "answers"), ANSWERS["templates"].items())
def test_a_template_model_answers_as_it_did(name, answers):
    model = SpatialTemplates.load(SAVED / "templates" / name)
    triplets = [("man", "riding", "horse"), ("child", "flying", "kite")]
    rows = pd.DataFrame(triplets, columns=["subject", "relation", "object"])
    np.testing.assert_allclose(model.heatmap(rows, 2).reshape(2, 4), answers["heat"], atol=1e-4)
    if "boxes" in answers:
        np.testing.assert_allclose(model.predict(rows), answers["boxes"], atol=1e-4)


def test_the_spark_ml_model_answers_as_it_did(session):
    frame = session.createDataFrame([(text,) for text in ANSWERS["texts"]], "text string")
    rows = SemanticMapModel.load(str(SAVED / "spark-ml")).transform(frame).collect()
    assert [row.cells.indices.tolist() for row in rows] == ANSWERS["merged"]


def test_the_pickled_vectorizer_answers_as_it_did():
    vectorizer = pickle.loads((SAVED / "vectorizer.pickle").read_bytes())
    assert vectorizer.transform(ANSWERS["texts"]).tolil().rows.tolist() == ANSWERS["merged"]


def test_the_stages_go_on_from_them(make_job, tmp_path):
    small = "map.width=8", "map.height=8", "templates.epochs=1"
    with make_job(*small, f"map.start_from={SAVED / 'map'}") as job:
        train_map(job, SAVED / "corpus", tmp_path / "map")
        train_templates(job, SAVED / "relations", tmp_path / "model")
    assert SemanticMap.load(tmp_path / "map").lineage == ANSWERS["lineage"]
    assert "horse" in SpatialTemplates.load(tmp_path / "model").vocabulary["object"]
