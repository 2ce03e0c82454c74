"""What the models with a layer of filters on whitened rows share."""

import numpy as np

from ._arguments import Array
from ._base import FittedArray
from ._transformer import Transformer
from ._unnormalized import UnnormalizedModel


class FilterModel(Transformer, UnnormalizedModel):
    """``transform(X)`` is ``(X - mean_) @ components_.T``."""

    components_ = FittedArray("filters")
    mixing_ = FittedArray("basis", transposed=True)

    def _input_array(self, name: str, without_whitening: Array) -> Array:
        return self._model.get(name) if name in self._model.array_names() else without_whitening

    @property
    def mean_(self) -> Array:
        return self._input_array("mean", np.zeros(self._fitted_model().size("n_features")))

    @property
    def whitening_(self) -> Array:
        return self._input_array("whitening", np.eye(self._fitted_model().size("n_features")))
