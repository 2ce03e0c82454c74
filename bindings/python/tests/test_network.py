import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import unnorm
from support import assert_conforms
from unnorm import EnergyNetwork

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

#: Of the best Gaussian from the banana below.
GAUSSIAN_DIVERGENCE = np.log(3)


def banana(n_rows, seed=0):
    """Rows with x₀ normal and x₁ normal about x₀², and their log-densities."""
    a, b = np.random.default_rng(seed).normal(size=(2, n_rows))
    return np.c_[a, a**2 + b / 2], stats.norm.logpdf(a) + stats.norm.logpdf(b / 2, scale=0.5)


def integral(model):
    first, second = np.meshgrid(np.arange(-6, 6, 0.05), np.arange(-6, 20, 0.05))
    return np.exp(model.score_samples(np.c_[first.ravel(), second.ravel()])).sum() * 0.05**2


def test_the_attributes_give_the_log_density():
    X, _ = banana(500)
    model = EnergyNetwork((5, 3), max_iter=5, random_state=0).fit(X)
    assert [w.shape for w in model.coefs_] == [(2, 5), (5, 3), (3, 1)]
    z = h = (X - model.mean_) @ model.whitening_.T
    for weights, biases in zip(model.coefs_, model.intercepts_, strict=False):
        h = np.tanh(h @ weights + biases)
    assert_allclose(model.log_unnormalized(X), h @ model.coefs_[-1][:, 0] - (z * z).sum(1) / 2)


def test_score_matching_and_annealing_find_the_density():
    model = EnergyNetwork((12, 12), activation="silu", max_iter=100, random_state=0)
    model.set_params(method="score_matching")
    annealed = model.fit(banana(4000)[0]).estimate_log_partition(n_temperatures=300)
    assert model.log_partition_error_ == annealed.standard_error > 0
    held_out, truth = banana(4000, seed=1)
    assert abs(integral(model) - 1) < 0.03
    assert np.mean(truth - model.score_samples(held_out)) < GAUSSIAN_DIVERGENCE / 10


def test_a_file_without_python_text_gives_the_same_model(tmp_path):
    X, _ = banana(300)
    model = EnergyNetwork((4, 3), activation="silu", max_iter=3).fit(X)
    model._model.save(tmp_path / "model")
    loaded = unnorm.load(tmp_path / "model")
    assert (loaded.hidden_layer_sizes, loaded.activation) == ((4, 3), "silu")
    assert_array_equal(loaded.log_unnormalized(X), model.log_unnormalized(X))


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"hidden_layer_sizes": ()}, "hidden layers"),
        ({"hidden_layer_sizes": (4, 0)}, "hidden_layer_sizes"),
        ({"hidden_layer_sizes": "wide"}, "hidden_layer_sizes"),
        ({"activation": "relu"}, "'softplus'"),
    ],
)
def test_bad_parameters_are_named(parameters, words):
    with pytest.raises(ValueError, match=words):
        EnergyNetwork(**parameters).fit(banana(50)[0])


def test_scikit_learn_checks():
    assert_conforms(EnergyNetwork(3, max_iter=3))
