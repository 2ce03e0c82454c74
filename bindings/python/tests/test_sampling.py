import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import unnorm
from support import mixed_sources
from unnorm import CustomEnergy


def test_square_ica_anneals_to_its_exact_log_z():
    ica = unnorm.ICA(3, random_state=0).fit(mixed_sources(2000)[0])
    exact = ica.log_partition_
    found = ica.estimate_log_partition()
    assert abs(found.value - exact) < 3 * found.standard_error < 0.02
    assert ica.log_partition_ == exact


def test_the_gaussian_anneals_to_scipys_density():
    X, _ = mixed_sources(1000)
    model = unnorm.ExponentialFamily("gaussian").fit(X + 5)
    found = model.estimate_log_partition(random_state=0)
    truth = stats.multivariate_normal(X.mean(axis=0), np.cov(X.T, bias=True))
    exact = model.log_unnormalized(X + 5)[0] - truth.logpdf(X[0])
    assert abs(found.value - exact) < 3 * found.standard_error < 0.03


def test_annealing_normalises_overcomplete_ica():
    X, _ = mixed_sources(2000, n_sources=2)
    model = unnorm.OvercompleteICA(5, random_state=0).fit(X)
    assert not hasattr(model, "log_partition_")
    found = model.estimate_log_partition()
    assert model.log_partition_ == found.value
    side = np.linspace(-40, 40, 801)
    grid = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    total = np.exp(model.score_samples(grid)).sum() * 0.1**2
    assert abs(np.log(total)) < 3 * found.standard_error < 0.02


def test_a_fitted_gamma_is_scipys():
    X = np.random.default_rng(0).gamma(1.5, 1e4, size=(2000, 1))
    model = CustomEnergy(
        lambda params, X: (params[0] - 1) * np.log(X) - X / params[1],
        [1, 1000],
        domain="positive",
        bounds=(0, None),
        random_state=0,
    ).fit(X)
    truth = stats.gamma(model.params_[0], scale=model.params_[1])
    chains = model.sample_chains(4000)
    assert stats.kstest(chains.samples[:, 0], truth.cdf).pvalue > 0.01
    assert chains.acceptance > 0.7 and abs(chains.correlation) < 0.1
    assert_array_equal(model.sample(10), chains.samples[:10])
    assert not np.array_equal(model.sample(10, random_state=1), chains.samples[:10])
    error = model.estimate_log_partition(n_temperatures=200).standard_error
    assert_allclose(model.score_samples(X), truth.logpdf(X[:, 0]), atol=3 * error)


def test_poor_chains_are_reported():
    X = np.random.default_rng(1).normal([-5, 5], 0.2, size=(500, 2)).reshape(-1, 1)
    model = CustomEnergy(lambda params, X: -params * (X**2 - 25) ** 2, [1], random_state=0).fit(X)
    with pytest.warns(ConvergenceWarning, match="separate modes"):
        model.sample(500)
    with pytest.warns(ConvergenceWarning, match="n_temperatures"):
        model.estimate_log_partition(n_temperatures=1)


def test_only_the_lack_of_an_exact_sampler_leads_to_chains():
    X = np.random.default_rng(0).normal(size=(500, 2))
    model = unnorm.ExponentialFamily("gaussian").fit(X)
    model.coef_ = -model.coef_
    with pytest.raises(ValueError, match="precision is not positive definite"):
        model.sample(5)


def test_bad_calls_are_named():
    with pytest.raises(NotFittedError):
        unnorm.ICA().sample()
    ica = unnorm.ICA(random_state=0).fit(mixed_sources(500)[0])
    with pytest.raises(ValueError, match="n_samples"):
        ica.sample(0)
    with pytest.raises(ValueError, match="at least 20"):
        ica.sample_chains(5, n_warmup=3)
