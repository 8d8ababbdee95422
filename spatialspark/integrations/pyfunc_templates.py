"""Spatial templates as an MLflow model. MLflow runs this file to load it."""

from typing import Any

import mlflow
import pandas as pd
from mlflow.pyfunc import PythonModel, PythonModelContext

from spatialspark.templates.model import SpatialTemplates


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


mlflow.models.set_model(TemplatesModel())
