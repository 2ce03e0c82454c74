"""The estimator for noise-contrastive estimation, and its noise."""

from collections.abc import Callable
from ctypes import POINTER, cast
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_array

from ._arguments import Array, real
from ._base import BaseModel
from ._data import Data
from ._estimator import Estimator
from ._library import Double, Enum, Int, Pointer, callback, function

_create = function("nce_create", Pointer)
_set_ratio = function("nce_set_noise_ratio", Pointer, Double)
_set_model = function("nce_set_noise_model", Pointer, Pointer)
_set_samples = function("nce_set_noise_samples", Pointer, Pointer, Pointer, Pointer)
_set_standard_errors = function("nce_set_standard_errors", Pointer, Enum)

LogDensity: TypeAlias = Callable[[Array], ArrayLike]
Noise: TypeAlias = BaseModel | FrozenEstimator | tuple[ArrayLike, LogDensity] | None


def _array_at(address: int, *shape: int) -> Array:
    return np.ctypeslib.as_array(cast(address, POINTER(Double)), shape)


def _use_samples(estimator: Estimator, samples: ArrayLike, log_density: LogDensity) -> None:
    rows = check_array(
        samples, dtype=[np.float64, np.float32], ensure_all_finite=False, input_name="noise"
    )

    def evaluate(batch: int, n_rows: int, outputs: int) -> None:
        values = np.asarray(log_density(_array_at(batch, n_rows, rows.shape[1]).copy()), float)
        if values.size != n_rows:
            raise ValueError(
                f"the noise's log-density must give one value for each of {n_rows} rows, "
                f"not shape {values.shape}"
            )
        _array_at(outputs, n_rows)[:] = values.ravel()

    estimator.borrowed = Data(rows), callback(evaluate, Pointer, Int, Pointer)
    _set_samples(estimator, *estimator.borrowed, None)


def _use_model(estimator: Estimator, noise: BaseModel) -> None:
    if not noise.__sklearn_is_fitted__():
        raise ValueError(
            f"the noise is a {type(noise).__name__} that is not fitted; fit it, and wrap it in "
            "sklearn.frozen.FrozenEstimator if it must survive cloning, as in a grid search"
        )
    estimator.borrowed = noise._model
    _set_model(estimator, estimator.borrowed)


def nce_estimator(noise: Any, ratio: object, standard_errors: bool | str) -> Estimator:
    if standard_errors not in ("auto", True, False):
        raise ValueError(f"standard_errors must be True, False or 'auto', not {standard_errors!r}")
    estimator = Estimator(_create)
    _set_standard_errors(estimator, -1 if standard_errors == "auto" else int(standard_errors))
    _set_ratio(estimator, real("noise_ratio", ratio))
    if isinstance(noise, FrozenEstimator):
        noise = noise.estimator
    if isinstance(noise, BaseModel):
        _use_model(estimator, noise)
    elif isinstance(noise, tuple | list) and len(noise) == 2 and callable(noise[1]):
        _use_samples(estimator, *noise)
    elif noise is not None:
        raise ValueError(
            "noise must be None, a fitted unnorm model, or a pair of samples and their "
            f"log-density function, not {type(noise).__module__}.{type(noise).__name__}"
        )
    return estimator
