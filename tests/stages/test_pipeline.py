import json
import shutil

import numpy as np
import pytest

from spatialspark import SemanticMap, SpatialTemplates, UserError
from spatialspark.relations.synthetic import write_scenes
from spatialspark.runtime.comparison import compare_runs
from spatialspark.sources import local_folder
from tests.conftest import find_runs
from tests.stages.schedule import Schedule
from tests.stages.texts import SMALL_MAP, map_bytes, write_articles, write_ratings

pytestmark = pytest.mark.usefixtures("cluster")


def test_maps_over_a_week_of_retraining(tmp_path, caplog):
    text = write_articles(tmp_path / "text", files=10, articles=24)
    ratings = write_ratings(tmp_path / "topics.tsv")
    schedule = Schedule(
        tmp_path, f"corpus.inputs={text}", f"map.ratings={ratings}", *SMALL_MAP,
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
        assert "build" not in schedule.actions
    assert schedule.decisions("map") == ["promoted"]

    # A tenth more text, with a new word: the map starts from the champion.
    (monday / "notes.txt").write_text("mine")
    write_articles(text, files=1, articles=24, first=10)
    (text / "new.txt").write_text("= moon =\n" + "the moona moonb moonc comet\n" * 9)
    wednesday = schedule.run(3)
    second = SemanticMap.load(schedule.champion("map"))
    assert second.most_similar("comet", 1)[0][0].startswith("moon")
    assert np.mean([first[word].cosine(second[word]) for word in first.words[1:100]]) > 0.8
    assert "kept" in caplog.text
    assert [file.name for file in monday.iterdir()] == ["notes.txt"]  # pruned, but for the user's

    # A map that is worse on purpose is registered, and users keep the champion.
    thursday = schedule.run(4, "map.width=2", "map.height=2", "map.epochs=1")
    assert schedule.decisions("map") == ["promoted", "promoted", "not promoted"]
    assert SemanticMap.load(schedule.champion("map"))["comet"] == second["comet"]
    with pytest.raises(UserError, match="unrelated"):
        SemanticMap.load(thursday / "map")["moona"].overlap(second["moona"])
    assert sorted((tmp_path / "out").glob("*/map")) == [wednesday / "map", thursday / "map"]

    table = {row[0]: row[1:] for row in compare_runs(None, schedule.name, ["train-map"], 2)}
    assert table["map.width"] == ["26", "2"]
    assert float(table["drift"][0]) < 0.3
    table = {row[0]: row[1:] for row in compare_runs(None, schedule.name, ["run"], 2)}
    assert table["train-map: map.width"] == ["26", "2"]
    assert table["promote map: promoted"] == ["1", "0"]
    assert len(set(table["corpus: snippets"])) == 1  # Thursday's corpus was a copy.


def test_deleting_an_output_forces_its_stage_and_a_dry_run_says_so(tmp_path):
    def plan(day):
        return [str(outcome) for outcome in schedule.pipeline(day).plan()]

    schedule = Schedule.of_maps(tmp_path)
    assert plan(1) == [
        "corpus: would build, as there is no output",
        "train-map: would build, as the corpus would change",
    ]
    assert not (tmp_path / "out").exists()
    first = schedule.run(1)
    assert plan(2)[1] == f"train-map: would copy, as {first / 'map'} is up to date"
    for day in (2, 3):  # on the day itself, and before the next run
        shutil.rmtree(schedule.run(2) / "corpus")
        schedule.run(day)
        assert schedule.actions[0] == "build"


def test_pruning_spares_what_the_user_made_or_still_reads(tmp_path):
    schedule = Schedule.of_maps(tmp_path, "keep=1")
    first = schedule.run(1)
    shutil.copytree(first, first.with_name("best"))
    small = SemanticMap.load(first / "map").pooled(4, 4)
    small.save(first / "small")
    shutil.rmtree(first / "corpus")
    small.save(first / "corpus")
    second = schedule.run(2)
    schedule.run(3, f"map.start_from={second / 'map'}")
    left = {
        str(file.parent)[len(str(first.parent)) :] for file in first.parent.rglob("manifest.json")
    }
    whole = [f"/{day}/{name}" for day in ("best", 20300102, 20300103) for name in ("corpus", "map")]
    assert left == {*whole, "/20300101/small", "/20300101/corpus"}


def test_templates_are_promoted_only_if_no_worse(tmp_path):
    write_scenes(tmp_path / "scenes.csv", 600, seed=0)
    schedule = Schedule(
        tmp_path, f"relations.inputs={tmp_path}/scenes.csv", "templates.model=reg",
        "templates.epochs=40", "templates.learning_rate=0.003",
    )  # fmt: skip
    good = schedule.run(1)
    schedule.run(2)
    assert "build" not in schedule.actions
    schedule.run(3, "templates.epochs=1", "templates.learning_rate=1e-9")
    assert schedule.decisions("reg") == ["promoted", "not promoted"]
    champion = local_folder(schedule.champion("reg"))
    assert map_bytes(champion) == map_bytes(good / "templates" / "reg")
    assert isinstance(SpatialTemplates.load(schedule.champion("reg")), SpatialTemplates)


def test_a_mirrored_candidate_is_not_told_the_side(tmp_path):
    write_scenes(tmp_path / "scenes.csv", 600, seed=0)
    schedule = Schedule(
        tmp_path, f"relations.inputs={tmp_path}/scenes.csv", "templates.model=reg",
        "templates.epochs=40", "templates.learning_rate=0.003", "registry.templates_metric=r_x",
    )  # fmt: skip
    schedule.run(1)
    schedule.run(2, "templates.mirror=true")
    [decision], told = schedule.report.promotions, schedule.report.stages[1].metrics["r_x"]
    assert decision.scores["candidate"] < decision.scores["champion"] < told
    assert not decision.promoted


def test_too_few_slots_are_found_before_the_first_stage(tmp_path):
    text = write_articles(tmp_path / "text", files=1)
    schedule = Schedule(tmp_path, f"corpus.inputs={text}", f"relations.inputs={text}")
    with pytest.raises(UserError, match=r"templates\.workers"):
        schedule.run(1, "templates.workers=9")
    assert not list(tmp_path.glob("out/*/corpus"))


def test_the_map_can_feed_the_templates(tmp_path):
    write_scenes(tmp_path / "scenes.csv", 200, seed=0)
    rows = [line.split(",")[3:6] for line in (tmp_path / "scenes.csv").read_text().splitlines()]
    (tmp_path / "text").write_text("\n".join(f"a {' '.join(row)} outside" for row in rows))
    out = Schedule(
        tmp_path, f"relations.inputs={tmp_path}/scenes.csv", "templates.model=reg",
        f"corpus.inputs={tmp_path}/text", *SMALL_MAP, "map.epochs=2", "templates.embedding=map",
        "templates.epochs=1",
    ).run(1)  # fmt: skip
    manifest = json.loads((out / "templates" / "reg" / "manifest.json").read_text())
    assert (
        json.loads((out / "map" / "manifest.json").read_text())["digest"]
        in manifest["inputs"].values()
    )
