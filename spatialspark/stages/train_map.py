"""The train-map stage: a corpus to a semantic map, by a batch SOM as map-reduce."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np
from scipy import sparse

from spatialspark import console
from spatialspark.config import Settings
from spatialspark.config.maps import MapSettings
from spatialspark.corpus.files import Corpus
from spatialspark.errors import UserError
from spatialspark.manifest import local_folder
from spatialspark.runtime import storage
from spatialspark.runtime.exchange import Exchange
from spatialspark.runtime.spark import Cluster, assigned_gpu
from spatialspark.semantic_map import counts, pictures, ratings
from spatialspark.semantic_map.files import SEMANTIC_MAP
from spatialspark.semantic_map.model import SemanticMap
from spatialspark.som.devices import Cpu, Device
from spatialspark.som.gpu import Gpu
from spatialspark.som.neighbourhood import Neighbourhood
from spatialspark.som.recipe import Recipe
from spatialspark.som.training import Training, check_room, hits, prepare
from spatialspark.som.warm_start import WarmStart
from spatialspark.stages import map_tasks
from spatialspark.stages.checkpoints import Checkpoints
from spatialspark.stages.job import Job, Stage

CURVES = ("quantisation_error", "topographic_error", "dead_cells", "snippets_per_second")
FREQUENT_WORDS = 1000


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
        earlier = _starting_point(origin, job.settings, corpus) if origin else None
        parent = SEMANTIC_MAP.read(earlier) if earlier else {}
        stage.facts["digest"] = storage.digest([stage.digest, parent.get("digest")])
        cluster = job.cluster
        device = _device(settings, cluster)
        with _exchange(cluster, stage) as exchange:
            start = _warm_start(exchange, earlier, words) if earlier else None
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
            _log_drift(SemanticMap.load(earlier), result, stage)
        _log_quality(result, rated, stage)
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


def _starting_point(origin: str, settings: Settings, corpus: Corpus) -> Path | None:
    """Return the folder of the map to start from, unless it is a champion of another kind."""
    folder = local_folder(origin)
    earlier = SemanticMap.load(folder)
    if settings.map.start_from:
        if earlier.grid != settings.map.final_grid():
            raise UserError(f"map.start_from has another grid than the settings: {earlier.grid}.")
        return folder
    was, now = SEMANTIC_MAP.read(folder)["settings"], settings.only("seed", "map")
    recipe = [field.name for field in fields(Recipe) if field.name != "device"]
    changed = [f"map.{name}" for name in recipe if was["map"][name] != now["map"][name]]
    changed += ["seed"] * (was["seed"] != now["seed"])
    known = [word in earlier for word in corpus.vocabulary["word"].to_pylist()]
    if np.average(known, weights=corpus.vocabulary["snippets"].to_numpy()) < 0.5:
        changed.append("most of the words")
    if changed:
        console.say(f"train-map: not starting from the champion, as {', '.join(changed)} changed")
    return None if changed else folder


def _warm_start(exchange: Exchange, folder: Path, words: list[str]) -> WarmStart:
    earlier = SemanticMap.load(folder)
    numbers = {word: number for number, word in enumerate(words)}
    renumbered = np.array([numbers.get(word, -1) for word in earlier.words])
    parts = counts.read_counts(folder, earlier.grid.size)
    renamed = ((renumbered[run], part) for run, part in parts)
    return WarmStart.store(exchange, renamed, counts.read_hits(folder))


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


def _log_drift(earlier: SemanticMap, result: SemanticMap, stage: Stage) -> None:
    shared = [word for word in earlier.words[:FREQUENT_WORDS] if word in result]
    if shared:
        kept = np.mean(
            [earlier[word].overlap(result[word]) / len(earlier[word]) for word in shared]
        )
        stage.run.log_metrics({"drift": float(1 - kept)})
        console.say(
            f"train-map: the {len(shared):,} most frequent words kept {kept:.0%} of their cells"
        )


def _log_quality(
    result: SemanticMap, rated: dict[str, Sequence[ratings.Rating]], stage: Stage
) -> None:
    for name, pairs in rated.items():
        spearman, coverage = ratings.agreement(result, pairs)
        stage.run.log_metrics({f"coverage/{name}": coverage})
        if spearman is not None:
            stage.run.log_metrics({f"spearman/{name}": spearman})
            console.say(f"train-map: Spearman {spearman:.3f} on {coverage:.0%} of {name}")
    # Words from the frequent to the rare.
    shown = dict.fromkeys(result.words[int(len(result) ** power) - 1] for power in (0.5, 0.65, 0.8))
    picture = storage.temporary_folder() / "fingerprints.png"
    pictures.draw_fingerprints({word: result[word] for word in shown}, picture)
    stage.run.log_file(picture)
