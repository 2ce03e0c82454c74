"""Intervals, as callers write them for a domain or for bounds."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

Interval: TypeAlias = Sequence[float | None]


def is_interval(value: Any) -> bool:
    return (
        isinstance(value, Sequence | np.ndarray)
        and getattr(value, "ndim", 1) == 1
        and len(value) == 2
        and all(end is None or isinstance(end, Real) for end in value)
    )


def ends_of(interval: Any, expected: str) -> tuple[float, float]:
    """None is an infinite end."""
    if not is_interval(interval):
        raise ValueError(f"{expected}, not {interval!r}")
    lower, upper = interval
    return -math.inf if lower is None else lower, math.inf if upper is None else upper
