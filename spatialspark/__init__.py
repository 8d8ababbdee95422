"""Semantic maps from text and spatial templates from annotated images, as Spark batch jobs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spatialspark.errors import UserError

if TYPE_CHECKING:
    from spatialspark.documents.model import Documents
    from spatialspark.integrations.sklearn import SemanticMapVectorizer
    from spatialspark.integrations.spark_ml import SemanticMapEstimator, SemanticMapModel
    from spatialspark.semantic_map.fingerprint import Fingerprint
    from spatialspark.semantic_map.model import SemanticMap
    from spatialspark.som.estimator import SelfOrganizingMap
    from spatialspark.stages.pipeline import run
    from spatialspark.templates.model import SpatialTemplates

__version__ = "0.1.0"
__all__ = [
    "Documents",
    "Fingerprint",
    "SelfOrganizingMap",
    "SemanticMap",
    "SemanticMapEstimator",
    "SemanticMapModel",
    "SemanticMapVectorizer",
    "SpatialTemplates",
    "UserError",
    "run",
]

# Imported on first use, so that each name costs only its own dependencies.
_MODULES = {
    "Documents": "documents.model",
    "Fingerprint": "semantic_map.fingerprint",
    "SelfOrganizingMap": "som.estimator",
    "SemanticMap": "semantic_map.model",
    "SemanticMapEstimator": "integrations.spark_ml",
    "SemanticMapModel": "integrations.spark_ml",
    "SemanticMapVectorizer": "integrations.sklearn",
    "SpatialTemplates": "templates.model",
    "run": "stages.pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
