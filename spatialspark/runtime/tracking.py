"""Runs, metrics and models in MLflow. Only the driver calls this module."""

import os

# MLflow reads these when it is imported or called. Its own retries would stall a run for minutes.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")

import json
import re
import shlex
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Dataset, DatasetInput, LoggedModel, Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from requests import RequestException

import spatialspark
from spatialspark import console
from spatialspark.errors import UserError
from spatialspark.runtime import publishing, storage

PACKAGE = Path(spatialspark.__file__).parent
RETRY_SECONDS = 30


def choose_server(uri: str | None = None) -> str:
    """Use `uri`, or else the caller's choice or MLFLOW_TRACKING_URI, or else ./mlflow.db."""
    if uri or not (mlflow.is_tracking_uri_set() or os.environ.get("MLFLOW_TRACKING_URI")):
        mlflow.set_tracking_uri(uri or f"sqlite:///{Path('mlflow.db').resolve()}")
    return str(mlflow.get_tracking_uri())


def is_local(uri: str) -> bool:
    return uri.startswith(("sqlite:", "file:")) or ":" not in uri


@contextmanager
def plain_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except (MlflowException, RequestException) as error:
        message = f"Cannot {doing}: {' '.join(str(error).split())[:300]}"
        raise UserError(_without_password(message)) from error


def _without_password(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)


class Tracker:
    """An MLflow experiment. During an outage, calls wait in order and the work goes on."""

    def __init__(self, uri: str, experiment: str) -> None:
        self.uri, self._callers = uri, os.environ.get("MLFLOW_EXPERIMENT_ID")
        with plain_errors(f"reach MLflow at {uri}. Start it, or set MLFLOW_TRACKING_URI. It says"):
            self.experiment = mlflow.set_experiment(experiment).experiment_id
        self.client = mlflow.MlflowClient()
        self._open: list[Run] = []
        self._waiting: deque[Callable[[], object]] = deque()
        self._retry_at = 0.0

    @contextmanager
    def start_run(self, name: str) -> Iterator[Run]:
        """Open a run, below the one that is open, and end it as finished, failed or killed."""
        run, status = Run(self, name, self._open[-1] if self._open else None), "FINISHED"
        self._open.append(run)
        try:
            yield run
        except BaseException as error:
            status = "FAILED" if isinstance(error, Exception) else "KILLED"
            run.set_tags({"error": str(error)[:2000] or type(error).__name__})
            raise
        finally:
            self._open.pop()
            ended = _now()
            self.send(lambda: self.client.set_terminated(run.id, status, ended))

    def mark_dead_runs(self, lock: str) -> None:
        """End the open runs that are tagged with `lock`. The caller holds it, so they are dead."""
        query = f"tags.lock = '{lock}' and status = 'RUNNING'"

        def mark() -> None:
            for run in self.client.search_runs([self.experiment], query):
                self.client.set_terminated(run.info.run_id, "KILLED")

        self.send(mark)

    def send(self, call: Callable[[], object]) -> None:
        self._waiting.append(call)
        if time.monotonic() >= self._retry_at:
            self._drain()

    def flush(self) -> None:
        """Make every waiting call, or fail."""
        self._drain()
        if self._waiting:
            raise UserError(
                f"MLflow at {_without_password(self.uri)} is down. The outputs are saved: "
                "run again when it is back, to log their models without training them again."
            )

    def close(self) -> None:
        """Make the caller's experiment the active one again."""
        if self._callers not in (None, self.experiment):
            with suppress(MlflowException, RequestException):  # it may be on another server
                mlflow.set_experiment(experiment_id=self._callers)

    def how_to_open(self) -> str:
        if is_local(self.uri):
            return f"See the runs with: mlflow ui --backend-store-uri {shlex.quote(self.uri)}"
        return f"The runs are at {_without_password(self.uri)}"

    def _drain(self) -> None:
        while self._waiting:
            call = self._waiting.popleft()
            try:
                call()
            except (MlflowException, RequestException) as error:
                if isinstance(error, MlflowException) and error.get_http_status_code() < 500:
                    raise
                if not self._retry_at:
                    console.say("MLflow is not answering. The work goes on, and is logged later.")
                self._waiting.appendleft(call)
                self._retry_at = time.monotonic() + RETRY_SECONDS
                return


