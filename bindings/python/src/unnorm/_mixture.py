"""Mixtures of Gaussians, and what Student mixtures share with them."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, doubles, names, real
from ._attributes import FittedArray
from ._describe import describe
from ._em import EM
from ._estimator import Estimator
from ._known_labels import label_rows
from ._mixture_base import MixtureModel
from ._model import Model
from ._settings import Switch
from ._shard import Shard
from ._stream import Rows

if TYPE_CHECKING:
    from typing_extensions import Self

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


class _OutlierArray(FittedArray):
    """An array of the outlier component. Its weight is a plain number."""

    def __init__(self, name: str) -> None:
        super().__init__(name, needs="outlier_component=True")

    def __get__(self, owner: Any, _type: type | None = None) -> Any:
        values = super().__get__(owner)
        return values.item() if owner is not None and values.size == 1 else values

    def write(self, model: Model, values: ArrayLike) -> None:
        if model.choice("outlier_component") == "none":
            raise ValueError(f"{self.name} needs outlier_component=True")
        array = doubles(values, f"'{self.name}'")
        shape = (model.size("n_features"), 2) if self.name == "outlier_bounds" else ()
        if array.shape != shape:
            raise ValueError(f"'{self.name}' must have shape {shape}, not {array.shape}")
        super().write(model, np.atleast_1d(array))


@dataclass(repr=False, eq=False)
class EllipticalMixture(MixtureModel):
    """A mixture whose components each have a mean and a covariance, or a scale matrix."""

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
    outlier_component: bool = False
    outlier_weight_init: float | None = None
    outlier_bounds: ArrayLike | None = None
    fixed: str | Sequence[str] = ()
    verbose: bool | int = 0
    verbose_interval: int = 10

    _c_names = {
        "covariance_type": "covariance",
        "init_params": "start",
        "reg_covar": "ridge",
        "outlier_component": Switch("outlier_component", "none", "uniform"),
    }
    _unexposed_arrays = ("log_peaks",)
    covariances_ = _CovarianceArray("covariances")
    precisions_ = _CovarianceArray("precisions")
    outlier_weight_ = _OutlierArray("outlier_weight")
    outlier_bounds_ = _OutlierArray("outlier_bounds")
    _factors = _CovarianceArray("precision_factors")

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

    def fit(
        self,
        X: Rows | Shard,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        labels: ArrayLike | None = None,
    ) -> "Self":
        """Fit the mixture.

        A fit that fails leaves the estimator as it was. Ctrl-C keeps the model reached so far,
        which ``warm_start=True`` carries on.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Or an HDF5 or Zarr array, a function that yields batches, or a `Shard`.
        y : ignored
            Known classes go in ``labels``.
        sample_weight : array-like of shape (n_samples,), optional
            Frequencies: a row of weight 3 counts as three rows.
        labels : array-like of shape (n_samples,), optional
            Each row's component, from 0, or -1 where that is unknown; ``n_components`` marks a
            known outlier. Components keep these numbers. A `Shard` has those of its own rows.

        Returns
        -------
        self
        """
        report = self._fit_rows(X, sample_weight, lambda data: label_rows(data, labels))
        report.warn(stacklevel=2)
        return self

    def fit_predict(
        self,
        X: ArrayLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        labels: ArrayLike | None = None,
    ) -> Array:
        """Fit the mixture, and return each row's most probable component given its cells alone."""
        return self.fit(X, y, sample_weight, labels=labels).predict(X)

    def bic(
        self,
        X: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        labels: ArrayLike | None = None,
    ) -> float:
        """The Bayesian information criterion; lower is better. Weights count as rows.

        For a mixture that was fitted with ``labels``, give them here too.
        """
        return self._information("bic", label_rows(self._fitted_data(X, sample_weight), labels))

    def aic(
        self,
        X: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        labels: ArrayLike | None = None,
    ) -> float:
        """Akaike's information criterion; lower is better."""
        return self._information("aic", label_rows(self._fitted_data(X, sample_weight), labels))

    def icl(
        self,
        X: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        labels: ArrayLike | None = None,
    ) -> float:
        """The BIC, plus a price for rows whose component is in doubt; lower is better."""
        return self._information("icl", label_rows(self._fitted_data(X, sample_weight), labels))

    def _n_causes(self) -> int:
        return super()._n_causes() + self._model.size("n_outlier_components")

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        if not options["ridge"] >= 0:
            raise ValueError(f"reg_covar must be 0 or more, not {self.reg_covar!r}")
        if isinstance(share := self.outlier_component, float) and 0 < share < 1:
            raise ValueError(
                f"outlier_component must be True or False; to hold the share of outliers, add"
                f" outlier_weight_init={share} and fixed='outlier_weight'"
            )
        return options | {"variance_floor": _default_floor(self.reg_covar)}

    def _start(self, model: Model) -> None:
        for name in "weights", "means", "precisions":
            if (values := getattr(self, f"{name}_init")) is not None:
                getattr(type(self), f"{name}_").write(model, values)
        if self.outlier_weight_init is not None:
            type(self).outlier_weight_.write(model, self.outlier_weight_init)
        if self.outlier_bounds is not None:
            type(self).outlier_bounds_.write(model, self.outlier_bounds)
            model.fix("outlier_bounds")
        for name in names("fixed", self.fixed):
            if getattr(self, start := f"{name.rstrip('_')}_init", True) is None:
                raise ValueError(f"fixed lists {name!r}, so give its value in {start}")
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


