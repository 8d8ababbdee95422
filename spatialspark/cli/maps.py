"""Commands that build and query semantic maps."""

from typing import Annotated

import typer

from spatialspark.cli.options import Config, Out, Overrides, start_job

app = typer.Typer()

Map = Annotated[str, typer.Argument(metavar="MAP", help="A map's folder or MLflow model URI.")]


@app.command()
def corpus(
    inputs: Annotated[list[str], typer.Argument(help="Files, folders or globs of text or dumps.")],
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
    corpus: Annotated[str, typer.Argument(help="A folder that `corpus` wrote.")],
    out: Out,
    config: Config = None,
    overrides: Overrides = None,
) -> None:
    """Train a semantic map on a corpus."""
    with start_job(config, overrides) as job:
        from spatialspark.stages.train_map import train_map

        train_map(job, corpus, out)


@app.command()
def similar(
    source: Map,
    word: Annotated[str, typer.Argument(help="A word of the map.")],
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="Words to show.")] = 10,
) -> None:
    """Show the words nearest to a word."""
    from spatialspark.semantic_map.model import SemanticMap

    for neighbour, similarity in SemanticMap.load(source).most_similar(word, count):
        print(f"{similarity:.3f}  {neighbour}")


@app.command()
def evaluate_map(
    source: Map,
    files: Annotated[
        list[str] | None,
        typer.Argument(help="Rows of two words and a rating. By default, two English sets."),
    ] = None,
) -> None:
    """Score a map against people's ratings of word pairs."""
    from spatialspark.runtime.storage import find_files
    from spatialspark.semantic_map import ratings
    from spatialspark.semantic_map.model import SemanticMap

    words = SemanticMap.load(source)
    for name, pairs in ratings.read_sets(find_files(files or ())).items():
        spearman, coverage = ratings.agreement(words, pairs)
        score = "undefined" if spearman is None else f"{spearman:.3f}"
        print(f"{name}: Spearman {score} on {coverage:.0%} of {len(pairs):,} pairs")
