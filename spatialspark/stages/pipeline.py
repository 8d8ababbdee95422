"""Every stage that the settings configure, as one MLflow run: the job to put on a schedule."""

import datetime
from functools import partial
from pathlib import Path

from spatialspark.config import load_settings
from spatialspark.errors import UserError
from spatialspark.manifest import MODEL_URIS
from spatialspark.runtime import horovod, storage
from spatialspark.stages import promotion
from spatialspark.stages.corpus import build_corpus
from spatialspark.stages.dated import Series, with_date
from spatialspark.stages.job import Job
from spatialspark.stages.relations import build_relations
from spatialspark.stages.train_map import train_map
from spatialspark.stages.train_templates import train_templates


def run(*settings: str, config: str | Path | None = None) -> Path:
    """Do as `spatialspark run`, with each setting as `key=value`. Return the outputs' folder."""
    with Job(load_settings(config, settings)) as job:
        return run_pipeline(job)


def run_pipeline(job: Job, date: datetime.date | None = None) -> Path:
    """Run what has changed, promote what is no worse, and return the folder of the outputs."""
    date = date or datetime.datetime.now(datetime.UTC).date()
    series = Series.of(job.settings.out)
    job.settings = settings = with_date(job.settings, date)
    _check_first(job)
    judge_map = promotion.map_scorer(job)

    out = storage.locate(settings.out)
    with job.exclusive_run("pipeline", {"date": date, "seed": settings.seed}, out, series.lock):
        maps = promotion.registered(job, "map")
        champion = maps.champion() if settings.registry.warm_start else None
        earlier = series.folders()
        series.record(out, date, finished=False)

        def place(name: str) -> Path:
            job.earlier[out / name] = [folder / name for folder in earlier]
            return out / name

        verdicts = []
        if settings.corpus.inputs:
            build_corpus(job, settings.corpus.inputs, place("corpus"))
            train_map(job, out / "corpus", place("map"), champion)
            verdicts.append(("map", out / "map", *judge_map))
            if settings.templates.embedding == "map" and not settings.templates.vectors:
                templates = settings.templates.model_copy(update={"vectors": str(out / "map")})
                job.settings = settings.model_copy(update={"templates": templates})
        if settings.relations.inputs:
            build_relations(job, settings.relations.inputs, place("relations"))
            for model in settings.templates.model:
                folder = place(f"templates/{model}")
                train_templates(job, out / "relations", folder, model)
                judge = promotion.templates_scorer(job, model, out / "relations")
                verdicts.append((model, folder, *judge))

        # Last, since only this needs MLflow to answer, and a failed run then promotes nothing.
        for verdict in verdicts:
            promotion.promote(job, *verdict)
        series.record(out, date, finished=True)
        series.prune(settings.keep, out)
    return out


def _check_first(job: Job) -> None:
    """Find now what a later stage would find only after the earlier ones' work."""
    corpus, relations = job.settings.corpus.inputs, job.settings.relations.inputs
    if not corpus and not relations:
        raise UserError("There is nothing to run. Set corpus.inputs, relations.inputs or both.")
    storage.find_files([*corpus, *relations])
    if relations:
        templates = job.settings.templates
        if templates.vectors and not templates.vectors.startswith(MODEL_URIS):
            storage.find_files([templates.vectors])
        job.checks.append(partial(horovod.check, workers=templates.workers))
