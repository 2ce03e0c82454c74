"""Factor analysis."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, RandomState, check_among, real, size
from ._base import FitRecord, FittedArray
from ._data import Data
from ._em import EM
from ._estimator import Estimator, Report
from ._factor_model import FactorModel
from ._library import Enum, Pointer, Text, function
from ._model import Model, c_string
from ._pca import PCA as PCA  # Pickles of 1.0 look for it here.

_rotate = function("factor_analysis_rotate", Pointer, Text, Enum)


class _GainEstimator(EM):
    """EM whose ``tol`` is scikit-learn's: a gain in the log-likelihood of the whole sample."""

    def configure(
        self,
        seed: int,
        max_iter: int | None = None,
        tol: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.gain = 0.0 if tol is None else real("tol", tol)
        super().configure(seed, max_iter, None if tol is None else min(self.gain, 0), warm_start)

    def fit(self, model: Model, data: Data) -> Report:
        count = data.total_weight if self.gain else 0
        self.stop_at_gain(self.gain / count if count > 0 else 0)
        return super().fit(model, data)


@dataclass(repr=False, eq=False)
class FactorAnalysis(FactorModel):
    """Explain the correlations between columns by a few Gaussian factors.

    A row is ``mean_ + v @ components_ + noise``, where each column has a noise of its own. NaN
    marks a missing cell. ``transform`` gives the posterior mean of the factors ``v``.

    Parameters
    ----------
    n_components : int, optional
        The number of factors. The default is the number of columns, as in scikit-learn; that is
        more than the data can identify.
    rotation : {"varimax", "quartimax", "promax"}, optional
        Turns the factors so that each column loads on few of them. "promax" lets them correlate.
    normalize_rotation : bool, default=False
        Whether all columns count alike in the rotation (Kaiser's normalisation), as they do in R.
    noise_floor : float, default=1e-6
        The least share of a column's variance that its noise may have. The default gives way
        where the other columns predict a column almost as closely as that.
    noise_variance_init : array-like of shape (n_features,), optional
    n_init : int, default=1
        The number of starts. Those after the first are random.
    tol : float, optional
        Stop once an iteration adds less than this to the log-likelihood of the whole sample. The
        default runs to the optimum.
    max_iter : int, default=1000
    random_state : int, RandomState or Generator, default=0
    warm_start : bool, default=False
    verbose : bool, default=False
    copy, svd_method, iterated_power
        Accepted for scikit-learn's sake. ``X`` is never changed, and the solver is always exact.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The loadings, after any rotation.
    noise_variance_ : ndarray of shape (n_features,)
    uniquenesses_ : ndarray of shape (n_features,)
        The noise's share of each column's variance.
    heywood_ : ndarray of bool of shape (n_features,)
        The columns whose noise is at its floor.
    mean_ : ndarray of shape (n_features,)
    recognition_ : ndarray of shape (n_components, n_features)
        For whole rows, ``transform(X)`` is ``(X - mean_) @ recognition_.T``.
    posterior_covariance_ : ndarray of shape (n_components, n_components)
        Of the factors, given a whole row.
    factor_correlations_ : ndarray of shape (n_components, n_components)
    chi_square_, degrees_of_freedom_, p_value_ : float
        The test of this many factors against any covariance, with Bartlett's correction. NaN if
        cells are missing, the covariance is singular, or no degree of freedom is left.
    loglike_ : list of float
        The log-likelihood of the whole sample after each iteration.
    n_samples_ : int or float
        The total weight.
    n_iter_ : int
    converged_ : bool
    """

    n_components: int | None = None
    _: KW_ONLY
    rotation: str | None = None
    normalize_rotation: bool = False
    noise_floor: float = 1e-6
    noise_variance_init: ArrayLike | None = None
    n_init: int = 1
    random_state: RandomState = 0
    copy: bool = True
    svd_method: str = "randomized"
    iterated_power: int = 3

    _kind = "factor_analysis"
    _unexposed_arrays = ("loadings", "rotation")
    components_ = FittedArray("basis")
    noise_variance_ = FittedArray("noise_variances")
    recognition_ = FittedArray("filters")
    _heywood = FittedArray("heywood")
    loglike_ = FitRecord()

    @property
    def heywood_(self) -> Array:
        return self._heywood > 0

    def _test_result(self, name: str) -> float:
        model = self._fitted_model()
        return float(model.get(name)) if name in model.array_names() else np.nan

    @property
    def chi_square_(self) -> float:
        return self._test_result("chi_square")

    @property
    def degrees_of_freedom_(self) -> float:
        return self._test_result("degrees_of_freedom")

    @property
    def p_value_(self) -> float:
        return self._test_result("p_value")

    def _sized_model(self, n_features: int) -> Model:
        n_components = size("n_components", self.n_components) or n_features
        return Model.create(self._kind, n_features=n_features, n_components=n_components)

    def _configure(self, model: Model) -> None:
        check_among("svd_method", self.svd_method, "lapack", "randomized")
        super()._configure(model)

    def _start(self, model: Model) -> None:
        if self.noise_variance_init is not None:
            model.set("noise_variances", self.noise_variance_init)

    def _estimator(self) -> Estimator:
        return _GainEstimator(self.n_init)

    def _fit(self, model: Model, data: Data) -> Report:
        report = super()._fit(model, data)
        if self.rotation is not None:
            _rotate(model, c_string("rotation", str(self.rotation)), bool(self.normalize_rotation))
        self.loglike_ = (-self.n_samples_ * report.trace[bool(self.n_iter_) :]).tolist()
        return report

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        return super()._parameters_of(model) | {"n_components": model.size("n_components")}
