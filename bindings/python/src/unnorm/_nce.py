"""The estimator for noise-contrastive estimation, and its noise."""

from collections.abc import Callable
from ctypes import POINTER, cast
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_array

from ._arguments import Array, real, unmasked, when
from ._base import BaseModel
from ._data import Data
from ._estimator import Estimator, Report
from ._library import Double, Enum, Int, Pointer, callback, function
from ._model import Model
from ._shard import SharedData

_create = function("nce_create", Pointer)
_set_ratio = function("nce_set_noise_ratio", Pointer, Double)
_set_model = function("nce_set_noise_model", Pointer, Pointer)
_set_samples = function("nce_set_noise_samples", Pointer, Pointer, Pointer, Pointer)
_set_standard_errors = function("nce_set_standard_errors", Pointer, Enum)

LogDensity: TypeAlias = Callable[[Array], ArrayLike]
Noise: TypeAlias = BaseModel | FrozenEstimator | tuple[ArrayLike, LogDensity] | None

#: The ``noise`` of a loaded model that had its own. The default would give another objective.
NOT_SAVED = "not saved"


def _array_at(address: int, *shape: int) -> Array:
    return np.ctypeslib.as_array(cast(address, POINTER(Double)), shape)


def _density_callback(log_density: LogDensity, n_cols: int) -> Any:
    def evaluate(batch: int, n_rows: int, outputs: int) -> None:
        values = np.asarray(log_density(_array_at(batch, n_rows, n_cols).copy()), float)
        if values.size != n_rows:
            raise ValueError(
                f"the noise's log-density must give one value for each of {n_rows} rows, "
                f"not shape {values.shape}"
            )
        _array_at(outputs, n_rows)[:] = values.ravel()

    return callback(evaluate, Pointer, Int, Pointer)


class NCE(Estimator):
    """Takes the parameters of the same names that an unnormalised model has."""

    samples: Array | None = None

    def __init__(self, noise: Any, noise_ratio: object, standard_errors: bool | str) -> None:
        super().__init__(_create)
        _set_standard_errors(self, when("standard_errors", standard_errors))
        _set_ratio(self, real("noise_ratio", noise_ratio))
        if isinstance(noise, FrozenEstimator):
            noise = noise.estimator
        if isinstance(noise, BaseModel):
            self._use_model(noise)
        elif isinstance(noise, tuple | list) and len(noise) == 2 and callable(noise[1]):
            self._use_samples(*noise)
        elif isinstance(noise, str) and noise == NOT_SAVED:
            raise ValueError(
                "this model had noise of its own, which a file cannot hold; give it again with "
                "unnorm.load(path, noise=...), or set noise=None for the default"
            )
        elif noise is not None:
            raise ValueError(
                "noise must be None, a fitted unnorm model, or a pair of samples and their "
                f"log-density function, not {type(noise).__module__}.{type(noise).__name__}"
            )

    def _use_model(self, noise: BaseModel) -> None:
        if not noise.__sklearn_is_fitted__():
            raise ValueError(
                f"the noise is a {type(noise).__name__} that is not fitted; fit it, and wrap it in "
                "sklearn.frozen.FrozenEstimator if it must survive cloning, as in a grid search"
            )
        self.borrowed = noise._model
        _set_model(self, self.borrowed)

    def _use_samples(self, samples: ArrayLike, log_density: LogDensity) -> None:
        given = unmasked("noise", samples, "drop those rows")
        rows = check_array(
            given, dtype=[np.float64, np.float32], ensure_all_finite=False, input_name="noise"
        )
        self.samples, self.log_density = rows, _density_callback(log_density, rows.shape[1])
        self._set_noise_rows(rows)

    def _set_noise_rows(self, rows: Array) -> None:
        self.borrowed = Data(rows)
        _set_samples(self, self.borrowed, self.log_density, None)

    def fit(self, model: Model, data: Data) -> Report:
        """Every process of a shared fit has all the samples, and each must count only once."""
        if self.samples is not None and isinstance(data, SharedData):
            self._set_noise_rows(np.array_split(self.samples, data.shard.size)[data.rank])
        return super().fit(model, data)
