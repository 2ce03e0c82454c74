"""Choosing among mixtures."""

import copy
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import check_among, whole
from ._describe import describe
from ._em import CRITERIA
from ._interrupt import interruptible
from ._known_labels import label_rows
from ._mixture import EllipticalMixture, GaussianMixture
from ._names import renaming
from ._shard import Shard
from ._stream import Rows
from ._student_mixture import StudentMixture

_COMPONENTS = {"gaussian": GaussianMixture, "student": StudentMixture}


class PassedOver(float):
    """The criterion of a fit that could not be chosen on it, with the ``reason``."""

    reason = ""

    def __repr__(self) -> str:
        return f"{float(self)!r} (passed over: {self.reason})"


def _listed(values: Any) -> list[Any]:
    return list(values) if np.iterable(values) and not isinstance(values, str) else [values]


def _shapes(covariance_types: Iterable[str]) -> list[str]:
    """With "all" spelled out, as the choices that have mclust's names."""
    choices = describe("gaussian_mixture").options["covariance"].choices
    every = [choice for choice in choices if choice.isupper()]
    listed = _listed(covariance_types)
    return [shape for name in listed for shape in (every if name == "all" else [name])]


def select_mixture(
    X: Rows | Shard,
    n_components: Iterable[int] = range(1, 10),
    covariance_types: Iterable[str] = ("full", "tied", "diag", "spherical"),
    *,
    criterion: str = "bic",
    component: str = "gaussian",
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    **parameters: Any,
) -> EllipticalMixture:
    """Fit a mixture of each size and covariance type, and return the best.

    Fits start from one another, and those that lead get the most starts. One that is too far behind
    to catch up is left short of its maximum, so its criterion may be too high. The best is run to
    the end, and draws a warning if its rows are so few that it may owe its score to chance.

    A fit with a collapsed component owes some of its likelihood to the floor of variance. It is
    passed over unless it would lead clearly without that, and a warning says if it had the best
    score. Of the fits' own warnings, only the chosen one's are shown.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Or anything else that `GaussianMixture.fit` takes.
    n_components : iterable of int, default=range(1, 10)
    covariance_types : iterable of str, or "all"
        The default is scikit-learn's four; "all" is mclust's 14, under their names there.
    criterion : {"bic", "aic", "icl"}, default="bic"
        The ICL prefers components that overlap little. The result's ``criterion_`` is this name.
    component : {"gaussian", "student"}, default="gaussian"
    sample_weight, labels : array-like of shape (n_samples,), optional
        As for `GaussianMixture.fit`. With labels or starting values, each fit runs on its own.
    **parameters
        For every mixture, such as ``n_init``, ``outlier_component`` and ``random_state``.

    Returns
    -------
    GaussianMixture or StudentMixture
        Fitted, and with two dicts whose keys are ``(n_components, covariance_type)``.
        ``criteria_`` has the criterion of each fit; those that were passed over print as such, and
        have a ``reason``. ``passed_over_`` has the reasons, also for the mixtures that could not
        be fitted at all, such as those with more components than there are rows.
    """
    check_among("criterion", criterion, *CRITERIA)
    check_among("component", component, *_COMPONENTS)
    if "covariance_type" in parameters:
        raise TypeError("select_mixture takes covariance_types, not covariance_type")
    sizes = [whole("n_components", size) for size in _listed(n_components)]
    keys = list(product(sizes, _shapes(covariance_types)))
    if not keys:
        raise ValueError("there is nothing to choose from; give some sizes and covariance types")

    first = _COMPONENTS[component](**parameters)
    with interruptible(), renaming(first._attribute_names), ExitStack() as stack:
        data = label_rows(first._data_to_fit(X, sample_weight), labels)
        estimator = first._configured_estimator(data, stack)
        mixtures = [copy.copy(first) for _ in keys]
        for mixture, key in zip(mixtures, keys, strict=True):
            mixture.n_components, mixture.covariance_type = key
        models = [mixture._model_to_fit(data.n_cols) for mixture in mixtures]
        index, values, reports = estimator.select(models, data, CRITERIA.index(criterion))
    best: EllipticalMixture = mixtures[index]
    best._keep(models[index], reports[index])

    best.criterion_, best.criteria_, best.passed_over_ = criterion, {}, {}
    for key, value, report in zip(keys, values.tolist(), reports, strict=True):
        reasons = [str(w) for w in report.warnings() if getattr(w, "kind", "") == "passed_over"]
        if reasons and report is not reports[index]:
            value = PassedOver(value)
            best.passed_over_[key] = value.reason = reasons[0]
        if not np.isnan(value):
            best.criteria_[key] = value
    reports[index].warn(stacklevel=2)
    return best
