"""Commands that build semantic maps."""

from typing import Annotated

import typer

from spatialspark.cli.options import Config, Out, Overrides, start_job

app = typer.Typer()


@app.command()
def corpus(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT", help="Files, folders or globs of text or dumps.")
    ],
    out: Out,
    config: Config = None,
    overrides: Overrides = None,
) -> None:
    """Turn text into a vocabulary and bags of words."""
    with start_job(config, overrides) as job:
        from spatialspark.stages.corpus import build_corpus

        build_corpus(job, inputs, out)


@app.command()
def train_map(
    corpus: Annotated[str, typer.Argument(metavar="CORPUS", help="A folder that `corpus` wrote.")],
    out: Out,
    config: Config = None,
    overrides: Overrides = None,
) -> None:
    """Train a semantic map on a corpus."""
    with start_job(config, overrides) as job:
        from spatialspark.stages.train_map import train_map

        train_map(job, corpus, out)
