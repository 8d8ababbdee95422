"""A semantic map as a scikit-learn transformer."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from spatialspark.errors import UserError
from spatialspark.semantic_map.features import Pooling, check_pooling, text_features
from spatialspark.semantic_map.model import SemanticMap


class SemanticMapVectorizer(TransformerMixin, BaseEstimator):
    """Turns texts into a sparse (texts, cells) matrix, where `CountVectorizer` would stand.

    `fit` only opens the `semantic_map`, which a pickle of the fitted transformer then holds.
    """

    def __init__(self, semantic_map: str | Path | SemanticMap, pooling: Pooling = "merge") -> None:
        self.semantic_map, self.pooling = semantic_map, pooling

    def fit(self, X: object = None, y: object = None) -> Self:
        check_pooling(self.pooling)
        source = self.semantic_map
        self.map_ = source if isinstance(source, SemanticMap) else SemanticMap.load(source)
        return self

    def transform(self, X: Iterable[str | None]) -> csr_array:
        check_is_fitted(self)
        # Iterating over a string or a table would give letters or column names.
        if isinstance(X, str) or getattr(X, "ndim", 1) != 1:
            raise UserError("Give a list or one column of texts.")
        texts = pd.Series(list(X), dtype=object).fillna("")
        return text_features(self.map_, texts, self.pooling)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"cell{cell}" for cell in range(self.map_.grid.size)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
