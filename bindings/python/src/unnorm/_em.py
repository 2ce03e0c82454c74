"""The EM estimator, and what the models with a likelihood that it fits have in common."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from ._arguments import Array, RandomState, seed_from, whole
from ._base import BaseModel
from ._data import Data
from ._estimator import Estimator, Report
from ._goodness_of_fit import GoodnessOfFitMixin
from ._interrupt import interruptible
from ._iterative import IterativeModel
from ._library import Double, Enum, Int, Pointer, function
from ._model import row_function

_create = function("em_create", Pointer)
_set_starts = function("em_set_starts", Pointer, Int)
_set_acceleration = function("em_set_acceleration", Pointer, Enum)
_set_least_gain = function("em_set_least_gain", Pointer, Double)
_impute = row_function("impute")
_log_density = row_function("log_density")
_criterion = function("information_criterion_reported", Pointer, Pointer, Enum, Pointer, Pointer)

CRITERIA = ("bic", "aic", "icl")


class EM(Estimator):
    """Expectation-maximisation, from the best of ``n_init`` starts."""

    def __init__(self, n_init: int = 1, accelerate: bool = True) -> None:
        super().__init__(_create)
        _set_starts(self, whole("n_init", n_init))
        _set_acceleration(self, accelerate)

    def stop_at_gain(self, gain: float) -> None:
        """Stop as scikit-learn does, once an iteration gains less than this per row."""
        _set_least_gain(self, gain)


class LatentModel(GoodnessOfFitMixin, IterativeModel):
    """A normalised density with hidden causes. NaN marks a missing cell."""

    def _estimator(self) -> Estimator:
        return EM()

    def _sampling_seed(self, random_state: RandomState) -> int:
        return seed_from(self.random_state if random_state is None else random_state)

    def score_samples(self, X: ArrayLike) -> Array:
        """The log-density of each row's observed cells, of shape (n_samples,)."""
        return self._fitted_model().apply(_log_density, self._fitted_data(X))

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The mean log-density of the rows, which compares any two models of the same columns."""
        data = self._fitted_data(X, sample_weight)
        if sample_weight is None:  # Unlike a sum over rows, this allows a column of only NaN.
            values = self._model.apply(_log_density, data)
            if data.row_weights() is None:  # A function may have yielded some.
                return float(values.mean())
        return -EM().objective(self._model, data)

    def impute(self, X: ArrayLike) -> Array:
        """A copy of ``X`` with each NaN replaced by its mean given the row's observed cells."""
        data = self._fitted_data(X)
        filled = self._model.apply(_impute, data, self.n_features_in_)
        return filled.astype(data.dtype, copy=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class InformationCriteria(BaseModel):
    """For a model with a likelihood, whose free parameters the library can count."""

    def _information(self, criterion: str, data: Data) -> float:
        code, value = CRITERIA.index(criterion), np.empty(1)
        with interruptible():
            report = Report(_criterion, self._model, data, code, value)
        report.warn(stacklevel=3)
        return float(value[0])

    def bic(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The Bayesian information criterion; lower is better. Weights count as rows."""
        return self._information("bic", self._fitted_data(X, sample_weight))

    def aic(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Akaike's information criterion; lower is better."""
        return self._information("aic", self._fitted_data(X, sample_weight))
