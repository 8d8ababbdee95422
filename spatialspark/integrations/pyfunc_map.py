"""A semantic map as an MLflow model: texts in, each text's active cells out."""

import numpy as np
import pandas as pd
from mlflow.models import ModelSignature, set_model
from mlflow.pyfunc import PythonModel, PythonModelContext
from mlflow.types.schema import Array, ColSpec, DataType, Schema

from spatialspark.semantic_map.model import SemanticMap

# With two columns, `spark_udf` returns a struct. It cannot return one column of uneven lists.
SIGNATURE = ModelSignature(
    Schema([ColSpec("string")]),
    Schema([ColSpec(Array(DataType.integer), "cells"), ColSpec("long", "size")]),
)


class SemanticMapModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.words = SemanticMap.load(context.artifacts["model"])

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: object = None
    ) -> pd.DataFrame:
        frame = pd.DataFrame(model_input)
        # Lists that share one object for each cell take a quarter of the memory.
        numbers = np.arange(self.words.grid.size).astype(object)
        texts = frame.iloc[:, 0].fillna("")
        cells = [numbers[self.words.embed(text).cells].tolist() for text in texts]
        return pd.DataFrame({"cells": cells, "size": list(map(len, cells))}, index=frame.index)


set_model(SemanticMapModel())
