"""Rows that are read a batch at a time, and telling them from rows in memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import check_array

from ._arguments import Array, with_mask
from ._compressed import SPARSE_FORMATS, Compressed
from ._data import Data, borrowable, masked_as_nan, weights_for
from ._library import Enum, Handle, Int, Pointer, callback, function

#: Each call starts a pass, which yields rows or ``(rows, weights)``.
Batches: TypeAlias = Callable[[], Iterable[Any]]
Rows: TypeAlias = ArrayLike | Batches
#: An estimator's own validation, which turns its input into a matrix of floats or doubles.
Check: TypeAlias = Callable[[Any], Array]
#: Turns labels into numbers, given some rows, their weights and the number of the first.
Encode: TypeAlias = Callable[[Any, Any, int], Any]

_from_stream = function("data_from_stream", Int, Pointer, Pointer, Pointer)
_SET_BLOCK = {
    np.dtype(np.float64): function("block_set_f64", Pointer, Pointer, Int, Int, Int, Pointer),
    np.dtype(np.float32): function("block_set_f32", Pointer, Pointer, Int, Int, Int, Pointer),
}
_SET_SPARSE_BLOCK = {
    np.dtype(dtype): function(name, Pointer, Pointer, Pointer, Pointer, Int, Int, Enum, Pointer)
    for dtype, name in [(np.float64, "block_set_sparse_f64"), (np.float32, "block_set_sparse_f32")]
}

_CELLS_IN_A_SLICE = 1 << 21


def _split(batch: Any) -> tuple[Any, Any]:
    return batch if isinstance(batch, tuple) and len(batch) == 2 else (batch, None)


def _as_it_is(rows: Any, _weights: Any, _first_row: int) -> Any:
    return rows


def _can_iterate(source: Any) -> bool:
    return isinstance(source, Iterable) or hasattr(source, "__getitem__")


def checked_layout(rows: Any, check: Check) -> Array:
    """``check(rows)``, which also takes a batch that has columns but no rows."""
    if np.ndim(rows) < 2 or np.shape(rows)[0] > 0:
        return check(rows)
    if hasattr(rows, "reindex"):
        return check(rows.reindex([0]))[:0]
    return check(np.zeros((1, *rows.shape[1:]), rows.dtype))[:0]


class _Reader:
    """Hands batches to the library, holding each to the layout of the first."""

    def __init__(self, batches: Batches, first: Any, encode: Encode) -> None:
        self.batches, self.encode = batches, encode
        self.row_shape = np.shape(first)[1:]
        self.columns = list(getattr(first, "columns", []))
        self.totals: tuple[int, float] | None = None
        self.has_seen_weights = False

    def convert(self, index: int, batch: Any, first_row: int) -> tuple[Array, Array | None]:
        given, weights = _split(batch)
        columns = list(getattr(given, "columns", self.columns))
        if len(columns) == len(self.columns) and columns != self.columns:
            raise ValueError(f"batch {index} has other columns than the first, or another order")
        given = self.encode(given, weights, first_row)
        if np.shape(given)[1:] != self.row_shape:
            raise ValueError(
                f"batch {index} has shape {np.shape(given)}, "
                f"but the rows of the first have shape {self.row_shape}"
            )
        rows = masked_as_nan(given)
        if not (isinstance(rows, np.ndarray) and rows.dtype in _SET_BLOCK):
            rows = check_array(
                rows,
                accept_sparse=SPARSE_FORMATS,
                dtype=list(_SET_BLOCK),
                ensure_all_finite=False,
                allow_nd=True,
                ensure_min_samples=0,
            )
        n_rows = rows.shape[0]
        if weights is not None and len(weights := weights_for(n_rows, weights)) != n_rows:
            raise ValueError(f"batch {index} has {n_rows} rows but {len(weights)} weights")
        return rows.reshape(n_rows, math.prod(self.row_shape)), weights

    def one_pass(self) -> Iterator[tuple[Array, Array | None]]:
        n_rows, weight = 0, 0
        for index, batch in enumerate(self.batches()):
            rows, weights = self.convert(index, batch, n_rows)
            n_rows += rows.shape[0]
            self.has_seen_weights |= weights is not None
            weight += rows.shape[0] if weights is None else weights.sum().item()
            yield rows, weights
        self.totals = n_rows, weight

    def count(self) -> tuple[int, float]:
        """The number of rows and their weight, at the cost of a pass if there has been none."""
        while self.totals is None:
            for _ in self.one_pass():
                pass
        return self.totals

    def fill(self, index: int, block: int) -> None:
        if index == 0:
            self.remaining = self.one_pass()
        if (batch := next(self.remaining, None)) is None:
            return
        rows, self.weights = batch
        if issparse(rows):
            parts = self.parts = Compressed(rows)
            _SET_SPARSE_BLOCK[rows.dtype](block, *parts.arguments, parts.layout, self.weights)
        else:
            self.rows, *strides = borrowable(rows)
            _SET_BLOCK[self.rows.dtype](block, self.rows, len(self.rows), *strides, self.weights)


class Stream(Data):
    """Reads its rows afresh on every pass. The first batch sets the columns and the precision."""

    def __init__(
        self, batches: Batches, check: Check, n_rows: int | None = None, encode: Encode = _as_it_is
    ) -> None:
        source = batches()
        if not _can_iterate(source) or getattr(source, "ndim", None) == 2:
            raise TypeError(
                "the function must yield batches of rows, or return a list of them, "
                f"but it returned one {type(source).__name__}"
            )
        first = next(iter(source), None)
        if first is None:
            raise ValueError(
                "the function yielded no batches; an empty shard yields one of no rows"
            )
        first = encode(*_split(first), 0)
        layout = checked_layout(first, check)
        self.n_cols, self.dtype, self.known_rows = layout.shape[1], layout.dtype, n_rows
        self.reader = _Reader(batches, first, encode)
        self.fill = callback(self.reader.fill, Int, Pointer)
        Handle.__init__(self, _from_stream, self.n_cols, self.fill, None)

    @property
    def n_rows(self) -> int:
        return self.reader.count()[0] if self.known_rows is None else self.known_rows

    @property
    def total_weight(self) -> float:
        return self.reader.count()[1]

    def row_weights(self) -> Array | None:
        self.reader.count()
        if not self.reader.has_seen_weights:
            return None
        batches = self.reader.one_pass()
        return np.concatenate([np.ones(rows.shape[0]) if w is None else w for rows, w in batches])


def _slices(array: Any, weights: Any) -> Iterator[tuple[Array, Array | None]]:
    """Whole chunks at a time, so that none is decompressed twice in a pass."""
    chunk = int(np.ravel((getattr(array, "chunks", None) or [1])[0])[0]) or 1
    step = chunk * max(1, _CELLS_IN_A_SLICE // max(1, chunk * math.prod(array.shape[1:])))
    for start in range(0, max(1, array.shape[0]), step):
        part = slice(start, start + step)
        yield np.asanyarray(with_mask(array[part])), weights[part] if np.ndim(weights) else weights


def _is_stored(X: Any) -> bool:
    """Whether ``X`` is an array that would have to be loaded or converted whole."""
    if isinstance(X, np.memmap):
        return X.dtype not in _SET_BLOCK and X.ndim > 1
    return hasattr(X, "chunks") and hasattr(X, "dtype") and len(getattr(X, "shape", ())) > 1


def batches_of(X: Any, sample_weight: ArrayLike | None) -> Iterable[tuple[Any, Any]]:
    """One pass over ``(rows, weights)`` as they were given, or none if `open_data` would refuse."""
    if callable(X):
        source = X()
        return map(_split, source) if _can_iterate(source) else ()
    if isinstance(X, Iterator):
        return ()
    return _slices(X, sample_weight) if _is_stored(X) else [(X, sample_weight)]


def open_data(
    X: Any, sample_weight: ArrayLike | None, check: Check, encode: Encode | None = None
) -> Data:
    """The library's view of anything that an estimator takes as ``X``."""
    encode = encode or _as_it_is
    if isinstance(X, Iterator):
        raise ValueError("X is read many times, so pass the function that makes the iterator")
    if callable(X):
        if sample_weight is not None:
            raise ValueError("a function gives its weights by yielding (rows, weights)")
        return Stream(X, check, None, encode)
    if not _is_stored(X):
        return Data(check(encode(X, sample_weight, 0)), sample_weight)
    if sample_weight is not None and np.shape(sample_weight) not in ((), X.shape[:1]):
        raise ValueError(
            f"sample_weight has shape {np.shape(sample_weight)}, but X has {X.shape[0]} rows"
        )
    return Stream(partial(_slices, X, sample_weight), check, X.shape[0], encode)
