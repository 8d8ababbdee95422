"""Commands that build and query spatial templates."""

import json
from pathlib import Path
from typing import Annotated

import typer

from spatialspark.cli.options import Config, Out, Overrides, start_job

app = typer.Typer()

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A model's folder or MLflow URI.")]
Relations = Annotated[str, typer.Argument(help="A folder that `relations` wrote.")]
Picture = Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw it, as PNG or SVG.")]
Side = Annotated[
    str | None, typer.Option(metavar="left|right", help="Where a mirrored model puts the object.")
]


@app.command()
def relations(
    inputs: Annotated[list[str], typer.Argument(help="Tables, or Visual Genome's JSON files.")],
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
def predict(
    source: Model,
    subject: str,
    relation: str,
    thing: Annotated[str, typer.Argument(metavar="OBJECT")],
    box: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="X Y W H", help="The subject's box, as fractions of the image."),
    ] = None,
    side: Side = None,
    picture: Picture = None,
) -> None:
    """Show where the object of a triplet is, as JSON."""
    import pandas as pd

    from spatialspark.relations.schema import ROLES, SUBJECT_BOX
    from spatialspark.templates.model import SpatialTemplates

    model = SpatialTemplates.load(source)
    frame = pd.DataFrame([(subject, relation, thing)], columns=ROLES)
    if box:
        frame[SUBJECT_BOX] = [box]
    found = model.subject_boxes(frame).astype(float).join(model.predict(frame, side)).round(4)
    print(json.dumps(frame[ROLES].join(found).iloc[0].to_dict(), indent=2, ensure_ascii=False))
    if picture:
        from spatialspark.templates.pictures import draw_templates

        draw_templates(model, frame, picture, side)
