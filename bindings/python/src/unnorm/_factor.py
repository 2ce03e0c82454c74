"""Factor analysis and principal components."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, RandomState, check_among, doubles, real, size, whole
from ._base import FitRecord, FittedArray
from ._data import Data
from ._em import EM, LatentModel
from ._estimator import Estimator, Report
from ._interrupt import interruptible
from ._library import Double, Enum, Handle, Int, Pointer, Seed, Text, function
from ._model import Model, c_string
from ._settings import Switch
from ._transformer import InvertibleTransformer

if TYPE_CHECKING:
    from typing_extensions import Self

_from_covariance = function("data_from_covariance", Pointer, Pointer, Int, Double, Pointer)
_rotate = function("factor_analysis_rotate", Pointer, Text, Enum)
_covariance = function("factor_covariance", Pointer, Pointer, Int)
_precision = function("factor_precision", Pointer, Pointer, Int)
_sample = function("sample", Pointer, Int, Seed, Pointer, Int)


class _Moments(Data):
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


class FactorModel(InvertibleTransformer, LatentModel):
    """A row is ``mean + loadings.T @ v + noise``, all Gaussian. NaN marks a missing cell."""

    n_samples_ = FitRecord()

    @property
    def n_components_(self) -> int:
        return self._fitted_model().size("n_components")

    def _fit(self, model: Model, data: Data) -> Report:
        report = super()._fit(model, data)
        self.n_samples_ = data.total_weight
        return report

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
            data = _Moments(self._rows(C, reset=not self._is_warm()), mean, n_samples)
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


@dataclass(repr=False, eq=False)
class PCA(FactorModel):
    """Principal components, and the Gaussian density that goes with them.

    NaN marks a missing cell; the fit is then probabilistic PCA's maximum likelihood, by EM.

    Parameters
    ----------
    n_components : int, float or "mle", optional
        A number of components; a share of the variance, between 0 and 1, that they must exceed;
        or Minka's choice. The default is the rank of the data.
    whiten : bool, default=False
        Whether ``transform`` scales each component to unit variance.
    max_iter : int, default=1000
    tol : float, optional
    warm_start : bool, default=False
    verbose : bool, default=False
        These four govern EM, and matter only if cells are missing.
    random_state : int, RandomState or Generator, optional
        Seeds ``sample``.
    copy, svd_solver, iterated_power, n_oversamples, power_iteration_normalizer
        Accepted for scikit-learn's sake. ``X`` is never changed, and the solver is always exact.

    Attributes
    ----------
    components_ : ndarray of shape (n_components_, n_features)
        Orthonormal axes, each with its largest entry positive.
    explained_variance_ : ndarray of shape (n_components_,)
        With ``n_samples_ - 1`` as divisor. A model from C or Julia keeps its own.
    explained_variance_ratio_, singular_values_ : ndarray of shape (n_components_,)
    noise_variance_ : float
        The mean variance in the ``n_features - n_components_`` other directions.
    mean_ : ndarray of shape (n_features,)
    posterior_covariance_ : ndarray of shape (n_components_, n_components_)
        Of probabilistic PCA's factors, given a whole row.
    n_components_ : int
    n_samples_ : int or float
        The total weight.
    n_iter_ : int
        The closed form counts as one.
    converged_ : bool
    """

    n_components: int | float | str | None = None
    _: KW_ONLY
    whiten: bool = False
    copy: bool = True
    svd_solver: str = "auto"
    iterated_power: int | str = "auto"
    n_oversamples: int = 10
    power_iteration_normalizer: str = "auto"

    _kind = "pca"
    _c_names = {"whiten": Switch("transform", off="project", on="whiten")}
    _unexposed_arrays = ("loadings", "filters", "basis")
    components_ = FittedArray("axes")
    explained_variance_ = FittedArray("variances")
    explained_variance_ratio_ = FittedArray("variance_shares")

    @property
    def singular_values_(self) -> Array:
        n: float = self.n_samples_
        divisor = n if n < 2 or (self._origin and self._model.choice("divisor") == "n") else n - 1
        return np.sqrt(divisor * self.explained_variance_)

    def _sized_model(self, n_features: int) -> Model:
        wanted = self.n_components
        if wanted is None or isinstance(wanted, Integral):
            return super()._sized_model(n_features)
        model = Model.create(self._kind, n_features=n_features)
        if isinstance(wanted, str) and wanted == "mle":
            model.set_choice("dimension", "minka")
        elif isinstance(wanted, Real) and 0 < float(wanted) < 1:
            model.set_number("variance_kept", wanted)
        else:
            raise ValueError(
                "n_components must be a whole number, a share between 0 and 1, 'mle' or None, "
                f"not {wanted!r}"
            )
        return model

    def _configure(self, model: Model) -> None:
        solvers = "auto", "full", "covariance_eigh", "arpack", "randomized"
        check_among("svd_solver", self.svd_solver, *solvers)
        super()._configure(model)

    def _fit(self, model: Model, data: Data) -> Report:
        if not self._origin:
            model.set_choice("divisor", "n" if isinstance(data, _Moments) else "n-1")
        report = super()._fit(model, data)
        self.n_iter_ = max(self.n_iter_, int(self.converged_))
        return report

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        wanted: int | float | str = model.size("n_components")
        if model.choice("dimension") == "minka":
            wanted = "mle"
        elif 0 < model.number("variance_kept") < 1:
            wanted = model.number("variance_kept")
        return super()._parameters_of(model) | {"n_components": wanted}
