import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.exceptions import ConvergenceWarning

import unnorm
from support import assert_conforms
from unnorm import FactorAnalysis

WINE = load_wine(as_frame=True).data
X = WINE.to_numpy()
BLANKED = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
methods = pytest.mark.parametrize("method", ["likelihood", "minres"])
tables = pytest.mark.parametrize("rows", [X, BLANKED], ids=["whole", "blanked"])


def results(model):
    indices = model.chi_square_, model.rmsea_, model.tli_, model.srmr_
    return np.concatenate([model.standardized_loadings_.ravel(), indices])


def test_scikit_learn_checks():
    assert_conforms(FactorAnalysis(1, method="minres", rotation="oblimin"))


def test_indices_follow_their_definitions():
    (n, d), k, R = X.shape, 3, np.corrcoef(X.T)
    model = FactorAnalysis(k).fit(X)
    chi, df, m = model.chi_square_, model.degrees_of_freedom_, n - 1 - (2 * d + 5) / 6 - 2 * k / 3
    assert_allclose(model.rmsea_, np.sqrt((chi - df) / (df * (n - 1))))
    ends = np.array([model.rmsea_lower_, model.rmsea_upper_]) ** 2 * df * (n - 1)
    assert_allclose(stats.ncx2.cdf(chi, df, ends), [0.95, 0.05], atol=1e-6)
    null = -m * np.linalg.slogdet(R)[1] / (d * (d - 1) / 2)
    assert_allclose(model.tli_, (null - chi / df) / (null - 1))
    residuals = R - model.get_covariance() / np.outer(X.std(axis=0), X.std(axis=0))
    assert_allclose(model.srmr_, np.sqrt(np.mean(residuals[np.tril_indices(d)] ** 2)))
    count = d * k - k * (k - 1) / 2 + 2 * d
    assert_allclose(model.bic(X), count * np.log(n) - 2 * n * model.score(X))
    assert_allclose(model.communalities_ + model.uniquenesses_, 1)


def test_minimum_residuals_match_a_general_optimiser():
    R, upper = np.corrcoef(X.T), np.triu_indices(X.shape[1], 1)
    start = np.linalg.eigh(R)[1][:, -3:].T.ravel()
    best = optimize.least_squares(
        lambda x: (R - x.reshape(3, -1).T @ x.reshape(3, -1))[upper], start, ftol=1e-14
    )
    model = FactorAnalysis(3, method="minres").fit(X)
    assert_allclose(model.communalities_, (best.x.reshape(3, -1) ** 2).sum(axis=0), atol=1e-4)
    assert_allclose(model.loglike_, [len(X) * model.score(X)])


@methods
def test_the_test_holds_its_level_when_cells_are_missing_at_random(method):
    rng, p_values = np.random.default_rng(1), []
    for _ in range(200):
        rows = rng.normal(size=(300, 1)) + rng.normal(size=(300, 6))
        rows[:, 3:][(rows[:, :1] > 0) & (rng.random((300, 3)) < 0.5)] = np.nan
        p_values.append(FactorAnalysis(1, method=method).fit(rows).p_value_)
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


@tables
@pytest.mark.parametrize("rotation", ["oblimin", "geomin"])
def test_an_oblique_rotation_changes_only_the_factors(rotation, rows):
    plain, model = FactorAnalysis(3).fit(rows), FactorAnalysis(3, rotation=rotation).fit(rows)
    pattern, phi = model.components_, model.factor_correlations_
    assert np.abs(phi - np.eye(3)).max() > 0.1
    covariance = pattern.T @ phi @ pattern + np.diag(model.noise_variance_)
    assert_allclose(covariance, plain.get_covariance())
    assert_array_equal(model.sample(5), plain.sample(5))
    assert_array_equal(model.score_samples(rows), plain.score_samples(rows))
    for scores in "regression", "bartlett":
        found = model.set_params(scores=scores).transform(rows[:20])
        for row, factors in zip(rows[:20] - model.mean_, found, strict=True):
            seen = ~np.isnan(row)
            weighted = pattern[:, seen] / model.noise_variance_[seen]
            precision = weighted @ pattern.T[seen] + (scores == "regression") * np.linalg.inv(phi)
            assert_allclose(factors, np.linalg.solve(precision, weighted @ row[seen]), atol=1e-9)


@methods
@pytest.mark.filterwarnings("ignore::unnorm.FitWarning")
@pytest.mark.parametrize("rotation", ["oblimin", "geomin"])
def test_an_oblique_rotation_converges_though_factors_explain_almost_nothing(method, rotation):
    for rows in load_breast_cancer().data[:, :10], X[:5, :8]:
        model = FactorAnalysis(method=method, rotation=rotation).fit(rows)
        pattern = model.standardized_loadings_
        common = np.diag(pattern.T @ model.factor_correlations_ @ pattern)
        assert_allclose(common, model.communalities_)
        assert np.abs(pattern).max() < 1.5


