"""Domains and bounds, as callers write them."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from ._describe import listed
from ._labels import Labels
from ._library import Int, Text, function
from ._model import Model

Interval: TypeAlias = Sequence[float | None]
#: One for all the columns, or one for each.
Domains: TypeAlias = str | Interval | Sequence[str | Interval]

NAMES = listed(function("domain_name", Int, returns=Text))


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


def one_each(name: str, value: Any, count: int, what: str) -> list[Any]:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str) or is_interval(value):
        return [value] * count
    if not isinstance(value, Sequence) or len(value) != count:
        raise ValueError(f"{name} needs one entry for all, or one for each of the {count} {what}")
    return list(value)


def mentioned_in(domain: Any) -> list[Any]:
    """The entries of an argument that has not been checked."""
    is_list = np.iterable(domain) and not isinstance(domain, str)
    return list(domain) if is_list else [domain]


def column_domains(domain: Any, n_features: int) -> list[Any]:
    """A name or a pair of ends for each column."""
    expected = f"a domain is (lower, upper) or one of {', '.join(map(repr, NAMES))}"
    return [
        entry if isinstance(entry, str) and entry in NAMES else ends_of(entry, expected)
        for entry in one_each("domain", domain, n_features, "columns")
    ]


def domains_of(model: Model) -> list[Any]:
    return [model.domain(j) or model.interval(j) for j in range(model.size("n_features"))]


def declare(model: Model, domains: list[Any], labels: Labels | None) -> None:
    """A column that has its domain already keeps what a fit found of it."""
    for column, (domain, present) in enumerate(zip(domains, domains_of(model), strict=True)):
        own = labels[column] if labels else None
        if not isinstance(domain, str):
            model.set_domain(column, "interval", *domain)
        elif own is not None and domain in ("binary", "categorical"):
            if (domain, model.interval(column)) != (present, (0, len(own) - 1)):
                model.set_domain(column, domain, 0, len(own) - 1)
        elif domain != present:
            model.set_domain(column, domain)


def point_in(domains: list[Any], least_codes: list[float] | None) -> list[float]:
    """A row that lies in the space."""

    def cell(column: int, domain: Any) -> float:
        if domain == "categorical":
            return least_codes[column] if least_codes else 0
        if not isinstance(domain, str):
            lower, upper = domain
            margin = min(1, (upper - lower) / 2)
            return float(np.clip(1, lower + margin, upper - margin))
        width = domains.count(domain)
        return float({"sphere": width**-0.5, "simplex": 1 / width}.get(domain, 1))

    return [cell(*pair) for pair in enumerate(domains)]
