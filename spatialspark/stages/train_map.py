"""The train-map stage: a corpus to a semantic map, by a batch SOM as map-reduce."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np
from scipy import sparse

from spatialspark import console
from spatialspark.config.maps import MapSettings
from spatialspark.corpus.files import Corpus
from spatialspark.runtime import storage
from spatialspark.runtime.exchange import Exchange
from spatialspark.runtime.spark import Cluster, assigned_gpu
from spatialspark.semantic_map import atlas, counts, pictures, ratings
from spatialspark.semantic_map.files import SEMANTIC_MAP
from spatialspark.semantic_map.model import SemanticMap
from spatialspark.som.devices import Cpu, Device
from spatialspark.som.gpu import Gpu
from spatialspark.som.neighbourhood import Neighbourhood
from spatialspark.som.training import Training, check_room, hits, prepare
from spatialspark.stages import map_tasks
from spatialspark.stages.checkpoints import Checkpoints
from spatialspark.stages.earlier_map import EarlierMap
from spatialspark.stages.job import Job, Stage

CURVES = ("quantisation_error", "topographic_error", "dead_cells", "snippets_per_second")


def train_map(job: Job, source: str | Path, out: str | Path, champion: str | None = None) -> None:
    """Train a map, from `map.start_from` if that is set, or else from any `champion`."""
    settings = job.settings.map
    corpus = Corpus.open(storage.locate(source))
    words = corpus.vocabulary["word"].to_pylist()
    check_room(settings, len(words))
    rated = ratings.read_sets(storage.find_files(settings.ratings))
    inputs = {"corpus": (str(corpus.folder), corpus.manifest["digest"])}
    shaping = job.settings.only("seed", "map")

    with job.stage("train-map", SEMANTIC_MAP, storage.locate(out), shaping, inputs) as stage:
        if stage.unchanged:
            return
        origin = settings.start_from or champion
        earlier = EarlierMap.choose(origin, job.settings, corpus) if origin else None
        parent = earlier.manifest if earlier else {}
        stage.facts["digest"] = storage.digest([stage.digest, parent.get("digest")])
        cluster = job.cluster
        device = _device(settings, cluster)
        with _exchange(cluster, stage) as exchange:
            start = earlier.warm_start(exchange, words) if earlier else None
            load = partial(map_tasks.load_block, exchange, len(words))
            rows = cluster.map(load, list(enumerate(corpus.parts)))
            frequencies = corpus.vocabulary["snippets"].to_numpy()
            data = prepare(exchange, rows, frequencies, settings.idf, device)
            training = Training(data, settings, job.settings.seed, cluster.map, start)
            _train(training, stage)
            matrix, most = _extract(training, settings, cluster, stage.folder)

        lineage = parent.get("lineage") or sha256(training.cells.data).hexdigest()[:12]
        result = SemanticMap.from_matrix(words, matrix, settings.final_grid(), lineage, most)
        stage.facts.update(result.write(stage.folder))
        stage.run.set_tags(
            {"lineage": lineage, "started_from": str(origin) if earlier else "noise"}
        )
        if earlier:
            earlier.log_drift(result, stage.run)
        _log_quality(result, rated, stage)
        _log_pictures(result, stage)
        stage.serve_with("pyfunc_map", ["numpy", "pandas", "regex"])


def _device(settings: MapSettings, cluster: Cluster) -> Device:
    if settings.device == "cpu":
        return Cpu()
    gpu = Gpu(partial(assigned_gpu, cluster.is_local))
    cluster.map(gpu.check, range(cluster.slots))
    return gpu


@contextmanager
def _exchange(cluster: Cluster, stage: Stage) -> Iterator[Exchange]:
    mappable = not cluster.is_local or storage.is_local(stage.scratch)
    scratch = stage.scratch if mappable else storage.temporary_folder()
    exchange = Exchange.create(scratch, one_machine=cluster.is_local)
    try:
        yield exchange
        cluster.map(exchange.release, range(cluster.slots))
    finally:
        exchange.release()


def _train(training: Training, stage: Stage) -> None:
    checkpoints = Checkpoints(stage.checkpoints, stage.facts["digest"])
    reports = checkpoints.restore(training)
    for epoch, report in enumerate(reports, 1):
        stage.run.log_metrics(asdict(report), epoch)
    for report in training.epochs():
        reports.append(report)
        checkpoints.save(training, reports)
        stage.run.log_metrics(asdict(report), training.done)
        console.say(
            f"train-map: epoch {training.done} of {len(training.plan)}, {report.cells:,} cells, "
            f"{report.snippets:,} snippets, error {report.quantisation_error:.4f}"
        )
    picture = storage.temporary_folder() / "training.png"
    pictures.draw_curves({name: [getattr(r, name) for r in reports] for name in CURVES}, picture)
    stage.run.log_file(picture)


def _extract(
    training: Training, settings: MapSettings, cluster: Cluster, folder: Path
) -> tuple[sparse.csr_array, int]:
    """Save the last counts; return the fingerprints, and the most cells that one may have."""
    data, grid, cells = training.data, settings.final_grid(), "last-cells"
    data.workspace.put(cells, training.cells)
    totals = hits(training.cells, grid)
    counts.write_statistics(folder, totals, np.sqrt(data.weights))
    if settings.normalise:
        shares = [data.blocks[first :: cluster.slots] for first in range(cluster.slots)]
        count = partial(map_tasks.count_postings, data, cells, grid.size)
        totals = np.sum(cluster.map(count, shares), axis=0)
    most = math.ceil(round(settings.density * grid.size, 6))
    smoothing = Neighbourhood(grid, settings.smoothing)
    extract = partial(map_tasks.extract_shard, data, cells, totals, smoothing, most, folder)
    cluster.map(extract, data.shards)
    return sparse.vstack([map_tasks.extracted(data, grid.size, s) for s in data.shards]), most


def _log_quality(
    result: SemanticMap, rated: dict[str, Sequence[ratings.Rating]], stage: Stage
) -> None:
    for name, pairs in rated.items():
        spearman, coverage = ratings.agreement(result, pairs)
        stage.run.log_metrics({f"coverage/{name}": coverage})
        if spearman is not None:
            stage.run.log_metrics({f"spearman/{name}": spearman})
            console.say(f"train-map: Spearman {spearman:.3f} on {coverage:.0%} of {name}")


def _log_pictures(result: SemanticMap, stage: Stage) -> None:
    folder = storage.temporary_folder()
    # Words from the frequent to the rare.
    shown = dict.fromkeys(result.words[int(len(result) ** power) - 1] for power in (0.5, 0.65, 0.8))
    pictures.draw_fingerprints({word: result[word] for word in shown}, folder / "fingerprints.png")
    (folder / "atlas.html").write_text(atlas.render(result), encoding="utf-8")
    for file in folder.iterdir():
        stage.run.log_file(file)
