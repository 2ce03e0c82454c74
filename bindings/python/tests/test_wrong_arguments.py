"""A wrong argument is refused by name, and never ends in an error from the internals."""

import numpy as np
import pytest
from sklearn import decomposition

import unnorm
from support import mixed_sources
from unnorm import plot, vision

pytestmark = pytest.mark.filterwarnings("ignore")
X = mixed_sources(100, 9)[0]
PAIR = np.ones(2)


@pytest.mark.parametrize(
    ("cls", "name", "value"),
    [
        (unnorm.GaussianMixture, "fixed", [0]),
        (unnorm.GaussianMixture, "fixed", 1),
        (unnorm.GaussianMixture, "covariance_type", "full\0"),
        (unnorm.GaussianMixture, "reg_covar", 10**400),
        (unnorm.ICA, "fixed", [0]),
        (unnorm.ICA, "init", PAIR),
        (unnorm.ICA, "init", {0: PAIR}),
        (unnorm.ICA, "method", PAIR),
        (unnorm.TwoLayerModel, "init", "random"),
        (unnorm.TopographicICA, "grid_shape", [[1], [1, 2]]),
        (unnorm.PCA, "whiten", "no"),
        (unnorm.PCA, "n_components", PAIR),
        (unnorm.SparseCoding, "transform_algorithm", ["omp"]),
    ],
    ids=lambda each: each if isinstance(each, str) and "\0" not in each else "",
)
def test_a_wrong_parameter_is_named(cls, name, value):
    with pytest.raises(ValueError, match=name.removesuffix("_type")):
        cls(**{name: value}).fit(X)


LINEAR = ["FactorAnalysis", "PCA", "Whitening", "SparseCoding", "ICA", "OvercompleteICA", "ISA"]


@pytest.mark.parametrize("kind", LINEAR)
def test_no_switch_or_choice_of_a_linear_model_takes_an_array_or_a_stray_word(kind):
    cls = getattr(unnorm, kind)
    for name, default in cls().get_params().items():
        if isinstance(default, bool) or name in ("init", "fixed", "method", "ortho", "extended"):
            for value in PAIR, [True, False], "no":
                with pytest.raises(ValueError, match=f"{name}|no array"):
                    cls(**{name: value}).fit(X)


@pytest.mark.parametrize(
    ("kind", "peer"),
    [
        ("FactorAnalysis", "FactorAnalysis"),
        ("PCA", "PCA"),
        ("ICA", "FastICA"),
        ("SparseCoding", "DictionaryLearning"),
    ],
)
def test_scikit_learns_words_are_accepted(kind, peer):
    cls = getattr(unnorm, kind)
    not_offered = {"fun": {"exp", "cube"}, "transform_algorithm": {"lars", "threshold"}}
    for name, rules in getattr(decomposition, peer)._parameter_constraints.items():
        words = {word for rule in rules for word in getattr(rule, "options", ())}
        for word in words - not_offered.get(name, set()):
            cls(**{name: word}, max_iter=1).fit(X)


def test_other_wrong_arguments_are_named():
    ica, whitening = unnorm.ICA(max_iter=1).fit(X), unnorm.Whitening().fit(X)
    mixture = unnorm.GaussianMixture().fit(X)
    calls = {
        "fixed must list": lambda: unnorm.CustomEnergy(np.dot, [1], fixed=[0.5]).fit(X),
        "sample_weight must hold real": lambda: ica.fit(X, sample_weight=X[:, 0] * 1j),
        "must yield batches": lambda: ica.fit(lambda: 1),
        "allreduce must be": lambda: unnorm.Shard(X, 0, 2, None),
        "'means_' must hold real": lambda: setattr(mixture, "means_", {}),
        "must be square": lambda: setattr(mixture, "precisions_cholesky_", PAIR),
        "must be a GaussianMixture": lambda: plot.ellipses(ica),
        "FactorAnalysis or PCA": lambda: plot.loadings(ica),
        "has no filters": lambda: plot.filters(mixture),
        "has no trace": lambda: plot.trace(whitening),
        "result of vision.grating_tuning": lambda: plot.tuning(ica),
        "layout must be": lambda: vision.classify_units(X, ica),
        "respond must be": lambda: vision.grating_tuning(ica, 3),
        "steps must be": lambda: vision.stream_patches(X, 3, 5, ica),
    }
    for words, call in calls.items():
        with pytest.raises((ValueError, TypeError), match=words):
            call()
