"""What all mixtures share: each row comes from one of several components."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import DensityMixin

from ._arguments import Array, RandomState, whole
from ._attributes import FittedArray
from ._em import InformationCriteria, LatentModel
from ._estimator import Report
from ._library import Int, Pointer, Seed, function
from ._model import Model, row_function
from ._partial_fit import PartialFitMixin

_responsibilities = row_function("transform")
_responsibilities_f32 = row_function("transform_f32")


@cache
def _predict(kind: str) -> Callable[..., None]:
    return row_function(f"{kind}_predict")


@cache
def _sample(kind: str) -> Callable[..., None]:
    return function(f"{kind}_sample", Pointer, Int, Seed, Pointer, Int, Pointer)


class MixtureModel(PartialFitMixin, InformationCriteria, DensityMixin, LatentModel):
    """For a kind that has the C functions ``unnorm_KIND_predict`` and ``unnorm_KIND_sample``."""

    _collapsed = FittedArray("collapsed")

    @property
    def collapsed_(self) -> Array:
        return self._collapsed.astype(bool)

    @property
    def lower_bounds_(self) -> list[float]:
        return [-float(objective) for objective in self.objective_trace_[:-1]]

    @property
    def lower_bound_(self) -> float:
        return -float(self.objective_trace_[max(self.n_iter_ - 1, 0)])

    def _keep(self, model: Model, report: Report) -> None:
        super()._keep(model, report)
        for name in "criterion_", "criteria_", "passed_over_":  # Of the selection that chose it.
            self.__dict__.pop(name, None)

    def _n_causes(self) -> int:
        """How many responsibilities each row has."""
        return self._model.size("n_components")

    score = LatentModel.score  # DensityMixin's does nothing.

    def fit_predict(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Array:
        """Fit the mixture, and return each row's most probable component."""
        return self.fit(X, y, sample_weight).predict(X)

    def predict(self, X: ArrayLike) -> Array:
        """Each row's most probable component, of shape (n_samples,)."""
        return self._fitted_model().apply(
            _predict(self._kind), self._fitted_data(X), dtype=np.int64
        )

    def predict_proba(self, X: ArrayLike) -> Array:
        """The responsibilities, of shape (n_samples, n_components), in the precision of ``X``."""
        data = self._fitted_data(X)
        declared = _responsibilities_f32 if data.is_float32 else _responsibilities
        return self._model.apply(declared, data, self._n_causes(), dtype=data.dtype)

    def sample(self, n_samples: int = 1, random_state: RandomState = None) -> tuple[Array, Array]:
        """Draw independent rows.

        Parameters
        ----------
        n_samples : int, default=1
        random_state : int, RandomState or Generator, optional
            The default is the estimator's own.

        Returns
        -------
        X : ndarray of shape (n_samples, n_features)
        y : ndarray of shape (n_samples,)
            The component that each row came from.
        """
        model, n_rows = self._fitted_model(), whole("n_samples", n_samples)
        rows, labels = np.empty((n_rows, self.n_features_in_)), np.empty(n_rows, np.int64)
        seed = self._sampling_seed(random_state)
        _sample(self._kind)(model, n_rows, seed, rows, rows.size, labels)
        return rows, labels

    def icl(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The BIC, plus a price for rows whose component is in doubt; lower is better."""
        return self._information("icl", self._fitted_data(X, sample_weight))
