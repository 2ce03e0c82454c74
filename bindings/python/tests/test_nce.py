"""Noise-contrastive estimation and minibatches, on every model that takes them."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV

import unnorm
from support import assert_conforms, behaviour, fit_in_threads, mixed_sources

X, MIXING = mixed_sources(3000)
HELD_OUT = np.random.default_rng(1).laplace(scale=0.5**0.5, size=(3000, 4)) @ MIXING.T
GAUSSIAN = stats.multivariate_normal(cov=MIXING @ MIXING.T)
NOISES = {
    "default": None,
    "mixture": unnorm.GaussianMixture(2, random_state=0).fit(X),
    "samples": (GAUSSIAN.rvs(5000, random_state=0), GAUSSIAN.logpdf),
}
UNMIXED = np.linalg.inv(MIXING).T


def cosh_energy(params, rows):
    return -np.log(np.cosh(rows @ UNMIXED)) @ params


MODELS = {
    "polynomial": unnorm.ExponentialFamily("polynomial", degree=2),
    "ICA": unnorm.ICA(),
    "overcomplete": unnorm.OvercompleteICA(6),
    "ISA": unnorm.ISA(subspace_size=2),
    "topographic": unnorm.TopographicICA((1, 4)),
    "two layers": unnorm.TwoLayerModel(),
    "network": unnorm.EnergyNetwork((4,)),
    "custom": unnorm.CustomEnergy(cosh_energy, np.ones(4)),
}


def by_nce(model, **options):
    return clone(model).set_params(**{"method": "nce", "random_state": 0} | options)


@pytest.mark.filterwarnings("ignore:the fit had not converged")
@pytest.mark.parametrize("batch_size", [None, 200])
@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_a_density_from_every_noise(name, noise, batch_size):
    model = by_nce(MODELS[name], noise=NOISES[noise], noise_ratio=1.5, batch_size=batch_size)
    model.set_params(max_iter=6 if batch_size else 40).fit(X)
    gain = model.score_samples(HELD_OUT).mean() - GAUSSIAN.logpdf(HELD_OUT).mean()
    assert -0.1 < gain < 0.35  # The true density gains 0.29.
    assert_allclose(model.objective(HELD_OUT), model.objective_trace_[-1], atol=0.04)


@pytest.mark.parametrize("method", ["nce", "score_matching"])
def test_minibatches_end_near_the_optimum(method):
    whole = by_nce(unnorm.ICA(), method=method).fit(X)
    batched = clone(whole).set_params(batch_size=100).fit(X)
    assert batched.converged_
    assert 0 <= batched.objective_trace_[-1] - whole.objective_trace_[-1] < 0.005


@pytest.mark.filterwarnings("ignore:the fit had not converged")
def test_an_epoch_takes_few_passes_however_many_rows_there_are():
    rows = np.random.default_rng(0).laplace(size=(20_000, 256))
    options = {"method": "score_matching", "batch_size": 1024}
    start, epoch = (
        unnorm.ICA(1, max_iter=n, **options).fit(rows, sample_weight=16).n_passes_ for n in (0, 1)
    )
    assert epoch - start <= 9


@pytest.mark.parametrize("batch_size", [None, 100])
@pytest.mark.parametrize("noise", NOISES)
def test_streams_and_uneven_shards_reach_the_fit_in_memory(noise, batch_size):
    def make():
        model = by_nce(MODELS["polynomial"], noise=NOISES[noise], batch_size=batch_size)
        return model.set_params(tol=0.02 if batch_size else None)

    whole, streamed = make().fit(X), make().fit(lambda: np.split(X, [0, 7, 1900]))
    assert batch_size or whole.nce_log_partition_error_ > 0
    assert_allclose(behaviour(streamed, X), behaviour(whole, X), atol=1e-4)
    for shared in fit_in_threads(make, [X[:0], X[:10], lambda: [X[10:]]]):
        assert_allclose(behaviour(shared, X), behaviour(whole, X), atol=1e-4)
        assert_allclose(shared.nce_log_partition_error_, whole.nce_log_partition_error_, 1e-3)


def test_the_constant_of_square_ica_agrees_with_the_exact_one():
    rate = np.pi / 12**0.5
    truth = np.linalg.slogdet(MIXING)[1] - 4 * np.log(rate / 2)
    errors, gaps = [], []
    for seed in range(20):
        rows = np.random.default_rng(seed).logistic(scale=0.5 / rate, size=(3000, 4)) @ MIXING.T
        model = by_nce(unnorm.ICA(potential="logistic"), random_state=seed).fit(rows)
        errors.append(model.nce_log_partition_ - truth)
        gaps.append(model.nce_log_partition_ - model.log_partition_)
    assert abs(np.mean(errors)) < 3 * stats.sem(errors)
    assert 0 < np.abs(gaps).max() < np.std(errors) < 0.08  # Theory gives about 0.05.


def test_a_fit_among_kinks_ends_once_it_gains_nothing():
    model = by_nce(unnorm.ICA(potential="laplace")).fit(X)
    exhaustive = clone(model).set_params(tol=0, max_iter=5000).fit(X)
    assert model.converged_ and model.n_iter_ < exhaustive.n_iter_
    assert model.objective_trace_[-1] - exhaustive.objective_trace_[-1] < 0.1 / len(X)


def test_a_quartic_finds_the_weights_of_distant_modes():
    rng = np.random.default_rng(0)
    rows = rng.normal(np.where(rng.random((10_000, 1)) < 0.8, 6, -6))
    model = by_nce(unnorm.ExponentialFamily("polynomial", degree=4)).fit(rows)
    grid = np.arange(-12, 12, 0.01)[:, None]
    mass = np.exp(model.score_samples(grid))
    assert_allclose(mass[grid[:, 0] > 0].sum() / mass.sum(), 0.8, atol=0.02)


def test_separable_noise_is_reported():
    rows = np.random.default_rng(0).normal(size=(2, 1000, 1))
    with pytest.warns(unnorm.FitWarning, match="separable"):
        model = by_nce(unnorm.ExponentialFamily(), noise=(rows[1], stats.norm.logpdf))
        model.fit(rows[0] + 16)
    assert np.isfinite(model.objective_trace_).all()


def test_a_search_prefers_the_true_potential():
    model = by_nce(unnorm.ICA(), noise=FrozenEstimator(unnorm.PCA().fit(X)), noise_ratio=3)
    search = GridSearchCV(model, {"potential": ["student", "laplace", "logistic"]}, cv=2).fit(X)
    assert search.best_params_ == {"potential": "laplace"}


@pytest.mark.parametrize("noise", NOISES)
def test_a_copy_keeps_its_constant(noise, tmp_path):
    model = by_nce(MODELS["overcomplete"], noise=NOISES[noise]).fit(X)
    model.save(tmp_path / "model")
    pickled, loaded = pickle.loads(pickle.dumps(model)), unnorm.load(tmp_path / "model")
    assert pickled.objective(HELD_OUT) == model.objective(HELD_OUT)
    assert_array_equal(loaded.score_samples(X), model.score_samples(X))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"noise": unnorm.GaussianMixture()}, "not fitted.*FrozenEstimator"),
        ({"noise": X}, "pair of samples"),
        ({"noise": (X, lambda rows: rows)}, "one value for each"),
        ({"noise": (X[:, :2], GAUSSIAN.logpdf)}, "2 columns"),
        ({"noise_ratio": 0}, "positive"),
        ({"batch_size": -1}, "batch_size"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        by_nce(unnorm.ICA(), **options).fit(X)


def test_it_is_a_scikit_learn_estimator():
    assert_conforms(by_nce(unnorm.OvercompleteICA(max_iter=5)))
