import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import decomposition
from sklearn.datasets import load_wine

import unnorm
from support import assert_conforms
from unnorm import PCA, FactorAnalysis
from unnorm.plot import loadings

both = pytest.mark.parametrize("cls", [FactorAnalysis, PCA])


def factor_rows(n_rows=500, n_cols=10, n_factors=3, seed=0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(n_rows, n_factors)) @ rng.normal(size=(n_factors, n_cols))
    return 5 + signal + rng.normal(size=(n_rows, n_cols)) * rng.uniform(0.5, 1, n_cols)


def with_blanks(X, share=0.2):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def aligned(found, expected):
    """The rows of `found`, in the order and with the signs of those of `expected`."""
    overlaps = expected @ np.linalg.pinv(found)
    return np.round(overlaps) @ found


@pytest.mark.parametrize(
    "estimator",
    [FactorAnalysis(1), FactorAnalysis(2, rotation="varimax"), PCA(), PCA(1, whiten=True)],
    ids=repr,
)
def test_scikit_learn_checks(estimator):
    assert_conforms(estimator)


@both
def test_signature_and_attributes_are_scikit_learns(cls):
    peer = getattr(decomposition, cls.__name__)
    ours, theirs = (inspect.signature(c).parameters for c in (cls, peer))
    assert set(theirs) <= set(ours)
    assert all(ours[name].kind == theirs[name].kind for name in theirs)
    assert {name for name in theirs if ours[name].default != theirs[name].default} == {"tol"}

    X = pd.DataFrame(factor_rows()).add_prefix("x")
    fitted, expected = cls(3).fit(X), peer(3).fit(X)
    for name in (name for name in dir(expected) if not name.startswith("_")):
        value, wanted = getattr(fitted, name), getattr(expected, name)
        if name.endswith("_") and name != "loglike_":
            assert np.shape(value) == np.shape(wanted), name
        if inspect.ismethod(wanted) and name != "fit_transform":
            arguments = list(inspect.signature(wanted).parameters)
            assert list(inspect.signature(value).parameters)[: len(arguments)] == arguments, name
    assert_array_equal(fitted.get_feature_names_out(), expected.get_feature_names_out())


@pytest.mark.parametrize("rotation", [None, "varimax", "quartimax"])
def test_optimum_is_scikit_learns(rotation):
    X = factor_rows()
    ours = FactorAnalysis(3, rotation=rotation, tol=0).fit(X)
    theirs = decomposition.FactorAnalysis(3, rotation=rotation, tol=1e-11, svd_method="lapack")
    theirs.fit(X)
    assert ours.converged_
    assert_allclose(ours.loglike_[-1], theirs.loglike_[-1], atol=1e-8, rtol=0)
    assert_allclose(ours.noise_variance_, theirs.noise_variance_, atol=1e-5)
    assert_allclose(ours.get_precision(), theirs.get_precision(), atol=1e-5)
    assert_allclose(ours.score_samples(X), theirs.score_samples(X), atol=1e-4)
    # scikit-learn stops rotating early.
    atol = 5e-3 if rotation else 1e-5
    assert_allclose(aligned(ours.components_, theirs.components_), theirs.components_, atol=atol)
    sources = theirs.transform(X).T
    assert_allclose(aligned(ours.transform(X).T, sources), sources, atol=3 * atol)


