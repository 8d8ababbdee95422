"""Registering a model, and making it the champion only if it is no worse."""

import math
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from spatialspark import console
from spatialspark.errors import UserError
from spatialspark.manifest import peek
from spatialspark.runtime import storage
from spatialspark.runtime.registry import Registered
from spatialspark.semantic_map import ratings
from spatialspark.semantic_map.model import SemanticMap
from spatialspark.stages.job import Job

type Scorer = Callable[[str | Path], float | None]  # higher is better; None if it cannot be scored


def registered(job: Job, kind: str) -> Registered:
    return Registered(job.tracker, f"{job.settings.registry.name}-{kind}")


def promote(job: Job, kind: str, folder: Path, metric: str, score: Scorer) -> None:
    """Score the model in `folder` and the champion now, on the same data, and decide."""
    models, tolerance = registered(job, kind), job.settings.registry.tolerance
    digest = (peek(folder) or {})["digest"]
    if decision := models.decision(digest):
        console.say(f"{models.name}: registered before, and {decision}")
        return
    with job.run(f"promote {kind}", {"metric": metric, "tolerance": tolerance}) as run:
        champion = models.champion()
        scores = {"candidate": score(folder), "champion": score(champion) if champion else None}
        known = {name: s for name, s in scores.items() if s is not None and math.isfinite(s)}
        if not champion:
            promoted, reason = True, "there was no champion"
        elif "candidate" not in known:
            promoted, reason = False, f"its {metric} cannot be scored"
        elif "champion" not in known:
            promoted, reason = True, f"the champion's {metric} cannot be scored"
        else:
            promoted = known["candidate"] >= known["champion"] - tolerance
            reason = (
                f"its {metric} is {known['candidate']:.4f} and the champion's "
                f"{known['champion']:.4f}, with a tolerance of {tolerance}"
            )
        decision = f"{'promoted' if promoted else 'not promoted'}: {reason}"
        run.log_metrics({**known, "promoted": promoted})
        run.set_tags({"decision": decision})
        models.add(digest, promoted, decision)
        console.say(f"{models.name}: {decision}")


def map_scorer(job: Job) -> tuple[str, Scorer]:
    """Score by agreement with people's ratings, which no map trains on."""
    metric = job.settings.registry.map_metric
    sets = ratings.read_sets(storage.find_files(job.settings.map.ratings))
    if metric != "similarity" and metric not in sets:
        raise UserError(f"registry.map_metric must be one of similarity, {', '.join(sets)}.")

    def score(source: str | Path) -> float | None:
        words = SemanticMap.load(source)
        chosen = sets.values() if metric == "similarity" else [sets[metric]]
        # Every pair counts, or a map could win by not knowing the hard words.
        found = [ratings.agreement(words, pairs, skip_unknown=False).spearman for pairs in chosen]
        return None if found == [None] * len(found) else fmean(value or 0 for value in found)

    return metric, score


def templates_scorer(job: Job, model: str, relations: Path) -> tuple[str, Scorer]:
    """Score on the images that are held out from every model."""
    from spatialspark.stages import train_templates
    from spatialspark.templates.model import SpatialTemplates

    # PIX draws no box, so it has no other metric.
    metric = "px_acc" if model == "pix" else job.settings.registry.templates_metric

    def score(source: str | Path) -> float | None:
        return train_templates.score(SpatialTemplates.load(source), relations).get(metric)

    return metric, score
