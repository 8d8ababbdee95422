import shutil

import mlflow
import pytest

from spatialspark import SemanticMap, UserError
from spatialspark.manifest import peek
from spatialspark.runtime import storage
from spatialspark.stages import judges
from tests.kills import Killed
from tests.stages.schedule import Schedule

pytestmark = pytest.mark.usefixtures("cluster")


@pytest.fixture
def schedule(tmp_path):
    return Schedule.of_maps(tmp_path, f"out={tmp_path}/out", "registry.tolerance=1")


@pytest.mark.parametrize("other", [["map.density=0.2"], ["seed=1", "registry.warm_start=false"]])
def test_going_back_to_some_settings_serves_their_map(schedule, other):
    for own in ([], other, []):
        out = schedule.run(1, *own, *other[1:])
        assert schedule.serves(out / "map")
        assert schedule.report.promotions[0].promoted


def test_a_new_lineage_waits_to_be_asked_for(schedule, caplog):
    first = peek(schedule.run(1) / "map")
    assert not schedule.serves(schedule.run(1, "seed=1") / "map")
    assert f"spatialspark promote {schedule.name}-map --version 2" in caplog.text
    assert peek(schedule.run(1) / "map") == first
    assert schedule.actions == ["skip", "copy"]
    assert schedule.serves(schedule.run(1, "seed=1", "registry.warm_start=false") / "map")


def test_a_warm_started_map_does_not_pass_for_a_cold_one(schedule):
    schedule.run(1)
    schedule.run(1, "map.density=0.2")
    schedule.run(1, "map.density=0.2", "registry.warm_start=false")
    assert schedule.report.stages[1].reason == "the warm start changed"


@pytest.mark.parametrize("in_mlflow", [False, True])
def test_a_rollback_holds_until_there_is_something_new(schedule, in_mlflow):
    schedule.run(1)
    out = schedule.run(1, "map.density=0.2")
    if in_mlflow:
        mlflow.MlflowClient().set_registered_model_alias(f"{schedule.name}-map", "champion", "1")
    else:
        schedule.promote(1)
    for _ in range(2):
        schedule.run(1, "map.density=0.2")
        assert schedule.report.promotions[0].champion == 1
        assert "chosen over it by hand" in schedule.report.promotions[0].reason
        shutil.rmtree(out / "map")
    assert schedule.serves(schedule.run(1, "map.density=0.25") / "map")
    with pytest.raises(UserError, match="no version 9"):
        schedule.promote(9)


@pytest.mark.parametrize("data_changes", [False, True])
def test_small_losses_do_not_add_up(schedule, monkeypatch, data_changes):
    def score(folder):  # Each step of density costs 0.06.
        return -3 * peek(folder)["settings"]["map"]["density"]

    for day, density in enumerate([0.10, 0.12, 0.14]):
        judge = judges.Judge("thrift", str(day * data_changes), score)
        monkeypatch.setattr(judges, "for_maps", lambda _, judge=judge: judge)
        schedule.run(1, f"map.density={density}", "registry.tolerance=0.1")
    assert schedule.decisions() == ["promoted", "promoted", "not promoted"]


def test_a_kill_as_the_alias_moves_is_not_taken_for_a_rollback(schedule, monkeypatch):
    def killed(*_):
        raise Killed

    schedule.run(1)
    with monkeypatch.context() as patch:
        patch.setattr(mlflow.MlflowClient, "set_registered_model_alias", killed)
        with pytest.raises(Killed):
            schedule.run(1, "map.density=0.2")
    assert schedule.serves(schedule.run(1, "map.density=0.2") / "map")


def test_lost_artifacts_are_restored_or_replaced(schedule):
    def lose_artifacts():
        shutil.rmtree(
            storage.locate(mlflow.get_experiment_by_name(schedule.name).artifact_location)
        )

    out = schedule.run(1)
    lineage = SemanticMap.load(out / "map").lineage
    lose_artifacts()
    schedule.run(1)
    assert schedule.actions == ["skip", "skip"]
    assert len(mlflow.pyfunc.load_model(schedule.champion()).predict(["moona"])["cells"][0])

    lose_artifacts()
    schedule.run(1, "map.density=0.2")
    assert schedule.serves(out / "map")
    assert SemanticMap.load(out / "map").lineage == lineage