@dataclass(repr=False, eq=False)
class GaussianMixture(EllipticalMixture):
    """A mixture of Gaussians, fitted by EM. Rows may have weights, and NaN for missing cells.

    Parameters
    ----------
    n_components : int, default=1
    covariance_type : str, default="full"
        "full", "tied", "diag", "spherical", or one of mclust's names, which say whether volume,
        shape and orientation are Equal, Variable or the Identity: "EII", "VII", "EEI", "VEI",
        "EVI", "VVI", "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV" and "VVV".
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
    outlier_component : bool, default=False
        Adds a component of constant density. ``predict`` labels its rows -1, and ``predict_proba``
        gives it the last column.
    outlier_weight_init : float, optional
        The starting share of outliers; 0.1 by default.
    outlier_bounds : array-like of shape (n_features, 2), optional
        The box whose volume sets that component's density; by default the columns' ranges, less any
        wild cells.
    fixed : str or sequence of str, default=()
        Any of "weights", "means", "precisions" and "outlier_weight", to be held at their starting
        values.
    random_state : int, RandomState or Generator, optional
    warm_start : bool, default=False
    verbose : bool or int, default=0
        Shows a progress bar.
    verbose_interval : int, default=10
        Ignored; the bar redraws by the clock.

    Attributes
    ----------
    weights_ : ndarray of shape (n_components,)
        Falling, unless a start or labels were given. They sum to 1, outliers aside.
    means_ : ndarray of shape (n_components, n_features)
    covariances_, precisions_, precisions_cholesky_ : ndarray
        Of shape (n_components, n_features, n_features) if full, (n_features, n_features) if tied,
        (n_components, n_features) if diagonal, and (n_components,) if spherical. Of mclust's
        names, EII has (), VII (n_components,), EEI (n_features,), EEE is as tied, the others that
        end in I are as diagonal, and the rest as full.
        Assigning ``weights_``, ``means_`` and one of these builds a mixture without a fit.
    outlier_weight_ : float
    outlier_bounds_ : ndarray of shape (n_features, 2)
        Both only with an outlier component.
    collapsed_ : ndarray of bool, of shape (n_components,)
        The components that the fit left at their floor, empty, or on top of another.
    lower_bounds_ : list of float
        The mean log-likelihood at the start of each iteration; ``lower_bound_`` is the last.
    n_iter_, n_passes_ : int
    converged_ : bool
    objective_trace_ : ndarray of shape (n_iter_ + 1,)
        The negative mean log-likelihood at the start and after each iteration.
    """

    _kind = "gaussian_mixture"
