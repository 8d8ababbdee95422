"""Fingerprinting short texts through each interface, on one core.

The texts are the lines of TEXTS, repeated up to COUNT. Nothing caches a text's answer.

Usage: python benchmarks/map_interfaces.py MODEL_URI TEXTS COUNT [INTERFACE...]
"""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import pandas as pd
import psutil
import requests
from measure import BIN, ENVIRONMENT, seconds
from pyspark.sql import SparkSession

from spatialspark import SemanticMap, SemanticMapModel, SemanticMapVectorizer
from spatialspark.runtime import spark
from spatialspark.sources import local_folder

WARM_UP, REQUEST = 1000, 1000


@contextmanager
def served(uri: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    serve = f"models serve --env-manager local --host 127.0.0.1 --port {port} --model-uri {uri}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = psutil.Popen([BIN / "mlflow", *serve.split()], env=ENVIRONMENT, **quiet)
    try:
        while server.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/invocations"
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()


def main(uri: str, texts: list[str], scratch: Path, only: list[str]) -> None:
    folder = local_folder(uri)
    words = SemanticMap.load(folder)

    import mlflow  # after loading the map has turned its telemetry off

    def report(name: str, work: Callable[[list[str]], object]) -> None:
        if only and name not in only:
            return
        few = seconds(lambda: work(texts[:WARM_UP]), 2)
        many = seconds(lambda: work(texts))
        print(f"{name}: a thousand in {few:.2f} s, {len(texts):,} in {many:.1f} s", flush=True)

    def by_command(own: list[str]) -> None:
        (scratch / "texts").write_text("\n".join(own), encoding="utf-8")
        command = [BIN / "spatialspark", "fingerprint", folder, "--texts", scratch / "texts"]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    def by_request(own: list[str]) -> None:
        for first in range(0, len(own), REQUEST):
            body = {"inputs": own[first : first + REQUEST]}
            requests.post(url, json=body, timeout=60).raise_for_status()

    def on_spark(transform: Callable) -> Callable[[list[str]], None]:
        def work(own: list[str]) -> None:
            frame = session.createDataFrame(pd.DataFrame({"text": own}))
            transform(frame).write.format("noop").mode("overwrite").save()

        return work

    report("Python", words.encode)
    report("Command", by_command)
    report("scikit-learn", SemanticMapVectorizer(words).fit().transform)
    report("MLflow model", mlflow.pyfunc.load_model(uri).predict)
    with served(uri) as url:
        report("mlflow models serve", by_request)
    with spark.connect("local[1]", {}) as cluster:
        session = SparkSession(cluster.context)
        udf = mlflow.pyfunc.spark_udf(session, uri)
        report("spark_udf", on_spark(lambda frame: frame.select(udf("text"))))
        report("Spark ML", on_spark(SemanticMapModel(words).transform))


if __name__ == "__main__":
    lines = Path(sys.argv[2]).read_text(encoding="utf-8").splitlines()
    repeated = list(islice(cycle(lines), int(sys.argv[3])))
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], repeated, Path(folder), sys.argv[4:])
