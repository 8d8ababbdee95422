"""Commands that ask a semantic map, or convert one. None of them starts Spark."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spatialspark.cli.options import Picture
from spatialspark.errors import UserError
from spatialspark.semantic_map import ATLAS_WORDS

if TYPE_CHECKING:
    from spatialspark.semantic_map.fingerprint import Fingerprint
    from spatialspark.semantic_map.model import Region, SemanticMap

app = typer.Typer()

Map = Annotated[
    str, typer.Argument(metavar="MAP", help="A map's folder, Rasa JSON file or MLflow model URI.")
]
_QUERY = 'A word, a text, or an expression with &, | and -, such as "apple - fruit".'
Query = Annotated[str, typer.Argument(metavar="QUERY", help=_QUERY)]
Count = Annotated[int, typer.Option("--count", "-n", metavar="N", min=1, help="How many to show.")]
Target = Annotated[
    str, typer.Option(metavar="PATH", help="A folder to write, or a *.json file for Rasa's format.")
]


@app.command()
def similar(source: Map, query: Query, count: Count = 10) -> None:
    """Show the words nearest to a word, text or expression."""
    words = _load(source)
    for word, cosine in words.most_similar(_ask(words, query), count):
        print(f"{cosine:.3f}  {word}")


@app.command()
def senses(source: Map, query: Query, count: Count = 8) -> None:
    """Show the regions of a word's fingerprint, with their typical words."""
    words = _load(source)
    _print_regions(words.senses(_ask(words, query), count))


@app.command()
def why(
    source: Map, first: Query, second: Query, count: Count = 8, picture: Picture = None
) -> None:
    """Show how alike two words or texts are, and the regions that they share."""
    words = _load(source)
    asked = _ask(words, first), _ask(words, second)
    one, other = (words[query] if isinstance(query, str) else query for query in asked)
    print(
        f"overlap {one.overlap(other)}, Jaccard {one.jaccard(other):.3f}, "
        f"cosine {one.cosine(other):.3f}"
    )
    _print_regions(words.why(*asked, count))
    if picture:
        from spatialspark.semantic_map.pictures import draw_overlap

        draw_overlap((first, one), (second, other), picture)


@app.command()
def fingerprint(
    source: Map,
    queries: Annotated[list[str] | None, typer.Argument(metavar="QUERY", help=_QUERY)] = None,
    texts: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Take each line of a file as a text instead."),
    ] = None,
    picture: Picture = None,
) -> None:
    """Print each fingerprint's cells, as a line of JSON."""
    from spatialspark.semantic_map.expressions import evaluate

    if (queries or picture) if texts else not queries:
        raise UserError("Give words, texts or expressions, or --texts alone.")
    words = _load(source)
    found = {query: evaluate(words, query) for query in queries or ()}
    for own in map(words.embed, _lines(texts)) if texts else map(found.__getitem__, queries or ()):
        print(json.dumps(own.cells.tolist(), separators=(",", ":")))
    if picture:
        from spatialspark.semantic_map.pictures import draw_fingerprints

        draw_fingerprints(found, picture)


@app.command("filter")
def filter_texts(
    source: Map,
    texts: Annotated[
        Path, typer.Argument(metavar="TEXTS", help="A file with a text on each line.")
    ],
    like: Annotated[Path, typer.Option(metavar="FILE", help="Examples of what is wanted.")],
    unlike: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Examples of what is not, which help a lot.")
    ] = None,
    count: Count = 20,
) -> None:
    """Show the texts that are most like some examples, to label them in bulk."""
    from heapq import nlargest

    words = _load(source)
    others = _lines(unlike) if unlike else ()
    wanted = words.filter(filter(str.strip, _lines(like)), filter(str.strip, others))
    scored = ((wanted.cosine(words.embed(text)), text) for text in _lines(texts) if text.strip())
    for cosine, text in nlargest(count, scored, key=lambda pair: pair[0]):
        print(f"{cosine:.3f}  {text}")


@app.command()
def evaluate_map(
    source: Map,
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="RATINGS",
            help="Files of two words and a rating to a row. By default, WordSim-353.",
        ),
    ] = None,
) -> None:
    """Score a map against people's ratings of word pairs."""
    from spatialspark.runtime.inputs import find_files
    from spatialspark.semantic_map import ratings

    words = _load(source)
    for name, pairs in ratings.read_sets(find_files(files or ())).items():
        spearman, coverage = ratings.agreement(words, pairs)
        score = "undefined" if spearman is None else f"{spearman:.3f}"
        print(f"{name}: Spearman {score} on {coverage:.0%} of {len(pairs):,} pairs")


@app.command()
def atlas(
    source: Map,
    out: Annotated[str, typer.Option(metavar="FILE", help="The page to write.")] = "atlas.html",
    words: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many of the most frequent words it holds.")
    ] = ATLAS_WORDS,
) -> None:
    """Write a page on which to explore a map, offline."""
    from spatialspark.runtime import publishing, storage
    from spatialspark.semantic_map.atlas import OPENING, render

    with publishing.replacing_file(storage.locate(out), OPENING) as stream:
        stream.write(render(_load(source), words))
    print(out)


@app.command()
def convert_map(source: Map, out: Target) -> None:
    """Export a map in Rasa's JSON format, or import one."""
    _load(source).save(out)


@app.command()
def pool_map(
    source: Map,
    width: Annotated[int, typer.Argument(metavar="WIDTH", help="The new map's columns.")],
    height: Annotated[int, typer.Argument(metavar="HEIGHT", help="The new map's rows.")],
    out: Target,
) -> None:
    """Make a smaller map, in which a cell is active if any that it covers was."""
    _load(source).pooled(width, height).save(out)


def _load(source: str) -> SemanticMap:
    from spatialspark.semantic_map.model import SemanticMap

    return SemanticMap.load(source)


def _ask(words: SemanticMap, query: str) -> str | Fingerprint:
    """Keep a plain word as a word, so that the answer leaves it out."""
    from spatialspark.semantic_map.expressions import evaluate

    found = evaluate(words, query)
    return query if query in words else found


def _print_regions(regions: list[Region]) -> None:
    for cells, names in regions:
        print(f"{len(cells):4} cells  {', '.join(names)}")


def _lines(file: Path) -> Iterator[str]:
    from spatialspark.streams import read_lines

    return read_lines(file)