@pytest.mark.filterwarnings("ignore:Heywood")
def test_a_missing_cell_does_not_let_two_like_columns_take_the_factor():
    rng = np.random.default_rng(6)
    rows = 2 * rng.normal(size=(300, 1)) + rng.normal(size=(300, 12))
    rows[:, :2] = 3 * rng.normal(size=(300, 1)) + rows[:, :1] + 0.1 * rng.normal(size=(300, 2))
    whole = FactorAnalysis(1).fit(rows)
    rows[0, 5] = np.nan
    assert whole.communalities_[2:].min() > 0.7
    assert_allclose(FactorAnalysis(1).fit(rows).communalities_, whole.communalities_, atol=0.01)


@methods
@tables
@pytest.mark.filterwarnings("ignore:Heywood")
def test_weights_units_and_layout_change_nothing(method, rows):
    def fit(*arguments):
        return results(FactorAnalysis(3, method=method, rotation="oblimin").fit(*arguments))

    weights = np.random.default_rng(2).integers(0, 6, len(rows))
    far = np.where(weights[:, None] == 0, 1e9, rows)
    assert_allclose(fit(far, None, weights), fit(np.repeat(rows, weights, axis=0)), 1e-4, 1e-4)
    expected = fit(rows)
    for other in rows * 1e-8, rows * 1e8, rows + 1e6, lambda: np.array_split(rows, 3):
        assert_allclose(fit(other), expected, 1e-4, 1e-4)
    assert_array_equal(fit(np.asfortranarray(rows)), expected)


@tables
def test_minimum_residuals_carry_on_from_a_warm_start(rows):
    model = FactorAnalysis(3, method="minres", max_iter=2, warm_start=True)
    with pytest.warns(ConvergenceWarning):
        model.fit(rows + 1)
    model.set_params(max_iter=1000).fit(rows)
    whole = FactorAnalysis(3, method="minres").fit(rows)
    assert_allclose(model.get_covariance(), whole.get_covariance(), rtol=1e-3)
    assert_allclose(model.mean_, whole.mean_)


@methods
@pytest.mark.filterwarnings("ignore::unnorm.FitWarning")
@pytest.mark.parametrize("rotation", ["oblimin", "geomin"])
def test_degenerate_tables_give_a_finite_model_and_no_test(method, rotation):
    wide = np.random.default_rng(3).normal(size=(12, 200))
    for rows in np.c_[X, X[:, 0]], np.c_[BLANKED, np.ones(len(X))], X[:9], BLANKED[:12], wide:
        model = FactorAnalysis(2, method=method, rotation=rotation).fit(rows)
        assert np.isfinite(model.transform(rows)).all()
        assert np.isnan([model.p_value_, model.rmsea_, model.tli_]).all()
        assert "There is no test of fit" in model.summary().text


@methods
def test_batches_give_the_report_of_one_fit(method):
    model = FactorAnalysis(3, method=method, rotation="oblimin")
    expected = results(clone(model).fit(X))
    for batch in np.array_split(X[np.random.default_rng(5).permutation(len(X))], 2):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", unnorm.FitWarning)
            model.partial_fit(batch)
    assert_allclose(results(model), expected, 1e-4, 1e-4)


def test_a_costly_test_of_fit_waits_to_be_asked_for():
    rng = np.random.default_rng(4)
    rows = rng.normal(size=(4000, 1)) + rng.normal(size=(4000, 230))
    rows[0, 0] = np.nan
    assert np.isnan(FactorAnalysis(1).fit(rows).p_value_)
    assert FactorAnalysis(1, fit_test="always").fit(rows).p_value_ > 0.001


def test_the_summary_names_columns_and_survives_a_file(tmp_path):
    frame = WINE.rename(columns={"ash": "<b>ash</b> 100%s"})
    model = FactorAnalysis(3, rotation="geomin", method="minres", scores="bartlett").fit(frame)
    summary = model.summary()
    row = next(line for line in summary.text.splitlines() if line.startswith("<b>ash</b> 100%s"))
    shown = *model.standardized_loadings_[:, 2], model.communalities_[2], model.uniquenesses_[2]
    assert_allclose(np.array(row.split()[2:], float), shown, atol=5e-4)
    assert f"{model.bic(frame):.2f}" in summary.text
    assert "<b>ash" not in summary.html
    model.save(tmp_path / "model")
    for copy in unnorm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert copy.summary() == summary
        assert_array_equal(copy.transform(frame), model.transform(frame))

    R = pd.DataFrame([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]], columns=list("abc"))
    with pytest.warns(unnorm.FitWarning, match="Heywood"):
        model = FactorAnalysis(1).fit_covariance(R, 99)
    assert "Warning: Heywood" in model.summary(["p", "q", "r"]).text
    with pytest.raises(ValueError, match="3"):
        model.summary(["p"])
