"""Opening a user's file, compressed or not, with errors that name it."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from fsspec.compression import compr
from fsspec.utils import infer_compression

from spatialspark.errors import UserError

MAX_LINE = 2**20  # characters


def suffix(file: Path) -> str:
    """Return the file's extension, below that of its compression."""
    return Path(file.stem if infer_compression(file.name) else file.name).suffix.lower()


@contextmanager
def open_bytes(file: Path) -> Iterator[IO[bytes]]:
    compression = infer_compression(file.name)
    with ExitStack() as stack:
        stream = stack.enter_context(file.open("rb"))
        try:
            if compression == "zip":
                yield _only_member(stack.enter_context(zipfile.ZipFile(stream)), file)
            else:
                yield compr[compression](stream, mode="rb")
        except UnicodeDecodeError:
            raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            raise UserError(f"{file} is damaged or cut short: {error}") from None


def lines(stream: IO[bytes], file: Path) -> Iterator[str]:
    """Yield the lines of a file's stream, refusing one that is too long to be a row or a vector."""
    text = io.TextIOWrapper(stream, "utf-8-sig")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
        if len(line) == MAX_LINE:
            raise UserError(f"{file}, line {number}, has over {MAX_LINE:,} characters.")
        yield line


def _only_member(archive: zipfile.ZipFile, file: Path) -> IO[bytes]:
    names = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise UserError(f"{file} holds {len(names)} files. Unpack the one to read.")
    return archive.open(names[0])
