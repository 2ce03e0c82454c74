"""Choosing among mixtures."""

import warnings
from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import whole
from ._mixture import _CRITERIA, _DROPPED_AXES, GaussianMixture


def select_mixture(
    X: ArrayLike,
    n_components: Iterable[int] = range(1, 10),
    covariance_types: Iterable[str] = tuple(_DROPPED_AXES),
    *,
    criterion: str = "bic",
    sample_weight: ArrayLike | None = None,
    **parameters: Any,
) -> GaussianMixture:
    """Fit a mixture of each size and covariance type, and return the best.

    A fit with a collapsed component, whose likelihood is an artefact of the floor, is chosen only
    if all have one. Only the chosen fit's warnings are shown.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    n_components : iterable of int, default=range(1, 10)
        Those above the number of rows are left out.
    covariance_types : iterable of str, default=all four
    criterion : {"bic", "aic"}, default="bic"
    sample_weight : array-like of shape (n_samples,), optional
    **parameters
        For every `GaussianMixture`, such as ``n_init`` and ``random_state``.

    Returns
    -------
    GaussianMixture
        Fitted, and with ``criteria_``: a dict from ``(n_components, covariance_type)`` to the
        criterion of each fit.
    """
    if criterion not in _CRITERIA:
        raise ValueError(f"criterion must be 'bic' or 'aic', not {criterion!r}")
    sizes = [n for n in n_components if whole("n_components", n) <= np.shape(X)[0]]
    shapes = [covariance_types] if isinstance(covariance_types, str) else covariance_types
    fits, criteria = [], {}
    for size, shape in product(sizes, shapes):
        mixture = GaussianMixture(size, covariance_type=shape, **parameters)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            mixture.fit(X, sample_weight=sample_weight)
        criteria[size, shape] = mixture._information(criterion, X, sample_weight)
        fits.append(((mixture.collapsed_.any(), criteria[size, shape]), mixture, caught))
    if not fits:
        raise ValueError("there is nothing to choose from; give some sizes and covariance types")
    _, best, caught = min(fits, key=lambda fit: fit[0])
    for warning in caught:
        warnings.warn(warning.message, stacklevel=2)
    best.criteria_ = criteria
    return best
