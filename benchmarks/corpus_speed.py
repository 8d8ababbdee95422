"""The corpus stage, whole process, beside gensim on XML and scikit-learn on extracted text.

The XML is the real pages of DUMP, repeated to a gigabyte.

Usage: python benchmarks/corpus_speed.py EXTRACTED_FOLDER [DUMP]
"""

import sys
import tempfile
from pathlib import Path

import fsspec
from measure import command, compare, gensim, seconds
from sklearn.feature_extraction.text import CountVectorizer

from spatialspark.runtime.inputs import find_files


def read(file: str | Path) -> bytes:
    with fsspec.open(str(file), compression="infer") as stream:
        return stream.read()


def on_xml(dump: str, scratch: Path) -> None:
    xml, file = read(dump), scratch / "pages.xml"
    start, stop = xml.index(b"<page>"), xml.rindex(b"</page>") + len(b"</page>")
    with file.open("wb") as stream:
        stream.write(xml[:start])
        while stream.tell() < 1e9:
            stream.write(xml[start:stop])
        stream.write(b"</mediawiki>")
    ours = command(scratch, "spatialspark", "corpus", file, "--out", "xml").seconds
    compare("1 GB of XML", ours, "gensim WikiCorpus", gensim("parse_dump", str(file)))


def on_text(folder: str, scratch: Path) -> None:
    file = scratch / "extracted.txt"
    file.write_bytes(b"".join(map(read, find_files([folder]))))
    ours = command(scratch, "spatialspark", "corpus", file, "--out", "text").seconds
    with file.open(encoding="utf-8") as lines:
        peer = CountVectorizer(binary=True, min_df=5, max_features=80_000)
        theirs = seconds(lambda: peer.fit_transform(lines))
    compare(f"{file.stat().st_size / 1e6:.0f} MB of text", ours, "CountVectorizer", theirs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        on_text(sys.argv[1], Path(folder))
        for dump in sys.argv[2:]:
            on_xml(dump, Path(folder))
