import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, optimize, stats
from sklearn.datasets import load_wine

import unnorm
from support import fit_in_threads
from unnorm import FactorAnalysis, parallel_analysis, polychoric
from unnorm.plot import scree

WINE = load_wine().data


def items(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    traits = np.repeat(rng.normal(size=(n_rows, 2)), 4, axis=1)
    latent = 0.8 * traits + 0.6 * rng.normal(size=traits.shape)
    answers = np.digitize(latent + np.linspace(-0.7, 0.7, 8), [-0.6, 0.2, 1]).astype(float)
    return np.where(rng.random(answers.shape) < 0.05, np.nan, answers)


def by_quadrature(x, y):
    table = stats.contingency.crosstab(x, y).count
    h, k = (stats.norm.ppf(np.r_[0, table.sum(axis).cumsum()] / len(x)) for axis in (1, 0))
    grid = np.linspace(np.maximum(h[:-1], -9), np.minimum(h[1:], 9), 801)[..., None]

    def loss(rho):
        given = np.diff(stats.norm.cdf(k, rho * grid, np.sqrt(1 - rho**2)))
        cells = integrate.simpson(stats.norm.pdf(grid) * given, x=grid + 0 * given, axis=0)
        return -(table * np.log(cells + 1e-300)).sum()

    return optimize.minimize_scalar(loss, bounds=(-0.99, 0.99), options={"xatol": 1e-8}).x


@pytest.mark.parametrize("seed", range(6))
def test_each_correlation_maximises_its_likelihood(seed):
    rng = np.random.default_rng(seed)
    rho = [-0.95, -0.5, 0, 0.3, 0.8, 0.97][seed]
    latent = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], 300).T
    x, y = (np.digitize(z, np.sort(rng.normal(size=rng.integers(2, 7)))) for z in latent)
    assert_allclose(polychoric(np.c_[x, y])[0, 1], by_quadrature(x, y), atol=1e-5)


def test_polychoric_correlations_undo_the_attenuation():
    X = items(4000)
    model = FactorAnalysis(2, rotation="oblimin", fit_test="never")
    model.fit_covariance(polychoric(X), len(X))
    assert_allclose(model.communalities_, 0.64, atol=0.04)
    assert FactorAnalysis(2).fit(X).communalities_.mean() < 0.59


def test_what_takes_polychoric_correlations_for_ordinary_ones_warns():
    frame = pd.DataFrame(items()).add_prefix("item")
    R = polychoric(frame)
    for matrix in R[1:, 1:], pickle.loads(pickle.dumps(R)), R:
        with pytest.warns(unnorm.FitWarning, match="chi-square and the RMSEA are too large"):
            model = FactorAnalysis(2).fit_covariance(matrix, len(frame))
    assert "item7" in model.summary().text
    assert "Warning: polychoric" in model.summary().text
    assert model.rmsea_ == FactorAnalysis(2).fit_covariance(np.asarray(R), len(frame)).rmsea_
    with pytest.warns(unnorm.FitWarning, match="too many factors"):
        parallel_analysis(R, n_samples=len(frame))
    assert type(R - R) is np.ndarray
    assert type(R.mean()) is np.float64


@pytest.mark.filterwarnings("ignore:Heywood")
@pytest.mark.parametrize("analyse", [parallel_analysis, FactorAnalysis(1).fit])
def test_a_covariance_that_is_given_as_rows_draws_a_warning(analyse):
    for matrix in np.cov(WINE.T), np.corrcoef(WINE.T).astype(np.float32):
        with pytest.warns(unnorm.FitWarning, match="taken as 13 rows"):
            analyse(matrix)
    analyse(WINE[::14])


def test_ordered_categories_count_in_their_own_order():
    X = items()
    frame = pd.DataFrame(X)
    for j, scale in enumerate([["never", "seldom", "often", "always"], [9, 7, 3, 1]]):
        frame[j] = pd.Categorical.from_codes(frame[j].fillna(-1).astype(int), scale, ordered=True)
    assert_array_equal(polychoric(frame), polychoric(X))
    assert_allclose(spectrum(frame), spectrum(X))
    assert frame[0].cat.ordered


