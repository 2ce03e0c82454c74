"""Information criteria of unnormalised models, and choosing among them."""

import copy
import ctypes
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ._arguments import seed_from
from ._data import Data
from ._estimator import Estimator, Report
from ._interrupt import interruptible
from ._library import Double, Pointer, function
from ._model import Model
from ._shard import Shard
from ._stream import Rows

if TYPE_CHECKING:
    from ._unnormalized import UnnormalizedModel

_criterion = function("estimator_criterion", Pointer, Pointer, Pointer, Pointer, Pointer, Pointer)
_check_comparable = function("check_comparable", Pointer, Pointer, Pointer, Pointer)


def criterion_of(estimator: Estimator, model: Model, data: Data) -> tuple[float, float, Report]:
    """The criterion, its penalty, and any warnings."""
    value, penalty = Double(), Double()
    with interruptible():
        outputs = ctypes.byref(value), ctypes.byref(penalty)
        report = Report(_criterion, estimator, model, data, *outputs)
    return value.value, penalty.value, report


def select_model(
    models: "Iterable[UnnormalizedModel] | Mapping[Any, UnnormalizedModel]",
    X: Rows,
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
        under NCE, the same noise and noise ratio. Those whose ``random_state`` is no integer get
        a common one.
    X : array-like of shape (n_samples, n_features)
    sample_weight, groups, block_length : optional
        As for ``fit``.

    Returns
    -------
    The best model, fitted. Its dict ``criteria_`` has the criterion of each, by key or position.
    """
    if isinstance(X, Shard):
        raise TypeError("select_model takes no Shard; fit each model, and compare their summaries")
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
    candidates = {key: copy.copy(model) for key, model in given.items()}
    first_key, first = next(iter(candidates.items()))
    state = first.random_state
    seed = state if isinstance(state, Integral) else seed_from(state) % 2**32
    rows: dict[str, Any] = {"sample_weight": sample_weight}
    dependence: dict[str, Any] = {"groups": groups, "block_length": block_length}
    criteria = {}
    for key, model in candidates.items():
        if not isinstance(model.random_state, Integral):
            model.random_state = seed  # type: ignore[assignment]
        model.fit(X, **rows, **(dependence if hasattr(type(model), "standard_errors_") else {}))
        try:
            _check_comparable(
                first._seeded_estimator(), first._model, model._seeded_estimator(), model._model
            )
        except ValueError as error:
            names = f"model {key!r}" if model is first else f"models {first_key!r} and {key!r}"
            raise type(error)(f"{names}: {error}") from None
        criteria[key] = model.information_criterion(X, **rows, **dependence)
    best = candidates[min(criteria, key=criteria.__getitem__)]
    vars(best)["criteria_"] = criteria
    return best
