"""Commands that run the whole pipeline, and look after it."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from spatialspark.cli.options import Config, Out, Overrides, start_job

app = typer.Typer()

ARCHIVE = Path("environment.tar.gz")


@app.command()
def demo(
    out: Out = "spatialspark-demo", config: Config = None, overrides: Overrides = None
) -> None:
    """Run every stage on built-in data, and show what it made."""
    from spatialspark.stages.demo import demo_settings, run_demo

    with start_job(config, overrides, demo_settings(out)) as job:
        run_demo(job)


@app.command()
def run(
    config: Config = None,
    overrides: Overrides = None,
    date: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="YYYY-MM-DD",
            help="What {date} stands for in paths. By default today, in UTC.",
        ),
    ] = None,
) -> None:
    """Run every configured stage that has changed, and promote its model if it is no worse."""
    with start_job(config, overrides) as job:
        from spatialspark.stages.pipeline import run_pipeline

        run_pipeline(job, date.date() if date else None)


@app.command()
def compare(
    runs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="RUN",
            help="Run ids, or a stage such as train-map. By default, the latest stage.",
        ),
    ] = None,
    last: Annotated[int, typer.Option(metavar="N", min=1, help="Runs to show for a stage.")] = 4,
    config: Config = None,
    overrides: Overrides = None,
) -> None:
    """Print MLflow runs side by side."""
    from spatialspark.config import load_settings
    from spatialspark.runtime.comparison import compare_runs

    mlflow = load_settings(config, overrides or ()).mlflow
    rows = compare_runs(mlflow.tracking_uri, mlflow.experiment, runs or (), last)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


@app.command()
def pack(
    archive: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write.")] = ARCHIVE,
) -> None:
    """Pack this environment for executors, and print the options for spark-submit."""
    from spatialspark.runtime.packing import pack

    print(pack(archive))
