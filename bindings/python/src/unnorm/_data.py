"""Rows in memory, as the library sees them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from ._arguments import Array, doubles, unmasked, with_mask
from ._compressed import Compressed
from ._library import Address, Enum, Handle, Int, Pointer, address_of, function

_FROM_MATRIX = {
    np.dtype(np.float64): function("data_from_f64", Address, Int, Int, Int, Int, Address),
    np.dtype(np.float32): function("data_from_f32", Address, Int, Int, Int, Int, Address),
}
_FROM_SPARSE = {
    np.dtype(dtype): function(name, Pointer, Pointer, Pointer, Int, Int, Int, Enum, Pointer)
    for dtype, name in [(np.float64, "data_from_sparse_f64"), (np.float32, "data_from_sparse_f32")]
}
_set_weights = function("data_set_weights", Pointer, Pointer, Int)
_set_labels = function("data_set_labels", Pointer, Pointer, Int)
_set_groups = function("data_set_groups", Pointer, Pointer, Int)


def borrowable(rows: Array) -> tuple[Array, int, int]:
    """The rows, copied only if they are misaligned, and their strides in elements."""
    rows = rows if rows.flags.aligned else rows.copy()
    return rows, rows.strides[0] // rows.itemsize, rows.strides[1] // rows.itemsize


def is_plain(X: Any) -> bool:
    """Whether scikit-learn's validation, which takes longer than a small job, has nothing to do."""
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype in _FROM_MATRIX and X.size > 0


def masked_as_nan(X: Any) -> Any:
    """``X`` with NaN for any masked cells, since validation would drop the mask."""
    X = with_mask(X)
    return np.where(X.mask, np.nan, X.data) if isinstance(X, np.ma.MaskedArray) else X


def weights_for(n_rows: int, sample_weight: ArrayLike) -> Array:
    given = unmasked("sample_weight", sample_weight, "fill them with 0 to ignore those rows")
    weights = doubles(given, "sample_weight")
    if weights.ndim > 1:
        raise ValueError(f"sample_weight must have one dimension, not shape {weights.shape}")
    return weights if weights.ndim else np.full(n_rows, weights)


class Data(Handle):
    """Borrows a 2-D array of floats or doubles, whatever its strides; or a CSR or CSC matrix."""

    _free = function("data_free", Address, returns=None)

    weights: Array | None = None
    #: Of the processes that share the rows, this one's number.
    rank = 0
    #: Whether the rows add to those that a model has learned from.
    is_batch = False

    def __init__(self, rows: Array, sample_weight: ArrayLike | None = None) -> None:
        self.n_cols, self.dtype = rows.shape[1], rows.dtype
        if type(rows) is not np.ndarray and issparse(rows):
            self.rows, self.parts = rows, Compressed(rows)
            create = _FROM_SPARSE[rows.dtype]
            super().__init__(create, *self.parts.arguments, self.n_cols, self.parts.layout)
        else:
            self.rows, *strides = borrowable(rows)
            super().__init__(_FROM_MATRIX[rows.dtype], address_of(self.rows), *rows.shape, *strides)
        if sample_weight is not None:
            self.weights = weights_for(rows.shape[0], sample_weight)
            _set_weights(self, self.weights, self.weights.size)

    def set_labels(self, codes: ArrayLike) -> None:
        """Each row's known component, or -1."""
        self.labels = np.ascontiguousarray(codes, np.int64)
        _set_labels(self, self.labels, self.labels.size)

    def set_groups(self, codes: ArrayLike) -> None:
        """A whole number for each row, which rows of one group share."""
        self.groups = np.ascontiguousarray(codes, np.int64)
        _set_groups(self, self.groups, self.groups.size)

    @property
    def is_float32(self) -> bool:
        return self.dtype.type is np.float32

    @property
    def n_rows(self) -> int:
        """The rows that this process has."""
        return int(self.rows.shape[0])

    @property
    def total_weight(self) -> float:
        """Of the rows of all processes."""
        return self.n_rows if self.weights is None else float(self.weights.sum())

    def row_weights(self) -> Array | None:
        """The weights of this process's rows, if they have any."""
        return self.weights

    def common_seed(self, seed: int) -> int:
        """The seed that all processes are to use, given this one's choice."""
        return seed
