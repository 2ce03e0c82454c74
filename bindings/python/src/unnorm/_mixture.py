"""Mixtures of Gaussians."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, doubles, names, real
from ._base import FittedArray
from ._describe import describe
from ._em import EM
from ._estimator import Estimator
from ._mixture_base import _CRITERIA as _CRITERIA
from ._mixture_base import MixtureModel
from ._model import Model

_DIMENSIONS = describe("gaussian_mixture").arrays["covariances"]


@cache
def _dropped_axes(covariance_type: str) -> tuple[int, ...]:
    """The axes of the C array that always have length 1, which scikit-learn's arrays leave out."""
    model = Model.create("gaussian_mixture", n_features=2, n_components=2)
    model.set_choice("covariance", covariance_type)
    return tuple(axis for axis, name in enumerate(_DIMENSIONS) if model.size(name) == 1)


def _has_matrices(covariance_type: str) -> bool:
    return 1 not in _dropped_axes(covariance_type)


def _default_floor(reg_covar: float | None) -> float:
    floor = describe("gaussian_mixture").options["variance_floor"].default
    return float(floor) if reg_covar is None else 0


def _reg_covar_of(model: Model) -> float | None:
    ridge = model.number("ridge")
    return ridge if ridge or not model.number("variance_floor") else None


class _CovarianceArray(FittedArray):
    """An array that is laid out as the covariances, in scikit-learn's shape."""

    def __get__(self, owner: Any, _type: type | None = None) -> Array:
        values = super().__get__(owner)
        if owner is None or self.attribute in owner._assigned:
            return values
        return values.squeeze(_dropped_axes(owner._model.choice("covariance")))

    def write(self, model: Model, values: ArrayLike) -> None:
        array = doubles(values, f"'{self.name}'")
        dropped = _dropped_axes(model.choice("covariance"))
        shape = tuple(model.size(n) for axis, n in enumerate(_DIMENSIONS) if axis not in dropped)
        if array.shape != shape:
            raise ValueError(f"'{self.name}' must have shape {shape}, not {array.shape}")
        model.set(self.name, np.expand_dims(array, dropped))


@dataclass(repr=False, eq=False)
class GaussianMixture(MixtureModel):
    """A mixture of Gaussians, fitted by EM. Rows may have weights, and NaN for missing cells.

    Parameters
    ----------
    n_components : int, default=1
    covariance_type : {"full", "tied", "diag", "spherical"}, default="full"
    tol : float, optional
        By default the fit runs to the optimum, with quasi-Newton steps where EM crawls. A number
        gives scikit-learn's fit: plain EM, until the mean log-likelihood gains less than this.
    reg_covar : float, optional
        By default no variance falls below 1e-9 of its column's, outliers and gaps between clusters
        aside, so units do not matter. A number is instead added to every variance, as in
        scikit-learn.
    max_iter : int, default=1000
    n_init : int, default=1
        The best of this many starts is kept, preferring any with no collapsed component.
    init_params : {"kmeans", "k-means++", "random_from_data", "random"}, default="kmeans"
        Each works on a sample of the rows. The first two try the columns in several units, and
        keep the start that does best in a short run.
    weights_init, means_init, precisions_init : array-like, optional
        Starting values, in the shapes of the fitted attributes. Components keep their order.
    assignment : {"soft", "hard"}, default="soft"
        "hard" gives each row wholly to its most probable component.
    fixed : str or sequence of str, default=()
        Any of "weights", "means" and "precisions", to be held at their starting values.
    random_state : int, RandomState or Generator, optional
    warm_start : bool, default=False
    verbose : bool or int, default=0
        Shows a progress bar.
    verbose_interval : int, default=10
        Ignored; the bar redraws by the clock.

    Attributes
    ----------
    weights_ : ndarray of shape (n_components,)
        Falling, unless a start was given.
    means_ : ndarray of shape (n_components, n_features)
    covariances_, precisions_, precisions_cholesky_ : ndarray
        Of shape (n_components, n_features, n_features) if full, (n_features, n_features) if tied,
        (n_components, n_features) if diagonal, and (n_components,) if spherical.
        Assigning ``weights_``, ``means_`` and one of these builds a mixture without a fit.
    collapsed_ : ndarray of bool, of shape (n_components,)
        The components that the fit left at their floor, empty, or on top of another.
    lower_bounds_ : list of float
        The mean log-likelihood at the start of each iteration; ``lower_bound_`` is the last.
    n_iter_, n_passes_ : int
    converged_ : bool
    objective_trace_ : ndarray of shape (n_iter_ + 1,)
        The negative mean log-likelihood at the start and after each iteration.
    """

    n_components: int = 1
    _: KW_ONLY
    covariance_type: str = "full"
    reg_covar: float | None = None
    n_init: int = 1
    init_params: str = "kmeans"
    weights_init: ArrayLike | None = None
    means_init: ArrayLike | None = None
    precisions_init: ArrayLike | None = None
    assignment: str = "soft"
    fixed: str | Sequence[str] = ()
    verbose: bool | int = 0
    verbose_interval: int = 10

    _kind = "gaussian_mixture"
    _c_names = {"covariance_type": "covariance", "init_params": "start", "reg_covar": "ridge"}
    _unexposed_arrays = ("log_peaks",)
    covariances_ = _CovarianceArray("covariances")
    precisions_ = _CovarianceArray("precisions")
    _factors = _CovarianceArray("precision_factors")
    _collapsed = FittedArray("collapsed")

    @property
    def precisions_cholesky_(self) -> Array:
        factors = self._factors
        is_matrix = _has_matrices(self._model.choice("covariance"))
        return factors.swapaxes(-1, -2) if is_matrix else factors

    @precisions_cholesky_.setter
    def precisions_cholesky_(self, values: ArrayLike) -> None:
        factors, is_fitted = doubles(values, "precisions_cholesky_"), self.__sklearn_is_fitted__()
        shape = self._model.choice("covariance") if is_fitted else self.covariance_type
        is_matrix = _has_matrices(str(shape))
        if is_matrix and (factors.ndim < 2 or factors.shape[-1] != factors.shape[-2]):
            raise ValueError(f"precisions_cholesky_ must be square, not of shape {factors.shape}")
        self.precisions_ = factors @ factors.swapaxes(-1, -2) if is_matrix else factors**2

    @property
    def collapsed_(self) -> Array:
        return self._collapsed.astype(bool)

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        if not options["ridge"] >= 0:
            raise ValueError(f"reg_covar must be 0 or more, not {self.reg_covar!r}")
        return options | {"variance_floor": _default_floor(self.reg_covar)}

    def _start(self, model: Model) -> None:
        for name in "weights", "means", "precisions":
            if (values := getattr(self, f"{name}_init")) is not None:
                getattr(type(self), f"{name}_").write(model, values)
        for name in names("fixed", self.fixed):
            model.fix(name.rstrip("_"))

    def _estimator(self) -> Estimator:
        estimator = EM(self.n_init, accelerate=self.tol is None)
        if self.tol is not None:
            estimator.stop_at_gain(real("tol", self.tol))
        return estimator

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        return super()._parameters_of(model) | {"reg_covar": _reg_covar_of(model)}

    @classmethod
    def _unnamed_options_of(cls, model: Model) -> dict[str, float]:
        floor = model.number("variance_floor")
        return {} if floor == _default_floor(_reg_covar_of(model)) else {"variance_floor": floor}
