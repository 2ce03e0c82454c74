"""The caller's own statistics of an exponential family, as C callbacks."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array
from ._library import Double, Int, Pointer, callback, function
from ._model import Model

Values: TypeAlias = Callable[[Array], ArrayLike]
Derivatives: TypeAlias = Callable[[Array, int], tuple[ArrayLike, ArrayLike]]

_create = function("exponential_family_create_custom", Int, Int, Pointer, Pointer)
_attach = function("exponential_family_set_statistics", Pointer, Pointer)
_Doubles = ctypes.POINTER(Double)


class _Table(ctypes.Structure):
    _fields_ = (
        ("size", Int),
        ("functions", ctypes.c_void_p * 4),
        ("user", ctypes.c_void_p),
        ("thread_safe", Int),
    )


def _write(name: str, values: ArrayLike, pointer: Any, n_rows: int, width: int) -> None:
    array = np.asarray(values)
    if array.shape != (n_rows, width) and (width != 1 or array.shape != (n_rows,)):
        raise ValueError(f"{name} must give shape {(n_rows, width)}, not {array.shape}")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must give real numbers, not {array.dtype}")
    np.ctypeslib.as_array(pointer, (n_rows, width))[:] = array.reshape(n_rows, width)


class Statistics:
    """The number of statistics is read off their values at ``point``, a row in the space."""

    def __init__(
        self,
        point: list[float],
        values: Values,
        derivatives: Derivatives | None,
        base: Values | None,
        base_derivatives: Derivatives | None,
    ) -> None:
        optional = {
            "derivatives": derivatives,
            "base_measure": base,
            "base_derivatives": base_derivatives,
        }
        for name, given in optional.items():
            if not (given is None or callable(given)):
                raise TypeError(f"{name} must be a function or None, not {given!r}")
        probe = np.array([point, point], float)
        with np.errstate(all="ignore"):
            shape = np.shape(values(probe))
        if len(shape) not in (1, 2) or shape[0] != len(probe):
            raise ValueError(f"family must give a row of statistics per row; for 2 it gave {shape}")
        self.n_features, self.n_statistics = len(point), (*shape, 1)[1]
        self.callbacks = [
            self._of_values("family", values, self.n_statistics),
            derivatives and self._of_derivatives("derivatives", derivatives, self.n_statistics),
            base and self._of_values("base_measure", base, 1),
            base_derivatives and self._of_derivatives("base_derivatives", base_derivatives, 1),
        ]
        addresses = (ctypes.cast(each or 0, ctypes.c_void_p) for each in self.callbacks)
        self.table = _Table(ctypes.sizeof(_Table), tuple(addresses))

    def _rows(self, pointer: Any, n_rows: int) -> Array:
        """A copy, which the caller's function may change or keep."""
        return np.ctypeslib.as_array(pointer, (n_rows, self.n_features)).copy()

    def _of_values(self, name: str, values: Values, width: int) -> Any:
        def body(rows: Any, n_rows: int, outputs: Any) -> None:
            with np.errstate(all="ignore"):
                _write(name, values(self._rows(rows, n_rows)), outputs, n_rows, width)

        return callback(body, _Doubles, Int, _Doubles)

    def _of_derivatives(self, name: str, derivatives: Derivatives, width: int) -> Any:
        def body(rows: Any, n_rows: int, column: int, first: Any, second: Any) -> None:
            pair = derivatives(self._rows(rows, n_rows), column)
            if not np.iterable(pair) or len(pair) != 2:
                raise ValueError(f"{name} must give a pair: the first and the second derivatives")
            firsts, seconds = pair
            _write(name, firsts, first, n_rows, width)
            _write(name, seconds, second, n_rows, width)

        return callback(body, _Doubles, Int, Int, _Doubles, _Doubles)

    def create_model(self) -> Model:
        model = Model(_create, self.n_features, self.n_statistics, ctypes.byref(self.table))
        model.callbacks = self
        return model

    def attach(self, model: Model) -> None:
        if model.size("n_statistics") != self.n_statistics:
            raise ValueError(
                f"the model has {model.size('n_statistics')} statistics, "
                f"but family gives {self.n_statistics}"
            )
        _attach(model, ctypes.byref(self.table))
        model.callbacks = self
