"""Commands that build semantic maps."""

from typing import Annotated

import typer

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
