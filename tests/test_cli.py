"""The commands and jobs as users run them, each in a process of its own."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from spatialspark import SemanticMap, __version__
from spatialspark.runtime import publishing, storage
from tests.conftest import ROOT
from tests.servers import BIN, kill_tree
from tests.stages.steps import build_corpus, train_map
from tests.stages.texts import SMALL_MAP, map_bytes, write_articles

SET_SMALL_MAP = [part for setting in SMALL_MAP for part in ("--set", setting)]


def start(*command, **environment):
    environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}", **environment}
    return psutil.Popen(
        [BIN / command[0], *map(str, command[1:])],
        env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
    )  # fmt: skip


def listening(process):
    found = set()
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            found |= {c.laddr.ip for c in member.net_connections("tcp") if c.status == "LISTEN"}
    return {address.removeprefix("::ffff:") for address in found}


def read_until(process, text):
    lines = []
    while text not in "".join(lines[-1:]):
        lines.append(process.stdout.readline())
        assert lines[-1], "".join(lines)


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        ("corpus missing --out o", {}, "missing does not exist"),
        ("corpus text --out o --set corpus.min_cuont=1", {}, "Did you mean corpus.min_count"),
        ("corpus text --out o", {"JAVA_HOME": "/nowhere"}, "needs Java"),
        ("corpus text --out o", {"SPARK_REMOTE": "sc://127.0.0.1"}, "Spark Connect"),
        ("similar text horse", {}, "holds no semantic map"),
    ],
)
def test_a_mistake_gives_one_plain_line(tmp_path, monkeypatch, arguments, environment, message):
    monkeypatch.chdir(write_articles(tmp_path / "text", files=1).parent)
    process = start("spatialspark", *arguments.split(), **environment)
    assert re.fullmatch(f"error: .*{message}.*\n", process.communicate()[0])
    assert process.returncode == 1


def test_a_scheduler_gets_json_and_nothing_else(tmp_path):
    text = write_articles(tmp_path / "text", files=1)
    settings = (
        f"--set=corpus.inputs={text}",
        f"--set=out={tmp_path}/out",
        "--set=registry.name=json",
    )
    process = start("spatialspark", "run", "--json", "--quiet", *settings, *SET_SMALL_MAP)
    result = json.loads(process.communicate()[0])
    assert [(s["stage"], s["action"]) for s in result["stages"]] == [
        ("corpus", "build"),
        ("train-map", "build"),
    ]
    assert result["stages"][0]["metrics"]["snippets"] == 600
    assert (result["promotions"][0]["champion"], result["error"]) == (1, None)

    with publishing.claim(tmp_path / "out" / "corpus", "corpus"):
        process = start("spatialspark", "run", "--json", *settings)
        assert "Another run" in json.loads(process.communicate()[0].splitlines()[0])["error"]
    assert process.returncode == 75


def test_an_interrupt_gives_one_line_and_leaves_nothing(make_job, tmp_path):
    build_corpus(make_job(), [str(write_articles(tmp_path / "text"))], tmp_path / "corpus")
    arguments = tmp_path / "corpus", "--out", tmp_path / "map", "--set=map.epochs=500"
    process = start("spatialspark", "train-map", *SET_SMALL_MAP, *arguments)
    read_until(process, "epoch 2 of")
    process.send_signal(signal.SIGINT)
    lines = process.communicate()[0].splitlines()
    assert [line for line in lines if "epoch" not in line] == ["error: interrupted"]
    assert process.returncode == 130
    assert not list(tmp_path.glob(".map.work*"))


def test_the_version_is_shown():
    assert start("spatialspark", "--version").communicate()[0] == f"spatialspark {__version__}\n"


def test_an_error_of_java_is_still_shown(tmp_path):
    text, heap = write_articles(tmp_path / "text", files=1), "spark.conf.spark.driver.memory=lots"
    process = start("spatialspark", "corpus", text, "--out", tmp_path / "out", "--set", heap)
    assert "Invalid maximum heap size" in process.communicate()[0]
    assert process.returncode == 1


def test_the_demo_runs_every_stage_and_listens_on_loopback_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    process, addresses = start("spatialspark", "demo"), set()
    while process.poll() is None:
        addresses |= listening(process)
        time.sleep(0.3)
    output = process.communicate()[0]
    assert process.returncode == 0, output
    assert addresses == {"127.0.0.1"}
    assert re.search("eigenvalue: .*(matri|eigenvalues)", output)
    assert f"mlflow ui --backend-store-uri sqlite:///{tmp_path}/mlflow.db" in output
    assert not re.search("\x1b|(?i:warning)|oneDNN|: 0%", output), output
    assert len(list(tmp_path.glob("spatialspark-demo/*.png"))) == 2
    assert (tmp_path / "spatialspark-demo" / "atlas.html").exists()


def test_a_job_in_s3_outlives_a_killed_driver_and_executor(make_job, tmp_path, s3):
    with make_job(*SMALL_MAP) as job:
        build_corpus(job, [str(write_articles(tmp_path / "text"))], tmp_path / "corpus")
        train_map(job, tmp_path / "corpus", tmp_path / "undisturbed")
    out = storage.locate(f"{s3}/maps/disturbed")

    def submit(master):
        job = ROOT / "jobs" / "train_map.py"
        arguments = (tmp_path / "corpus", "--out", out, *SET_SMALL_MAP, "--set", "spark.master=bad")
        return start("spark-submit", "--master", master, job, *arguments)

    first = submit("local[2]")
    read_until(first, "epoch 2 of")
    kill_tree(first)
    out.with_name(".disturbed.lock").write_text("0")  # as when its lease has run out

    second = submit("local-cluster[2,1,1024]")
    read_until(second, "going on after epoch")
    assert listening(second) == {"127.0.0.1"}
    family = [p for p in second.children() if p.status() != psutil.STATUS_ZOMBIE]
    kill_tree(next(p for p in family if "CoarseGrainedExecutorBackend" in " ".join(p.cmdline())))
    output = second.communicate()[0]
    assert second.returncode == 0, output
    assert map_bytes(out) == map_bytes(tmp_path / "undisturbed")
    assert "moonc" in SemanticMap.load(str(out))
