"""The relations stage: annotation files to one Parquet table, a task for each file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from spatialspark import console
from spatialspark.config import Settings
from spatialspark.config.templates import RelationsSettings
from spatialspark.console import log
from spatialspark.errors import UserError
from spatialspark.relations import cleaning, splits, store, visual_genome
from spatialspark.runtime import storage
from spatialspark.runtime.inputs import Input, find_files
from spatialspark.stages.stage import Facts, Stage, Work

METHOD = 1


@dataclass(frozen=True)
class Source:
    number: int
    file: Path
    sizes: list[Path]  # Visual Genome keeps its image sizes in files of their own


@dataclass(frozen=True)
class Part:
    file: Path
    hashes: np.ndarray  # of each row
    held_out: np.ndarray


def declare(settings: Settings, inputs: Sequence[str], out: str | Path) -> Stage:
    sources = _find_sources(inputs)
    files = [file for source in sources for file in (source.file, *source.sizes)]
    names, roles = ", ".join(inputs), [len(source.sizes) for source in sources]
    read = {"annotations": Input.of_files(names, files, roles)}
    build = partial(_build, settings.relations, names, sources)
    shaping = settings.only("relations")
    return Stage("relations", store.RELATIONS, METHOD, storage.locate(out), shaping, read, build)


def _build(settings: RelationsSettings, names: str, sources: list[Source], work: Work) -> Facts:
    convert = partial(_convert, settings, work.scratch)
    results = work.cluster.map(convert, sources, "Reading annotations")
    parts = [part for own, _ in results for part in own]
    dropped = sum((dropped for _, dropped in results), Counter[str]())
    if not parts:
        raise UserError(f"{names} holds no relations.{console.describe_dropped(dropped)}")

    repeats = cleaning.repeats([part.hashes for part in parts])
    if settings.keep_duplicates:
        repeats = [np.zeros_like(own) for own in repeats]
    files = [part.file for part in parts]
    work.cluster.map(partial(_keep_rows, work.folder), list(zip(files, repeats, strict=True)))
    kept = np.concatenate([part.held_out for part in parts])[~np.concatenate(repeats)]
    dropped += Counter({cleaning.DUPLICATE: sum(int(own.sum()) for own in repeats)})

    counts = {"rows": len(kept), "held_out": int(kept.sum())}
    work.run.log_metrics(counts | {f"dropped/{why}": rows for why, rows in dropped.items()})
    log.info(
        f"relations: {counts['rows']:,} rows, {counts['held_out']:,} of them held out."
        + console.describe_dropped(dropped)
    )
    return {**counts, "dropped": dict(sorted(dropped.items()))}


def _find_sources(inputs: Sequence[str]) -> list[Source]:
    found = find_files(inputs)
    sizes = [file for file in found if visual_genome.holds_sizes(file)]
    sources = []
    for number, file in enumerate(file for file in found if file not in sizes):
        own = []
        if visual_genome.is_json(file):
            beside = [other for other in sizes if other.parent == file.parent]
            own = beside or sizes or visual_genome.sizes_beside(file)
        sources.append(Source(number, file, own))
    if not sources:
        raise UserError("The inputs hold no annotations: name a table or relationships.json.")
    return sources


def _convert(
    settings: RelationsSettings, folder: Path, source: Source
) -> tuple[list[Part], Counter[str]]:
    """Write one file's rows as parts. Return them, and the counts of the rows that were dropped."""
    parts, dropped = [], Counter[str]()
    if source.sizes:
        sizes = visual_genome.read_sizes(source.sizes)
        raw = visual_genome.read_relations(source.file, sizes, settings.need_synsets, dropped)
    else:
        raw = cleaning.read_pixels(source.file)
    blocks = (cleaning.clean(block, dropped) for block in raw)
    for index, block in enumerate(filter(len, blocks)):
        file = folder / f"part-{source.number:05}-{index:05}.parquet"
        held_out = splits.held_out(block["image_id"])
        store.write_part(block.assign(held_out=held_out), file)
        parts.append(Part(file, cleaning.hashes(block), held_out))

    # By file, so that a large sound one cannot hide a small one that was misread.
    total = sum(len(part.hashes) for part in parts) + dropped.total()
    faulty = dropped.total() - dropped[visual_genome.NO_SYNSET]
    if faulty > settings.max_dropped * total:
        advice = cleaning.ADVICE.get(
            dropped.most_common(1)[0][0], "Correct the file, or raise relations.max_dropped."
        )
        raise UserError(
            f"{faulty:,} of the {total:,} rows of {source.file} cannot be used."
            f"{console.describe_dropped(dropped)} {advice}"
        )
    return parts, dropped


def _keep_rows(folder: Path, part: tuple[Path, np.ndarray]) -> None:
    file, repeats = part
    if not repeats.all():
        store.copy_rows(file, ~repeats, folder / file.name)
