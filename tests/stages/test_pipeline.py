import datetime
import json

import mlflow
import numpy as np
import pytest

from spatialspark import SemanticMap, SpatialTemplates, UserError
from spatialspark.manifest import local_folder
from spatialspark.relations.synthetic import write_scenes
from spatialspark.runtime.comparison import compare_runs
from spatialspark.stages.pipeline import run_pipeline
from tests.conftest import find_runs
from tests.stages.texts import SMALL_MAP, map_bytes, write_articles, write_ratings


class Schedule:
    """A pipeline with a registry name and dated folders of its own."""

    def __init__(self, make_job, folder, *settings):
        self.make_job, self.folder, self.name = make_job, folder, folder.name
        self.settings = (
            f"out={folder}/out/{{date:%Y%m%d}}",
            f"registry.name={self.name}",
            *settings,
        )

    def run(self, day, *settings):
        with self.make_job(*self.settings, *settings) as job:
            out = run_pipeline(job, datetime.date(2030, 1, day))
            self.used_spark = "cluster" in vars(job)
        return out

    def champion(self, kind):
        return f"models:/{self.name}-{kind}@champion"

    def decisions(self, kind):
        versions = mlflow.MlflowClient().search_model_versions(f"name = '{self.name}-{kind}'")
        return [
            v.tags["decision"].partition(":")[0] for v in sorted(versions, key=lambda v: v.version)
        ]


def test_maps_over_a_week_of_retraining(make_job, tmp_path, capsys):
    text = write_articles(tmp_path / "text", files=10, articles=24)
    ratings = write_ratings(tmp_path / "topics.tsv")
    schedule = Schedule(
        make_job, tmp_path, f"corpus.inputs={text}", f"map.ratings={ratings}", *SMALL_MAP,
        "keep=2", "registry.tolerance=0.05", "map.density=0.1",
    )  # fmt: skip

    monday = schedule.run(1)
    first = SemanticMap.load(schedule.champion("map"))
    (parent,) = find_runs(f"tags.output = '{monday}'")["run_id"]
    children = find_runs(f"tags.mlflow.parentRunId = '{parent}'")
    assert set(children["tags.mlflow.runName"]) == {"corpus", "train-map", "promote map"}
    assert set(children["status"]) == {"FINISHED"}

    # Nothing has changed: on the same day or the next, no Spark job starts.
    for day in (1, 2):
        assert map_bytes(schedule.run(day) / "map") == map_bytes(monday / "map")
        assert not schedule.used_spark
    assert schedule.decisions("map") == ["promoted"]

    # A tenth more text, with a new word: the map starts from the champion.
    (monday / "notes.txt").write_text("mine")
    write_articles(text, files=1, articles=24, first=10)
    (text / "new.txt").write_text("= moon =\n" + "the moona moonb moonc comet\n" * 9)
    wednesday = schedule.run(3)
    second = SemanticMap.load(schedule.champion("map"))
    assert second.most_similar("comet", 1)[0][0].startswith("moon")
    assert np.mean([first[word].cosine(second[word]) for word in first.words[1:100]]) > 0.8
    assert "kept" in capsys.readouterr().err
    assert [file.name for file in monday.iterdir()] == ["notes.txt"]  # pruned, but for the user's

    # A map that is worse on purpose is registered, and users keep the champion.
    thursday = schedule.run(4, "map.width=2", "map.height=2", "map.epochs=1")
    assert schedule.decisions("map") == ["promoted", "promoted", "not promoted"]
    assert SemanticMap.load(schedule.champion("map"))["comet"] == second["comet"]
    with pytest.raises(UserError, match="unrelated"):
        SemanticMap.load(thursday / "map")["moona"].overlap(second["moona"])
    assert sorted((tmp_path / "out").glob("*/map")) == [wednesday / "map", thursday / "map"]

    table = {row[0]: row[1:] for row in compare_runs(None, "spatialspark", ["train-map"], 2)}
    assert table["map.width"] == ["26", "2"]
    assert float(table["drift"][0]) < 0.3


def test_templates_are_promoted_only_if_no_worse(make_job, tmp_path):
    write_scenes(tmp_path / "scenes.csv", 600, seed=0)
    schedule = Schedule(
        make_job, tmp_path, f"relations.inputs={tmp_path}/scenes.csv", "templates.model=reg",
        "templates.epochs=40", "templates.learning_rate=0.003",
    )  # fmt: skip
    good = schedule.run(1)
    schedule.run(2)
    assert not schedule.used_spark
    schedule.run(3, "templates.epochs=1", "templates.learning_rate=1e-9")
    assert schedule.decisions("reg") == ["promoted", "not promoted"]
    champion = local_folder(schedule.champion("reg"))
    assert map_bytes(champion) == map_bytes(good / "templates" / "reg")
    assert isinstance(SpatialTemplates.load(schedule.champion("reg")), SpatialTemplates)


def test_too_few_slots_are_found_before_the_first_stage(make_job, tmp_path):
    text = write_articles(tmp_path / "text", files=1)
    schedule = Schedule(make_job, tmp_path, f"corpus.inputs={text}", f"relations.inputs={text}")
    with pytest.raises(UserError, match=r"templates\.workers"):
        schedule.run(1, "templates.workers=9")
    assert not list(tmp_path.glob("out/*/corpus"))


def test_the_map_can_feed_the_templates(make_job, tmp_path):
    write_scenes(tmp_path / "scenes.csv", 200, seed=0)
    rows = [line.split(",")[3:6] for line in (tmp_path / "scenes.csv").read_text().splitlines()]
    (tmp_path / "text").write_text("\n".join(f"a {' '.join(row)} outside" for row in rows))
    out = Schedule(
        make_job, tmp_path, f"relations.inputs={tmp_path}/scenes.csv", "templates.model=reg",
        f"corpus.inputs={tmp_path}/text", *SMALL_MAP, "map.epochs=2", "templates.embedding=map",
        "templates.epochs=1",
    ).run(1)  # fmt: skip
    manifest = json.loads((out / "templates" / "reg" / "manifest.json").read_text())
    assert (
        json.loads((out / "map" / "manifest.json").read_text())["digest"]
        in manifest["inputs"].values()
    )
