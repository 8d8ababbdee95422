"""Monthly retraining in Airflow 3, with `apache-airflow-providers-apache-spark`."""

from datetime import datetime, timedelta

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG

HOME = "/opt/spatialspark"

with DAG(
    "spatialspark_retrain",
    schedule="0 3 5 * *",
    start_date=datetime(2027, 1, 1),
    catchup=False,
    max_active_runs=1,
):
    SparkSubmitOperator(
        task_id="retrain",
        conn_id="spark_default",
        application=f"{HOME}/jobs/retrain.py",
        application_args=[
            *("--config", f"{HOME}/conf/pipeline.yaml"),
            # A retry keeps its run's date, and so goes on from that run's checkpoints.
            *("--date", "{{ dag_run.run_after | ds }}"),
        ],
        properties_file=f"{HOME}/conf/cpu-cluster.conf",
        archives=f"{HOME}/environment.tar.gz#environment",
        conf={
            "spark.pyspark.python": "./environment/bin/python",
            "spark.pyspark.driver.python": f"{HOME}/.venv/bin/python",
        },
        retries=2,
        retry_delay=timedelta(minutes=5),  # longer than a dead run's lease in a store
    )
