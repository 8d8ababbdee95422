"""A semantic map as an MLflow model: texts in, each text's active cells out."""

from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

from spatialspark.errors import UserError
from spatialspark.semantic_map.model import SemanticMap


class SemanticMapModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.words = SemanticMap.load(context.artifacts["model"])

    def predict(self, context: PythonModelContext, model_input: Any, params: Any = None) -> Any:
        """Take a list of texts, or a table with one column or with one named `text`."""
        frame = pd.DataFrame([model_input] if isinstance(model_input, str) else model_input)
        if "text" not in frame and frame.shape[1] != 1:
            raise UserError("Give one column of texts, or name it `text`.")
        texts = frame["text"] if "text" in frame else frame.iloc[:, 0]
        cells = [self.words.embed(text).cells.tolist() for text in texts.fillna("").astype(str)]
        return pd.DataFrame({"cells": cells}, index=frame.index)


set_model(SemanticMapModel())
