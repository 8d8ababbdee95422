"""Visual Genome's `relationships.json`, read an image at a time, in versions 1.0 to 1.4."""

import io
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from spatialspark import streams
from spatialspark.errors import UserError
from spatialspark.relations.schema import COLUMNS
from spatialspark.tables import BLOCK_ROWS

type Sizes = Mapping[str, tuple[float, float]]

CHUNK = 2**20  # characters
MAX_IMAGE = 2**26  # characters of one image's annotations
NO_SYNSET = "without a synset"

_OPENING, _COMMA = re.compile(r"\s*\[\s*(?=\{)"), re.compile(r"\s*,\s*(?=\{)")


def is_json(file: Path) -> bool:
    return streams.suffix(file) == ".json"


def holds_sizes(file: Path) -> bool:
    return is_json(file) and file.name.lower().startswith("image_data")


def sizes_beside(file: Path) -> list[Path]:
    """Return the `image_data.json` that goes with a file of relationships."""
    if not (found := sorted(filter(holds_sizes, file.parent.iterdir()))):
        raise UserError(
            f"{file} is read as Visual Genome's relationships.json, which needs the image sizes. "
            "Put image_data.json beside it or name it as an input."
        )
    return found


def read_sizes(files: Sequence[Path]) -> Sizes:
    return {
        _image_id(image): (_number(image.get("width")), _number(image.get("height")))
        for file in files
        for image in _images(file)
    }


def read_relations(
    file: Path, sizes: Sizes, need_synsets: bool, dropped: Counter[str]
) -> Iterator[pd.DataFrame]:
    """Yield blocks of the relations table, in pixels."""
    rows: list[tuple[Any, ...]] = []
    for image in _images(file):
        if not isinstance(relations := image.get("relationships"), list):
            raise UserError(f"{file} is not Visual Genome's relationships.json: an image has none.")
        image_id = _image_id(image)
        size = sizes.get(image_id, (math.nan, math.nan))
        for relation in relations:
            try:
                subject, thing = relation["subject"], relation["object"]
                words = _name(subject), _text(relation["predicate"]), _name(thing)
                row = (image_id, *size, *words, *_box(subject), *_box(thing))
            except AttributeError, KeyError, TypeError:
                dropped["malformed"] += 1
                continue
            if need_synsets and not all(part.get("synsets") for part in (relation, subject, thing)):
                dropped[NO_SYNSET] += 1
            else:
                rows.append(row)
        if len(rows) >= BLOCK_ROWS:
            yield pd.DataFrame(rows, columns=COLUMNS)
            rows = []
    if rows:
        yield pd.DataFrame(rows, columns=COLUMNS)


def _images(file: Path) -> Iterator[dict[str, Any]]:
    """Yield the objects of one JSON array, holding only a few of them as text at a time."""
    decoder, before = json.JSONDecoder(), _OPENING
    with streams.open_bytes(file) as stream:
        reader = io.TextIOWrapper(stream, "utf-8-sig")
        text, place = reader.read(CHUNK), 0
        if not _OPENING.match(text):
            raise UserError(f"{file} is not a list of images, as Visual Genome's files are.")
        while True:
            try:
                if not (gap := before.match(text, place)):
                    raise ValueError("no image follows")
                image, place = decoder.raw_decode(text, gap.end())
            except RecursionError:
                raise UserError(f"{file} is nested too deeply to be Visual Genome's.") from None
            except ValueError:  # the text may only have run out
                text, place = text[place:], 0
                if len(text) < MAX_IMAGE and (more := reader.read(max(CHUNK, len(text)))):
                    text += more
                    continue
                if text.strip() == "]":
                    return
                raise UserError(
                    f"{file} is cut short or is not JSON, from {text[:60]!r}."
                ) from None
            before = _COMMA
            yield image


def _image_id(image: Mapping[str, Any]) -> str:
    value = image.get("image_id", image.get("id"))
    return str(value).strip().removesuffix(".0") if type(value) in (int, float, str) else ""


def _name(thing: Mapping[str, Any]) -> str:
    names = thing.get("name") or thing.get("names")
    return _text(names[0] if names and isinstance(names, list) else names)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _box(thing: Mapping[str, Any]) -> list[float]:
    return [_number(thing[key]) for key in "xywh"]


def _number(value: Any) -> float:
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except OverflowError, TypeError, ValueError:
        return math.nan
