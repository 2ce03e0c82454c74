"""Independent component analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, check_among
from ._attributes import FittedArray
from ._filters import FilterModel
from ._library import Int, Pointer, UnsupportedError, function
from ._likelihood import LikelihoodModel
from ._model import Model
from ._names import renaming
from ._settings import Switch
from ._transformer import InvertibleTransformer

_remove_sources = function("ica_remove_sources", Pointer, Pointer, Pointer, Int, Pointer, Int)


def source_indices(sources: object, n_sources: int) -> Array:
    """The indices that an index, a list of them or a mask stands for."""
    chosen = np.atleast_1d(np.asarray(sorted(sources) if isinstance(sources, set) else sources))
    if chosen.dtype == bool and chosen.shape == (n_sources,):
        return np.flatnonzero(chosen).astype(np.int64)
    if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
        raise ValueError(
            f"sources must be whole numbers, or a mask of length {n_sources}, not {sources!r}"
        )
    if (outside := chosen[(chosen < -n_sources) | (chosen >= n_sources)]).size:
        raise ValueError(f"there is no source {outside[0]}; the model has {n_sources}")
    return chosen.astype(np.int64) % n_sources


@dataclass(repr=False, eq=False)
class _BaseICA(FilterModel):
    _: KW_ONLY
    potential: str = "logcosh"
    whiten: bool | str = True

    _c_names = {"whiten": Switch("input", off="identity", on="whiten")}

    def _options(self) -> dict[str, Any]:
        check_among("whiten", self.whiten, True, False, "unit-variance", "arbitrary-variance")
        return super()._options()


@dataclass(repr=False, eq=False)
class ICA(InvertibleTransformer, LikelihoodModel, _BaseICA):
    """Square ICA: log p(z) = Σ G(s w·z) − log Z on whitened rows z.

    By default it finds the sources that FastICA and Picard find, whether their tails are heavy or
    light. From the default start they come in falling order of the variance that they carry, and
    the largest entry of each column of ``mixing_`` is positive.

    Parameters
    ----------
    n_components : int or float, optional
        How many sources. The default is the rank of the data. A share between 0 and 1 keeps the
        fewest principal components that have more than that share of the variance.
    potential : {"logcosh", "logistic", "sqrt", "student", "laplace"}, default="logcosh"
        The function G. Laplace's has a kink, so score matching cannot fit it.
    extended : bool, optional
        Whether likelihood finds the sources with light tails, such as uniform ones, and gives them
        G(u) = −u²/2 + log cosh u. It does by default. No other method separates them.
    whiten : bool or str, default=True
        Pass False for rows that are already white. Likelihood with ``ortho=False`` needs them only
        to be centred, but then the sources do not have unit variance. FastICA's "unit-variance" and
        "arbitrary-variance" both mean True.
    w_init : array-like of shape (n_components, n_components), optional
        Starting filters, in the coordinates of ``whitening_``. They keep their order.
    {shared parameters}
    fun, fun_args
        FastICA's and Picard's names for the default ``potential``: "logcosh" or "tanh", with
        ``alpha`` 1. Their other contrasts are no densities, and are refused.
    algorithm, whiten_solver
        Accepted for FastICA's sake. They name solvers, and change nothing here.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        ``transform(X)`` is ``(X - mean_) @ components_.T``, and has unit variance.
    mixing_ : ndarray of shape (n_features, n_components)
    n_components_ : int
        How many sources the fit kept.
    explained_variance_, explained_variance_ratio_ : ndarray of shape (n_components,)
        The variance that each source adds to the columns, summed over them, and its share of the
        data's. With ``ortho=False`` the sources are correlated, so the shares do not add up.
    scales_ : ndarray of shape (n_components,)
        The density's own scale s for each source.
    light_tails_ : ndarray of shape (n_components,)
        1 for a source that has the light-tailed density, and 0 for one that has ``potential``.
    mean_ : ndarray of shape (n_features,)
    whitening_ : ndarray of shape (n_components, n_features)
    {shared attributes}
    """

    n_components: int | float | None = None
    _: KW_ONLY
    extended: bool | None = None
    w_init: ArrayLike | None = None
    fun: str | None = None
    fun_args: Mapping[str, float] | None = None
    algorithm: str = "parallel"
    whiten_solver: str = "svd"

    _kind = "ica"
    explained_variance_ = FittedArray("explained_variances", needs="whiten=True")
    explained_variance_ratio_ = FittedArray("variance_shares", needs="whiten=True")

    @property
    def n_components_(self) -> int:
        return self._fitted_model().size("n_components")

    def _sized_model(self, n_features: int) -> Model:
        wanted = self.n_components
        if wanted is None or isinstance(wanted, Integral):
            return super()._sized_model(n_features)
        if not (isinstance(wanted, Real) and 0 < float(wanted) < 1):
            raise ValueError(
                "n_components must be a whole number, a share between 0 and 1, or None, "
                f"not {wanted!r}"
            )
        model = Model.create(self._kind, n_features=n_features)
        model.set_number("variance_kept", wanted)
        return model

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        share = model.number("variance_kept")
        return super()._parameters_of(model) | ({"n_components": share} if share < 1 else {})

    def _configure(self, model: Model) -> None:
        check_among("algorithm", self.algorithm, "parallel", "deflation")
        check_among("whiten_solver", self.whiten_solver, "svd", "eigh")
        if not isinstance(self.fun, str | None) or self.fun not in (None, "logcosh", "tanh"):
            raise UnsupportedError(
                f"fun={self.fun!r} is not offered, since each source here has a density; leave it "
                "out, or choose a potential ('student' is as robust as 'exp')"
            )
        if self.fun and self.potential != "logcosh":
            raise ValueError(f"fun={self.fun!r} contradicts potential={self.potential!r}")
        if not isinstance(self.fun_args, Mapping | None):
            raise ValueError(f"fun_args must be a dict or None, not {self.fun_args!r}")
        if self.fun_args not in (None, {}, {"alpha": 1}):
            raise UnsupportedError(
                f"fun_args={self.fun_args!r} is not offered; for log cosh(alpha u), pass "
                "init={'scales': [alpha] * n_components} and fixed=['scales']"
            )
        super()._configure(model)

    def _start(self, model: Model) -> None:
        if self.w_init is not None:
            with renaming(lambda: {"whitened_filters": "w_init"}):
                model.set("whitened_filters", self.w_init)
        super()._start(model)

    def transform(self, X: ArrayLike, copy: bool = True) -> Array:
        """The sources, in the precision of ``X``. It is never changed, whatever ``copy`` says."""
        return super().transform(X)

    def inverse_transform(self, X: ArrayLike, copy: bool = True) -> Array:
        """The mixtures of the sources ``X``. They are never changed, whatever ``copy`` says."""
        return super().inverse_transform(X)

    def remove_sources(self, X: ArrayLike, sources: int | Sequence[int] | Array) -> Array:
        """``X`` less what some sources add to it, in the precision of ``X``.

        Unlike ``inverse_transform``, this keeps the directions that whitening dropped, so removing
        no source changes nothing.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        sources : int, sequence of int, or mask of shape (n_components,)
            Which columns of ``transform(X)`` to remove.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        data = self._fitted_data(X)
        chosen = np.unique(source_indices(sources, self._n_features_out))

        def remove(model: Model, rows: object, outputs: Array, length: int) -> None:
            _remove_sources(model, rows, chosen, chosen.size, outputs, length)

        return self._model.apply(remove, data, self.n_features_in_).astype(data.dtype, copy=False)


@dataclass(repr=False, eq=False)
class OvercompleteICA(_BaseICA):
    """ICA with more filters than dimensions: log p(z) = Σ α G(w·z) − log Z on whitened rows z.

    Parameters
    ----------
    n_filters : int, optional
        The default is twice ``n_components``.
    n_components : int, optional
        How many principal components to keep. The default is the rank of the data.
    potential : {"logcosh", "logistic", "sqrt", "student", "laplace"}, default="logcosh"
        The function G. Laplace's has a kink, so score matching cannot fit it.
    whiten : bool, default=True
        Pass False for rows that are already white.
    {shared parameters}

    Attributes
    ----------
    components_ : ndarray of shape (n_filters, n_features)
        ``transform(X)`` is ``(X - mean_) @ components_.T``, and has unit variance.
    mixing_ : ndarray of shape (n_features, n_filters)
        The pattern that each filter responds to. It is no inverse of ``components_``.
    filter_weights_ : ndarray of shape (n_filters,)
        Each filter's α.
    mean_ : ndarray of shape (n_features,)
    whitening_ : ndarray of shape (n_components, n_features)
    {shared attributes}
    """

    n_filters: int | None = None
    n_components: int | None = None

    _kind = "overcomplete_ica"
