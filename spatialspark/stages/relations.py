"""The relations stage: annotation files to one Parquet table, a task for each file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from spatialspark import console
from spatialspark.config.templates import RelationsSettings
from spatialspark.errors import UserError
from spatialspark.relations import cleaning, splits, store, visual_genome
from spatialspark.runtime import storage

if TYPE_CHECKING:  # executors import this module, and need no MLflow
    from spatialspark.stages.job import Job


@dataclass(frozen=True)
class Source:
    number: int
    file: Path
    sizes: list[Path]  # Visual Genome keeps its image sizes in files of their own


def build_relations(job: Job, inputs: Sequence[str], out: str | Path) -> None:
    sources = _find_sources(inputs)
    files = [file for source in sources for file in (source.file, *source.sizes)]
    digests = {"annotations": (", ".join(inputs), storage.digest_files(files))}

    settings, out = job.settings.only("relations"), storage.locate(out)
    with job.stage("relations", store.RELATIONS, out, settings, digests) as stage:
        if stage.unchanged:
            return
        convert = partial(_convert, job.settings.relations, stage.folder)
        results = job.cluster.map(convert, sources, "Reading annotations")
        kept = sum((kept for kept, _ in results), Counter[str]())
        dropped = sum((dropped for _, dropped in results), Counter[str]())
        if not kept["rows"]:
            raise UserError(
                f"{', '.join(inputs)} holds no relations.{console.describe_dropped(dropped)}"
            )

        counts = {"rows": kept["rows"], "held_out": kept["held_out"]}
        stage.facts.update(counts, dropped=dict(sorted(dropped.items())))
        stage.run.log_metrics(counts | {f"dropped/{why}": rows for why, rows in dropped.items()})
        console.say(
            f"relations: {kept['rows']:,} rows, {kept['held_out']:,} of them held out."
            + console.describe_dropped(dropped)
        )


def _find_sources(inputs: Sequence[str]) -> list[Source]:
    found = storage.find_files(inputs)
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
) -> tuple[Counter[str], Counter[str]]:
    """Write one file's rows as parts. Return the counts of those kept and of those dropped."""
    kept, dropped = Counter[str](), Counter[str]()
    if source.sizes:
        sizes = visual_genome.read_sizes(source.sizes)
        raw = visual_genome.read_relations(source.file, sizes, settings.need_synsets, dropped)
    else:
        raw = cleaning.read_pixels(source.file)
    blocks = (cleaning.clean(block, dropped) for block in raw)
    unique = blocks if settings.keep_duplicates else cleaning.drop_duplicates(blocks, dropped)
    for index, block in enumerate(block for block in unique if len(block)):
        rows = block.assign(held_out=splits.held_out(block["image_id"]))
        store.write_part(rows, folder / f"part-{source.number:05}-{index:05}.parquet")
        kept.update(rows=len(rows), held_out=int(rows["held_out"].sum()))

    # By file, so that a large sound one cannot hide a small one that was misread.
    total = kept["rows"] + dropped.total()
    faulty = dropped.total() - dropped[cleaning.DUPLICATE] - dropped[visual_genome.NO_SYNSET]
    if faulty > settings.max_dropped * total:
        advice = cleaning.ADVICE.get(
            dropped.most_common(1)[0][0], "Correct the file, or raise relations.max_dropped."
        )
        raise UserError(
            f"{faulty:,} of the {total:,} rows of {source.file} cannot be used."
            f"{console.describe_dropped(dropped)} {advice}"
        )
    return kept, dropped
