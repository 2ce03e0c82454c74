"""The library's model handle."""

import ctypes
import math
import os
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arguments import Array, doubles, real
from ._data import Data
from ._describe import listed
from ._interrupt import interruptible
from ._library import Double, Enum, Handle, Int, Pointer, Text, function, result_of

_create = function("model_create", Text, Pointer, Pointer, Int, Pointer)
_clone = function("model_clone", Pointer, Pointer)
_kind = function("model_kind", Pointer, returns=Text)
_size = function("model_size", Pointer, Text, Pointer)
_requested_size = function("model_requested_size", Pointer, Text, Pointer)
_choice = function("model_choice", Pointer, Text, Pointer)
_set_choice = function("model_set_choice", Pointer, Text, Text)
_number = function("model_number", Pointer, Text, Pointer)
_set_number = function("model_set_number", Pointer, Text, Double)
_array_name = function("model_array_name", Pointer, Int, returns=Text)
_missing_array = function("model_missing_array", Pointer, returns=Text)
_shape = function("model_shape", Pointer, Text, Pointer, Pointer, Int)
_get = function("model_get", Pointer, Text, Pointer, Int)
_set = function("model_set", Pointer, Text, Pointer, Int)
_fix = function("model_fix", Pointer, Text, Enum)
_text = function("model_text", Pointer, returns=Text)
_set_text = function("model_set_text", Pointer, Text)
_save = function("model_save", Pointer, Text)
_load = function("model_load", Text, Pointer)
_byte_count = function("model_byte_count", Pointer, returns=Int)
_to_bytes = function("model_to_bytes", Pointer, Pointer, Int)
_from_bytes = function("model_from_bytes", Pointer, Int, Pointer)
_interval = function("model_interval", Pointer, Int, Pointer, Pointer)
_domain = function("model_domain", Pointer, Int, returns=Text)
_set_domain = function("model_set_domain", Pointer, Int, Text, Double, Double)
_tile_rows = function("tile_rows", Int, returns=Int)


def row_function(name: str) -> Callable[..., None]:
    """Declare a C function of the form ``(model, data, outputs, length)``."""
    return function(name, Pointer, Pointer, Pointer, Int)


def c_string(name: str, text: str | bytes) -> str:
    """C would take the text to end at a NUL."""
    if "\0" in (decoded := os.fsdecode(text)):
        raise ValueError(f"{name} has an embedded null byte: {decoded!r}")
    return decoded


class Model(Handle):
    """``Model(create, *arguments)``, for any of the library's constructors."""

    _free = function("model_free", Pointer, returns=None)

    #: C callbacks that the model points to, which must live as long as it and its clones do.
    callbacks: Any = None

    @classmethod
    def create(cls, kind: str, **sizes: int) -> "Model":
        names = (ctypes.c_char_p * len(sizes))(*map(str.encode, sizes))
        return cls(_create, kind, names, (Int * len(sizes))(*sizes.values()), len(sizes))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        return cls(_load, c_string("the path", os.fspath(path)))

    @classmethod
    def copy_of(cls, address: int) -> "Model":
        return cls(_clone, address)

    @classmethod
    def from_bytes(cls, contents: bytes) -> "Model":
        return cls(_from_bytes, contents, len(contents))

    def save(self, path: str | os.PathLike[str]) -> None:
        _save(self, c_string("the path", os.fspath(path)))

    def to_bytes(self) -> bytes:
        contents = ctypes.create_string_buffer(_byte_count(self))
        _to_bytes(self, contents, len(contents))
        return contents.raw

    def __reduce__(self) -> tuple[Any, ...]:
        # cloudpickle would copy a class method's code, and with it the library.
        return _unpickle, (self.to_bytes(),)

    def clone(self) -> "Model":
        clone = Model(_clone, self)
        clone.callbacks = self.callbacks
        return clone

    @property
    def kind(self) -> str:
        return str(_kind(self))

    @property
    def text(self) -> str:
        return str(_text(self))

    @text.setter
    def text(self, text: str) -> None:
        _set_text(self, text)

    def size(self, name: str) -> int:
        return int(result_of(_size, Int, self, name))

    def requested_size(self, name: str) -> int | None:
        return int(result_of(_requested_size, Int, self, name)) or None

    def choice(self, name: str) -> str:
        return str(result_of(_choice, ctypes.c_char_p, self, name).decode())

    def set_choice(self, name: str, choice: object) -> None:
        _set_choice(self, name, c_string(name, str(choice)))

    def number(self, name: str) -> float:
        return float(result_of(_number, Double, self, name))

    def set_number(self, name: str, number: object) -> None:
        _set_number(self, name, real(name, number))

    def interval(self, column: int) -> tuple[float, float]:
        """The ends of a column's domain."""
        lower, upper = Double(), Double()
        _interval(self, column, ctypes.byref(lower), ctypes.byref(upper))
        return lower.value, upper.value

    def domain(self, column: int) -> str | None:
        """The name of a column's domain, unless it has ends that no name implies."""
        name: str | None = _domain(self, column)
        return name

    def set_domain(
        self, column: int, name: str, lower: float = math.nan, upper: float = math.nan
    ) -> None:
        _set_domain(self, column, c_string("domain", name), lower, upper)

    def array_names(self) -> tuple[str, ...]:
        return listed(_array_name, self)

    def missing_array(self) -> str | None:
        """An array that the model needs before it can be used."""
        name: str | None = _missing_array(self)
        return name

    def shape(self, name: str) -> tuple[int, ...]:
        n_dims, extents = Int(), (Int * 8)()
        _shape(self, name, ctypes.byref(n_dims), extents, len(extents))
        return tuple(extents[: n_dims.value])

    def get(self, name: str) -> Array:
        values = np.empty(self.shape(name))
        _get(self, name, values, values.size)
        return values

    def set(self, name: str, values: ArrayLike) -> None:
        """Set an array. Its shape is checked last, so on an error the model must be dropped."""
        array = doubles(values, f"'{name}'")
        _set(self, c_string("the name of an array", name), array, array.size)
        if array.shape != self.shape(name):
            raise ValueError(f"'{name}' must have shape {self.shape(name)}, not {array.shape}")

    def fix(self, name: str, fixed: bool = True) -> None:
        _fix(self, c_string("the name of an array", name), fixed)

    def apply(
        self,
        declared: Callable[..., None],
        data: Data,
        *row_shape: int,
        dtype: DTypeLike = np.float64,
    ) -> Array:
        """Run a `row_function` whose result for each row has this shape."""
        outputs = np.empty((data.n_rows, *row_shape), dtype)
        # Watching for Ctrl-C takes longer than a small job, which has no moment to stop at anyway.
        is_small = type(data) is Data and data.n_rows <= _tile_rows(data.n_cols)
        with nullcontext() if is_small and not self.callbacks else interruptible():
            declared(self, data, outputs, outputs.size)
        return outputs


def _unpickle(contents: bytes) -> Model:
    return Model.from_bytes(contents)
