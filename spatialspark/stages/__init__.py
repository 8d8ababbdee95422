"""The stages: each reads its inputs, drives the work on Spark, publishes and logs."""
