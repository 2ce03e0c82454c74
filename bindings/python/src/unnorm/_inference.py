"""Information criteria of unnormalised models, and choosing among them."""

import copy
import ctypes
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, seed_from
from ._data import Data
from ._estimator import Estimator, Report, _set_precision
from ._groups import group_rows
from ._interrupt import interruptible
from ._library import Double, Int, Pointer, function
from ._model import Model
from ._names import renaming
from ._shard import Shard
from ._stream import Rows

if TYPE_CHECKING:
    from ._unnormalized import UnnormalizedModel

_criterion = function("estimator_criterion", Pointer, Pointer, Pointer, Pointer, Pointer, Pointer)
_select = function(
    "select_model_by_estimators", Pointer, Pointer, Int, Pointer, Pointer, Pointer, Pointer
)


def criterion_of(estimator: Estimator, model: Model, data: Data) -> tuple[float, Report]:
    value = Double()
    with interruptible():
        report = Report(_criterion, estimator, model, data, ctypes.byref(value), None)
    return value.value, report


def _choose(
    estimators: list[Estimator], models: list[Model], data: Data
) -> tuple[int, Array, list[Report]]:
    """Fit the models, and give the index of the best, and each one's criterion and report."""
    for estimator in estimators:
        _set_precision(estimator, data.is_float32)
    addresses = ctypes.c_void_p * len(models)
    handles = (addresses(*(each._as_parameter_ for each in own)) for own in (estimators, models))
    values, best, made = np.empty(len(models)), Int(), addresses()
    _select(*handles, len(models), data, values, ctypes.byref(best), made)
    return best.value, values, [Report.owning(address) for address in made if address]


def _candidates_from(models: Any) -> "dict[Any, UnnormalizedModel]":
    """Copies, of which those without a seed get a common one."""
    if not isinstance(models, Iterable):
        raise TypeError(f"models must be a list or a dict of models, not {models!r}")
    given = dict(models if isinstance(models, Mapping) else enumerate(models))
    if not given:
        raise ValueError("there is nothing to choose from; give some models")
    for key, model in given.items():
        if isinstance(model, type) or not hasattr(model, "information_criterion"):
            raise TypeError(
                f"model {key!r} is {model!r}, and no unnormalised model; for mixtures there is "
                "select_mixture"
            )
    state = next(iter(given.values())).random_state
    seed = state if isinstance(state, Integral) else seed_from(state) % 2**32
    candidates = {key: copy.copy(model) for key, model in given.items()}
    for model in candidates.values():
        if not isinstance(model.random_state, Integral):
            model.random_state = seed
    return candidates


def select_model(
    models: "Iterable[UnnormalizedModel] | Mapping[Any, UnnormalizedModel]",
    X: Rows | Shard,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    block_length: int | None = None,
) -> "UnnormalizedModel":
    """Fit a copy of each unnormalised model, and return the one of least information criterion.

    Parameters
    ----------
    models : list or dict of unnormalised models
        They must measure the same loss, or ValueError says how they differ: they need the same
        method, sample space and whitening; under score matching, the same boundary weight; and
        under NCE, the same noise and noise ratio. Those whose ``random_state`` is no
        integer get a common one.
    X : array-like of shape (n_samples, n_features)
    sample_weight, groups, block_length : optional
        As for ``fit``.

    Returns
    -------
    The best model, fitted, and with two dicts by key or position. ``criteria_`` has the criteria,
    and ``passed_over_`` the reason why any model has none on these rows. Of the fits' own
    warnings, only the chosen one's are shown; another says if any fit failed or did not converge.
    """
    candidates = _candidates_from(models)
    first = next(iter(candidates.values()))
    with interruptible(), renaming(first._attribute_names), ExitStack() as stack:
        handles, estimators = [], []
        for model in candidates.values():
            data = model._data_to_fit(X, sample_weight)  # Each learns the names and the labels.
            handles.append(model._model_to_fit(data.n_cols))
            model._prepare(handles[-1], data)
            estimators.append(model._configured_estimator(data, stack))
        data = group_rows(data, groups, block_length)
        index, values, reports = _choose(estimators, handles, data)
    best = list(candidates.values())[index]
    best._keep(handles[index], reports[index])
    criteria, passed_over = {}, {}
    for key, value, report in zip(candidates, values.tolist(), reports, strict=True):
        if np.isnan(value):
            passed_over[key] = str(report.warnings()[-1])
        else:
            criteria[key] = value
    best.__dict__.update(criteria_=criteria, passed_over_=passed_over)
    reports[index].warn(stacklevel=2)
    return best
