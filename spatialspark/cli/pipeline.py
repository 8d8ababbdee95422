"""Commands that run the whole pipeline, and look after it."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from spatialspark.cli.options import Config, Json, Out, Overrides, Quiet, read_settings, reporting

app = typer.Typer()

ARCHIVE = Path("environment.tar.gz")


@app.command()
def demo(
    out: Out = "spatialspark-demo", config: Config = None, overrides: Overrides = None
) -> None:
    """Run every stage on built-in data, and show what it made."""
    from spatialspark.stages.demo import demo_settings, run_demo

    with reporting():
        run_demo(read_settings(config, overrides, demo_settings(out)))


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
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say which stages would run, and why.")
    ] = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Run every configured stage that has changed, and promote its model if it is no worse."""
    with reporting(as_json, quiet) as report:
        settings = read_settings(config, overrides)
        from spatialspark.stages.pipeline import Pipeline

        pipeline = Pipeline(settings, date.date() if date else None)
        if not dry_run:
            pipeline.run(report)
            return
        report.stages += pipeline.plan()
        if not as_json:
            print(*report.stages, sep="\n")


@app.command()
def promote(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="A registered model, such as spatialspark-map.")
    ],
    version: Annotated[int, typer.Option(metavar="N", help="The version to serve.")],
    config: Config = None,
    overrides: Overrides = None,
) -> None:
    """Make a version the champion, to promote it by hand or to roll back."""
    with reporting():
        settings = read_settings(config, overrides)
        from spatialspark.stages.promotion import promote_by_hand

        promote_by_hand(settings, name, version)


@app.command()
def compare(
    runs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="RUN",
            help="Ids, a stage such as train-map, or `run`. By default, the latest stage.",
        ),
    ] = None,
    last: Annotated[int, typer.Option(metavar="N", min=1, help="Runs to show for a name.")] = 4,
    config: Config = None,
    overrides: Overrides = None,
) -> None:
    """Print MLflow runs side by side."""
    from spatialspark.runtime.comparison import compare_runs

    mlflow = read_settings(config, overrides).mlflow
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

    with reporting():
        print(pack(archive))
