"""One prediction and a million, through Python, the command and MLflow's `spark_udf`.

Usage: python benchmarks/templates_prediction.py MODEL_URI TABLE
"""

import sys
import tempfile
from pathlib import Path

import mlflow
from measure import command, seconds
from pyspark.sql import SparkSession, functions
from templates_data import read_rows

from spatialspark import SpatialTemplates
from spatialspark.relations.schema import ROLES, SUBJECT_BOX
from spatialspark.runtime import spark
from spatialspark.sources import local_folder

ROWS = 1_000_000


def main(uri: str, table: str) -> None:
    saved = local_folder(uri)
    model, rows = SpatialTemplates.load(saved), read_rows(table)[ROLES + SUBJECT_BOX]
    rows = rows[model.answer(rows)["problem"] == ""].sample(ROWS, replace=True, random_state=0)
    print(f"Python, one row: {1000 * seconds(lambda: model.predict(rows[:1]), 50):.1f} ms")
    print(f"Python, a million: {seconds(lambda: model.predict(rows)):.1f} s", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows.to_csv(folder / "rows.csv", index=False)
        rows.to_parquet(folder / "rows.parquet", index=False, row_group_size=2**15)
        one = command(folder, "spatialspark", "predict", saved, *rows[ROLES].iloc[0])
        many = command(folder, "spatialspark", "predict", saved, "--table", "rows.csv")
        print(f"Command, one row: {one.seconds:.1f} s; a million: {many.seconds:.1f} s", flush=True)

        with spark.connect(None, {}) as cluster:
            session = SparkSession(cluster.context)
            predict = mlflow.pyfunc.spark_udf(session, uri)
            frame = session.read.parquet(str(folder / "rows.parquet"))
            answers = frame.select(predict(functions.struct(*frame.columns)).alias("box"))
            taken = seconds(lambda: answers.write.parquet(str(folder / "answers")))
            assert (
                session.read.parquet(str(folder / "answers")).where("box.object_w >= 0").count()
                == ROWS
            )
            print(f"spark_udf on {cluster.slots} cores, a million: {taken:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
