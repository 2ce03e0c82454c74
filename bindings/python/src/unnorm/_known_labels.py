"""The components that some rows of a mixture are known to belong to."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._data import Data
from ._shard import SharedData

_UNKNOWN = -1
_CURE = "number the classes from 0, as pandas.factorize does, with -1 where one is unknown"


def _codes(labels: ArrayLike) -> NDArray[np.int64]:
    """A label that is masked, None or NaN is unknown."""
    values = np.asarray(labels)
    if values.ndim != 1:
        raise ValueError(f"labels must have one entry for each row, not shape {values.shape}")
    if values.dtype == object:
        values = np.array([_UNKNOWN if label is None else label for label in values])
    if values.dtype.kind not in "biuf":
        raise ValueError(f"labels must be whole numbers, not of type {values.dtype}; {_CURE}")
    numbers = values.astype(np.float64)
    numbers[np.isnan(numbers) | np.ma.getmask(labels)] = _UNKNOWN
    if (wrong := np.flatnonzero((numbers != numbers.round()) | (abs(numbers) > 2**53))).size:
        raise ValueError(f"row {wrong[0]} has the label {values[wrong[0]]}; {_CURE}")
    return numbers.astype(np.int64)


def label_rows(data: Data, labels: ArrayLike | None) -> Data:
    """``data``, with any labels. The library checks their number and their range."""

    def attach() -> None:
        if labels is not None:
            data.set_labels(_codes(labels))

    if isinstance(data, SharedData):
        data.shard._gather(attach)  # So that all fail if one does. Some may have no labels.
    else:
        attach()
    return data
