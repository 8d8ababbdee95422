"""The audit stage: every annotation scored on Spark, and the least plausible ranked."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from spatialspark import console, tables
from spatialspark.errors import UserError
from spatialspark.manifest import Format, local_folder
from spatialspark.relations import store
from spatialspark.relations.schema import IMAGE_SIZE, OBJECT_BOX, SUBJECT_BOX
from spatialspark.runtime import storage
from spatialspark.templates import audit, embeddings
from spatialspark.templates.model import SpatialTemplates

if TYPE_CHECKING:  # executors import this module, and need no MLflow
    from spatialspark.stages.job import Job

AUDIT = Format("audit", 1)
RANKING = "implausible.csv"
RANKED = 10_000


def audit_relations(job: Job, source: str, relations: str | Path, out: str | Path) -> Path:
    """Score each row of `relations` with a model, and return the file of the worst."""
    folder, relations, out = local_folder(source), storage.locate(relations), storage.locate(out)
    model = SpatialTemplates.load(folder)
    model.require_mix("An audit")
    manifest = store.RELATIONS.read(relations)
    inputs = {
        "model": (source, storage.digest_files(sorted(folder.iterdir()))),
        "relations": (str(relations), manifest["digest"]),
    }
    with job.stage("score", AUDIT, out, {}, inputs) as stage:
        if stage.unchanged:
            return out / RANKING
        parts = store.parts(relations)
        if model.source:  # the tasks get only the vectors that they need
            phrases = set[str]().union(*job.cluster.map(_phrases, parts))
            needed = model.source.only(phrase for phrase in phrases if phrase in model.source)
            model = replace(model, source=needed)
        results = job.cluster.map(partial(_score, model, stage.folder), parts, "Scoring")
        scored = sum(count for count, _ in results)
        if not scored:
            raise UserError(f"No row of {relations} has three words that the model knows.")
        worst = pd.concat(rows for _, rows in results if len(rows))
        tables.save_csv(worst.nlargest(RANKED, "implausibility"), stage.folder / RANKING)
        stage.run.log_metrics({"rows": manifest["rows"], "scored": scored})
        stage.run.log_file(stage.folder / RANKING)
        console.say(
            f"score: {scored:,} rows scored; {manifest['rows'] - scored:,} have unknown words."
        )
    return out / RANKING


def _phrases(part: Path) -> set[str]:
    return embeddings.phrases(store.read_parts([part]))


def _score(model: SpatialTemplates, folder: Path, part: Path) -> tuple[int, pd.DataFrame]:
    """Write a part's scores, and return how many rows have one, and the worst of them."""
    rows = store.read_parts([part])
    scores = audit.assess(model, rows).astype(float).round(3)
    sizes = rows[IMAGE_SIZE * 4].to_numpy(float)
    rows[SUBJECT_BOX + OBJECT_BOX] = (rows[SUBJECT_BOX + OBJECT_BOX] * sizes).round(2)
    rows = scores.join(rows)
    store.write_part(rows, folder / part.name)
    return int(scores["implausibility"].count()), rows.dropna().nlargest(RANKED, "implausibility")
