import mlflow
import pytest

from spatialspark import UserError
from spatialspark.stages.runner import run_stage
from tests.servers import BIN, Server, free_port
from tests.stages.steps import note


@pytest.fixture(autouse=True)
def back_to_the_suites_store(tracking_uri, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    yield
    mlflow.set_tracking_uri(tracking_uri)
    mlflow.set_experiment("spatialspark")


def test_an_unreachable_server_is_found_before_the_work(make_job, tmp_path):
    job = make_job(f"mlflow.tracking_uri=http://me:secret@127.0.0.1:{free_port()}")
    with pytest.raises(UserError, match=r"Cannot reach MLflow at http://127\.0\.0\.1") as caught:
        run_stage(job, note(tmp_path / "out", "", lambda _: pytest.fail("the work began")))
    assert "secret" not in str(caught.value)


def test_an_outage_loses_neither_the_work_nor_its_record(make_job, tmp_path):
    store = f"sqlite:///{tmp_path}/server.db"
    with Server(
        BIN / "mlflow", "server", "--port", "{port}", "--workers", 1, "--backend-store-uri", store,
        "--artifacts-destination", tmp_path / "artifacts",
    ) as server:  # fmt: skip
        job = make_job(f"mlflow.tracking_uri={server.url}")
        runs = []

        def during(work):
            server.stop()
            work.run.log_metrics({"loss": 0.5})
            work.run.log_file(work.folder / "note")
            runs.append(work.run)

        run_stage(job, note(tmp_path / "out", "kept", during))
        assert (tmp_path / "out" / "note").read_text() == "kept"
        with pytest.raises(UserError, match="The outputs are saved"):
            job.tracker.flush()

        server.start()
        job.tracker.flush()
        run = job.tracker.client.get_run(runs[0].id)
        assert (run.info.status, run.data.metrics["loss"]) == ("FINISHED", 0.5)
        assert [file.path for file in job.tracker.client.list_artifacts(runs[0].id)] == ["note"]
