import pickle
import shutil

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from spatialspark import SemanticMapVectorizer, UserError
from tests.semantic_map.maps import ANIMALS, make_map


def test_a_pipeline_is_tuned_and_pickled_with_its_map(tmp_path):
    make_map(ANIMALS).save(tmp_path / "map")
    pipeline = make_pipeline(SemanticMapVectorizer(tmp_path / "map"), LogisticRegression())
    search = GridSearchCV(
        pipeline, {"semanticmapvectorizer__pooling": ["weighted", "merge", "sum", "mean"]}, cv=2
    )
    saved = pickle.dumps(search.fit(["a horse", "the moon"] * 2, ["animal", "sky"] * 2))
    shutil.rmtree(tmp_path / "map")
    assert pickle.loads(saved).predict(["my PONY", "moon"]).tolist() == ["animal", "sky"]


def test_missing_texts_are_empty_and_a_table_is_refused():
    vectorizer = SemanticMapVectorizer(make_map(ANIMALS)).fit()
    rows = vectorizer.transform(pd.Series(["moon", None, float("nan")], index=[7, 8, 9]))
    assert (rows.shape, rows.indices.tolist()) == ((3, 16), [10, 11])
    assert vectorizer.transform([]).shape == (0, len(vectorizer.get_feature_names_out()))
    for wrong in ("moon", pd.DataFrame({"text": ["moon"]})):
        with pytest.raises(UserError, match="one column"):
            vectorizer.transform(wrong)


def test_fitting_makes_light_of_a_word_that_every_text_has():
    words = make_map({"card": {0, 1, 2, 3}, "lost": {4, 5, 6, 7}})
    texts = ["card"] * 500 + ["card lost"]
    plain, fitted = (
        SemanticMapVectorizer(words).fit(own).transform(texts[-1:]) for own in (None, texts)
    )
    assert plain[:, 4:].sum() < fitted[:, 4:].sum() == 4


def test_exact_words_are_columns_of_their_own():
    vectorizer = SemanticMapVectorizer(make_map(ANIMALS), exact_words=True)
    rows = vectorizer.fit_transform(["moon x200", "moon, moons", ""])
    names = vectorizer.get_feature_names_out()
    assert names[rows[[0]].indices].tolist() == ["cell10", "cell11", "word:moon", "word:x200"]
    assert len(names) == 18
    assert (rows**2).sum(axis=1) == pytest.approx([2, 2, 0])
    assert names[vectorizer.transform(["X200, y300"]).indices].tolist() == ["word:x200"]
    assert vectorizer.coverage(["moon x200", "y300"]).tolist() == [0.5, 0]
