"""Columns that hold labels, such as text, and the numbers that the library sees in their place.

A label's code is its position among its column's labels. A column of plain numbers has no labels.
"""

from collections.abc import Iterable
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import issparse

from ._arguments import Array, with_mask

#: An array for each column that has labels, and None for each that has not.
Labels: TypeAlias = list[Array | None]

#: The domains whose columns may hold labels.
LABELLED_DOMAINS = "binary", "categorical", "given"

_MOST_LISTED = 25


class Found(NamedTuple):
    """What some rows show of one column."""

    #: In order: the categories of its pandas dtype, or False and True.
    declared: list[Any]
    seen: list[Any]


def _is_frame(X: Any) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2


def _letters(sequences: list[str]) -> Array:
    length = len(sequences[0])
    for row, sequence in enumerate(sequences):
        if len(sequence) != length:
            raise ValueError(
                f"row {row} has {len(sequence)} letters, but row 0 has {length}; align the "
                "sequences, so that all have the same length"
            )
    return np.array(sequences, str).view("U1").reshape(len(sequences), -1)


def as_table(X: Any, takes_sequences: bool) -> Any:
    """``X`` as a DataFrame or a matrix, with each cell as it was given; None if it is neither."""
    if _is_frame(X):
        return X
    if issparse(X):
        return None
    try:
        given = with_mask(X)
        table = np.asanyarray(given)
    except (TypeError, ValueError):
        return None
    if isinstance(given, list | tuple) and table.dtype.kind in "SU":
        table = np.array(given, object)  # NumPy would turn the numbers and NaN into text.
    if isinstance(table, np.ma.MaskedArray):
        cells = table.data if table.dtype.kind in "iuf" else table.data.astype(object)
        table = np.where(table.mask, np.nan, cells)
    if takes_sequences and table.ndim == 1 and table.size and table.dtype.kind in "OSU":
        sequences = list(map(_plain, table.tolist()))
        if any(isinstance(sequence, str) for sequence in sequences):
            return _letters([sequence or "" for sequence in sequences])
    return table if table.ndim == 2 and table.dtype.kind != "c" else None


def _columns(table: Any) -> Iterable[Any]:
    return (column for _, column in table.items()) if _is_frame(table) else np.asarray(table).T


def _plain(label: Any) -> Any:
    """None if it is missing; else text, a number or a boolean, which a file can hold."""
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, bytes):
        return label.decode()
    if type(label).__name__ in ("NoneType", "NAType", "NaTType") or label != label:
        return None
    return label if type(label) in (bool, int, float) else str(label)


def _is_number(label: Any) -> bool:
    return isinstance(label, Real) and not isinstance(label, bool)


def _holds_numbers(column: Any) -> bool:
    return bool(column.dtype.kind in "iuf")


def holds_only_numbers(table: Any) -> bool:
    return all(
        dtype.kind in "iuf" for dtype in (table.dtypes if _is_frame(table) else [table.dtype])
    )


def _numbers(column: Any) -> Array:
    is_nullable = not isinstance(column.dtype, np.dtype)
    return np.asarray(column.to_numpy(float, na_value=np.nan) if is_nullable else column)


def _factorized(column: Any) -> tuple[list[Any], Array]:
    """Some values, and each cell's index among them. None stands for a missing cell."""
    if hasattr(column, "cat"):
        return [*map(_plain, column.cat.categories), None], column.cat.codes.to_numpy()
    if hasattr(column, "factorize"):
        indices, values = column.factorize()
        return [*map(_plain, values), None], indices
    if column.dtype.kind not in "biufSU":
        places: dict[Any, int] = {}
        indices = [places.setdefault(cell, len(places)) for cell in column.tolist()]
        return list(map(_plain, places)), np.array(indices, int)
    sortable = column.view(np.uint32) if column.dtype == "U1" else column
    values, indices = np.unique(sortable, return_inverse=True)
    return list(map(_plain, values.view(column.dtype))), indices


def _found_in(column: Any, domain: Any, counted: Any) -> Found:
    if domain not in LABELLED_DOMAINS or (_holds_numbers(column) and domain != "categorical"):
        return Found([], [])
    if _holds_numbers(column):
        values = np.unique(_numbers(column)[counted])
        return Found([], values[np.isfinite(values)].tolist())
    labels, indices = _factorized(column)
    seen = [labels[i] for i in np.unique(indices[counted]) if labels[i] is not None]
    if hasattr(column, "cat"):
        return Found(labels[:-1], seen)
    are_booleans = seen and all(isinstance(label, bool) for label in seen)
    return Found([False, True] if are_booleans else [], seen)


def _counted(table: Any, weights: Any) -> Any:
    """An index of the rows that have any weight. Wrong weights are reported when they are used."""
    with suppress(TypeError, ValueError):
        if np.shape(weights) == (len(table),):
            return np.asarray(weights, float) != 0
    return slice(None)


def find_labels(table: Any, domains: list[Any], weights: Any) -> list[Found]:
    counted = _counted(table, weights)
    return [_found_in(*pair, counted) for pair in zip(_columns(table), domains, strict=True)]


def merged(parts: Iterable[Any]) -> Found:
    """What several batches, shards or columns show together."""
    lists = zip(*parts, strict=True)
    return Found(*(list(dict.fromkeys(x for part in each for x in part)) for each in lists))


def _ordered(found: Found) -> list[Any]:
    others = set(found.seen) - set(found.declared)
    return found.declared + sorted(others, key=lambda label: (isinstance(label, str), label))


