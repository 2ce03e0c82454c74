"""Contrastive divergence against maximum likelihood as SciPy finds it."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import unnorm

CD = {"method": "contrastive_divergence", "random_state": 0}


def test_angles_end_at_the_exact_maximum():
    rng = np.random.default_rng(0)
    x = np.r_[rng.vonmises(1, 8, 200), rng.uniform(-np.pi, np.pi, 100)]
    kappa, mean, _ = stats.vonmises.fit(x, fscale=1)
    model = unnorm.ExponentialFamily("von_mises", **CD).fit(x[:, None])
    assert model.converged_
    np.testing.assert_allclose(model.coef_, kappa * np.r_[np.cos(mean), np.sin(mean)], atol=1e-5)
    loss = -stats.vonmises.logpdf(x, kappa, mean).mean()
    assert model.objective(x[:, None]) == pytest.approx(loss)
    assert model.objective_trace_[-1] == pytest.approx(loss)


def test_compositions_solve_the_likelihood_equations():
    X = np.random.default_rng(1).dirichlet([2, 3, 1.5], 200)
    a = unnorm.ExponentialFamily(np.log, domain="simplex", **CD).fit(X).coef_ + 1
    expected = special.digamma(a) - special.digamma(a.sum())
    np.testing.assert_allclose(np.log(X).mean(axis=0), expected, atol=1e-5)


def test_directions_solve_the_likelihood_equations():
    X = stats.vonmises_fisher([0, 0.6, 0.8], 3, seed=2).rvs(200)
    eta = unnorm.ExponentialFamily("von_mises_fisher", **CD).fit(X).coef_
    kappa = np.linalg.norm(eta)
    expected = eta / kappa * (1 / np.tanh(kappa) - 1 / kappa)
    np.testing.assert_allclose(X.mean(axis=0), expected, atol=1e-5)


@pytest.mark.parametrize("persistent", [True, False])
def test_a_count_regression_is_within_its_tolerance(persistent):
    rng = np.random.default_rng(3)
    design = np.c_[np.ones(300), rng.normal(size=300)]
    y = rng.poisson(np.exp(design @ [1, 0.5]))
    exact = optimize.root(lambda t: design.T @ (y - np.exp(design @ t)), [1, 0.5]).x
    errors = np.sqrt(np.diag(np.linalg.inv(design.T * np.exp(design @ exact) @ design)))

    def poisson(t, X):
        return X[:, 0] * (t[0] + t[1] * X[:, 1]) - special.gammaln(X[:, 0] + 1)

    model = unnorm.CustomEnergy(
        poisson, [0, 0], domain=["count", "given"], persistent=persistent, cd_steps=2, **CD
    ).fit(np.c_[y, design[:, 1]])
    assert model.converged_
    assert np.abs((model.params_ - exact) / errors).max() < 0.25


def test_bounds_and_fixed_parameters_hold():
    X = np.random.default_rng(4).laplace(1, 2, size=(400, 1))
    model = unnorm.CustomEnergy(
        lambda t, X: -np.abs(X[:, 0] - t[0]) / t[1],
        [0.5, 1],
        bounds=[(None, None), (0, None)],
        fixed=[0],
        **CD,
    ).fit(X)
    assert model.params_[0] == 0.5
    assert model.params_[1] == pytest.approx(np.abs(X - 0.5).mean(), rel=0.25 / np.sqrt(400))


def test_ica_gains_likelihood_over_its_start():
    rng = np.random.default_rng(5)
    X = rng.laplace(size=(500, 3)) @ rng.normal(size=(3, 3))
    start = unnorm.ICA(method="score_matching", random_state=0).fit(X)
    model = unnorm.ICA(**CD).fit(X)
    assert model.converged_
    assert model.score_samples(X).mean() > start.score_samples(X).mean() + 1e-3


def test_potts_matches_the_table_of_two_columns():
    counts = np.array([[30, 5, 9], [4, 22, 11], [8, 6, 40]])
    cells = np.argwhere(counts)
    model = unnorm.ExponentialFamily("potts", **CD).fit(cells, sample_weight=counts.ravel())
    assert model.converged_
    fitted = np.exp(model.score_samples(cells))
    np.testing.assert_allclose(fitted, counts.ravel() / counts.sum(), atol=1e-5)
    np.testing.assert_allclose(model.couplings_[0, 1].sum(axis=0), 0, atol=1e-10)
