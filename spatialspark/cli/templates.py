"""Commands that run the stages of spatial templates."""

import itertools
from typing import Annotated

import typer

from spatialspark.cli.options import Config, Out, Overrides, start_job

app = typer.Typer()

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A model's folder or MLflow URI.")]
Relations = Annotated[
    str, typer.Argument(metavar="RELATIONS", help="A folder that `relations` wrote.")
]


@app.command()
def relations(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT", help="Tables, or Visual Genome's JSON files.")
    ],
    out: Out,
    config: Config = None,
    overrides: Overrides = None,
) -> None:
    """Turn annotated images into one table of relations."""
    with start_job(config, overrides) as job:
        from spatialspark.stages.relations import build_relations

        build_relations(job, inputs, out)


@app.command()
def train_templates(
    relations: Relations, out: Out, config: Config = None, overrides: Overrides = None
) -> None:
    """Train a model of spatial templates on relations."""
    with start_job(config, overrides) as job:
        from spatialspark.stages.train_templates import train_templates

        train_templates(job, relations, out)


@app.command()
def experiment(config: Config = None, overrides: Overrides = None) -> None:
    """Run the experiments of the spatial-templates paper, for comparison in MLflow."""
    with start_job(config, overrides) as job:
        from spatialspark.stages.experiment import run_experiment

        print((run_experiment(job) / "report.md").read_text(encoding="utf-8"))


@app.command()
def score(
    source: Model,
    relations: Relations,
    out: Out = "out/audit",
    config: Config = None,
    overrides: Overrides = None,
) -> None:
    """Rank annotations by how implausible their boxes are, to find mistakes."""
    with start_job(config, overrides) as job:
        from spatialspark.stages.audit import audit_relations

        with audit_relations(job, source, relations, out).open(encoding="utf-8") as ranking:
            print("".join(itertools.islice(ranking, 11)), end="")
