"""Prepare one data set for nlu.py. It runs in Rasa's environment, to use Rasa's own reader.

TRAIN and TEST are in any of Rasa's formats, perhaps gzipped, or are folders of token labels as
SNIPS has them.

Usage: python benchmarks/nlu_data.py TRAIN TEST UTTERANCES FOLDER
"""

import gzip
import random
import sys
from pathlib import Path

from rasa.shared.data import get_data_files, is_nlu_file
from rasa.shared.importers.utils import training_data_from_paths
from rasa.shared.nlu.training_data.message import Message
from rasa.shared.nlu.training_data.training_data import TrainingData


def from_token_labels(text: str, tags: str, intent: str) -> Message:
    entities, start = [], 0
    for word, tag in zip(text.split(), tags.split(), strict=True):
        if tag.startswith("B-"):
            entities.append({"start": start, "entity": tag[2:]})
        if tag != "O":
            entities[-1]["end"] = start + len(word)
        start += len(word) + 1
    text = " ".join(text.split())
    entities = [{**own, "value": text[own["start"] : own["end"]]} for own in entities]
    return Message.build(text, intent.strip(), entities)


def read(source: Path, folder: Path) -> list[Message]:
    if (source / "seq.in").exists():
        columns = ((source / name).read_text("utf-8") for name in ("seq.in", "seq.out", "label"))
        return list(map(from_token_labels, *map(str.splitlines, columns), strict=True))
    if source.suffix == ".gz":
        packed, source = source, folder / f"whole-{source.stem}"
        source.write_bytes(gzip.decompress(packed.read_bytes()))
    files = get_data_files([str(source)], is_nlu_file)
    return training_data_from_paths(files, "en").intent_examples


def main(train: Path, test: Path, utterances: int, folder: Path) -> None:
    pool = read(train, folder)
    chosen = random.Random(0).sample(pool, min(utterances, len(pool)))
    for name, messages in [("train", chosen), ("test", read(test, folder))]:
        (folder / f"{name}.json").write_text(TrainingData(messages).nlu_as_json(), "utf-8")
    titled = (f"= {own.get('intent')} =\n{own.get('text')}\n" for own in chosen)
    (folder / "train.txt").write_text("".join(titled), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))
