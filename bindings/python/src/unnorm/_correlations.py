"""What comes before a factor analysis: ordinal items' correlations, and the number of factors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, RandomState, real, seed_from, whole
from ._data import Data
from ._estimator import Report
from ._factor import FactorAnalysis
from ._factor_model import PolychoricMatrix
from ._interrupt import interruptible
from ._library import Double, Enum, Int, Pointer, Seed, Text, function
from ._model import c_string
from ._shard import Shard
from ._stream import Rows

_polychoric = function("polychoric", Pointer, Double, Enum, Pointer, Int, Pointer)
_parallel_analysis = function(
    "parallel_analysis", Pointer, Text, Int, Double, Seed, Pointer, Pointer, Pointer, Int, Pointer
)


def _ranked(X: Any) -> Any:
    """A DataFrame's ordered categories become their places in that order."""
    if not hasattr(X, "isetitem"):
        return X
    X = X.copy(deep=False)
    for j, dtype in enumerate(X.dtypes):
        if getattr(dtype, "ordered", False):
            codes = X.iloc[:, j].cat.codes
            X.isetitem(j, codes.where(codes >= 0))
    return X


def polychoric(
    X: Rows | Shard,
    sample_weight: ArrayLike | None = None,
    *,
    correction: float = 0.5,
    smooth: bool = True,
) -> Array:
    """The correlations of the normal variables behind ordinal items, for ``fit_covariance``.

    Ordinary correlations understate these, the more so when the items are skewed or have few
    levels. For two binary items this is the tetrachoric correlation.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Each column has 2 to 32 distinct values, of which only the order counts. NaN marks a missing
        cell, and each pair of columns uses the rows that have both. A DataFrame may hold ordered
        categories.
    sample_weight : array-like of shape (n_samples,), optional
    correction : float, default=0.5
        The rows that an empty cell of a 2 × 2 table counts as. With 0 the correlation is ±1.
    smooth : bool, default=True
        Whether to raise any negative eigenvalues of the result, of which it warns either way.

    Returns
    -------
    ndarray of shape (n_features, n_features)
        Of a subclass that gives ``fit_covariance`` the items' names, and makes it warn that the
        test of fit does not hold for such correlations.
    """
    with interruptible():
        reader = FactorAnalysis()
        data = reader._data_to_fit(_ranked(X), sample_weight)
        matrix = np.empty((data.n_cols, data.n_cols))
        options = real("correction", correction), bool(smooth)
        report = Report(_polychoric, data, *options, matrix, matrix.size)
    report.warn(stacklevel=2)
    result = matrix.view(PolychoricMatrix)
    result.feature_names = getattr(reader, "feature_names_in_", None)
    return result


@dataclass(frozen=True, eq=False)
class ParallelAnalysis:
    """The result of `parallel_analysis`, which `unnorm.plot.scree` draws.

    Attributes
    ----------
    n_factors : int
        How many of the leading eigenvalues exceed their thresholds.
    eigenvalues : ndarray of shape (n_features,)
        The data's, largest first.
    thresholds : ndarray of shape (n_features,)
        What chance alone would give.
    method : str
    """

    n_factors: int
    eigenvalues: Array
    thresholds: Array
    method: str


def _sample(X: Rows | Shard, sample_weight: ArrayLike | None, n_samples: float | None) -> Data:
    reader = FactorAnalysis()
    if n_samples is None:
        return reader._data_to_fit(_ranked(X), sample_weight)
    if sample_weight is not None or callable(X) or isinstance(X, Shard):
        raise ValueError("with n_samples, X is a covariance matrix, and takes no sample_weight")
    return reader._moments(X, None, n_samples)


def parallel_analysis(
    X: Rows | Shard,
    sample_weight: ArrayLike | None = None,
    *,
    n_samples: float | None = None,
    method: str = "factors",
    n_draws: int = 100,
    quantile: float = 0.95,
    random_state: RandomState = 0,
) -> ParallelAnalysis:
    """Choose the number of factors, by comparing eigenvalues with those of independent columns.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        NaN marks a missing cell, and each pair of columns uses the rows that have both.
    sample_weight : array-like of shape (n_samples,), optional
    n_samples : float, optional
        If given, ``X`` is the covariance or correlation matrix of a sample of this size.
    method : {"factors", "components"}, default="factors"
        "components" takes the correlation matrix as it is. "factors" puts the communalities of one
        factor on its diagonal, as psych does, and so also finds weak or correlated factors.
    n_draws : int, default=100
        The number of simulated samples.
    quantile : float, default=0.95
        Of each simulated eigenvalue, as its threshold.
    random_state : int, RandomState or Generator, default=0

    Returns
    -------
    ParallelAnalysis
    """
    with interruptible():
        data = _sample(X, sample_weight, n_samples)
        options = c_string("method", method), whole("n_draws", n_draws), real("quantile", quantile)
        seed = data.common_seed(seed_from(random_state))
        count, values, thresholds = np.empty(1, np.int64), *np.empty((2, data.n_cols))
        outputs = count, values, thresholds, data.n_cols
        report = Report(_parallel_analysis, data, *options, seed, *outputs)
    report.warn(stacklevel=2)
    return ParallelAnalysis(int(count[0]), values, thresholds, method)