class Run:
    """An open MLflow run."""

    id: str  # once MLflow has answered

    def __init__(self, tracker: Tracker, name: str, parent: Run | None) -> None:
        self._send, self._client, started = tracker.send, tracker.client, _now()
        self._experiment = tracker.experiment

        def create() -> None:
            tags = {"mlflow.parentRunId": parent.id} if parent else {}
            self.id = self._client.create_run(self._experiment, started, tags, name).info.run_id

        self._send(create)

    def log_settings(self, settings: Mapping[str, Any]) -> None:
        params = [Param(key, str(value)) for key, value in _flatten(settings)]
        self._send(lambda: self._client.log_batch(self.id, params=params))

    def log_inputs(self, inputs: Mapping[str, tuple[str, str]]) -> None:
        """Log each input's source and digest by name. MLflow's own digests skip the contents."""
        datasets = [
            DatasetInput(Dataset(name, digest, "local", json.dumps({"uri": source[:2000]})))
            for name, (source, digest) in inputs.items()
        ]
        self._send(lambda: self._client.log_inputs(self.id, datasets))

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        batch = [Metric(key, float(value), _now(), step) for key, value in metrics.items()]
        self._send(lambda: self._client.log_batch(self.id, metrics=batch))

    def set_tags(self, tags: Mapping[str, str]) -> None:
        batch = [RunTag(key, value) for key, value in tags.items()]
        self._send(lambda: self._client.log_batch(self.id, tags=batch))

    def log_file(self, file: Path) -> None:
        copy = storage.temporary_folder() / file.name  # the call may outwait the file
        copy.write_bytes(file.read_bytes())
        self._send(lambda: self._client.log_artifact(self.id, str(copy)))

    def log_model(
        self, folder: Path, digest: str, adapter: str, requirements: Sequence[str]
    ) -> None:
        """Log a published model as a pyfunc that carries this package's code, unless it is logged.

        `adapter` names its module in `integrations`, which finds the folder as artifact "model"
        and may give a `SIGNATURE`.
        """

        def log() -> None:
            if find_model(self._experiment, digest):
                return
            warnings.filterwarnings("ignore", ".*An input example was not provided")
            module = import_module(f"spatialspark.integrations.{adapter}")
            with tempfile.TemporaryDirectory() as scratch, mlflow.start_run(self.id, nested=True):
                model = Path(scratch, "model")  # MLflow names the artifact after its folder
                publishing.copy_output(storage.download(folder), model)
                mlflow.pyfunc.log_model(
                    name=adapter.removeprefix("pyfunc_"),
                    python_model=module.__file__,
                    signature=getattr(module, "SIGNATURE", None),
                    artifacts={"model": str(model)},
                    code_paths=[str(PACKAGE)],
                    pip_requirements=[f"{name}=={version(name)}" for name in requirements],
                    tags={"digest": digest},
                )

        self._send(log)


def find_model(experiment: str, digest: str) -> LoggedModel | None:
    """Return the whole logged model with this digest."""
    query = f"tags.digest = '{digest}' and status = 'READY'"
    found = mlflow.MlflowClient().search_logged_models([experiment], query, max_results=1)
    return found[0] if found else None


def download_model(uri: str) -> Path:
    """Return the saved folder inside a logged model."""
    choose_server()
    with plain_errors(f"load {uri}"):
        model = mlflow.artifacts.download_artifacts(uri, dst_path=str(storage.temporary_folder()))
    return Path(model, "artifacts", "model")


def _now() -> int:
    return round(1000 * time.time())


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
