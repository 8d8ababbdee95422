"""Two Horovod ranks on two cores beside one rank on one, on ten copies of a table. Linux only.

A copy's boxes move by a few pixels, and it keeps its image's id, so no image is on both sides.

Usage: python benchmarks/templates_ranks.py TABLE [KEY=VALUE...]
"""

import os
import sys
import tempfile
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
from measure import command

COPIES = 10


def main(table: str, *settings: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, cores = Path(scratch), sorted(os.sched_getaffinity(0))
        rows = pd.concat([pd.read_csv(table)] * COPIES, ignore_index=True)
        corners = ["subject_x", "subject_y", "object_x", "object_y"]
        rows[corners] += np.random.default_rng(0).integers(-3, 4, (len(rows), 4))
        rows.to_parquet(folder / "rows.parquet")
        command(folder, "spatialspark", "relations", "rows.parquet", "--out", "relations")

        uri = f"sqlite:///{folder}/ranks.db"
        for ranks in (1, 2):
            os.sched_setaffinity(0, cores[:ranks])
            own = (
                f"templates.workers={ranks}",
                f"spark.master=local[{ranks}]",
                f"mlflow.tracking_uri={uri}",
            )
            options = [f"--set={setting}" for setting in (*own, *settings)]
            cost = command(
                folder, "spatialspark", "train-templates", "relations", "--out", ranks, *options
            )
            client = mlflow.MlflowClient(uri)
            experiment = client.get_experiment_by_name("spatialspark").experiment_id
            run = client.search_runs([experiment])[0]
            speeds = [
                m.value for m in client.get_metric_history(run.info.run_id, "rows_per_second")
            ]
            trained = len(speeds) * run.data.metrics["rows"]
            print(
                f"{ranks} rank(s): {len(speeds) / np.reciprocal(speeds).sum():,.0f} rows a second; "
                f"{trained / cost.seconds:,.0f} over the whole command's {cost.seconds:.0f} s; "
                f"held-out loss {run.data.metrics['held_out_loss']:.5f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
