"""The default store, in processes of their own, which have not chosen a server yet."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.servers import BIN

OPEN = """
from spatialspark.runtime import mlflow_server, tracking
with tracking.Tracker(mlflow_server.choose(), "test").start_run("run", {}):
    pass
"""
DIE_HALF_WAY = """
import itertools, os, sqlite3
connect, tables = sqlite3.connect, itertools.count()
def doomed(file, *arguments, **options):
    store = connect(file, *arguments, **options)
    if str(file) == os.path.abspath("mlflow.db"):
        store.execute("PRAGMA cache_size = 1")
        store.set_trace_callback(lambda sql: "CREATE TABLE" in sql and next(tables) == 20 and os._exit(9))
    return store
sqlite3.connect = doomed
"""  # noqa: E501


@pytest.fixture(autouse=True)
def no_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    monkeypatch.delenv("MLFLOW_EXPERIMENT_ID", raising=False)


def test_a_store_survives_a_kill_and_a_second_run_while_it_is_created():
    assert subprocess.run([sys.executable, "-c", DIE_HALF_WAY + OPEN], check=False).returncode == 9
    both = [subprocess.Popen([sys.executable, "-c", OPEN]) for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    with closing(sqlite3.connect("mlflow.db")) as store:
        assert store.execute("SELECT status FROM runs").fetchall() == [("FINISHED",)] * 2


@pytest.mark.parametrize(
    "command", ["similar models:/a@champion b", "compare", "promote a --version 1"]
)
def test_looking_something_up_creates_no_store(command):
    arguments = [BIN / "spatialspark", *command.split()]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert done.stderr.startswith("error: There is no MLflow store")
    assert not os.listdir()
