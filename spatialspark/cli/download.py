"""Commands that fetch public data from its publishers."""

import re
from pathlib import Path
from typing import Annotated

import typer

from spatialspark.cli.options import reporting
from spatialspark.errors import UserError

app = typer.Typer(
    name="download", help="Fetch public data from its publishers.", no_args_is_help=True
)

Folder = Annotated[Path, typer.Option(metavar="DIR", help="The folder to put the files in.")]
Mirror = Annotated[str, typer.Option(metavar="URL", help="Where the files are published.")]


@app.command()
def visual_genome(
    out: Folder = Path("data/visual-genome"),
    mirror: Mirror = "https://homes.cs.washington.edu/~ranjay/visualgenome/data/dataset",
) -> None:
    """Visual Genome 1.2's relationships and image sizes (Krishna et al., CC BY 4.0)."""
    _fetch(mirror, ["image_data.json.zip", "relationships_v1_2.json.zip"], out)


@app.command()
def glove(out: Folder = Path("data"), mirror: Mirror = "https://nlp.stanford.edu/data") -> None:
    """GloVe 840B word vectors (Pennington et al., PDDL), 2 GB."""
    _fetch(mirror, ["glove.840B.300d.zip"], out)


@app.command()
def paper_lists(
    out: Folder = Path("data"),
    mirror: Mirror = "https://raw.githubusercontent.com/gcollell/spatial-commonsense/HEAD/data",
) -> None:
    """The triplets and words that the paper holds out (Collell et al., Apache-2.0)."""
    _fetch(mirror, ["TRIPLETS_random.csv", "WORDS_random.csv"], out)


@app.command()
def wikipedia(
    language: Annotated[str, typer.Option(help="The wiki's code, such as de or simple.")] = "en",
    date: Annotated[str, typer.Option(help="The dump's date, as YYYYMMDD, or latest.")] = "latest",
    out: Folder = Path("data/wikipedia"),
    mirror: Mirror = "https://dumps.wikimedia.org",
) -> None:
    """A dump of Wikipedia's articles (its contributors, CC BY-SA), checked against its SHA-1."""
    from spatialspark.runtime import download

    wiki, date = f"{language.lower().replace('-', '_')}wiki", date.replace("-", "")
    if not re.fullmatch(r"[a-z_]+wiki", wiki) or not re.fullmatch(r"[0-9]{8}|latest", date):
        raise UserError("Give a language code such as en, and a date such as 20260101 or latest.")
    base = f"{mirror.rstrip('/')}/{wiki}"
    # The list under `latest` names the dated files, which do not change during a download.
    checksums = download.read_text(f"{base}/{date}/{wiki}-{date}-sha1sums.txt")
    pattern = rf"([0-9a-f]{{40}}) +({wiki}-([0-9]{{8}})-pages-articles-multistream\.xml\.bz2)\s*$"
    if not (found := re.search(pattern, checksums, re.MULTILINE)):
        raise UserError(f"The dump of {wiki} for {date} is not finished. Choose an earlier date.")
    sha1, name, day = found.groups()
    with reporting():
        download.fetch(f"{base}/{day}/{name}", out / name, sha1)


def _fetch(mirror: str, names: list[str], out: Path) -> None:
    from spatialspark.runtime import download

    with reporting():
        for name in names:
            download.fetch(f"{mirror.rstrip('/')}/{name}", out / name)
