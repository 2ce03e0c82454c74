"""The l1 penalties that pseudo-likelihood and the closed form of score matching take."""

from collections.abc import Callable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import doubles, real
from ._estimator import Estimator
from ._library import Double, Enum, Int, Pointer, function

_set_penalties = function("closed_form_set_penalties", Pointer, Pointer, Int)
_set_path = function("closed_form_set_path", Pointer, Int, Double)
_set_ebic = function("closed_form_set_ebic", Pointer, Double, Enum)
_set_multiplier = function("closed_form_set_diagonal_multiplier", Pointer, Double)
_set_pseudo_penalties = function("pseudo_likelihood_set_penalties", Pointer, Pointer, Int)
_set_pseudo_path = function("pseudo_likelihood_set_path", Pointer, Int, Double)
_set_pseudo_ebic = function("pseudo_likelihood_set_ebic", Pointer, Double)

_PATH_LENGTH, _PATH_RATIO = 50, 0.01


def _are_numbers(value: object) -> bool:
    entries = np.asarray(value, object).ravel()
    return entries.size > 0 and all(
        isinstance(entry, Real) and not isinstance(entry, bool) for entry in entries
    )


def _set_alpha(
    estimator: Estimator,
    alpha: ArrayLike,
    set_path: Callable[..., None],
    set_penalties: Callable[..., None],
) -> None:
    if isinstance(alpha, str) and alpha == "ebic":
        set_path(estimator, _PATH_LENGTH, _PATH_RATIO)
    elif _are_numbers(alpha):
        penalties = doubles(alpha)
        set_penalties(estimator, penalties, penalties.size)
    else:
        raise ValueError(f"alpha must be one or more numbers, or 'ebic', not {alpha!r}")


def penalize_closed_form(
    estimator: Estimator,
    alpha: ArrayLike,
    ebic_gamma: float,
    calibrate_ebic: bool,
    diagonal_multiplier: float | None,
) -> None:
    _set_ebic(estimator, real("ebic_gamma", ebic_gamma), bool(calibrate_ebic))
    if diagonal_multiplier is not None:
        _set_multiplier(estimator, real("diagonal_multiplier", diagonal_multiplier))
    _set_alpha(estimator, alpha, _set_path, _set_penalties)


def penalize_pseudo_likelihood(estimator: Estimator, alpha: ArrayLike, ebic_gamma: float) -> None:
    _set_pseudo_ebic(estimator, real("ebic_gamma", ebic_gamma))
    _set_alpha(estimator, alpha, _set_pseudo_path, _set_pseudo_penalties)
