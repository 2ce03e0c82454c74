"""A custom energy's functions, as the callbacks that the library takes."""

import ctypes
import importlib
import math
from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np

from ._arguments import Array, check_among
from ._domains import domains_of
from ._library import Enum, Int, Pointer, callback, function
from ._model import Model

_set_callbacks = function(
    "custom_energy_set_callbacks", Pointer, Pointer, Pointer, Pointer, Pointer, Enum
)
_set_weighted_gradient = function("custom_energy_set_weighted_gradient", Pointer, Pointer)
_set_score_matching = function("custom_energy_set_score_matching", Pointer, Pointer)

_DERIVATIVES = "gradient", "x_gradient", "weighted_gradient", "score_matching_loss"
_NOT_CONTINUOUS = "binary", "categorical", "count", "given"


def _check_shape(name: str, found: tuple[int, ...], wanted: tuple[int, ...], of_rows: Any) -> None:
    """Where there is one value for each row, it may be a column or a vector."""
    n_rows = of_rows[0]
    one_each = wanted in ((n_rows,), (n_rows, 1)) and found in ((n_rows,), (n_rows, 1))
    if found != wanted and not one_each:
        raise ValueError(
            f"for X of shape {of_rows}, {name} must return shape {wanted}, not {found}"
        )


def check_result(shape: tuple[int, ...], is_double: bool, dtype: object, of_rows: Any) -> None:
    """For a log-density that is to be differentiated."""
    _check_shape("log_density", shape, of_rows[:1], of_rows)
    if not is_double:
        raise ValueError(f"log_density must compute in float64, as its arguments are, not {dtype}")


def _view(address: int, *shape: int) -> Array:
    memory: Any = (ctypes.c_char * (8 * math.prod(shape))).from_address(address)
    return np.ndarray(shape, np.float64, memory)


class _Functions:
    """The functions get copies, which they may keep or change."""

    def __init__(self, owner: Any, model: Model) -> None:
        self.n_params, self.n_features = model.size("n_parameters"), model.size("n_features")
        self.given = {name: getattr(owner, name) for name in ("log_density", *_DERIVATIVES)}

    def has(self, name: str) -> bool:
        return self.given[name] is not None

    def find(self, name: str) -> Any:
        given = self.given[name]
        if not callable(given):
            cure = f"; a file holds no functions, so load one with unnorm.load(path, {name}=...)"
            raise TypeError(
                f"{name} must be a function of (params, X{_MORE_ARGUMENTS.get(name, '')}), "
                f"not {given!r}{cure * (given is None)}"
            )
        return given

    def losses(self, *arguments: Array) -> Any:
        return self.losses_and_gradient(*arguments)[0]

    def losses_and_gradient(self, *arguments: Array) -> Any:
        results = self.find("score_matching_loss")(*arguments)
        if not (isinstance(results, tuple | list) and len(results) == 2):
            raise ValueError("score_matching_loss must return the pair (losses, gradient)")
        return results

    def call(self, f: Callable[..., Any], params: int, rows: int, n: int, *more: Array) -> Any:
        arguments = _view(params, self.n_params), _view(rows, n, self.n_features), *more
        with np.errstate(all="ignore"):
            return f(*[argument.copy() for argument in arguments])

    def store(self, name: str, results: Any, n_rows: int, address: int, *shape: int) -> None:
        results = np.asarray(results)
        _check_shape(name, results.shape, shape, (n_rows, self.n_features))
        np.copyto(_view(address, *results.shape), results)

    def for_each_row(self, name: str, *width: int) -> Any:
        def body(params: int, rows: int, n: int, outputs: int) -> None:
            self.store(name, self.call(self.find(name), params, rows, n), n, outputs, n, *width)

        return callback(body, Pointer, Pointer, Int, Pointer)

    def weighted_gradient(self, params: int, rows: int, n: int, c: int, gradient: int) -> None:
        results = self.call(self.find("weighted_gradient"), params, rows, n, _view(c, n))
        self.store("weighted_gradient", np.atleast_1d(results), n, gradient, self.n_params)

    def score_matching(
        self, params: int, rows: int, n: int, a: int, h: int, losses: int, gradient: int | None
    ) -> None:
        weights = _view(a, n, self.n_features), _view(h, n, self.n_features)
        if gradient is None:
            terms = self.call(self.losses, params, rows, n, *weights)
        else:
            terms, total = self.call(self.losses_and_gradient, params, rows, n, *weights)
            name = "the gradient of score_matching_loss"
            self.store(name, np.atleast_1d(total), n, gradient, self.n_params)
        self.store("score_matching_loss", terms, n, losses, n)


_MORE_ARGUMENTS = {"weighted_gradient": ", c", "score_matching_loss": ", a, h"}


class _Differentiated(_Functions):
    """The package is imported at the first call, so that a file opens without it."""

    def __init__(self, owner: Any, model: Model) -> None:
        super().__init__(owner, model)
        self.package = owner.autodiff
        if given := [name for name in _DERIVATIVES if self.given[name] is not None]:
            raise ValueError(f"autodiff={self.package!r} finds {given[0]} itself; leave that out")
        domains = enumerate(domains_of(model))
        self.columns = tuple(j for j, domain in domains if domain not in _NOT_CONTINUOUS)

    @cached_property
    def derivatives(self) -> Any:
        log_density = super().find("log_density")
        if find_spec(self.package) is None:
            raise ImportError(
                f"autodiff={self.package!r} needs the package {self.package}; install it with "
                f"pip install 'unnorm[{self.package}]'"
            )
        module = importlib.import_module(f"._{self.package}", __package__)
        return module.Derivatives(log_density, self.columns)

    def has(self, name: str) -> bool:
        """PyTorch's `vmap` would give each row's gradient, but refuses many functions."""
        return name != "gradient" or self.package == "jax"

    def find(self, name: str) -> Any:
        return getattr(self.derivatives, name)

    def losses(self, *arguments: Array) -> Any:
        return self.derivatives.losses(*arguments)


def attach(owner: Any, model: Model) -> None:
    """Give the model the functions of a `CustomEnergy`, and keep them alive with it."""
    check_among("autodiff", owner.autodiff, None, "jax", "torch")
    f = (_Functions if owner.autodiff is None else _Differentiated)(owner, model)
    made = {
        "gradient": f.for_each_row("gradient", f.n_params),
        "x_gradient": f.for_each_row("x_gradient", f.n_features),
        "weighted_gradient": callback(f.weighted_gradient, Pointer, Pointer, Int, Pointer, Pointer),
        "score_matching_loss": callback(f.score_matching, Pointer, Pointer, Int, *[Pointer] * 4),
    }
    callbacks = [f.for_each_row("log_density"), *(made[n] if f.has(n) else None for n in made)]
    _set_callbacks(model, *callbacks[:3], None, False)
    _set_weighted_gradient(model, callbacks[3])
    _set_score_matching(model, callbacks[4])
    model.callbacks = callbacks
