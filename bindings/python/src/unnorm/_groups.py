"""Rows that depend on one another."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import unmasked, whole
from ._data import Data
from ._library import Int, Pointer, function
from ._shard import SharedData

_set_block_length = function("data_set_block_length", Pointer, Int)


def _is_missing(label: Any) -> bool:
    """pandas' NA is neither equal nor unequal to itself."""
    equal = label == label  # noqa: PLR0124
    return label is None or not (isinstance(equal, bool | np.bool_) and equal)


def _factorized(groups: Any) -> tuple[list[Any], NDArray[np.intp]]:
    """The distinct labels, and each row's place among them."""
    if isinstance(groups, list | tuple):
        labels = np.fromiter(groups, object, len(groups))  # NumPy would turn 1 into "1".
    else:
        labels = np.asarray(unmasked("groups", groups, "give every row a group"))
    if labels.shape[1:] == (1,):
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(
            f"groups must have one label for each row, not shape {labels.shape}; for blocks of a "
            "time series, give block_length"
        )
    if labels.dtype == object:
        places: dict[Any, int] = {}
        try:
            codes = np.array([places.setdefault(each, len(places)) for each in labels], np.intp)
        except TypeError as error:
            raise ValueError(f"groups must hold labels, but found an {error}") from None
        distinct = list(places)
    else:
        found, codes = np.unique(labels, return_inverse=True)
        distinct = list(found)
    if missing := [code for code, label in enumerate(distinct) if _is_missing(label)]:
        row = np.flatnonzero(np.isin(codes, missing))[0]
        raise ValueError(f"the group of row {row} is missing; give every row a group")
    return distinct, codes


def _text_of(label: Any) -> str:
    """The same for equal labels, whatever types two processes hold them in."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        label = int(label)
    return repr(str(label)) if isinstance(label, str) else str(label)


def _shared_codes(data: SharedData, groups: ArrayLike) -> NDArray[np.intp]:
    codes = np.empty(0, np.intp)

    def list_labels() -> list[str]:
        nonlocal codes
        distinct, codes = _factorized(groups)
        return list(map(_text_of, distinct))

    parts = data.shard._gather(list_labels)
    places: dict[str, int] = {}
    common = [[places.setdefault(text, len(places)) for text in part] for part in parts]
    return np.array(common[data.rank], np.intp)[codes]


def group_rows(data: Data, groups: ArrayLike | None, block_length: int | None) -> Data:
    if groups is not None and block_length is not None:
        raise ValueError("give groups or block_length, not both")
    if block_length is not None:
        _set_block_length(data, whole("block_length", block_length))
    elif groups is not None and isinstance(data, SharedData):
        codes = _shared_codes(data, groups)
        data.shard._gather(lambda: data.set_groups(codes))  # So that all fail if one does.
    elif groups is not None:
        data.set_groups(_factorized(groups)[1])
    return data
