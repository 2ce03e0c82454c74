"""What the models with a layer of filters on whitened rows share."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from ._arguments import Array
from ._attributes import FittedArray
from ._base import BaseModel
from ._transformer import Transformer
from ._unnormalized import UnnormalizedModel

_INTERNAL_ARRAYS = "axes", "variances", "dewhitening", "whitened_filters"


class _InputArray(FittedArray):
    """An array of the whitening; ``neutral(n_features)`` in a model that does not whiten."""

    def __init__(self, name: str, neutral: Callable[[int], Array]) -> None:
        super().__init__(name)
        self.neutral = neutral

    def __get__(self, owner: BaseModel | None, _type: type | None = None) -> Array:
        if owner is None or self.name in owner._fitted_model().array_names():
            return super().__get__(owner)
        values = self.neutral(owner._model.size("n_features"))
        values.flags.writeable = False
        return values


class FilterModel(Transformer, UnnormalizedModel):
    """``transform(X)`` is ``(X - mean_) @ components_.T``."""

    _unexposed_arrays: ClassVar[tuple[str, ...]] = _INTERNAL_ARRAYS
    components_ = FittedArray("filters")
    mixing_ = FittedArray("basis", transposed=True)
    mean_ = _InputArray("mean", np.zeros)
    whitening_ = _InputArray("whitening", np.eye)
