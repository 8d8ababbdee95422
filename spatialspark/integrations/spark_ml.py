"""Semantic maps as the stages of a Spark ML `Pipeline`."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import Broadcast, SparkContext, TaskContext, keyword_only
from pyspark.ml import Estimator, Model
from pyspark.ml.linalg import VectorUDT
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasInputCol, HasOutputCol
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
)
from pyspark.sql import DataFrame
from pyspark.sql.functions import arrow_udf
from pyspark.sql.types import StringType

from spatialspark.corpus.files import write_table
from spatialspark.errors import UserError
from spatialspark.runtime import publishing, storage
from spatialspark.semantic_map.features import check_pooling, text_features
from spatialspark.semantic_map.files import Lists
from spatialspark.semantic_map.model import SemanticMap
from spatialspark.som.grid import Grid

FORMAT = 1


class _Columns(HasInputCol, HasOutputCol, DefaultParamsReadable, DefaultParamsWritable):
    pooling: Param[Any] = Param(
        Params._dummy(), "pooling", "merge, sum or mean", TypeConverters.toString
    )

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(inputCol="text", outputCol="fingerprint", pooling="merge")

    def _check(self, dataset: DataFrame) -> None:
        check_pooling(self.getOrDefault(self.pooling))
        kind = dataset.select(self.getInputCol()).schema[0].dataType
        if not isinstance(kind, StringType):
            raise UserError(f"{self.getInputCol()} holds {kind.simpleString()}, not text.")


class SemanticMapEstimator(Estimator, _Columns):
    """Trains a map on a column of texts, by the `corpus` and `train-map` stages."""

    settings: Param[list[str]] = Param(
        Params._dummy(), "settings", "each as key=value", TypeConverters.toListString
    )
    scratch: Param[str] = Param(
        Params._dummy(), "scratch", "a folder that every machine reaches", TypeConverters.toString
    )

    @keyword_only
    def __init__(
        self, *, inputCol: str = "text", outputCol: str = "fingerprint", pooling: str = "merge",
        settings: list[str] | None = None, scratch: str | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        self._setDefault(settings=[], scratch="")
        given = vars(self)["_input_kwargs"]
        self._set(**{key: value for key, value in given.items() if value is not None})

    def _fit(self, dataset: DataFrame) -> SemanticMapModel:
        # Executors import this module, and need no MLflow.
        from spatialspark.config import load_settings
        from spatialspark.stages import corpus, train_map
        from spatialspark.stages.job import Job
        from spatialspark.stages.runner import run_stage

        self._check(dataset)
        settings = load_settings(None, self.getOrDefault(self.settings), ["corpus.min_words=1"])
        scratch = self.getOrDefault(self.scratch)
        with Job(settings) as job:
            if not scratch and not job.cluster.is_local:
                raise UserError("On a cluster, set scratch to a folder that every machine reaches.")
            parent = storage.locate(scratch or storage.temporary_folder())
            with publishing.temporary(parent / "fit") as folder:
                texts = dataset.select(self.getInputCol()).toDF("text").dropna()
                written = texts.mapInArrow(partial(_write_texts, folder / "texts"), "file string")
                if not (files := sorted(row.file for row in written.collect())):
                    raise UserError(f"{self.getInputCol()} holds no text to train on.")
                run_stage(job, corpus.declare(settings, files, folder / "corpus"))
                run_stage(job, train_map.declare(settings, folder / "corpus", folder / "map"))
                words = SemanticMap.load(folder / "map")
        return self._copyValues(SemanticMapModel(words))


class SemanticMapModel(Model, _Columns):
    """Adds each text's fingerprint as a sparse vector. `words` is a map, or where to load one."""

    def __init__(self, words: SemanticMap | str | Path, **columns: str) -> None:
        super().__init__()
        self.words = words if isinstance(words, SemanticMap) else SemanticMap.load(words)
        self._set(**columns)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        self._check(dataset)
        shared, pooling = self._shared, self.getOrDefault(self.pooling)

        def fingerprint(texts: pa.Array) -> pa.Array:
            return _vectors(text_features(shared.value, texts.fill_null("").to_pylist(), pooling))

        udf = arrow_udf(fingerprint, VectorUDT())  # type: ignore[call-overload]
        column = udf(self.getInputCol())
        size = {"ml_attr": {"num_attrs": self.words.grid.size}}  # saves later stages a pass
        return dataset.withColumn(self.getOutputCol(), column.alias("cells", metadata=size))

    @cached_property
    def _shared(self) -> Broadcast:
        return SparkContext.getOrCreate().broadcast(self.words)

    def write(self) -> _Writer:
        return _Writer(self)

    @classmethod
    def read(cls) -> _Reader:
        return _Reader(cls)


class _Writer(DefaultParamsWriter):
    """Writes through Spark, so that a model saves wherever the rest of its pipeline does."""

    def saveImpl(self, path: str) -> None:
        words = self.instance.words  # type: ignore[attr-defined]
        facts = {
            "format": FORMAT,
            "grid": asdict(words.grid),
            "lineage": words.lineage,
            "active_cells": words.active_cells,
        }
        self.saveMetadata(self.instance, path, self.sparkSession, {"semanticMap": facts})
        offsets, items = words.cells_by_word
        cells = pa.ListArray.from_arrays(offsets.astype(np.int32), items.astype(np.int32))
        table = pa.table({"row": np.arange(len(words)), "word": words.words, "cells": cells})
        self.sparkSession.createDataFrame(table).write.parquet(os.path.join(path, "data"))


class _Reader(DefaultParamsReader):
    def load(self, path: str) -> SemanticMapModel:
        metadata = self.loadMetadata(path, self.sparkSession)
        facts = metadata["semanticMap"]
        if facts["format"] > FORMAT:
            raise UserError(f"{path} is in a newer format. Upgrade spatialspark.")
        table = self.sparkSession.read.parquet(os.path.join(path, "data")).toArrow().sort_by("row")
        lists, grid = table["cells"].combine_chunks(), Grid(**facts["grid"])
        matrix = Lists(lists.offsets.to_numpy(), lists.flatten().to_numpy()).matrix(grid.size)
        words = table["word"].to_pylist()
        model = SemanticMapModel(
            SemanticMap.from_matrix(words, matrix, grid, facts["lineage"], facts["active_cells"])
        )
        model._resetUid(metadata["uid"])
        self.getAndSetParams(model, metadata)
        return model


def _write_texts(folder: Path, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Write a partition's texts under a name that a retried task would use again."""
    task, found = TaskContext.get(), list(batches)
    assert task is not None
    if found:
        file = folder / f"{task.partitionId():06}.parquet"
        write_table(pa.Table.from_batches(found), file, row_group_size=2**14)
        yield pa.record_batch({"file": [str(file)]})


def _vectors(rows: Any) -> pa.StructArray:
    """Return a CSR matrix's rows in the layout of Spark's sparse vectors."""
    rows.sort_indices()
    count, offsets = rows.shape[0], rows.indptr.astype(np.int32)
    fields = {
        "type": np.zeros(count, np.int8),
        "size": np.full(count, rows.shape[1], np.int32),
        "indices": pa.ListArray.from_arrays(offsets, rows.indices.astype(np.int32, copy=False)),
        "values": pa.ListArray.from_arrays(offsets, rows.data.astype(np.float64)),
    }
    return pa.StructArray.from_arrays(list(fields.values()), list(fields))
