"""The single coefficients of an exponential family that ``fixed`` or a hypothesis lists."""

from collections.abc import Sequence
from difflib import get_close_matches
from numbers import Integral
from typing import Any


def _is_index(entry: object) -> bool:
    return isinstance(entry, Integral) and not isinstance(entry, bool)


def _place_of(entry: Any, names: Sequence[str], noun: str, source: str) -> int:
    if _is_index(entry):
        if not -len(names) <= entry < len(names):
            raise ValueError(f"{source} lists {noun} {entry}, but there are only {len(names)}")
        return int(entry) % len(names)
    if not isinstance(entry, str):
        raise ValueError(
            f"{source} must list names or indices of coefficients, or pairs of columns, "
            f"not {entry!r}"
        )
    if entry not in names:
        nearest = get_close_matches(entry, names, cutoff=0)
        raise ValueError(
            f"{source} lists {entry!r}, but no {noun} has that name; the nearest are {nearest}"
        )
    return names.index(entry)


def coefficients_of(
    entry: Any,
    names: Sequence[str],
    columns: Sequence[str],
    joined: Sequence[set[int]],
    source: str = "fixed",
) -> list[int]:
    """The indices that an entry stands for. ``joined`` has the columns in each statistic."""
    if not (isinstance(entry, tuple | list) and len(entry) == 2):
        return [_place_of(entry, names, "coefficient", source)]
    pair = {_place_of(column, columns, "column", source) for column in entry}
    found = [k for k, own in enumerate(joined) if len(pair) == 2 and pair <= own]
    if not found:
        raise ValueError(f"{source} lists the pair {entry!r}, but no statistic joins those columns")
    return found
