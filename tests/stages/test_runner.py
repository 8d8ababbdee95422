import os
import subprocess
import sys

import pytest

from spatialspark import UserError
from spatialspark.errors import BusyError
from spatialspark.runtime.inputs import Input
from spatialspark.stages.runner import decide, run_stage
from tests.conftest import find_runs
from tests.stages.steps import NOTE, note


@pytest.fixture
def write(make_job, tmp_path):
    def write(*arguments, settings=(), **options):
        with make_job(*settings) as job:
            return run_stage(job, note(tmp_path / "out", *arguments, **options))

    return write


def statuses(out):
    runs = find_runs(f"tags.output = '{out}'", order_by=["start_time"])
    return list(runs["status"])


def test_only_a_changed_output_is_made_again_and_the_reason_is_given(write):
    outcomes = write("a"), write("a"), write("b"), write("b", method=2)
    assert [(outcome.action, outcome.reason) for outcome in outcomes] == [
        ("build", "there is no output"),
        ("skip", "nothing changed"),
        ("build", "text changed"),
        ("build", "the stage's method changed"),
    ]


@pytest.mark.parametrize(
    ("name", "old", "new"), [("note", "a", "b"), ("manifest.json", '"a"', '"b"')]
)
def test_a_damaged_output_is_named_and_made_again(write, tmp_path, caplog, name, old, new):
    write("a")
    file = tmp_path / "out" / name
    file.write_text(file.read_text().replace(old, new))
    assert write("a").action == "build"
    assert f"{file} is damaged" in caplog.text
    assert (tmp_path / "out" / "note").read_text() == "a"


def test_an_output_that_is_its_own_input_is_up_to_date(write, tmp_path):
    out = tmp_path / "out"

    def inputs():
        return {"start": Input.of_output(out, out, NOTE)}

    write("a")
    assert [write("b", inputs=inputs()).action for _ in range(2)] == ["build", "skip"]


def test_a_file_of_the_output_is_not_read_back(write, tmp_path):
    write("a")
    inputs = {"text": Input.of_files("its note", [tmp_path / "out" / "note"])}
    with pytest.raises(UserError, match="Choose another output"):
        decide(note(tmp_path / "out", "a", inputs=inputs))


def test_an_input_that_was_replaced_even_for_a_while_publishes_nothing(write, tmp_path):
    text, aside = tmp_path / "text", tmp_path / "aside"
    text.write_text("first")

    def swap_and_swap_back(_):
        text.rename(aside)
        aside.rename(text)

    with pytest.raises(UserError, match="text changed while it was being read"):
        write("a", swap_and_swap_back, {"text": Input.of_files("text", [text])})
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("error", "status"), [(OSError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_a_failure_is_marked_and_leaves_the_last_output_whole(write, tmp_path, error, status):
    def fail(_):
        raise error

    write("good")
    with pytest.raises(error):
        write("bad", fail)
    assert write("good").action == "skip"
    assert statuses(tmp_path / "out") == ["FINISHED", status, "FINISHED"]
    assert {file.name for file in tmp_path.iterdir()} == {"out", ".out.lock"}


@pytest.mark.parametrize("when", ["first", "after ours", "during the work"])
def test_a_folder_with_somebody_elses_file_is_never_replaced(write, tmp_path, when):
    def add(_=None):
        (tmp_path / "out" / "thesis.txt").write_text("mine")

    (tmp_path / "out").mkdir() if when == "first" else write("a")
    if when != "during the work":
        add()
    with pytest.raises(UserError, match=r"thesis\.txt, which spatialspark did not write"):
        write("b", add)
    assert (tmp_path / "out" / "thesis.txt").read_text() == "mine"


def test_a_folder_that_was_saved_by_hand_is_not_replaced(write, tmp_path):
    write("a")
    NOTE.write(tmp_path / "out")
    with pytest.raises(UserError, match="saved by hand"):
        write("b")


def test_the_second_of_two_runs_stops_at_once(write):
    def second_run(_):
        with pytest.raises(BusyError, match="Another run is writing"):
            write("second")

    assert write("first", second_run).action == "build"


def test_a_run_whose_lock_was_deleted_does_not_publish(write, tmp_path):
    with pytest.raises(BusyError, match="lost its lock"):
        write("a", lambda _: os.remove(tmp_path / ".out.lock"))
    assert not (tmp_path / "out").exists()


def test_a_dead_run_blocks_nothing_and_is_marked_killed(write, tmp_path):
    code = f"""
import os, pathlib
from spatialspark.config import Settings
from spatialspark.runtime import publishing
from spatialspark.stages.job import Job
out = pathlib.Path({str(tmp_path / "out")!r})
with publishing.claim(out, "note"), Job(Settings()).locked_run("", {{}}, out, out.with_name(".out.lock")):
    os.kill(os.getpid(), 9)
"""  # noqa: E501
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == -9
    write("a")
    assert statuses(tmp_path / "out") == ["KILLED", "FINISHED"]


def test_a_local_tracking_file_is_refused_in_cluster_deploy_mode(write):
    with pytest.raises(UserError, match="tracking server"):
        write("a", settings=["spark.conf.spark.submit.deployMode=cluster"])
