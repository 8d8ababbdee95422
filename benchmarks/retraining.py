"""A cold run on nine tenths of some text, then the same again, then a run on all of it.

Usage: python benchmarks/retraining.py TEXT_FOLDER RATINGS
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import submit

from spatialspark.runtime.inputs import find_files


def main(text: str, ratings: Path, scratch: Path) -> None:
    files = [str(file) for file in find_files([text])]
    old = [file for number, file in enumerate(files) if number % 10]
    for label, inputs in [
        ("Cold, on nine tenths", old),
        ("Nothing changed", old),
        ("A tenth new, from the champion", files),
    ]:
        settings = {
            "corpus": {"inputs": inputs},
            "map": {"ratings": str(ratings)},
        }
        (scratch / "settings.yaml").write_text(json.dumps(settings))
        (scratch / "log.txt").unlink(missing_ok=True)
        cost = submit(scratch, "retrain", "--config", "settings.yaml")
        print(f"{label}: {cost.seconds:.0f} s")
        for line in (scratch / "log.txt").read_text().splitlines():
            if (
                line.startswith(("corpus:", "train-map:", "spatialspark-map"))
                and "epoch" not in line
            ):
                print(f"  {line}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(folder))
