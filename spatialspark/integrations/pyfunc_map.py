"""A semantic map as an MLflow model: texts in, each text's active cells out."""

import pandas as pd
from mlflow.models import ModelSignature, set_model
from mlflow.pyfunc import PythonModel, PythonModelContext
from mlflow.types.schema import Array, ColSpec, DataType, Schema

from spatialspark.semantic_map.model import SemanticMap

SIGNATURE = ModelSignature(
    Schema([ColSpec("string")]), Schema([ColSpec(Array(DataType.integer), "cells")])
)


class SemanticMapModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.words = SemanticMap.load(context.artifacts["model"])

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: object = None
    ) -> pd.DataFrame:
        frame = pd.DataFrame(model_input)
        cells = [self.words.embed(text).cells.tolist() for text in frame.iloc[:, 0].fillna("")]
        return pd.DataFrame({"cells": cells}, index=frame.index)


set_model(SemanticMapModel())
