"""Kill train-map's driver or an executor at seeded random moments, and compare the maps.

Usage: python benchmarks/faults.py CORPUS [TRIALS]
"""

import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from measure import BIN, ENVIRONMENT, JOBS

EPOCHS = 8


def start(corpus: Path, out: Path, master: str) -> psutil.Popen:
    """Start the job, and return once its first epoch is reported or it has ended."""
    arguments = [
        corpus,
        "--out",
        out,
        "--set=map.width=48",
        "--set=map.height=48",
        f"--set=map.epochs={EPOCHS}",
    ]
    process = psutil.Popen(
        [BIN / "spark-submit", "--master", master, JOBS / "train_map.py", *arguments],
        cwd=out.parent, env=ENVIRONMENT, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )  # fmt: skip
    process.first = next((line for line in process.stdout if line.startswith("train-map")), "")
    return process


def finish(process: psutil.Popen, out: Path) -> dict[Path, bytes]:
    output = process.communicate()[0]
    if process.returncode:
        sys.exit(output)
    return {file.relative_to(out): file.read_bytes() for file in out.rglob("*") if file.is_file()}


def kill(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def main(corpus: Path, trials: int, scratch: Path) -> None:
    undisturbed = scratch / "undisturbed"
    expected, same = finish(start(corpus, undisturbed, "local[2]"), undisturbed), 0

    for trial in range(trials):
        out, chance, driver = scratch / f"trial-{trial}", random.Random(trial), trial % 2 == 0
        epoch, delay = chance.randint(1, EPOCHS), chance.uniform(0, 1)
        process = start(corpus, out, "local[2]" if driver else "local-cluster[2,1,1024]")
        if epoch > 1:
            next(line for line in process.stdout if f"epoch {epoch} of" in line)
        living = [p for p in process.children() if p.status() != psutil.STATUS_ZOMBIE]
        executors = [p for p in living if "ExecutorBackend" in " ".join(p.cmdline())]
        time.sleep(delay)
        kill(process if driver else chance.choice(executors))
        if driver:
            process.communicate()
            process = start(corpus, out, "local[2]")
        equal = finish(process, out) == expected
        same += equal
        victim = f"driver ({process.first.strip()})" if driver else "executor"
        print(
            f"{delay:.2f} s after epoch {epoch}, {victim}: {'same' if equal else 'DIFFERENT'}",
            flush=True,
        )
    print(f"{same} of {trials} maps are the same, byte for byte")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 20, Path(folder))
