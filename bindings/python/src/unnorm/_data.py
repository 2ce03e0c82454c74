"""Rows as the library sees them."""

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, doubles
from ._library import Handle, Int, Pointer, function

_FROM_MATRIX = {
    np.dtype(np.float64): function("data_from_f64", Pointer, Int, Int, Int, Int, Pointer),
    np.dtype(np.float32): function("data_from_f32", Pointer, Int, Int, Int, Int, Pointer),
}
_set_weights = function("data_set_weights", Pointer, Pointer, Int)


class Data(Handle):
    """Borrows a 2-D array of floats or doubles, whatever its strides."""

    _free = function("data_free", Pointer, returns=None)

    def __init__(self, rows: Array, sample_weight: ArrayLike | None = None) -> None:
        self.rows = rows if rows.flags.aligned else rows.copy()
        strides = (stride // rows.itemsize for stride in self.rows.strides)
        super().__init__(_FROM_MATRIX[rows.dtype], self.rows, *rows.shape, *strides)
        if sample_weight is None:
            return
        weights = doubles(np.asarray(sample_weight))
        if weights.ndim > 1:
            raise ValueError(f"sample_weight must have one dimension, not shape {weights.shape}")
        self.weights = weights if weights.ndim else np.full(len(rows), weights)
        _set_weights(self, self.weights, self.weights.size)

    @property
    def is_float32(self) -> bool:
        return bool(self.rows.dtype == np.float32)
