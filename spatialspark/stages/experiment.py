"""The experiment stage: every variant on every fold, spread over the executors."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from spatialspark import console, tables
from spatialspark.errors import UserError
from spatialspark.experiment import plan
from spatialspark.experiment.trials import Bench, Trial
from spatialspark.manifest import Format
from spatialspark.relations import store
from spatialspark.runtime import storage
from spatialspark.runtime.devices import task_device
from spatialspark.stages.relations import build_relations
from spatialspark.stages.word_vectors import VectorSource
from spatialspark.templates import embeddings

if TYPE_CHECKING:  # executors import this module, and need no MLflow
    from spatialspark.experiment.report import Results
    from spatialspark.stages.job import Job, Stage

EXPERIMENT = Format("experiment report", 1)


def run_experiment(job: Job) -> Path:
    """Run the experiment that the settings describe, and return the folder of its report."""
    wanted, seed, out = job.settings.experiment, job.settings.seed, storage.locate(job.settings.out)
    if not job.settings.relations.inputs:
        raise UserError("The experiment needs annotations. Set relations.inputs.")
    if {"glove", "map"} <= set(wanted.embeddings):
        raise UserError("templates.vectors is one path, so run glove and map in turn.")
    source = VectorSource.find(job.settings.templates.vectors, wanted.embeddings)
    triplets = words = None
    if wanted.held_out_triplets:
        triplets = plan.read_triplets(storage.find_files([wanted.held_out_triplets])[0])
    if wanted.held_out_words:
        words = plan.read_words(storage.find_files([wanted.held_out_words])[0])
    build_relations(job, job.settings.relations.inputs, out / "relations")

    inputs = {
        "relations": (str(out / "relations"), store.RELATIONS.read(out / "relations")["digest"]),
        "lists": ("held-out triplets and words", storage.digest([triplets, words])),
        **source.inputs,
    }
    settings = job.settings.only("seed", "experiment")
    settings["recipes"] = {m: job.settings.templates.recipe(m).as_settings() for m in wanted.models}
    with job.stage("experiment", EXPERIMENT, out / "experiment", settings, inputs) as stage:
        if stage.unchanged:
            return out / "experiment"
        rows = store.read_parts(store.parts(out / "relations"))
        vectors = source.read(rows, 0, seed)
        if vectors:  # for every variant, so that all are scored on the same rows
            rows = source.keep_known(rows, vectors)
        rows, held_out = plan.mark(rows, wanted, seed, triplets, words)
        for name in wanted.sets:
            console.say(f"experiment: the {name} set has {rows[name].sum():,} rows")
        plan.check_sizes(rows, wanted)

        bench = Bench(
            stage.scratch / "rows.parquet",
            stage.digest,
            vectors and vectors.only(embeddings.phrases(rows)),
            plan.blocks(wanted),
            job.settings.templates,
            seed,
            stage.checkpoints / stage.digest,
        )
        store.write_part(rows.drop(columns="image_id"), bench.rows)
        _run_and_report(job, stage, bench, rows, held_out)
    return out / "experiment"


def _run_and_report(
    job: Job, stage: Stage, bench: Bench, rows: pd.DataFrame, held_out: Mapping[str, list[str]]
) -> None:
    from spatialspark.experiment import figures, report
    from spatialspark.experiment.word_weights import word_weights

    wanted, mirror = job.settings.experiment, job.settings.templates.mirror
    variants = plan.variants(wanted)
    trainings = list(dict.fromkeys(block.training for block in bench.blocks))
    pictured = figures.choose_triplets(rows, trainings, wanted.pictures)
    results = _run_trials(job, bench, trainings, variants)
    _log_runs(job, results)

    frozen = [v for v in variants if v.embedding != plan.CONTROL and not v.trained]
    for block, triplets in pictured.items():
        models = {v: bench.model(Trial(block, v, 0)) for v in frozen or variants[:1]}
        figures.draw_variants(models, triplets, stage.folder / f"{block}.png".replace(" ", "-"))
    weights = pd.concat(
        word_weights(rows[rows[language]], mirror).assign(language=language)
        for language in dict.fromkeys(block.language for block in trainings)
    )
    figures.draw_weights(weights, stage.folder / "word-weights.png")
    tables.save_csv(weights, stage.folder / "word-weights.csv")
    folds = pd.concat({(str(b), str(v)): results[b][v] for b in results for v in results[b]})
    tables.save_csv(
        folds.rename_axis(["set", "variant", "fold"]).reset_index(), stage.folder / "folds.csv"
    )

    mirrored = "mirrored" if mirror else "not mirrored"
    protocol = f"Means of {wanted.folds} folds drawn by {wanted.fold_by}, {mirrored}."
    sizes: dict[str, int] = {name: int(rows[name].sum()) for name in wanted.sets}
    pictures = sorted(file.name for file in stage.folder.glob("*.png"))
    text = report.write_report(results, protocol, sizes, held_out, weights, pictures)
    (stage.folder / "report.md").write_text(text, encoding="utf-8")
    stage.run.log_metrics({f"rows/{name}": size for name, size in sizes.items()})
    for file in stage.folder.iterdir():
        stage.run.log_file(file)


def _run_trials(
    job: Job, bench: Bench, trainings: list[plan.Block], variants: list[plan.Variant]
) -> Results:
    """Run the trials that an earlier attempt did not finish, and return the scores of all."""
    folds = range(job.settings.experiment.folds)
    trials = [Trial(b, variant, fold) for b in trainings for variant in variants for fold in folds]
    bench.results.mkdir(parents=True, exist_ok=True)
    left = [trial for trial in trials if bench.result(trial) is None]
    console.say(f"experiment: {len(left):,} of {len(trials):,} folds to train")
    job.cluster.map(partial(_run_trial, bench), left, "Training folds")
    done = {trial: bench.result(trial) or {} for trial in trials}
    return {
        block: {
            variant: pd.DataFrame(
                done[Trial(block.training, variant, n)][str(block)] for n in folds
            )
            for variant in variants
        }
        for block in bench.blocks
    }


def _run_trial(bench: Bench, trial: Trial) -> None:
    with task_device():
        bench.run(trial)


def _log_runs(job: Job, results: Results) -> None:
    """Log each configuration as a run of the mean scores, with a run below it for each fold."""
    configurations = [(block, variant) for block in results for variant in results[block]]
    with console.progress("Logging runs", len(configurations)) as report:
        for done, (block, variant) in enumerate(configurations):
            report(done)
            scores, name = results[block][variant], f"{variant} on {block}"
            settings = asdict(variant) | asdict(block)
            with job.run(name, settings | {"fold": "mean"}) as run:
                run.log_metrics(scores.mean().to_dict() | scores.std().add_suffix("_std").to_dict())
                for fold, row in scores.iterrows():
                    with job.run(f"{name}, fold {fold}", settings | {"fold": fold}) as below:
                        below.log_metrics(row.to_dict())
