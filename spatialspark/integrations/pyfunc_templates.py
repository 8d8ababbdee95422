"""Spatial templates as an MLflow model. MLflow runs this file to load it."""

from typing import Any

import pandas as pd
from mlflow.models import ModelSignature, set_model
from mlflow.pyfunc import PythonModel, PythonModelContext
from mlflow.types.schema import ColSpec, Schema

from spatialspark.relations.schema import OBJECT_BOX, ROLES, SUBJECT_BOX
from spatialspark.templates.model import SpatialTemplates

SIGNATURE = ModelSignature(
    Schema(
        [
            *(ColSpec("string", name) for name in ROLES),
            *(ColSpec("double", name, required=False) for name in SUBJECT_BOX),
            ColSpec("string", "side", required=False),
        ]
    ),
    Schema([*(ColSpec("double", name) for name in OBJECT_BOX), ColSpec("string", "problem")]),
)


class TemplatesModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.templates = SpatialTemplates.load(context.artifacts["model"])

    def predict(
        self,
        context: PythonModelContext,
        model_input: pd.DataFrame,
        params: dict[str, Any] | None = None,
    ) -> pd.DataFrame:
        return self.templates.answer(pd.DataFrame(model_input))


set_model(TemplatesModel())
