"""Principal components."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from ._arguments import Array, check_among
from ._attributes import FittedArray
from ._data import Data
from ._estimator import Report
from ._factor_model import FactorModel, Moments
from ._model import Model
from ._settings import Switch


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
        Seeds ``sample``, and the choice of the rows that ``partial_fit`` holds.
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
            model.set_choice("divisor", "n" if isinstance(data, Moments) else "n-1")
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
