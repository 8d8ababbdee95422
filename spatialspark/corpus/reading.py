"""A piece of any input file, as articles."""

from collections.abc import Iterator
from functools import partial
from itertools import batched, chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from spatialspark import tables
from spatialspark.corpus import formats
from spatialspark.corpus.formats import Article, Dropped
from spatialspark.corpus.pieces import TABLES, Passage, Piece, read_chunks, read_passages
from spatialspark.errors import UserError

BATCH_ROWS = 1024
HEAD_BYTES = 2**16  # enough for a dump's list of namespaces


def read_articles(
    piece: Piece, allow_truncated: bool, dropped: Dropped, column: str = "text"
) -> Iterator[Article]:
    """Yield the articles that begin in `piece`, and count by reason those that give no text."""
    if piece.suffix in TABLES:
        records = _from_parquet if piece.suffix == ".parquet" else _from_csv
        articles: Iterator[Article] = map(
            partial(formats.read_record, column), records(piece, column)
        )
    else:
        articles = _from_text(piece, allow_truncated, dropped, column)
    try:
        for found in articles:
            if found:
                yield found
            else:
                dropped["pages without prose"] += 1
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 20) : error.end + 20].decode(errors="replace")
        raise UserError(f"{piece.file} is not UTF-8 text, near {near!r}. Convert it.") from None
    except (UserError, pa.ArrowInvalid) as error:
        if str(error).startswith(str(piece.file)):
            raise
        raise UserError(f"Cannot read {piece.file}: {str(error).rstrip('.')}.") from None


def _from_parquet(piece: Piece, column: str) -> Iterator[dict[str, Any]]:
    with piece.file.open("rb") as stream:
        file = pq.ParquetFile(stream, pre_buffer=False)
        names = {tables.column_key(name): name for name in file.schema_arrow.names}
        wanted = {tables.column_key(column), "title", "id", "url", "revid"}
        # Without the column, all are read, so that the error can list them.
        used = [names[key] for key in wanted & names.keys()]
        chosen = used if tables.column_key(column) in names else None
        groups = list(range(piece.turn, file.num_row_groups, piece.turns))
        for batch in file.iter_batches(BATCH_ROWS, groups, chosen, use_threads=False):
            yield from batch.to_pylist()


def _from_csv(piece: Piece, column: str) -> Iterator[dict[str, Any]]:
    advice = "Name the column of text in corpus.text_column."
    batches = batched(tables.read_records(piece.file, [column], advice), BATCH_ROWS, strict=False)
    for batch in islice(batches, piece.turn, None, piece.turns):
        yield from batch


def _from_text(
    piece: Piece, allow_truncated: bool, dropped: Dropped, column: str
) -> Iterator[Article]:
    head, chunks = _peek(read_chunks(piece, 0))
    form = formats.detect(head, piece.suffix, column)
    if piece.start:
        chunks = read_chunks(piece, piece.start)
    for passage in read_passages(piece, chunks, form.boundary):
        data = passage.data
        if _broken_off(passage, form.ending):
            if not allow_truncated:
                raise UserError(
                    "it is cut short. Download it again, or set corpus.allow_truncated=true"
                )
            dropped["files cut short"] += 1
            data = data[: data.rfind(b"\n") + 1]
        yield from form.read(data.decode("utf-8-sig"), dropped)


def _broken_off(passage: Passage, ending: bytes) -> bool:
    return passage.cut or (passage.last and not passage.data.rstrip().endswith(ending))


def _peek(chunks: Iterator[tuple[bool, bytes]]) -> tuple[bytes, Iterator[tuple[bool, bytes]]]:
    """Return a file's first bytes and all its chunks, decompressing none twice."""
    seen: list[tuple[bool, bytes]] = []
    try:
        while sum(len(chunk) for _, chunk in seen) < HEAD_BYTES:
            seen.append(next(chunks))
    except StopIteration:
        pass
    except EOFError:
        chunks = _cut()
    return b"".join(chunk for _, chunk in seen)[:HEAD_BYTES], chain(seen, chunks)


def _cut() -> Iterator[tuple[bool, bytes]]:
    yield from ()
    raise EOFError
