"""Wiki pages that are in more than one file, as when a folder holds two months' dumps."""

import re
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pyarrow as pa

from spatialspark.corpus import files
from spatialspark.corpus.article import Paragraph

COLUMNS = ("key", "revision", "file")


class Page(list[Paragraph]):
    """An article that says which page of which wiki it is."""

    def __init__(
        self, paragraphs: Iterable[Paragraph], wiki: str, page_id: str, title: str, revision: str
    ) -> None:
        super().__init__(paragraphs)
        # An id outlasts a change of title, but means nothing without its wiki.
        name = f"{wiki}\n{page_id}\n{'' if wiki and page_id else title}".encode(errors="replace")
        self.key = int.from_bytes(blake2b(name, digest_size=8).digest(), signed=True)
        self.revision = int(re.sub("[^0-9]", "", revision)[:18] or 0)  # a time, or else a number


def wiki_of(url: str) -> str:
    found = re.search("//([^/?]+)", url)
    return found[1] if found else ""


def write(pages: Sequence[tuple[int, int, int]], file: Path) -> None:
    columns = np.array(pages, np.int64).reshape(-1, len(COLUMNS)).T
    files.write_table(pa.table(list(columns), COLUMNS), file)


def superseded(tables: Sequence[Path]) -> list[np.ndarray]:
    """Mark each table's pages that another file has at a later revision. The last wins a tie."""
    parts = [files.read_table(file) for file in tables]
    pages = pa.concat_tables(parts).to_pandas()
    newest = pages.sort_values(["revision", "file"]).groupby("key")["file"].transform("last")
    marks = (pages["file"] != newest.sort_index()).to_numpy()
    return np.split(marks, np.cumsum([len(part) for part in parts[:-1]], dtype=int))