def _array(labels: list[Any]) -> Array:
    return np.array(labels, None if len(set(map(type, labels))) == 1 else object)


def _listed(labels: list[Any]) -> str:
    return ", ".join(map(repr, labels[:_MOST_LISTED])) + ", ..." * (len(labels) > _MOST_LISTED)


def _are_own_codes(found: Found) -> bool:
    return not found.declared and all(map(_is_number, found.seen))


def _reads_as_numbers(labels: list[Any]) -> bool:
    try:
        np.array(labels, float)
    except ValueError:
        return False
    return True


def _pair(found: Found, name: str, others: list[Found]) -> list[Any]:
    """A constant column takes its other label from a column that has both, if there is one."""
    labels = _ordered(found)
    if len(labels) > 2 and len(found.seen) == 2:
        labels = [label for label in labels if label in found.seen]
    if len(labels) > 2:
        raise ValueError(
            f"column {name} is binary, but has {len(labels)} values: {_listed(labels)}; recode "
            "it, or fit it as categorical"
        )
    if len(labels) == 2:
        return labels
    pairs = (_ordered(other) for other in others if not _are_own_codes(other))
    return next((p for p in pairs if len(p) == 2 and labels[0] in p), [f"not {labels[0]}", *labels])


def column_labels(columns: list[Found], domains: list[Any], names: list[str]) -> Labels:
    """Each column's own: those declared, in their order, and then any others, sorted."""
    binary = [found for found, domain in zip(columns, domains, strict=True) if domain == "binary"]

    def labels_of(found: Found, domain: Any, name: str) -> Array | None:
        if _are_own_codes(found):
            return None
        if domain == "given" and not found.declared and _reads_as_numbers(found.seen):
            raise ValueError(
                f"column {name} holds numbers as text, such as {found.seen[0]!r}; convert them to "
                "numbers, or to a pandas categorical if they are labels"
            )
        return _array(_pair(found, name, binary) if domain == "binary" else _ordered(found))

    return list(map(labels_of, columns, domains, names))


def shared_labels(columns: list[Found]) -> Labels:
    """One list for all the columns, of the labels that occur. Consecutive integers need none."""
    found = merged(columns)
    seen = set(found.seen)
    labels = [label for label in _ordered(found) if label in seen]
    if _are_own_codes(found):
        are_whole = all(float(label).is_integer() for label in labels)
        if not (labels and are_whole and labels[-1] - labels[0] >= len(labels)):
            return [None] * len(columns)
        labels = list(map(int, labels))
    return [_array(labels)] * len(columns)


def names_of(table: Any) -> list[str]:
    """How a message calls each column."""
    names = table.columns if _is_frame(table) else range(table.shape[1])
    return [repr(name) if isinstance(name, str) else str(j) for j, name in enumerate(names)]


def _code(value: Any, codes: dict[Any, int] | None, reads_text: bool) -> float:
    if codes is not None:
        return codes.get(value, np.nan)
    with suppress(TypeError, ValueError):
        if reads_text or not isinstance(value, str):
            return float(value)
    return np.nan


def _complaint(value: Any, labels: Array | None) -> str:
    if value is None:
        return "is missing; fill it in, make 'missing' a category of its own, or drop the row"
    if labels is None:
        return (
            f"is {value!r}, but that column holds numbers; only a column that was binary, "
            "categorical or given, and held labels when the model was fitted, can hold them"
        )
    return (
        f"is {value!r}, a category that the model was not fitted to; it has "
        f"{_listed(labels.tolist())}"
    )


def encode(table: Any, labels: Labels, domains: list[Any], weights: Any, first_row: int) -> Any:
    """The table as numbers, which is the table itself if it holds nothing else."""
    if all(own is None for own in labels) and holds_only_numbers(table):
        return table
    encoded, counted = np.empty(table.shape, order="F"), _counted(table, weights)
    for j, (column, own) in enumerate(zip(_columns(table), labels, strict=True)):
        if own is None and _holds_numbers(column):
            encoded[:, j] = _numbers(column)
            continue
        values, indices = _factorized(column)
        codes = None if own is None else {label: code for code, label in enumerate(own.tolist())}
        reads_text = domains[j] not in LABELLED_DOMAINS
        encoded[:, j] = np.array([_code(value, codes, reads_text) for value in values])[indices]
        if (lacking := np.isnan(encoded[counted, j])).any():
            row = np.arange(len(table))[counted][lacking.argmax()]
            raise ValueError(
                f"row {first_row + row}, column {names_of(table)[j]} "
                + _complaint(values[indices[row]], own)
            )
    return type(table)(encoded, columns=table.columns, copy=False) if _is_frame(table) else encoded


def decode(rows: Array, labels: Labels) -> Array:
    """Rows with each code replaced by its label: of the labels' dtype if all have the same."""
    dtypes = [None if own is None else own.dtype for own in labels]
    if all(dtype is None for dtype in dtypes):
        return rows
    are_alike = len({dtype is not None and dtype.kind for dtype in dtypes}) == 1
    decoded = np.empty(rows.shape, np.result_type(*set(dtypes)) if are_alike else object)
    for j, own in enumerate(labels):
        # Among columns of -1 and 1, the library takes a constant binary column to be one too.
        decoded[:, j] = rows[:, j] if own is None else own[rows[:, j].astype(int).clip(0)]
    return decoded
