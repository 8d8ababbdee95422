"""Runs, metrics and models in MLflow. Only the driver calls this module."""

import os

os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")  # read when MLflow is imported
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

import json
import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Dataset, DatasetInput
from mlflow.exceptions import MlflowException

import spatialspark
from spatialspark.errors import UserError
from spatialspark.runtime import storage

PACKAGE = Path(spatialspark.__file__).parent


class Run:
    """An open MLflow run."""

    def __init__(self, run_id: str) -> None:
        self.id = run_id

    def log_settings(self, settings: Mapping[str, Any]) -> None:
        mlflow.log_params(dict(_flatten(settings)), run_id=self.id)

    def log_inputs(self, inputs: Mapping[str, tuple[str, str]]) -> None:
        """Log each input's source and digest by name. MLflow's own digests skip the contents."""
        datasets = [
            DatasetInput(Dataset(name, digest, "local", json.dumps({"uri": source[:2000]})))
            for name, (source, digest) in inputs.items()
        ]
        mlflow.MlflowClient().log_inputs(self.id, datasets)

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        mlflow.log_metrics(dict(metrics), step=step, run_id=self.id)

    def log_file(self, file: Path) -> None:
        mlflow.log_artifact(str(storage.download(file)), run_id=self.id)

    def log_model(self, folder: Path, adapter: str, requirements: Sequence[str]) -> str:
        """Log a saved model as a pyfunc that carries this package's code, and return its URI.

        `adapter` names its module in `integrations`, which finds the folder as artifact "model".
        """
        with tempfile.TemporaryDirectory() as scratch:
            model = Path(scratch, "model")  # MLflow names the artifact after its folder
            model.symlink_to(storage.download(folder))
            return mlflow.pyfunc.log_model(
                name=adapter.removeprefix("pyfunc_"),
                python_model=str(PACKAGE / "integrations" / f"{adapter}.py"),
                artifacts={"model": str(model)},
                code_paths=[str(PACKAGE)],
                pip_requirements=[f"{name}=={version(name)}" for name in requirements],
            ).model_uri


def connect(uri: str | None, experiment: str) -> None:
    """Track to `uri`, or else to MLFLOW_TRACKING_URI, or else to ./mlflow.db."""
    default = f"sqlite:///{Path('mlflow.db').resolve()}"
    mlflow.set_tracking_uri(uri or os.environ.get("MLFLOW_TRACKING_URI") or default)
    mlflow.set_experiment(experiment)


def how_to_open() -> str:
    uri = mlflow.get_tracking_uri()
    if uri.startswith("sqlite:"):
        return f"See the runs with: mlflow ui --backend-store-uri {shlex.quote(uri)}"
    return "The runs are on your MLflow tracking server."  # its URI may hold a password


@contextmanager
def start_run(name: str) -> Iterator[Run]:
    """Open a run, below the one that is open, and end it as finished, failed or killed."""
    run = mlflow.start_run(run_name=name, nested=mlflow.active_run() is not None)
    try:
        yield Run(run.info.run_id)
    except BaseException as error:
        mlflow.set_tag("error", str(error)[:2000] or type(error).__name__)
        mlflow.end_run("FAILED" if isinstance(error, Exception) else "KILLED")
        raise
    mlflow.end_run()


def download_model(uri: str) -> Path:
    """Return the saved folder inside a logged model."""
    try:
        model = mlflow.artifacts.download_artifacts(uri, dst_path=str(storage.temporary_folder()))
    except MlflowException as error:
        raise UserError(f"Cannot load {uri}: {error.message}") from error
    return Path(model, "artifacts", "model")


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