def test_an_empty_cell_of_a_two_by_two_table_is_corrected():
    rows, counts = [[0, 0], [0, 1], [1, 1]], [40, 20, 40]
    assert 0.9 < polychoric(rows, counts)[0, 1] < 0.99
    with pytest.warns(unnorm.FitWarning, match=r"at its limit.*\(0 and 1\)"):
        assert polychoric(rows, counts, correction=0)[0, 1] == 0.9999


def spectrum(X, sample_weight=None):
    result = parallel_analysis(X, sample_weight, n_draws=10)
    return np.r_[result.eigenvalues, result.thresholds]


@pytest.mark.parametrize("describe", [polychoric, spectrum])
def test_weights_units_and_sources_change_nothing(describe):
    X = items()
    weights = np.random.default_rng(1).integers(0, 6, len(X))
    far = np.where(weights[:, None] == 0, 1e9, X)
    assert_allclose(describe(far, weights), describe(np.repeat(X, weights, axis=0)), atol=1e-7)
    others = X * 1e-8, X * 1e8, X + 1e6, X.astype(np.float32), X[::-1], lambda: np.split(X, 3)
    for other in others:
        assert_allclose(describe(other), describe(X), atol=1e-7)
    for found in fit_in_threads(lambda: SimpleNamespace(fit=describe), [X[:3], X[:0], X[3:]]):
        assert_allclose(found, describe(X), atol=1e-7)


@pytest.mark.parametrize("describe", [polychoric, spectrum])
def test_bad_tables_are_refused_with_the_cause(describe):
    X = items()
    with pytest.raises(ValueError, match="column 8 is constant"):
        describe(np.c_[X, np.full(len(X), 0.1)])
    with pytest.raises(ValueError, match="row 0, column 8"):
        describe(np.c_[X, np.full(len(X), np.inf)])
    with pytest.raises(ValueError, match="negative|0 or more"):
        describe(X, -np.ones(len(X)))
    with pytest.raises(ValueError, match="constant|3 rows"):
        describe(WINE[:1])
    X[:300, 0] = X[300:, 1] = np.nan
    with pytest.raises(ValueError, match="0 and (column )?1"):
        describe(X)


@pytest.mark.parametrize("shape", [(40, 6), (8, 20)])
def test_thresholds_are_those_of_simulated_rows(shape):
    samples = np.random.default_rng(2).normal(size=(2000, *shape))
    values = [np.linalg.eigvalsh(np.corrcoef(rows.T))[::-1] for rows in samples]
    found = parallel_analysis(samples[0], method="components", n_draws=2000)
    assert_allclose(found.eigenvalues, values[0], atol=1e-12)
    assert_allclose(found.thresholds, np.quantile(values, 0.95, axis=0), rtol=0.03, atol=1e-12)


def test_the_diagonal_holds_the_communalities_of_one_factor():
    R = np.corrcoef(WINE.T)
    result = parallel_analysis(R, n_samples=len(WINE))
    assert_allclose(result.thresholds, parallel_analysis(WINE).thresholds, atol=1e-9)
    np.fill_diagonal(R, FactorAnalysis(1, method="minres").fit(WINE).communalities_)
    assert_allclose(result.eigenvalues, np.linalg.eigvalsh(R)[::-1], atol=1e-5)
    assert result.n_factors == 3


def test_one_weak_factor_is_found():
    R = 0.12 + 0.88 * np.eye(5)
    assert parallel_analysis(R, n_samples=1000).n_factors == 1
    assert parallel_analysis(np.eye(5), n_samples=1000).n_factors == 0


@pytest.mark.parametrize("option", [{"method": "pca"}, {"quantile": 95}, {"n_draws": 0}])
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        parallel_analysis(WINE, **option)


def test_the_scree_plot_marks_what_is_kept():
    result = parallel_analysis(items())
    data, chance, kept = (line.get_ydata() for line in scree(result).lines)
    assert_array_equal([data, chance], [result.eigenvalues, result.thresholds])
    assert_array_equal(kept, result.eigenvalues[:2])
    with pytest.raises(TypeError, match="parallel_analysis"):
        scree(WINE)
