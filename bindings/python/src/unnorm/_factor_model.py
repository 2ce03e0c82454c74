"""What factor analysis and PCA share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, RandomState, doubles, real, whole
from ._attributes import FitRecord
from ._data import Data
from ._em import LatentModel
from ._estimator import Report
from ._interrupt import interruptible
from ._library import Double, Handle, Int, Pointer, Seed, function
from ._model import Model
from ._partial_fit import PartialFitMixin
from ._transformer import InvertibleTransformer

if TYPE_CHECKING:
    from typing_extensions import Self

_from_covariance = function("data_from_covariance", Pointer, Pointer, Int, Double, Pointer)
_mark_polychoric = function("data_mark_polychoric", Pointer)
_covariance = function("factor_covariance", Pointer, Pointer, Int)
_precision = function("factor_precision", Pointer, Pointer, Int)
_sample = function("sample", Pointer, Int, Seed, Pointer, Int)


class PolychoricMatrix(np.ndarray[Any, np.dtype[np.float64]]):
    """An array that is known to hold polychoric correlations. Arithmetic gives plain arrays."""

    #: The items' names, if they had any. A slice or a copy has none.
    feature_names: Array | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]


class Moments(Data):
    """A sample that is known by its covariance, mean and size."""

    def __init__(self, covariance: Array, mean: ArrayLike | None, n_samples: float) -> None:
        self.rows = doubles(covariance)
        d = self.rows.shape[1]
        if len(self.rows) != d:
            raise ValueError(f"the covariance must be square, not of shape {self.rows.shape}")
        centre = np.zeros(d) if mean is None else doubles(mean)
        if centre.shape != (d,):
            raise ValueError(f"mean must have shape {(d,)}, not {centre.shape}")
        Handle.__init__(self, _from_covariance, self.rows, centre, d, real("n_samples", n_samples))
        self.n_cols, self.dtype, self.n_samples = d, self.rows.dtype, n_samples

    @property
    def total_weight(self) -> float:
        return self.n_samples


class FactorModel(PartialFitMixin, InvertibleTransformer, LatentModel):
    """A row is ``mean + loadings.T @ v + noise``, all Gaussian. NaN marks a missing cell."""

    n_samples_ = FitRecord()

    @property
    def n_components_(self) -> int:
        return self._fitted_model().size("n_components")

    def _fit(self, model: Model, data: Data) -> Report:
        report = super()._fit(model, data)
        self.n_samples_ = self.n_samples_seen_ if data.is_batch else data.total_weight
        return report

    def _moments(self, C: ArrayLike, mean: ArrayLike | None, n_samples: float) -> Moments:
        reset = not self._is_warm()
        data = Moments(self._rows(C, reset), mean, n_samples)
        if isinstance(C, PolychoricMatrix):
            _mark_polychoric(data)
            if reset and C.feature_names is not None:
                self.feature_names_in_ = C.feature_names
        return data

    def fit_covariance(
        self, C: ArrayLike, n_samples: float, mean: ArrayLike | None = None
    ) -> "Self":
        """Fit the model to a sample that is known only by its covariance.

        Parameters
        ----------
        C : array-like of shape (n_features, n_features)
            A covariance or correlation matrix. It is taken as it is, whatever its divisor was.
        n_samples : float
            The size of the sample.
        mean : array-like of shape (n_features,), optional
            The default is zero.

        Returns
        -------
        self
        """
        with interruptible(), self._unchanged_on_error():
            data = self._moments(C, mean, n_samples)
            report = self._fit(self._model_to_fit(data.n_cols), data)
        report.warn(stacklevel=2)
        return self

    def sample(self, n_samples: int = 1, random_state: RandomState = None) -> Array:
        """Draw rows from the model. ``random_state`` defaults to the estimator's."""
        model = self._fitted_model()
        rows = np.empty((whole("n_samples", n_samples), self.n_features_in_))
        _sample(model, len(rows), self._sampling_seed(random_state), rows, rows.size)
        return rows

    def _matrix(self, write: Callable[..., None]) -> Array:
        model = self._fitted_model()
        matrix = np.empty((self.n_features_in_, self.n_features_in_))
        write(model, matrix, matrix.size)
        return matrix

    def get_covariance(self) -> Array:
        """The model's covariance matrix."""
        return self._matrix(_covariance)

    def get_precision(self) -> Array:
        """The inverse of the model's covariance matrix."""
        return self._matrix(_precision)
