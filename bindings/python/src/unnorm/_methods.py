"""The estimators that need only a few numbers."""

from ._arguments import real, size, when, whole
from ._estimator import Estimator
from ._library import Double, Enum, Int, Pointer, function

_score_matching = function("score_matching_create", Pointer)
_set_directions = function("score_matching_set_directions", Pointer, Int)
_set_matching_errors = function("score_matching_set_standard_errors", Pointer, Enum)
_closed_form = function("closed_form_create", Pointer)
_set_closed_ridge = function("closed_form_set_ridge", Pointer, Double)
_set_closed_errors = function("closed_form_set_standard_errors", Pointer, Enum)
_pseudo_likelihood = function("pseudo_likelihood_create", Pointer)
_set_ridge = function("pseudo_likelihood_set_ridge", Pointer, Double)
_set_field_ridge = function("pseudo_likelihood_set_field_ridge", Pointer, Double)
_set_standard_errors = function("pseudo_likelihood_set_standard_errors", Pointer, Enum)
_contrastive_divergence = function("contrastive_divergence_create", Pointer)
_set_steps = function("contrastive_divergence_set_steps", Pointer, Int)
_set_persistent = function("contrastive_divergence_set_persistent", Pointer, Enum)
_set_chains = function("contrastive_divergence_set_chains", Pointer, Int)
_conditional_nce = function("conditional_nce_create", Pointer)
_set_noise_scale = function("conditional_nce_set_noise_scale", Pointer, Double)
_set_noise_pairs = function("conditional_nce_set_noise_pairs", Pointer, Int)
_set_conditional_errors = function("conditional_nce_set_standard_errors", Pointer, Enum)


def score_matching(
    n_directions: int | None = None, standard_errors: bool | str = "auto"
) -> Estimator:
    estimator = Estimator(_score_matching)
    _set_directions(estimator, size("n_directions", n_directions))
    _set_matching_errors(estimator, when("standard_errors", standard_errors))
    return estimator


def closed_form(ridge: float, standard_errors: bool | str) -> Estimator:
    estimator = Estimator(_closed_form)
    _set_closed_ridge(estimator, real("ridge", ridge))
    _set_closed_errors(estimator, when("standard_errors", standard_errors))
    return estimator


def pseudo_likelihood(
    ridge: float = 0, field_ridge: float | None = None, standard_errors: bool | str = "auto"
) -> Estimator:
    estimator = Estimator(_pseudo_likelihood)
    _set_ridge(estimator, real("ridge", ridge))
    if field_ridge is not None:
        _set_field_ridge(estimator, real("field_ridge", field_ridge))
    _set_standard_errors(estimator, when("standard_errors", standard_errors))
    return estimator


def conditional_nce(
    noise_scale: float | None, noise_pairs: int, standard_errors: bool | str
) -> Estimator:
    estimator = Estimator(_conditional_nce)
    if noise_scale is not None:
        if real("noise_scale", noise_scale) == 0:
            raise ValueError("noise_scale must be above 0, or None for the fit to choose it")
        _set_noise_scale(estimator, noise_scale)
    _set_noise_pairs(estimator, whole("noise_pairs", noise_pairs))
    _set_conditional_errors(estimator, when("standard_errors", standard_errors))
    return estimator


def contrastive_divergence(cd_steps: int, persistent: bool, n_chains: int | None) -> Estimator:
    estimator = Estimator(_contrastive_divergence)
    _set_steps(estimator, whole("cd_steps", cd_steps))
    _set_persistent(estimator, bool(persistent))
    _set_chains(estimator, size("n_chains", n_chains))
    return estimator
