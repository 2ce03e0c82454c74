"""Factor analysis."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, RandomState, check_among, real, size
from ._attributes import FitRecord, FittedArray
from ._data import Data
from ._em import EM, InformationCriteria
from ._estimator import Estimator, Report
from ._factor_model import FactorModel
from ._library import Enum, Int, Pointer, Text, function
from ._model import Model, c_string
from ._pca import PCA as PCA  # Pickles of 1.0 look for it here.
from ._summary import Summary, c_labels, summary_from

_rotate = function("factor_analysis_rotate", Pointer, Text, Enum)
_summarize = function("factor_analysis_summarize", Pointer, Pointer, Int, Pointer)


def _index_of_fit(name: str) -> Any:
    """An attribute that is NaN after a fit that could not find it."""

    def read(owner: "FactorAnalysis") -> float:
        model = owner._fitted_model()
        return float(model.get(name)) if name in model.array_names() else np.nan

    return property(read)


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
class FactorAnalysis(FactorModel, InformationCriteria):
    """Explain the correlations between columns by a few Gaussian factors.

    A row is ``mean_ + v @ components_ + noise``, where each column has a noise of its own. NaN
    marks a missing cell. ``transform`` estimates the factors ``v``; ``summary`` reports the fit.

    Parameters
    ----------
    n_components : int, optional
        The number of factors. The default is the number of columns, as in scikit-learn; that is
        more than the data can identify. `parallel_analysis` suggests a number.
    rotation : {"varimax", "quartimax", "promax", "oblimin", "geomin"}, optional
        Turns the factors so that each column loads on few of them. The last three let them
        correlate.
    normalize_rotation : bool, default=False
        Whether all columns count alike in the rotation (Kaiser's normalisation), as they do in R's
        varimax.
    method : {"likelihood", "minres"}, default="likelihood"
        "minres" minimises the squared residuals of the correlations.
    scores : {"regression", "bartlett"}, default="regression"
        What ``transform`` gives: the posterior means, or Bartlett's unbiased estimates. Those are
        NaN for a row with too few cells to determine every factor. A change needs no new fit.
    fit_test : {"auto", "always", "never"}, default="auto"
        Whether to find the indices of fit. With missing cells they need a second fit, which "auto"
        leaves out if it would take over about a second.
    noise_floor : float, default=1e-6
        The least share of a column's variance that its noise may have. The default gives way
        where the other columns predict a column almost as closely as that.
    noise_variance_init : array-like of shape (n_features,), optional
    n_init : int, default=1
        The number of starts. Those after the first are random.
    tol : float, optional
        Stop once an iteration adds less than this to the log-likelihood of the whole sample (for
        "minres", takes less than this from the sample size times the objective). The default runs
        to the optimum.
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
    standardized_loadings_ : ndarray of shape (n_components, n_features)
        ``components_`` over each column's deviation.
    communalities_, uniquenesses_ : ndarray of shape (n_features,)
        The factors' and the noise's shares of each column's variance.
    variance_shares_ : ndarray of shape (n_components,)
        Each factor's share of the standardised variance.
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
        the covariance is singular, or no degree of freedom is left.
    rmsea_, tli_, srmr_ : float
        The root mean square error of approximation, Tucker and Lewis's index, and the standardised
        root mean square residual.
    rmsea_lower_, rmsea_upper_ : float
        The RMSEA's 90% interval.
    loglike_ : list of float
        The log-likelihood of the whole sample after each iteration; for "minres", after the last.
    n_samples_ : int or float
        The total weight.
    n_iter_ : int
        Of EM. With many columns the start may be the maximum already, and this is then 1.
    converged_ : bool
    """

    n_components: int | None = None
    _: KW_ONLY
    rotation: str | None = None
    normalize_rotation: bool = False
    method: str = "likelihood"
    scores: str = "regression"
    fit_test: str = "auto"
    noise_floor: float = 1e-6
    noise_variance_init: ArrayLike | None = None
    n_init: int = 1
    random_state: RandomState = 0
    copy: bool = True
    svd_method: str = "randomized"
    iterated_power: int = 3

    _kind = "factor_analysis"
    _unexposed_arrays = (
        "loadings",
        "rotation",
        "rotation_criterion",
        "log_likelihood",
        "sample_size",
    )
    components_ = FittedArray("basis")
    noise_variance_ = FittedArray("noise_variances")
    recognition_ = FittedArray("filters")
    _heywood = FittedArray("heywood")
    loglike_ = FitRecord()
    chi_square_ = _index_of_fit("chi_square")
    degrees_of_freedom_ = _index_of_fit("degrees_of_freedom")
    p_value_ = _index_of_fit("p_value")
    rmsea_ = _index_of_fit("rmsea")
    rmsea_lower_ = _index_of_fit("rmsea_lower")
    rmsea_upper_ = _index_of_fit("rmsea_upper")
    tli_ = _index_of_fit("tli")
    srmr_ = _index_of_fit("srmr")
    _log_likelihood = _index_of_fit("log_likelihood")

    @property
    def heywood_(self) -> Array:
        return self._heywood > 0

    def summary(self, feature_names: Sequence[str] | None = None) -> Summary:
        """The indices of fit, standardised loadings, factor correlations and warnings.

        Parameters
        ----------
        feature_names : sequence of str, optional
            The default is the names of the columns that the model was fitted to.

        Returns
        -------
        Summary
            It prints as text, and a notebook shows it as tables.
        """
        model = self._fitted_model()
        names = getattr(self, "feature_names_in_", None) if feature_names is None else feature_names
        labels = (None, 0) if names is None else c_labels(np.ravel(names))
        warnings = self._warnings if "sample_size" in model.array_names() else ()
        return summary_from(_summarize, model, *labels, warnings=warnings)

    def _fitted_model(self) -> Model:
        """``scores`` changes what the model derives, so a new value takes effect here."""
        model = super()._fitted_model()
        if model.choice("scores") != self.scores:
            model = model.clone()
            model.set_choice("scores", self.scores)
            self._model = model
        return model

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
        if model.choice("method") == "minres":
            self.loglike_ = [self._log_likelihood]
        return report

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        return super()._parameters_of(model) | {"n_components": model.size("n_components")}
