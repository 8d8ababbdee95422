"""Commands that build semantic maps."""

from typing import Annotated

import typer

from spatialspark.cli.map_queries import Map
from spatialspark.cli.options import (
    Config,
    Json,
    Out,
    Overrides,
    Quiet,
    read_settings,
    reporting,
    run_stages,
)

app = typer.Typer()


@app.command()
def corpus(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT", help="Files, folders or globs of text or dumps.")
    ],
    out: Out,
    config: Config = None,
    overrides: Overrides = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Turn text into a vocabulary and bags of words."""
    with reporting(as_json, quiet) as report:
        settings = read_settings(config, overrides)
        from spatialspark.stages.corpus import declare

        run_stages(settings, [declare(settings, inputs, out)], report)


@app.command()
def train_map(
    corpus: Annotated[str, typer.Argument(metavar="CORPUS", help="A folder that `corpus` wrote.")],
    out: Out,
    config: Config = None,
    overrides: Overrides = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Train a semantic map on a corpus."""
    with reporting(as_json, quiet) as report:
        settings = read_settings(config, overrides)
        from spatialspark.stages.train_map import declare

        run_stages(settings, [declare(settings, corpus, out)], report)


@app.command()
def extend_map(
    source: Map,
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT", help="Your texts, in any form that `corpus` reads."),
    ],
    out: Out,
    config: Config = None,
    overrides: Overrides = None,
) -> None:
    """Add a collection's own words, such as names and jargon, to a map."""
    with reporting():
        settings = read_settings(config, overrides)
        from spatialspark.stages.extend_map import extend_map

        extend_map(settings.corpus, source, inputs, out)
