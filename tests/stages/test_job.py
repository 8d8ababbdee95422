import subprocess
import sys

import pytest

from spatialspark import UserError
from spatialspark.manifest import Format
from spatialspark.runtime import publishing
from tests.conftest import find_runs

NOTE = Format("note", 1)


@pytest.fixture
def write(make_job, tmp_path):
    """Run a stage that writes `text`, and then calls `during`."""

    def write(text, during=lambda: None, settings=()):
        with (
            make_job(*settings) as job,
            job.stage("note", NOTE, tmp_path / "out", {"text": text}, {}) as stage,
        ):
            if not stage.unchanged:
                (stage.folder / "note").write_text(text)
                during()
        return stage

    return write


def statuses(out):
    runs = find_runs(f"tags.output = '{out}'", order_by=["start_time"])
    return list(runs["status"])


def test_only_a_changed_or_damaged_output_is_made_again(write, tmp_path):
    assert [write(text).unchanged for text in ("a", "a", "bb")] == [False, True, False]
    (tmp_path / "out" / "note").write_text("b")
    assert not write("bb").unchanged


@pytest.mark.parametrize(("error", "status"), [(OSError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_a_failure_is_marked_and_leaves_the_last_output_whole(write, tmp_path, error, status):
    def fail():
        raise error

    write("good")
    with pytest.raises(error):
        write("bad", fail)
    assert write("good").unchanged
    assert statuses(tmp_path / "out") == ["FINISHED", status, "FINISHED"]
    assert {file.name for file in tmp_path.iterdir()} == {"out", ".out.lock"}


@pytest.mark.parametrize("ours_first", [False, True])
def test_a_folder_with_somebody_elses_file_is_never_replaced(write, tmp_path, ours_first):
    write("a") if ours_first else (tmp_path / "out").mkdir()
    (tmp_path / "out" / "thesis.txt").write_text("mine")
    with pytest.raises(UserError, match=r"thesis\.txt, which spatialspark did not write"):
        write("b")
    assert (tmp_path / "out" / "thesis.txt").read_text() == "mine"


def test_a_swap_that_was_killed_half_way_is_finished(write, tmp_path):
    write("new")
    (tmp_path / "out").rename(publishing.beside(tmp_path / "out", "whole"))
    assert write("new").unchanged


def test_the_second_of_two_runs_stops_at_once(write):
    def second_run():
        with pytest.raises(UserError, match="Another run is writing"):
            write("second")

    write("first", second_run)


def test_a_dead_run_blocks_nothing_and_is_marked_killed(write, tmp_path):
    code = f"""
import os, pathlib
from spatialspark.config import Settings
from spatialspark.stages.job import Job
out = pathlib.Path({str(tmp_path / "out")!r})
with Job(Settings()).exclusive_run("note", {{}}, out, out.with_name(".out.lock")):
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == -9
    write("a")
    assert statuses(tmp_path / "out") == ["KILLED", "FINISHED"]


def test_a_local_tracking_file_is_refused_in_cluster_deploy_mode(write):
    with pytest.raises(UserError, match="tracking server"):
        write("a", settings=["spark.conf.spark.submit.deployMode=cluster"])
