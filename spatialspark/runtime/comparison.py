"""MLflow runs side by side."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from spatialspark.errors import UserError
from spatialspark.runtime import tracking


def compare_runs(
    uri: str | None, experiment: str, names: Sequence[str], last: int
) -> list[list[str]]:
    """Return a table with a column for each run: the settings that differ, then the metrics.

    `names` holds run ids, or stages' names, each standing for its `last` runs that did work.
    """
    from mlflow import MlflowClient  # after `tracking` has turned its telemetry off

    uri = tracking.choose_server(uri)
    if uri.startswith("sqlite:///") and not Path(uri.removeprefix("sqlite:///")).exists():
        raise UserError(f"There are no runs at {uri}. Set MLFLOW_TRACKING_URI to where they are.")
    with tracking.plain_errors("read the runs"):
        client = MlflowClient()
        found = client.get_experiment_by_name(experiment)
        worked = client.search_runs([found.experiment_id], "metrics.seconds >= 0") if found else []
        runs = []
        for name in names or [run.info.run_name for run in worked[:1]]:
            if re.fullmatch("[0-9a-f]{32}", name):
                runs.append(client.get_run(name))
            else:
                runs += [run for run in worked if run.info.run_name.startswith(name)][:last][::-1]
    if not runs:
        raise UserError(
            f"The experiment {experiment} has no finished runs to compare by that name."
        )

    rows = [
        ["run", *(run.info.run_id[:8] for run in runs)],
        ["name", *(run.info.run_name for run in runs)],
        [
            "started",
            *(f"{datetime.fromtimestamp(run.info.start_time / 1000):%F %R}" for run in runs),
        ],
        ["status", *(run.info.status for run in runs)],
    ]
    for key in sorted({key for run in runs for key in run.data.params}):
        values = [run.data.params.get(key, "") for run in runs]
        if len(set(values)) > 1:
            rows.append([key, *values])
    for key in sorted({key for run in runs for key in run.data.metrics}):
        measured = (run.data.metrics.get(key) for run in runs)
        rows.append([key, *("" if value is None else f"{value:.6g}" for value in measured)])
    return rows
