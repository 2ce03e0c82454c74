"""Mixtures of factor analysers."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ._arguments import Array
from ._attributes import FittedArray, start_arrays
from ._em import EM
from ._estimator import Estimator
from ._library import UnsupportedError
from ._mixture_base import MixtureModel
from ._model import Model
from ._shard import Shard
from ._stream import Rows

if TYPE_CHECKING:
    from typing_extensions import Self


@dataclass(repr=False, eq=False)
class FactorMixture(MixtureModel):
    """A mixture of factor analysers, fitted by EM. It takes weights, and NaN for missing cells.

    Component k has the covariance ``components_[k].T @ components_[k] + diag(noise_variance_[k])``,
    which is never formed, so the model suits data with many columns.

    Parameters
    ----------
    n_components : int, default=1
    n_factors : int, default=1
        In each component.
    noise : {"separate", "shared"}, default="separate"
        Whether each component has its own noise. Share it if components have few rows.
    noise_floor : float, default=1e-6
        The least noise variance, as a share of its column's variance. Raise it to about 0.1 if a
        column can be constant within a cluster, as pixels and counts can. From 0.01 on it
        regularises, and draws a warning only if most of the noise is at it.
    n_init : int, default=1
        The best of this many starts is kept, preferring any with no collapsed component. The first
        already compares several clusterings.
    init : dict of arrays, optional
        Starting values for any of "weights", "means", "components" and "noise_variance", in the
        shapes of the fitted attributes. Components keep their order.
    fixed : str or sequence of str, default=()
        Any of the same names, to be held at their starting values.
    max_iter : int, default=1000
    tol : float, optional
        On the length of the gradient, in units of one row's standard errors; 1e-6 by default.
    random_state : int, RandomState or Generator, optional
    warm_start : bool, default=False
    verbose : bool, default=False
        Shows a progress bar.

    Attributes
    ----------
    weights_ : ndarray of shape (n_components,)
        Falling, unless a start was given.
    means_ : ndarray of shape (n_components, n_features)
    components_ : ndarray of shape (n_components, n_factors, n_features)
        The loadings, with each component's strongest factor first.
    noise_variance_ : ndarray of shape (n_components, n_features), or (1, n_features) if shared
        Assigning these four arrays builds a mixture without a fit.
    heywood_ : ndarray of bool, of the shape of ``noise_variance_``
        Where the fit left the noise at its floor.
    collapsed_ : ndarray of bool, of shape (n_components,)
        The components that the fit left singular but for the floor, empty, or on top of another.
    n_iter_, n_passes_ : int
    converged_ : bool
    objective_trace_ : ndarray of shape (n_iter_ + 1,)
        The negative mean log-likelihood at the start and after each iteration.
    """

    n_components: int = 1
    n_factors: int = 1
    _: KW_ONLY
    noise: str = "separate"
    noise_floor: float = 1e-6
    n_init: int = 1
    init: Mapping[str, ArrayLike] | None = None
    fixed: str | Sequence[str] = ()

    _kind = "factor_mixture"
    components_ = FittedArray("loadings")
    noise_variance_ = FittedArray("noise_variances")
    _heywood = FittedArray("heywood")

    @property
    def heywood_(self) -> Array:
        return self._heywood.astype(bool)

    def fit(
        self,
        X: Rows | Shard,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        labels: None = None,
    ) -> "Self":
        """Fit the mixture, as `GaussianMixture.fit` does, except that ``labels`` are refused."""
        if labels is not None:
            raise UnsupportedError(
                "FactorMixture takes no labels, as GaussianMixture and StudentMixture do; to start "
                "from known classes, give their means as init={'means': ...}"
            )
        self._fit_rows(X, sample_weight).warn(stacklevel=2)
        return self

    def _start(self, model: Model) -> None:
        start_arrays(self, model, self.init, self.fixed)

    def _estimator(self) -> Estimator:
        return EM(self.n_init)
