"""Mixtures of factor analysers, against SciPy's densities and planted parameters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import adjusted_rand_score

import unnorm
from support import assert_conforms, fit_in_threads, load_without_text

ARRAYS = "weights_", "means_", "components_", "noise_variance_"


def planted(k, q, d, spread=1.0, noise=0.5, seed=0):
    rng = np.random.default_rng(seed)
    model = unnorm.FactorMixture(k, q, random_state=seed)
    model.weights_ = softmax(-0.3 * np.arange(k))
    model.means_ = spread * rng.normal(size=(k, d))
    model.components_ = rng.normal(size=(k, q, d))
    model.noise_variance_ = noise * rng.uniform(0.5, 1.5, (k, d))
    return model


TRUTH = planted(3, 2, 8, noise=1)
X = TRUTH.sample(900)[0]


def log_terms(rows, weights, means, loadings, noise):
    """log π + log N of each row's observed cells, with dense covariances."""
    noise = np.broadcast_to(noise, means.shape)
    terms = np.empty((len(rows), len(weights)))
    patterns, which = np.unique(~np.isnan(rows), axis=0, return_inverse=True)
    for c, G in enumerate(loadings):
        covariance = G.T @ G + np.diag(noise[c])
        for i, seen in enumerate(patterns):
            density = multivariate_normal(means[c, seen], covariance[np.ix_(seen, seen)])
            terms[which == i, c] = density.logpdf(rows[which == i][:, seen])
    return terms + np.log(weights)


def arrays_of(model):
    return [getattr(model, name) for name in ARRAYS]


def test_scikit_learns_checks():
    assert_conforms(unnorm.FactorMixture(random_state=0))


@pytest.mark.parametrize("noise", ["separate", "shared"])
@pytest.mark.parametrize("missing", [False, True])
def test_the_fit_is_a_maximum_of_the_dense_likelihood(noise, missing):
    rng = np.random.default_rng(1)
    rows, weights = X.copy(), rng.integers(4, size=len(X))
    if missing:
        rows[::3, 0] = rows[::4, 5] = np.nan
    model = unnorm.FactorMixture(3, 2, noise=noise, random_state=0).fit(rows, sample_weight=weights)
    terms = log_terms(rows, *arrays_of(model))
    assert_allclose(model.score_samples(rows), logsumexp(terms, axis=1), 1e-10)
    assert_allclose(model.predict_proba(rows), softmax(terms, axis=1), atol=1e-10)
    assert_array_equal(model.predict(rows), terms.argmax(axis=1))

    def likelihood(index, step):
        arrays = arrays_of(model)
        arrays[index] = arrays[index] * np.exp(step)
        arrays[0] = arrays[0] / arrays[0].sum()
        return np.average(logsumexp(log_terms(rows, *arrays), axis=1), weights=weights)

    for index, array in enumerate(arrays_of(model)):
        step = 1e-4 * rng.normal(size=array.shape)
        assert abs(likelihood(index, step) - likelihood(index, -step)) < 2e-9
        assert likelihood(index, 100 * step) < likelihood(index, 0)


@pytest.mark.parametrize(("noise", "count"), [("separate", 95), ("shared", 79)])
def test_criteria(noise, count):
    model = unnorm.FactorMixture(3, 2, noise=noise, random_state=0).fit(X)
    deviance = -2 * model.score_samples(X).sum()
    assert_allclose(model.aic(X), deviance + 2 * count)
    assert_allclose(model.bic(X), deviance + np.log(len(X)) * count)
    assert_allclose(model.icl(X), model.bic(X) - 2 * np.log(model.predict_proba(X).max(1)).sum())


@pytest.mark.filterwarnings("ignore::unnorm.FitWarning")
def test_the_bic_finds_both_sizes():
    sizes = [(k, q) for k in (2, 3, 4) for q in (1, 2, 3) if k == 3 or q == 2]
    bics = [unnorm.FactorMixture(k, q, tol=1e-2, random_state=0).fit(X).bic(X) for k, q in sizes]
    assert sizes[np.argmin(bics)] == (3, 2)


def test_samples_have_their_components_moments():
    rows, labels = TRUTH.sample(60_000)
    assert_allclose(np.bincount(labels) / len(rows), TRUTH.weights_, atol=0.01)
    for c, G in enumerate(TRUTH.components_):
        assert_allclose(rows[labels == c].mean(axis=0), TRUTH.means_[c], atol=0.08)
        covariance = G.T @ G + np.diag(TRUTH.noise_variance_[c])
        assert_allclose(np.cov(rows[labels == c].T), covariance, rtol=0.04, atol=0.1)


