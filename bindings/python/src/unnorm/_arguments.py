"""Turning the caller's arguments into what C takes."""

from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

Array: TypeAlias = NDArray[Any]
RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None


def whole(name: str, value: object, least: int = 1) -> int:
    """``value``, if it is a whole number that C can hold."""
    if (
        not isinstance(value, Integral)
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
    if not isinstance(value, Real):
        raise ValueError(f"{name} must be a number, not {value!r}")
    return float(value)


def check_among(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def seed_from(random_state: RandomState) -> int:
    """An integer is the library's seed itself, so it gives the same result as in C."""
    if isinstance(random_state, Integral):
        return whole("random_state", random_state, least=0)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    return int(check_random_state(random_state).randint(2**31))


def doubles(values: ArrayLike) -> Array:
    """A row-major array of doubles, copied only if need be."""
    return np.require(values, np.float64, ["C", "A", "E"])


def when(name: str, value: object) -> int:
    """The ``unnorm_when`` that "auto", True or False stands for."""
    choices = "auto", True, False
    if value not in choices:
        raise ValueError(f"{name} must be True, False or 'auto', not {value!r}")
    return choices.index(value)
