"""Downloading large files, going on from where an earlier attempt stopped."""

import hashlib
from http import HTTPStatus
from pathlib import Path

import requests

import spatialspark
from spatialspark import console
from spatialspark.console import log
from spatialspark.errors import UserError

ATTEMPTS = 5
CHUNK = 2**16  # bytes; a broken connection loses the chunk that it was reading
# Wikimedia refuses anonymous agents, and a range must count the file's own bytes.
HEADERS = {"User-Agent": f"spatialspark/{spatialspark.__version__}", "Accept-Encoding": "identity"}


def read_text(url: str) -> str:
    try:
        with _get(url, {}) as response:
            return response.text
    except requests.RequestException as error:
        raise UserError(f"Cannot reach {url}: {type(error).__name__}.") from None


def fetch(url: str, file: Path, sha1: str | None = None) -> None:
    """Download `url`, unless `file` is there. It gets its name only once it is whole."""
    if file.exists():
        if sha1 and _sha1(file) != sha1:
            raise UserError(f"{file} is there, but is not the published file. Move it away.")
        return log.info(f"{file} is there already")
    file.parent.mkdir(parents=True, exist_ok=True)
    part, version = (file.with_name(f".{file.name}.{ending}") for ending in ("part", "version"))
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _complete(url, part, version)
            break
        except requests.RequestException as error:
            if attempt == ATTEMPTS:
                raise UserError(
                    f"Cannot download {url}: {type(error).__name__}. Run again to go on."
                ) from None
    version.unlink()
    if sha1 and _sha1(part) != sha1:
        part.unlink()
        raise UserError(f"{url} does not match its published checksum. Run again to start afresh.")
    part.rename(file)
    return log.info(f"Wrote {file}" + (", checksum verified" if sha1 else ""))


def _complete(url: str, part: Path, version: Path) -> None:
    """Fetch the rest of `part`, or all of it if the server's file is no longer that `version`."""
    have = part.stat().st_size if part.exists() else 0
    headers = {}
    if have and version.exists() and (known := version.read_text()):
        have -= 1  # so that the range is not empty when only the renaming was left
        headers = {"Range": f"bytes={have}-", "If-Range": known}
    with _get(url, headers) as response, part.open("ab") as stream:
        done = have if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0
        stream.truncate(done)
        version.write_text(
            response.headers.get("Last-Modified") or response.headers.get("ETag", "")
        )
        total = done + int(response.headers.get("Content-Length", 0))
        with console.progress("Downloading", max(total, 1)) as report:
            for chunk in response.iter_content(CHUNK):
                done += stream.write(chunk)
                report(min(done, total))


def _get(url: str, headers: dict[str, str]) -> requests.Response:
    response = requests.get(url, headers=HEADERS | headers, stream=True, timeout=60)
    if not response.ok:
        response.close()
        raise UserError(f"{url} answers {response.status_code} {response.reason}.")
    return response


def _sha1(file: Path) -> str:
    checksum = hashlib.sha1()
    with file.open("rb") as stream:
        while chunk := stream.read(2**20):
            checksum.update(chunk)
    return checksum.hexdigest()