@pytest.mark.parametrize("spread", [0, 0.3, 1e4])
@pytest.mark.parametrize("seed", range(2))
def test_wide_clusters_are_found_even_if_only_their_factors_differ(spread, seed):
    rows, labels = planted(3, 3, 300, spread, seed=seed).sample(240)
    model = unnorm.FactorMixture(3, 3, random_state=seed).fit(rows)
    assert adjusted_rand_score(labels, model.predict(rows)) > 0.95


def test_streams_shards_and_files_give_the_same_model(tmp_path):
    def make():
        return unnorm.FactorMixture(3, 2, noise="shared", random_state=0)

    whole = make().fit(X)
    whole.save(tmp_path / "model")
    loaded = load_without_text(tmp_path / "model")
    assert (loaded.n_factors, loaded.noise) == (2, "shared")
    streamed = make().fit(lambda: np.array_split(X, 7))
    for other in loaded, streamed, *fit_in_threads(make, [X[:100], X[100:]]):
        for name in ARRAYS:
            assert_allclose(getattr(other, name), getattr(whole, name), atol=1e-3)


def test_a_far_cell_spoils_no_other_component():
    rows = X.copy()
    rows[0, 2] = 9999999
    with pytest.warns(unnorm.FitWarning, match="too few rows"):
        model = unnorm.FactorMixture(4, 2, random_state=0).fit(rows)
    assert_array_equal(model.collapsed_, [False, False, False, True])
    expected = unnorm.FactorMixture(3, 2, random_state=0).fit(X[1:])
    assert_allclose(model.noise_variance_[:3], expected.noise_variance_, atol=1e-3)


def test_doubtful_fits_warn():
    with pytest.warns(unnorm.FitWarning, match="constant or follow from one another.*: 1, 8"):
        model = unnorm.FactorMixture(3, 3, random_state=0).fit(np.c_[X, X[:, 1]])
    assert model.heywood_[:, [1, 8]].all()
    assert not model.collapsed_.any()
    with pytest.warns(unnorm.FitWarning, match="more parameters"):
        unnorm.FactorMixture(2, 2, tol=0.1, random_state=0).fit(X[:, :3])


@pytest.mark.filterwarnings("error::unnorm.FitWarning")
def test_a_raised_floor_cures_a_collapse_and_accuses_no_column():
    pixels, digits = load_digits(n_class=3, return_X_y=True)
    with pytest.warns(unnorm.FitWarning, match="raise noise_floor"):
        assert unnorm.FactorMixture(3, 3, random_state=0).fit(pixels).collapsed_.all()
    model = unnorm.FactorMixture(3, 3, noise_floor=0.1, random_state=0).fit(pixels)
    assert model.heywood_.any()
    assert not model.collapsed_.any()
    assert adjusted_rand_score(digits, model.predict(pixels)) > 0.7
    unnorm.FactorMixture(3, 1, noise_floor=0.05, random_state=0).fit(load_iris().data)


@pytest.mark.filterwarnings("ignore:these components")
@pytest.mark.parametrize(("floor", "shift"), [(0.5, 0), (0.05, 1e3)])
def test_a_floor_that_hides_the_data_warns(floor, shift):
    with pytest.warns(unnorm.FitWarning, match="lower noise_floor"):
        unnorm.FactorMixture(4, 2, noise_floor=floor, random_state=0).fit(np.r_[X, X[:1] + shift])


@pytest.mark.parametrize("options", [{"noise_floor": 0.01}, {"noise": "shared"}])
def test_a_component_on_one_row_is_marked_whatever_its_noise(options):
    with pytest.warns(unnorm.FitWarning, match="too few rows"):
        model = unnorm.FactorMixture(4, 2, random_state=0, **options).fit(np.r_[X, X[:1] + 100])
    assert_array_equal(model.collapsed_, [False, False, False, True])


def test_labels_are_refused():
    with pytest.raises(ValueError, match="takes no labels"):
        unnorm.FactorMixture(3, 2).fit(X, labels=np.arange(len(X)) % 3)


def test_the_stein_test_accepts_the_model_and_rejects_a_smaller_one():
    assert TRUTH.goodness_of_fit(X, refit=False, fitted=False, n_draws=199).p_value > 0.05
    smaller = unnorm.FactorMixture(1, 2, random_state=0).fit(X[:300])
    assert smaller.goodness_of_fit(X[:300], refit=True, n_draws=19).p_value == 0.05
