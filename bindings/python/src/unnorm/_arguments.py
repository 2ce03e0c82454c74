"""Turning the caller's arguments into what C takes."""

import sys
from collections.abc import Collection, Mapping
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

Array: TypeAlias = NDArray[Any]
RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None


def whole(name: str, value: object, least: int = 1) -> int:
    """``value``, if it is a whole number that C can hold."""
    if (
        not isinstance(value, (int, Integral))
        or isinstance(value, bool)
        or not least <= int(value) < 2**63
    ):
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def size(name: str, value: object) -> int:
    """A size for a constructor, where ``None`` is C's 0 for automatic."""
    return 0 if value is None else whole(name, value)


def widths(name: str, value: object) -> Array:
    """The sizes of some layers, given as a sequence or as one number."""
    given = np.ravel(np.array(value, object))
    return np.array([whole(f"each of {name}", width) for width in given], np.int64)


def real(name: str, value: object) -> float:
    if not isinstance(value, (float, int, Real)):  # Real alone is slow.
        raise ValueError(f"{name} must be a number, not {value!r}")
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise ValueError(f"{name} is too large for a double")
    return float(value)


def check_among(name: str, value: object, *choices: object) -> None:
    if isinstance(value, np.ndarray) and value.ndim or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_type(name: str, value: object, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be {wanted}, not a {type(value).__name__}")


@cache
def _scalar_fields(cls: type) -> dict[str, bool]:
    """A dataclass's fields that take one plain value, and whether each is a switch."""
    plain = {bool, int, float, str, NoneType}
    return {
        name: field.type in (bool, bool | int)
        for name, field in getattr(cls, "__dataclass_fields__", {}).items()
        if set(get_args(field.type) if isinstance(field.type, UnionType) else [field.type]) <= plain
    }


def check_scalars(cls: type, parameters: Mapping[str, Any]) -> None:
    """Refuse a collection in place of one value, and a word for a switch, as "no" counts as yes."""
    for name, is_switch in _scalar_fields(cls).items():
        value = parameters.get(name)
        if isinstance(value, list | tuple | set | dict) or getattr(value, "shape", ()) != ():
            raise ValueError(f"{name} must be a single value, not {value!r}")
        if is_switch and isinstance(value, str):
            raise ValueError(f"{name} must be True or False, not {value!r}")


def seed_from(random_state: RandomState) -> int:
    """An integer is the library's seed itself, so it gives the same result as in C."""
    if isinstance(random_state, Integral):
        return whole("random_state", random_state, least=0)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    return int(check_random_state(random_state).randint(2**31))


def with_mask(values: Any) -> Any:
    """``values``, but as a masked array if `numpy.asarray` would lose a mask that it has."""
    if isinstance(values, list | tuple):
        is_masked = any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, values)))
        return np.ma.stack(values) if is_masked else values
    if isinstance(values, np.ndarray) or hasattr(values, "columns"):
        return values
    if hasattr(values, "compute"):
        values = values.compute()
    return np.asanyarray(values) if hasattr(values, "__array__") else values


def unmasked(name: str, values: Any, cure: str = "fill them first") -> Any:
    """``values``, for a use that has no meaning for a masked cell."""
    values = with_mask(values)
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked cells, which cannot be left out here; {cure}")
    return values


def doubles(values: ArrayLike, name: str = "an array") -> Array:
    """A row-major array of doubles, copied only if need be."""
    given = unmasked(name, values)
    try:
        if not np.iscomplexobj(given):
            return np.require(given, np.float64, ["C", "A", "E"])
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    raise ValueError(f"{name} must hold real numbers, not complex ones")


def names(name: str, value: object) -> list[str]:
    """The names of some arrays, given as a collection, as one name, or as None."""
    given = [] if value is None else [value] if isinstance(value, str) else value
    if not isinstance(given, Collection) or not all(isinstance(each, str) for each in given):
        raise ValueError(f"{name} must name arrays, as in ['means'], not {value!r}")
    return list(given)


def when(name: str, value: object) -> int:
    """The ``unnorm_when`` that "auto", True or False stands for."""
    choices = "auto", True, False
    if value not in choices:
        raise ValueError(f"{name} must be True, False or 'auto', not {value!r}")
    return choices.index(value)