def test_tol_is_a_gain_in_the_total_log_likelihood():
    X = factor_rows()
    gains = np.diff(FactorAnalysis(3, tol=0.01).fit(X).loglike_)
    assert gains[-2] < 0.01 <= gains[:-2].min()
    started = FactorAnalysis(3, noise_variance_init=np.full(10, 0.7), max_iter=0)
    with pytest.warns(match="not converged"):
        assert_array_equal(started.fit(X).noise_variance_, 0.7)


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("n_components", [None, 4, 0.999, "mle"])
def test_pca_is_scikit_learns(n_components, whiten):
    for X in factor_rows(), load_wine().data:
        ours = PCA(n_components, whiten=whiten).fit(X)
        theirs = decomposition.PCA(n_components, whiten=whiten, svd_solver="full").fit(X)
        for name in (name for name in vars(theirs) if name.endswith("_")):
            assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-7, 1e-8, err_msg=name)
        outputs = theirs.transform(X)
        assert_allclose(ours.transform(X), outputs, atol=1e-7)
        assert_allclose(ours.inverse_transform(outputs), theirs.inverse_transform(outputs), 1e-7)
        theirs.whiten = False
        assert_allclose(ours.score_samples(X), theirs.score_samples(X), 1e-7)
        assert_allclose(ours.get_precision(), theirs.get_precision(), 1e-6, 1e-7)


def test_wide_pca_is_scikit_learns():
    X = factor_rows(40, 300)
    ours, theirs = PCA().fit(X), decomposition.PCA(39, svd_solver="full").fit(X)
    assert_allclose(ours.components_, theirs.components_, atol=1e-10)
    assert_allclose(ours.singular_values_, theirs.singular_values_)


@both
def test_a_covariance_gives_the_fit_of_its_rows(cls):
    X = pd.DataFrame(factor_rows()).add_prefix("x")
    from_rows = cls(3).fit(X)
    from_moments = cls(3).fit_covariance(X.cov(ddof=int(cls is PCA)), len(X), X.mean())
    assert_allclose(from_moments.score_samples(X), from_rows.score_samples(X), 1e-8)
    assert_array_equal(from_moments.feature_names_in_, X.columns)
    with pytest.raises(ValueError, match="square"):
        from_moments.fit_covariance(X, 10)
    assert from_moments.n_samples_ == len(X)


def test_chi_square_is_bartletts():
    X = factor_rows()
    model, C = FactorAnalysis(3).fit(X), np.cov(X.T, ddof=0)
    ratio = model.get_precision() @ C
    discrepancy = np.trace(ratio) - np.linalg.slogdet(ratio)[1] - 10
    assert_allclose(model.chi_square_, (499 - 25 / 6 - 2) * discrepancy)
    assert_allclose(model.p_value_, stats.chi2.sf(model.chi_square_, 18))
    assert model.fit(with_blanks(X)).degrees_of_freedom_ == 18


def test_heywood_cases_are_flagged():
    with pytest.warns(unnorm.FitWarning, match="Heywood"):
        model = FactorAnalysis(1).fit_covariance([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]], 99)
    assert model.heywood_.tolist() == [True, False, False]


@both
def test_missing_cells_are_imputed(cls):
    X = factor_rows()
    blanked = with_blanks(X).astype(np.float32)
    model, missing = cls(3).fit(blanked), np.isnan(blanked)
    filled = model.impute(blanked)
    assert filled.dtype == np.float32
    assert_array_equal(filled[~missing], blanked[~missing])
    assert np.std((filled - X)[missing]) < 0.7 * np.std(X - X.mean(0))
    seen = ~missing[0]
    marginal = stats.multivariate_normal(model.mean_[seen], model.get_covariance()[seen][:, seen])
    assert_allclose(model.score_samples(blanked)[0], marginal.logpdf(blanked[0, seen]))
    weights = np.arange(len(X)) % 3
    expected = np.average(model.score_samples(blanked), weights=weights)
    assert_allclose(model.score(blanked, sample_weight=weights), expected)


@pytest.mark.parametrize("model", [FactorAnalysis(3, rotation="promax"), PCA(0.8, whiten=True)])
def test_saving_keeps_everything(model, tmp_path):
    X = factor_rows()
    model.fit(X).save(tmp_path / "model")
    loaded = unnorm.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.transform(X), model.transform(X))
    assert_array_equal(loaded.sample(5, random_state=1), model.sample(5, random_state=1))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (FactorAnalysis(11), "only 10 features"),
        (FactorAnalysis(2, rotation="equamax"), "promax"),
        (FactorAnalysis(2, noise_variance_init=[1, 2]), "must be 10"),
        (FactorAnalysis(2, tol=-1), "tolerance"),
        (PCA(1.5), "share between 0 and 1"),
        (PCA(svd_solver="fast"), "svd_solver"),
    ],
)
def test_bad_arguments_are_named(model, words):
    with pytest.raises(ValueError, match=words):
        model.fit(factor_rows())


