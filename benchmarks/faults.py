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


def start(corpus: Path, out: Path, master: str) -> psutil.Popen:
    """Start the job, and return once its first epoch is reported or it has ended."""
    arguments = [corpus, "--out", out, "--set=map.width=48", "--set=map.height=48"]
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
    process = start(corpus, scratch / "undisturbed", "local[2]")
    began = time.monotonic()
    next(line for line in process.stdout if "wrote" in line)
    span = time.monotonic() - began
    expected, same = finish(process, scratch / "undisturbed"), 0

    for trial in range(trials):
        out, delay = scratch / f"trial-{trial}", random.Random(trial).uniform(0, span)
        driver = trial % 2 == 0
        process = start(corpus, out, "local[2]" if driver else "local-cluster[2,1,1024]")
        family = [] if driver else process.children()
        executors = [p for p in family if "ExecutorBackend" in " ".join(p.cmdline())]
        time.sleep(delay)
        kill(process if driver else random.Random(trial).choice(executors))
        if driver:
            process.communicate()
            process = start(corpus, out, "local[2]")
        equal = finish(process, out) == expected
        same += equal
        victim = f"driver ({process.first.strip()})" if driver else "executor"
        print(f"{delay:4.1f} s, {victim}: {'same' if equal else 'DIFFERENT'}", flush=True)
    print(f"{same} of {trials} maps are the same, byte for byte")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 20, Path(folder))
