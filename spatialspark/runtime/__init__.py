"""Spark, storage, MLflow, Horovod and Petastorm, each touched in one place."""