@both
def test_plot_shows_correlations_with_the_components(cls):
    X = pd.DataFrame(factor_rows()).add_prefix("$ paid_{$")
    model = cls(3 if cls is FactorAnalysis else 10).fit(X)
    ax = loadings(model)
    ax.figure.canvas.draw()
    shown = ax.images[0].get_array()
    assert [label.get_text() for label in ax.get_yticklabels()] == list(X.columns)
    assert_allclose((shown**2).sum(1), 1 - getattr(model, "uniquenesses_", 0))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_features", [1, 2, 3, 7, 8, 9, 17, 33, 5000])
def test_outputs_of_every_width_land_in_their_rows(n_features, dtype):
    rng = np.random.default_rng(0)
    model = PCA(1).fit(rng.normal(size=(9, n_features)))
    for n_rows in 1, 8, 16, 23, 250:
        scores = rng.normal(size=(n_rows, 1)).astype(dtype)
        rows = model.inverse_transform(scores)
        assert_allclose(rows, scores @ model.components_ + model.mean_, atol=1e-5)
    model = PCA(min(n_features, 33)).fit(rng.normal(size=(40, n_features)))
    for n_rows in 1, 16, 23, 250:
        expected = (rows[:n_rows] - model.mean_) @ model.components_.T
        assert_allclose(model.transform(rows[:n_rows]), expected, atol=1e-4)


def test_weights_that_sum_to_one_change_only_what_needs_a_sample_size():
    rows = factor_rows()
    shares = np.full(len(rows), 1 / len(rows))
    with pytest.warns(unnorm.FitWarning, match="test of fit.*count as 1 row") as caught:
        model = FactorAnalysis(3).fit(rows, sample_weight=shares)
    assert [warning.message.kind for warning in caught] == ["sample_size"]
    assert np.isnan(model.p_value_)
    assert_allclose(model.noise_variance_, FactorAnalysis(3).fit(rows).noise_variance_, rtol=1e-4)

    with pytest.raises(ValueError, match="weights are frequencies"):
        PCA("mle").fit(rows, sample_weight=shares)
    with pytest.warns(unnorm.FitWarning, match="Minka|divisor") as caught:
        PCA("mle").fit(rows, sample_weight=30 * shares)
    assert [warning.message.kind for warning in caught] == ["sample_size"] * 2
    variances = np.linalg.eigvalsh(np.cov(rows.T, bias=True))[::-1]
    assert_allclose(PCA().fit(rows, sample_weight=shares).explained_variance_, variances)


def test_a_strong_factor_does_not_raise_the_noise():
    rng = np.random.default_rng(0)
    rows = 1e5 * rng.integers(3, size=(900, 1)) + rng.normal(size=(900, 6))
    assert_allclose(FactorAnalysis(1).fit(rows).noise_variance_, 1, rtol=0.2)
    with pytest.warns(unnorm.FitWarning, match="Heywood"):
        held = FactorAnalysis(1, noise_floor=0.005).fit(rows)
    assert_allclose(held.noise_variance_, 0.005 * rows.var(axis=0))


def test_a_wild_cell_does_not_raise_the_noise_of_pca_by_em():
    rng = np.random.default_rng(0)
    rows = with_blanks(3 * rng.normal(size=(900, 1)) + rng.normal(size=(900, 6)), 0.05)
    rows[3, 2] = 9999999
    assert_allclose(PCA(2).fit(rows).noise_variance_, 1, rtol=0.1)
