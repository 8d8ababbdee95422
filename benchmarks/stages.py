"""Each stage as a whole process, with its default settings, as a command or by spark-submit.

Usage: python benchmarks/stages.py command|spark-submit TEXT TABLE
"""

import sys
import tempfile
from pathlib import Path

from measure import JOBS, command, submit

BLOG = JOBS.parent / "conf" / "blog.yaml"


def main(interface: str, text: Path, table: Path, scratch: Path) -> None:
    for name, job, out, *arguments in [
        ("relations", "build_relations", "relations", table),
        ("train-templates", "train_templates", "model", "relations"),
        ("score", "score", "audit", "model", "relations"),
        ("corpus", "build_corpus", "corpus", text),
        ("train-map", "train_map", "map", "corpus"),
        ("train-map", "train_map", "blog-map", "corpus", "--config", BLOG),
    ]:
        if interface == "command":
            cost = command(scratch, "spatialspark", name, *arguments, "--out", out)
        else:
            cost = submit(scratch, job, *arguments, "--out", out)
        print(f"{name} to {out}: {cost.seconds:.0f} s, {cost.gigabytes:.1f} GB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve(), Path(folder))
