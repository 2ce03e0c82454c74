"""The families on the sphere and the simplex, against SciPy and planted parameters."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from unnorm import CustomEnergy, ExponentialFamily, FitWarning, plot


def unit(X):
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def held_at(family, theta, X):
    return ExponentialFamily(family, init={"coefficients": theta}, fixed=["coefficients"]).fit(X)


@pytest.mark.parametrize(("d", "kappa"), [(2, 3), (5, 0.1), (50, 40), (300, 2000)])
def test_von_mises_fisher_has_scipys_density_and_mean(d, kappa):
    X = unit(np.random.default_rng(0).normal(size=(3, d)))
    model = held_at("von_mises_fisher", kappa * X[0], X)
    assert_allclose(model.score_samples(X), stats.vonmises_fisher(X[0], kappa).logpdf(X), 1e-10)
    cosines = model.sample(4000, 0) @ X[0]
    expected = special.ive(d / 2, kappa) / special.ive(d / 2 - 1, kappa)
    assert abs(cosines.mean() - expected) < 4 * stats.sem(cosines)


def test_a_dirichlet_has_scipys_density_and_takes_percentages():
    X = np.random.default_rng(0).dirichlet([0.6, 2, 5], 500)
    model = ExponentialFamily("dirichlet").fit(100 * X)
    assert_allclose(model.score_samples(X), stats.dirichlet(model.concentration_).logpdf(X.T))
    assert (abs(model.concentration_ - [0.6, 2, 5]) < 3 * model.standard_errors_).all()


def bingham_chain(d, n):
    rng, chain = np.random.default_rng(0), np.eye(d, k=1)
    precision = 1.5 * (chain + chain.T)
    X = unit(rng.normal(size=(6 * n, d)))
    f = -np.sum(X @ precision * X, axis=1) / 2
    return X[np.log(rng.random(len(X))) < f - 1.5][:n], precision


@pytest.mark.parametrize("method", ["score_matching", "nce"])
def test_a_planted_bingham_is_recovered(method):
    X, precision = bingham_chain(3, 3000)
    model = ExponentialFamily("bingham", method=method, random_state=0).fit(X)
    assert (
        abs(model.coef_ - precision[np.triu_indices(3)][:-1]) < 3 * model.standard_errors_
    ).all()
    assert abs(np.trace(model.precision_)) < 1e-12


@pytest.mark.parametrize("family", ["bingham", "fisher_bingham"])
def test_ebic_finds_a_chain(family):
    X, precision = bingham_chain(8, 4000)
    model = ExponentialFamily(family, alpha="ebic").fit(X)
    assert_array_equal(np.triu(model.precision_, 1) != 0, np.triu(precision, 1) != 0)


@pytest.mark.parametrize("boundary", ["auto", "log_ratio"])
def test_ebic_finds_one_edge_among_uneven_shares(boundary):
    rng = np.random.default_rng(0)
    X = rng.dirichlet([2, 3, 0.8, 1, 6, 4], 30_000)
    X = X[np.log(rng.random(len(X))) < -100 * X[:, 0] * X[:, 1]]
    model = ExponentialFamily("pairwise_simplex", alpha="ebic", boundary=boundary).fit(X)
    assert np.argwhere(np.triu(model.precision_, 1)).tolist() == [[0, 1]]


def test_a_ridge_multiplies_the_diagonal_of_the_normal_equations():
    X = unit(np.random.default_rng(0).normal([1, 2, 0], size=(50, 3)))
    gamma = np.eye(3) - X.T @ X / len(X)
    expected = np.linalg.solve(gamma + 0.3 * np.diag(np.diag(gamma)), 2 * X.mean(axis=0))
    assert_allclose(ExponentialFamily("von_mises_fisher", ridge=0.3).fit(X).linear_, expected)


@pytest.mark.parametrize("method", ["score_matching", "nce"])
def test_held_concentrations_stay_and_leave_the_coefficients(method):
    a = [0.7, 2, 3]
    X = np.random.default_rng(0).dirichlet(a, 2000)
    options = {"init": {"concentration": a}, "fixed": ["concentration"], "random_state": 0}
    model = ExponentialFamily("pairwise_simplex", method=method, assume_centered=True, **options)
    model = pickle.loads(pickle.dumps(model.fit(X)))
    assert_array_equal(model.concentration_, a)
    assert model.coef_names_ == ["-x0^2/2", "-x0*x1", "-x1^2/2"]
    assert (abs(model.coef_) < 3.5 * model.standard_errors_).all()


def test_lbfgs_reaches_the_closed_form_under_a_small_cap():
    X = np.random.default_rng(0).dirichlet([2, 3, 4], 200)
    solved, iterated = (
        ExponentialFamily("dirichlet", boundary_cap=1e-4, solver=solver).fit(X)
        for solver in ("closed_form", "lbfgs")
    )
    assert_allclose(iterated.coef_, solved.coef_, 1e-4)


def test_ebic_warns_of_fewer_rows_than_columns():
    with pytest.warns(FitWarning, match="too few for eBIC"):
        ExponentialFamily("bingham", alpha="ebic").fit(
            unit(np.random.default_rng(0).normal(size=(8, 20)))
        )


def test_log_ratios_fit_rows_that_all_have_a_zero():
    X = np.random.default_rng(0).dirichlet([1, 2, 3, 2], 400)
    X[np.arange(400), np.arange(400) % 4] = 0
    X /= X.sum(axis=1, keepdims=True)
    with pytest.raises(ValueError, match=r"400 of the 400 rows.*log_ratio"):
        ExponentialFamily("dirichlet").fit(X)
    assert (ExponentialFamily("dirichlet", boundary="log_ratio").fit(X).concentration_ > 0).all()
    with pytest.warns(FitWarning, match="exactly 0"):
        ExponentialFamily("dirichlet").fit(
            np.r_[X, np.random.default_rng(0).dirichlet([2] * 4, 99)]
        )


@pytest.mark.parametrize("domain", ["sphere", "simplex"])
def test_the_innermost_regions_of_a_picture_hold_their_share_of_the_rows(domain):
    rng = np.random.default_rng(0)
    if domain == "sphere":
        X = stats.vonmises_fisher([0, 0.6, 0.8], 8).rvs(2000, rng)
        model = CustomEnergy(lambda eta, X: X @ eta, [0.0, 1, 1], domain="sphere").fit(X)
    else:
        X = rng.dirichlet([2, 3, 6], 2000)
        model = ExponentialFamily("dirichlet").fit(X)
    ax = getattr(plot, f"{domain}_density")(model, X)
    bands, points = ax.collections
    assert abs(bands.get_paths()[0].contains_points(points.get_offsets()).mean() - 0.2) < 0.03
    with pytest.raises(ValueError, match="three columns on the"):
        (plot.simplex_density if domain == "sphere" else plot.sphere_density)(model)
    plt.close("all")
