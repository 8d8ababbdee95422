"""From files to an index on Spark, and from it to tables and PostgreSQL."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from spatialspark import Documents, UserError
from spatialspark.cli import app
from tests.stages.schedule import Schedule
from tests.stages.texts import TOPICS

POSTGRES = Path(sys.prefix, "postgres", "bin")


@pytest.fixture
def call(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words.save("map")

    def call(line):
        done = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return call


def test_every_kind_of_table_gives_the_index_that_python_builds(cluster, call, table, documents):
    own = table.rename(columns={"id": "Ticket", "text": "Body"})
    Path("in/year=2026").mkdir(parents=True)
    Path("in/a.csv").write_text("My export\n\n" + own[:40].to_csv(sep=";", index=False))
    own[40:80].to_json("in/b.jsonl.gz", orient="records", lines=True)
    own[80:].to_parquet("in/year=2026/part-00000.parquet")
    command = (
        "index map in --out index --set index.id_column=ticket --set index.text_column=body --json"
    )
    assert [json.loads(call(command))["stages"][0]["action"] for _ in "12"] == ["build", "skip"]

    found, expected = (own.search("moon pear", 50) for own in (Documents.load("index"), documents))
    pd.testing.assert_frame_equal(found[["id", "score"]], expected[["id", "score"]])
    lines = call("search index moon --where year=2026 --where day=1 --where day=2").splitlines()
    assert lines[0].split() == ["id", "score", "words", "regions", "text", "about", "day", "year"]
    assert {tuple(line.split()[-2:]) for line in lines[1:]} == {("1", "2026"), ("2", "2026")}

    own[:1].to_csv("in/c.csv", index=False)
    with pytest.raises(UserError, match="The id 't0' is repeated"):
        call(command)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_results_go_to_a_new_file(call, documents, table, kind):
    documents.save("index")
    table[:18].rename(columns={"about": "label"}).to_csv("examples.csv")
    call(f"label index --examples examples.csv --out labels.{kind}")
    read = {
        "csv": pd.read_csv,
        "parquet": pd.read_parquet,
        "jsonl": lambda f: pd.read_json(f, lines=True),
    }
    assert read[kind](f"labels.{kind}")["label"].tolist() == table["about"].tolist()
    with pytest.raises(UserError, match="there already"):
        call(f"topics index --out labels.{kind}")
    assert len(call("topics index -n 3").splitlines()) == 4
    assert len(call("label index --examples examples.csv --next 5").splitlines()) == 6


def test_users_text_stays_text(call, words):
    Documents.build(words, {"id": ["=1"], "text": ["@moon\x1b[2J"], "+a,b": ["-2+3"]}).save("index")
    assert "\x1b" not in call("search index moon")
    call("search index moon --out found.csv")
    found = pd.read_csv("found.csv")
    assert found[["id", "text", "'+a,b"]].iloc[0].tolist() == ["'=1", "'@moon\x1b[2J", "'-2+3"]


def test_a_run_indexes_with_its_map_and_promotes_by_labelled_texts(cluster, tmp_path):
    rows = [
        (n, f"the {' '.join(own[n % 9 :][:4])}", topic)
        for n, (topic, own) in enumerate([*TOPICS.items()] * 5)
    ]
    pd.DataFrame(rows, columns=["id", "text", "label"]).to_csv(tmp_path / "own.csv")
    schedule = Schedule.of_maps(
        tmp_path, f"index.inputs={tmp_path}/own.csv", f"registry.labelled_texts={tmp_path}/own.csv"
    )
    assert set(Documents.load(schedule.run(1) / "index").search("moona", 5)["label"]) == {"moon"}
    schedule.run(
        2, "map.density=1"
    )  # Every text then has the cells of "the", which are all of them.
    [decision] = schedule.report.promotions
    assert decision.scores["champion"] > 0.9
    assert "its accuracy is" in decision.reason


@pytest.fixture(scope="module")
def psql():
    """Run SQL on a new server, which listens on a socket in its own folder alone."""
    if not POSTGRES.exists():
        pytest.skip("`make postgres` installs PostgreSQL")
    with tempfile.TemporaryDirectory() as folder:
        # PostgreSQL refuses root, and another user may be unable to reach the checkout.
        user, programs = "nobody" if os.geteuid() == 0 else None, POSTGRES
        if user:
            programs = (
                shutil.copytree(POSTGRES.parent, Path(folder, "programs"), symlinks=True) / "bin"
            )
            shutil.chown(folder, user)

        def run(program, *arguments, sql=None):
            command = [programs / program, *arguments]
            done = subprocess.run(
                command,
                input=sql,
                user=user,
                cwd=folder,
                capture_output=True,
                text=True,
                check=False,
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

        run("initdb", "--pgdata=data", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "--pgdata=data", "--log=log", f"--options=-h '' -k {folder}")
        yield lambda sql: run(
            "psql", "-h", folder, "-qAt0", "-v", "ON_ERROR_STOP=1", "postgres", sql=sql
        )
        run("pg_ctl", "stop", "--pgdata=data", "--mode=immediate")


@pytest.mark.parametrize("kind", ["sparsevec", "bit"])
def test_postgresql_finds_the_nearest_fingerprints(call, psql, documents, kind):
    odd = "x'); DROP TABLE t;\t\\.\n\\N é"
    documents.add({"id": [odd, "empty"], "text": ["jockey astronaut", "zebra"]})
    documents.save("index")
    options = f"--kind {kind} --table t_{kind}"
    psql(call(f"export-index index {options}"))
    found = psql(call(f"export-index index {options} --query 'jockey astronaut' -n 200"))
    distances = dict(row.rsplit("|", 1) for row in found.split("\0")[:-1])

    rows = documents.fingerprints().toarray()
    shared = rows[:-1] @ rows[-2]
    expected = 1 - shared / (20 if kind == "sparsevec" else 40 - shared)
    assert [float(distances[id]) for id in documents.index.frame()["id"][:-1]] == pytest.approx(
        expected, abs=1e-6
    )
    assert (next(iter(distances)), distances["empty"]) == (odd, "")
