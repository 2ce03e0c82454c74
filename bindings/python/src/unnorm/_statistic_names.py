"""The names of an exponential family's statistics, such as ``x0*x2``."""

import ctypes
import re
from typing import Any

from ._library import Int, Pointer, function
from ._model import Model

_statistic_name = function("exponential_family_statistic_name", Pointer, Int, Pointer, Int)

_COLUMN = re.compile(r"x(\d+)(?:=(-?\d+))?")


def statistic_names(model: Model) -> list[str]:
    name, names = ctypes.create_string_buffer(256), []
    for index in range(model.size("n_statistics")):
        _statistic_name(model, index, name, len(name))
        names.append(name.value.decode())
    return names


def columns_in(statistics: list[str]) -> list[set[int]]:
    return [{int(found[1]) for found in _COLUMN.finditer(name)} for name in statistics]


def with_labels(statistics: list[str], column_names: Any, labels: Any) -> list[str]:
    """Each column by its name, and each code by its label. A binary column is 1 at its second."""

    def renamed(found: re.Match[str]) -> str:
        j, code = int(found[1]), found[2]
        name = f"x{j}" if column_names is None else column_names[j]
        if not labels or labels[j] is None:
            return name if code is None else f"{name}={code}"
        return f"[{name}={labels[j][1]}]" if code is None else f"{name}={labels[j][int(code)]}"

    if column_names is None and not labels:
        return statistics
    return [_COLUMN.sub(renamed, each) for each in statistics]
