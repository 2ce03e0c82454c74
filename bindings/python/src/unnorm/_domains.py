"""Domains and bounds, as callers write them."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from ._describe import listed
from ._labels import Labels
from ._library import Int, Pointer, Text, function
from ._model import Model

Interval: TypeAlias = Sequence[float | None]
#: One for all the columns, or one for each.
Domains: TypeAlias = str | Interval | Sequence[str | Interval]

_create_energy = function("custom_energy_create", Int, Int, Pointer, Pointer)
_point = function("model_point", Pointer, Pointer, Int)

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
    names = sorted((name for name in NAMES if name != "interval"), key=lambda name: name != "real")
    expected = f"a domain is (lower, upper) or one of {', '.join(map(repr, names))}"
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


def blank_on(domains: list[Any]) -> Model:
    """A model that has nothing but these domains, to ask the library about them."""
    model = Model(_create_energy, len(domains), 1, np.zeros(1))
    declare(model, domains, None)
    return model


def point_in(domains: list[Any], least_codes: list[float] | None) -> list[float]:
    """A row that lies in the space."""
    row = np.empty(len(domains))
    _point(blank_on(domains), row, row.size)
    codes = least_codes or [0] * len(domains)
    cells = zip(domains, codes, row.tolist(), strict=True)
    return [code if domain == "categorical" else cell for domain, code, cell in cells]
