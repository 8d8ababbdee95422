import mlflow
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import NaiveBayes

from spatialspark import SemanticMapEstimator, SemanticMapModel, SemanticMapVectorizer, UserError
from tests.semantic_map.maps import ANIMALS, make_map
from tests.stages.texts import TOPICS


def test_a_pipeline_trains_saves_and_loads(session, tmp_path):
    rows = [
        (" ".join(own[first : first + 3]), float(label))
        for label, own in enumerate(list(TOPICS.values())[:2])
        for first in range(18)
    ]
    frame = session.createDataFrame([*rows * 3, (None, 0.0)], "body string, label double")
    small = ["map.width=8", "map.height=8", "map.epochs=2", "map.density=0.1"]
    estimator = SemanticMapEstimator(inputCol="body", outputCol="features", settings=small)
    Pipeline(stages=[estimator, NaiveBayes()]).save(str(tmp_path / "untrained"))

    own = mlflow.set_experiment("the caller's own").experiment_id
    with mlflow.start_run():
        trained = Pipeline.load(str(tmp_path / "untrained")).fit(frame)
    with mlflow.start_run() as run:
        assert run.info.experiment_id == own

    trained.save(str(tmp_path / "trained"))
    found = PipelineModel.load(str(tmp_path / "trained")).transform(frame).collect()
    twin = SemanticMapVectorizer(trained.stages[0].words).fit([text for text, _ in rows * 3])
    expected = twin.transform([row.body for row in found]).tolil().rows.tolist()
    assert [row.features.indices.tolist() for row in found] == expected
    assert sum(row.prediction == row.label for row in found) > 0.9 * len(found)


def test_a_model_takes_any_map_and_pooling(session):
    model = SemanticMapModel(make_map(ANIMALS), pooling="sum")
    (row,) = model.transform(session.createDataFrame([("pony, café",)], "text string")).collect()
    assert row.fingerprint.toArray().tolist() == [0, 1, 1, 2, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0]
    with pytest.raises(UserError, match="holds bigint, not text"):
        model.transform(session.range(1).toDF("text"))


@pytest.mark.parametrize("source", ["parquet", "orc", "cache"])
def test_a_columnar_source_is_fitted_and_transformed_as_in_scikit_learn(session, tmp_path, source):
    make_map(ANIMALS).save(tmp_path / "map")
    texts = ["moon x200", "a pony, a moon", "zebra"]
    frame = session.createDataFrame([(text,) for text in texts], "text string not null").coalesce(1)
    if source == "cache":
        frame = frame.cache()
    else:
        frame.write.format(source).save(str(tmp_path / "texts"))
        frame = session.read.format(source).load(str(tmp_path / "texts"))
    options = {"semanticMap": str(tmp_path / "map"), "exactWords": True, "coverageCol": "known"}
    SemanticMapEstimator(**options).fit(frame).save(str(tmp_path / "model"))
    found = SemanticMapModel.load(str(tmp_path / "model")).transform(frame).collect()
    expected = SemanticMapVectorizer(tmp_path / "map", exact_words=True).fit_transform(texts)
    assert [row.fingerprint.toArray().tolist() for row in found] == expected.toarray().tolist()
    assert [row.known for row in found] == [0.5, 0.5, 0]
