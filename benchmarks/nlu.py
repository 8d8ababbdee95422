"""The post's experiment: Rasa's DIET on each kind of features, scored by weighted F1.

RASA is the environment that `make rasa` installs, and nlu_data.py reads TRAIN and TEST. Each result
is an MLflow run, and is kept in FOLDER so that a rerun does only the rest.

Usage: python benchmarks/nlu.py RASA MAP TRAIN TEST FOLDER [--only FEATURES]... [--epochs N]
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
import yaml
from measure import command

from spatialspark import SemanticMap
from spatialspark.runtime import storage, tracking
from spatialspark.semantic_map.files import Lists

HERE = Path(__file__).resolve().parent
# Smaller than Rasa's default, and with one tag for each entity type, to train in minutes on a core.
DIET = {
    "name": "DIETClassifier", "number_of_transformer_layers": 1, "transformer_size": 128,
    "BILOU_flag": False, "batch_size": 64, "learning_rate": 0.003, "constrain_similarities": True,
}  # fmt: skip
COUNTS = [
    {"name": "CountVectorsFeaturizer"},
    {"name": "CountVectorsFeaturizer", "analyzer": "char_wb", "min_ngram": 1, "max_ngram": 4},
]
BERT = {
    "name": "LanguageModelFeaturizer",
    "model_name": "bert",
    "model_weights": "google-bert/bert-base-uncased",
}
ENVIRONMENT = {
    **os.environ,
    "PYTHONPATH": str(HERE.parent),
    "RASA_TELEMETRY_ENABLED": "false",
    "RASA_MAX_CACHE_SIZE": "0",
    **dict.fromkeys(["OMP_NUM_THREADS", "TF_INTER_OP_PARALLELISM_THREADS"], "1"),
    "TF_INTRA_OP_PARALLELISM_THREADS": "1",
}


def featurizer(source: Path, **options: object) -> dict:
    name = "spatialspark.integrations.rasa.SemanticMapFeaturizer"
    return {"name": name, "semantic_map": str(source), **options}


def own_map(folder: Path) -> Path:
    """Train a map on the utterances alone, each under its intent as a title."""
    small = [f"--set={key}" for key in ("corpus.min_words=1", "corpus.min_count=1")]
    command(folder, "spatialspark", "corpus", "train.txt", "--out", "corpus", *small)
    sides = (f"--set=map.{name}=64" for name in ("width", "height"))
    command(folder, "spatialspark", "train-map", "corpus", "--out", "own-map", *sides)
    return folder / "own-map"


def random_map(source: Path, folder: Path) -> Path:
    """Keep each word and its number of cells, but draw the cells at random."""
    words, random = SemanticMap.load(source), np.random.default_rng(0)
    sizes = np.diff(words.cells_by_word.offsets)
    cells = Lists.of([random.choice(words.grid.size, size, replace=False) for size in sizes])
    matrix = cells.matrix(words.grid.size)
    control = SemanticMap.from_matrix(words.words, matrix, words.grid, "random", words.active_cells)
    control.save(folder / "random-map")
    return folder / "random-map"


def score(rasa: Path, pipeline: list[dict], folder: Path) -> dict[str, float]:
    """Train and test in a new folder, since Rasa would score any older model that it found."""
    storage.remove(folder)
    folder.mkdir()
    config = {"recipe": "default.v1", "language": "en", "assistant_id": "nlu", "pipeline": pipeline}
    (folder / "config.yml").write_text(yaml.safe_dump(config))
    log = folder / "log.txt"
    for step in ("train nlu -u ../train.json", "test nlu -u ../test.json --no-plot"):
        with log.open("a") as stream:
            done = subprocess.run(
                [rasa / "bin" / "rasa", *step.split()],
                cwd=folder, env=ENVIRONMENT, stdout=stream, stderr=stream,
            )  # fmt: skip
        if done.returncode:
            sys.exit(log.read_text()[-3000:])
    storage.remove(folder / "models")
    scores = {"training_loss": float(re.findall(r"t_loss=([\d.]+)", log.read_text())[-1])}
    for task, name in [("intents", "intent"), ("entities", "DIETClassifier")]:
        if (report := folder / "results" / f"{name}_report.json").exists():
            scores[task] = json.loads(report.read_text())["weighted avg"]["f1-score"]
    return scores


def main(
    rasa: Path, source: Path, train: Path, test: Path, folder: Path,
    only: Annotated[list[str] | None, typer.Option()] = None,
    epochs: int = 30, utterances: int = 2000, seed: int = 0,
) -> None:  # fmt: skip
    rasa, source, folder = rasa.resolve(), source.resolve(), folder.resolve() / str(utterances)
    if not (folder / "train.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        prepare = [rasa / "bin" / "python", HERE / "nlu_data.py", train, test, str(utterances)]
        subprocess.run([*prepare, folder], env=ENVIRONMENT, check=True)
    features = {
        "counts": lambda: COUNTS,
        "counts-at-default-rate": lambda: COUNTS,
        "map": lambda: [featurizer(source)],
        "map-of-ones": lambda: [featurizer(source, unit_length=False)],
        "counts-and-map": lambda: [*COUNTS, featurizer(source)],
        "own-map": lambda: [featurizer(own_map(folder))],
        "random": lambda: [featurizer(random_map(source, folder))],
        "bert": lambda: [BERT],
    }
    tracker = tracking.Tracker(tracking.choose_server(), "spatialspark-nlu")
    for name in only or features:
        result = folder / f"{name}-{epochs}-{seed}.json"
        if not result.exists():
            diet = {**DIET, "epochs": epochs, "random_seed": seed}
            if name.endswith("default-rate"):  # in case ours is too high for them
                del diet["learning_rate"]
            with tracker.start_run(name) as run:
                given = {"features": name, "map": source, "train": train, "utterances": utterances}
                run.log_settings({**given, "diet": diet})
                pipeline = [{"name": "WhitespaceTokenizer"}, *features[name](), diet]
                scores = score(rasa, pipeline, result.with_suffix(""))
                run.log_metrics(scores)
            result.write_text(json.dumps(scores))
        print(name, {key: round(x, 3) for key, x in json.loads(result.read_text()).items()})
    tracker.flush()


if __name__ == "__main__":
    typer.run(main)
