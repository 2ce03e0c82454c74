"""Models that map rows to outputs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array

from ._arguments import Array
from ._base import BaseModel
from ._compressed import SPARSE_FORMATS
from ._data import Data, is_plain, masked_as_nan
from ._library import Int, Pointer, function, result_of
from ._model import Model, row_function

_width = function("transform_width", Pointer, Pointer)
_transform = row_function("transform")
_transform_f32 = row_function("transform_f32")
_inverse_transform = row_function("inverse_transform")
_inverse_transform_f32 = row_function("inverse_transform_f32")


def transform_with(model: Model, data: Data, n_outputs: int) -> Array:
    declared = _transform_f32 if data.is_float32 else _transform
    return model.apply(declared, data, n_outputs, dtype=data.dtype)


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseModel):
    """Adds ``transform``, ``fit_transform`` and ``get_feature_names_out``."""

    @property
    def _n_features_out(self) -> int:
        return int(result_of(_width, Int, self._fitted_model()))

    def transform(self, X: ArrayLike) -> Array:
        """The model's outputs for each row of ``X``, in the precision of ``X``."""
        data = self._fitted_data(X)
        return transform_with(self._model, data, self._n_features_out)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class InvertibleTransformer(Transformer):
    """Adds ``inverse_transform``."""

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The rows, in the coordinates of the data, that have the outputs ``X``."""
        model = self._fitted_model()
        outputs: Any = X
        if not is_plain(X):
            outputs = check_array(
                masked_as_nan(X),
                accept_sparse=SPARSE_FORMATS,
                dtype=[np.float64, np.float32],
                ensure_all_finite=False,
            )
        data = Data(outputs)
        declared = _inverse_transform_f32 if data.is_float32 else _inverse_transform
        return model.apply(declared, data, self.n_features_in_, dtype=data.dtype)
