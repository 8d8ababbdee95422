"""Commands that ask a model of spatial templates. None of them starts Spark."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spatialspark.cli.options import Picture
from spatialspark.cli.templates import Model
from spatialspark.errors import UserError

if TYPE_CHECKING:
    from spatialspark.templates.model import SpatialTemplates

app = typer.Typer()


@app.command()
def predict(
    source: Model,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="WORD", help="The subject, relation and object: man riding horse."),
    ] = None,
    box: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="X Y W H", help="The subject's box, as fractions of the image."),
    ] = None,
    side: Annotated[
        str | None,
        typer.Option(metavar="left|right", help="For a mirrored model: the object's side."),
    ] = None,
    picture: Picture = None,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Answer a table's rows instead, as CSV.")
    ] = None,
) -> None:
    """Show where the object of a triplet is, as JSON."""
    if (words or box or picture) if table else len(words or ()) != 3:
        raise UserError('Give three words, with quotes round one like "sit on", or --table alone.')
    import pandas as pd

    from spatialspark.relations.schema import ROLES, SUBJECT_BOX
    from spatialspark.templates.model import SpatialTemplates

    model = SpatialTemplates.load(source)
    if table:
        _answer_table(model, table, side)
        return
    frame = pd.DataFrame([words], columns=ROLES)
    if box:
        frame[SUBJECT_BOX] = [box]
    found = model.subject_boxes(frame).astype(float).join(model.predict(frame, side)).round(4)
    if picture:
        from spatialspark.templates.pictures import draw_templates

        draw_templates(model, frame, picture, side)
    print(json.dumps(frame[ROLES].join(found).iloc[0].to_dict(), indent=2, ensure_ascii=False))


@app.command()
def layout(
    source: Model,
    sentences: Annotated[
        list[str],
        typer.Argument(metavar="RELATION", help='Such as "man riding horse" "man#2 by horse".'),
    ],
    picture: Picture = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="Seeds the boxes that are tried.")
    ] = 0,
) -> None:
    """Give one box for each thing in a scene, as JSON for a layout-to-image generator."""
    from spatialspark.templates.layout import lay_out, name_of
    from spatialspark.templates.model import SpatialTemplates

    scene = lay_out(SpatialTemplates.load(source), sentences, seed)
    if picture:
        from spatialspark.templates.pictures import draw_scene

        draw_scene(scene, picture)
    corners = [[round(edge, 4) for edge in (x, y, x + w, y + h)] for x, y, w, h in scene.values()]
    found = {"ids": list(scene), "phrases": list(map(name_of, scene)), "boxes": corners}
    print(json.dumps(found, ensure_ascii=False))


def _answer_table(model: SpatialTemplates, file: Path, side: str | None) -> None:
    """Print each row with its answer, or with the problem that it has."""
    import numpy as np
    import pyarrow as pa

    from spatialspark import tables
    from spatialspark.relations.schema import ROLES, SUBJECT_BOX

    rows = unanswered = 0
    for number, table in enumerate(tables.read_table(file, ROLES, [*SUBJECT_BOX, "side"])):
        frame = table.drop_columns([n for n in SUBJECT_BOX if n in table.column_names]).to_pandas()
        for name in (name for name in SUBJECT_BOX if name in table.column_names):
            # NaN asks for a typical box, which only an empty cell may do.
            empty = table[name].cast(pa.string()).fill_null("").to_numpy() == ""
            values = tables.numbers(table, name, file)
            frame[name] = np.where(np.isnan(values) & ~empty, np.inf, values)
        answers = model.answer(frame, side).round(4)
        tables.write_csv(frame.join(answers), sys.stdout.buffer, header=number == 0)
        rows, unanswered = rows + len(frame), unanswered + (answers["problem"] != "").sum()
    if unanswered == rows:
        raise UserError(f"None of the {rows:,} rows of {file} has an answer.")
    if unanswered:
        print(
            f"{unanswered:,} of {rows:,} rows have no answer: see the column `problem`.",
            file=sys.stderr,
        )
