"""Default mixtures on data whose units, noise or far rows mislead a simple start or floor."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from unnorm import FitWarning, GaussianMixture

pytestmark = pytest.mark.filterwarnings("error", "ignore:these components hold a lone far row")

SHAPES = ["full", "tied", "diag", "spherical"]


def clusters_beside_noise(n_rows=900, n_noise=20, n_clusters=3, gap=10):
    rng = np.random.default_rng(0)
    labels = rng.integers(n_clusters, size=n_rows)
    return np.c_[gap * labels + rng.normal(size=n_rows), rng.normal(size=(n_rows, n_noise))], labels


def variances_of(model):
    is_matrix = model.covariance_type in ("full", "tied")
    return np.einsum("...jj->...j", model.covariances_) if is_matrix else model.covariances_


def assert_found(X, labels, shape, seeds=range(5), **options):
    for seed in seeds:
        size = labels.max() + 1
        model = GaussianMixture(size, covariance_type=shape, random_state=seed, **options)
        assert adjusted_rand_score(labels, model.fit_predict(X)) > 0.97, seed


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "sizes", [{}, {"n_rows": 6000, "n_noise": 60}, {"n_clusters": 6}, {"n_clusters": 2, "gap": 6}]
)
def test_noise_columns_hide_no_clusters(shape, sizes):
    assert_found(*clusters_beside_noise(**sizes), shape)


@pytest.mark.parametrize("shape", SHAPES[:3])
@pytest.mark.parametrize("change", ["one loud", "all loud", "any units", "float32", "blanks"])
def test_nor_do_they_in_other_units(shape, change):
    X, labels = clusters_beside_noise()
    rng = np.random.default_rng(1)
    if change == "one loud":
        X[:, 1] *= 1000
    elif change == "blanks":
        X[:, 1:][rng.random((900, 20)) < 0.05] = np.nan
    else:
        X[:, 1:] *= 10 ** rng.uniform(-5, 5, 20) if change == "any units" else 1000
    assert_found(X.astype(np.float32) if change == "float32" else X, labels, shape)


@pytest.mark.parametrize("options", [{"init_params": "k-means++"}, {"tol": 1e-3, "max_iter": 100}])
def test_nor_under_other_settings(options):
    assert_found(*clusters_beside_noise(), "full", **options)


@pytest.mark.parametrize("seed", range(10))
def test_rotated_iris_reaches_mclusts_likelihood(seed):
    X = PCA().fit_transform(load_iris().data)
    assert round(GaussianMixture(3, random_state=seed).fit(X).score(X) * len(X), 2) == -180.19


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("n_rows", "cell"), [(1000, 9999999), (30_000, 9999999), (1000, -1e12)])
def test_a_wild_cell_gets_a_component_and_widens_no_other(shape, dtype, n_rows, cell):
    X, _ = clusters_beside_noise(n_rows, n_noise=1, n_clusters=2)
    X[7, 1] = cell
    X = X.astype(dtype)
    model = GaussianMixture(3, covariance_type=shape, random_state=0)
    if shape == "tied":
        model.fit(X)
    else:
        with pytest.warns(FitWarning, match="lone far row.*floor: 2"):
            model.fit(X)
    assert_allclose(variances_of(model)[:2], 1, atol=0.25)
    assert_allclose(model.weights_[2] * n_rows, 1, rtol=1e-3)
    weights = np.ones(n_rows)
    assert_allclose(model.score(X, sample_weight=weights), model.score(X), atol=0.01)


@pytest.mark.parametrize("shape", ["full", "diag", "spherical"])
def test_a_fill_value_costs_the_other_rows_no_digits(shape):
    X, labels = clusters_beside_noise(n_noise=1, n_clusters=2)
    X[0, 0] = 9.97e36
    model = GaussianMixture(3, covariance_type=shape, random_state=0, n_init=3).fit(X)
    expected = [X[1:][labels[1:] == k].mean(0) for k in range(2)]
    assert_allclose(sorted(model.means_[:2].tolist()), expected, atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("gap", "dtype"), [(1e5, np.float64), (1e5, np.float32), (1e9, np.float64)]
)
def test_clusters_far_apart_keep_their_variances(shape, gap, dtype):
    X, _ = clusters_beside_noise(n_noise=1, gap=gap)
    model = GaussianMixture(3, covariance_type=shape, random_state=0).fit(X.astype(dtype))
    assert_allclose(variances_of(model), 1, atol=0.25)


@pytest.mark.parametrize("seed", range(3))
def test_a_cluster_of_one_row_in_ten_thousand_is_found(seed):
    X = np.random.default_rng(0).normal(size=(200_000, 2))
    X[:20, 0] += 15
    model = GaussianMixture(2, random_state=seed).fit(X)
    assert_allclose(model.means_[1], X[:20].mean(0), atol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_wild_cell_among_the_noise_hides_no_clusters(shape):
    X, labels = clusters_beside_noise()
    X[9, 4], labels[9] = -9999, 3
    assert_found(X, labels, shape)


@pytest.mark.parametrize("n_rows", [900, 5000])
def test_uneven_weights_hide_no_clusters(n_rows):
    X, labels = clusters_beside_noise(n_rows)
    weights = np.random.default_rng(1).lognormal(size=n_rows)
    for seed in range(5):
        model = GaussianMixture(3, random_state=seed).fit(X, sample_weight=weights)
        assert adjusted_rand_score(labels, model.predict(X)) > 0.97, seed


def test_rows_of_almost_no_weight_waste_no_component():
    X, labels = clusters_beside_noise(n_noise=1, n_clusters=6)
    model = GaussianMixture(3, random_state=0).fit(X, sample_weight=np.where(labels < 3, 1, 1e-9))
    assert_allclose(np.sort(model.means_[:, 0]), [0, 10, 20], atol=0.2)


@pytest.mark.parametrize("case", ["in a constant column", "in a light row"])
def test_a_wild_cell_is_found_where_a_sample_would_miss_it(case):
    X, _ = clusters_beside_noise(20_000 if "constant" in case else 1000, n_noise=2, n_clusters=2)
    weights = np.ones(len(X))
    X[:, 2] *= "constant" not in case
    X[7, 2], weights[7] = 9999999, 0.05 if "light" in case else 1
    for seed in range(5):
        model = GaussianMixture(3, covariance_type="spherical", random_state=seed)
        assert model.fit(X, sample_weight=weights).covariances_.max() < 1.2


def test_many_far_clusters_keep_their_variances():
    X, _ = clusters_beside_noise(3000, n_noise=0, n_clusters=30, gap=1e5)
    assert_allclose(GaussianMixture(30, random_state=0).fit(X).covariances_, 1, atol=0.5)


def test_a_narrow_cluster_beside_a_wide_one_keeps_its_variance():
    X = np.random.default_rng(0).normal(size=(1000, 1))
    X[100:] = 1e6 + 1e5 * X[100:]
    assert_allclose(GaussianMixture(2, random_state=0).fit(X).covariances_[1], X[:100].var())
