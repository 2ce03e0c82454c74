import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import mixture as peer
from sklearn.datasets import load_iris
from threadpoolctl import threadpool_limits

import unnorm
from support import assert_conforms
from unnorm import GaussianMixture
from unnorm.plot import ellipses

SHAPES = ["full", "tied", "diag", "spherical"]
ARRAYS = ["weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"]
IRIS = load_iris().data


def start_for(shape):
    precisions = {
        "full": np.tile(np.eye(4) + 0.2, (3, 1, 1)),
        "tied": np.eye(4) + 0.2,
        "diag": np.ones((3, 4)),
        "spherical": np.ones(3),
    }
    return {
        "covariance_type": shape,
        "weights_init": [0.2, 0.5, 0.3],
        "means_init": IRIS[[0, 60, 120]],
        "precisions_init": precisions[shape],
    }


@pytest.mark.parametrize("shape", SHAPES)
def test_scikit_learn_checks(shape):
    assert_conforms(GaussianMixture(2, covariance_type=shape, max_iter=20))


def test_signatures_and_attributes_are_scikit_learns():
    ours, theirs = (
        inspect.signature(c).parameters for c in (GaussianMixture, peer.GaussianMixture)
    )
    for_outliers = {"outlier_component", "outlier_weight_init", "outlier_bounds"}
    assert set(ours) - set(theirs) == {"assignment", "fixed", *for_outliers}
    assert all(ours[name].kind == theirs[name].kind for name in theirs)
    differing = {name for name in theirs if ours[name].default != theirs[name].default}
    assert differing == {"tol", "reg_covar", "max_iter"}

    mine, other = GaussianMixture(2).fit(IRIS), peer.GaussianMixture(2).fit(IRIS)
    for name in (name for name in dir(other) if not name.startswith("_")):
        assert hasattr(mine, name), name
        if inspect.ismethod(getattr(other, name)):
            expected = list(inspect.signature(getattr(other, name)).parameters)
            assert (
                list(inspect.signature(getattr(mine, name)).parameters)[: len(expected)] == expected
            )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "settings",
    [{"max_iter": 1, "reg_covar": 0, "tol": 0}, {"max_iter": 100, "reg_covar": 0.01, "tol": 1e-4}],
    ids=["one iteration", "whole fit"],
)
def test_the_same_arguments_give_scikit_learns_fit(shape, settings):
    ours, theirs = (
        cls(3, **start_for(shape), **settings).fit(IRIS)
        for cls in (GaussianMixture, peer.GaussianMixture)
    )
    for name in [*ARRAYS, "lower_bound_", "lower_bounds_", "n_iter_", "converged_"]:
        if name == "lower_bounds_" and not hasattr(theirs, name):  # Before scikit-learn 1.7.
            continue
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-10, atol=1e-12)
    for method in "predict", "predict_proba", "score", "score_samples", "aic", "bic":
        assert_allclose(getattr(ours, method)(IRIS), getattr(theirs, method)(IRIS), atol=1e-9)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n_features", "n_components"), [(9, 21), (67, 9), (133, 2)])
def test_larger_models_step_as_scikit_learns(shape, n_features, n_components):
    rng = np.random.default_rng(0)
    means = rng.normal(size=(n_components, n_features)) * rng.uniform(0, 3, (n_components, 1))
    X = means[rng.integers(n_components, size=1000)] + rng.normal(size=(1000, n_features))
    X = X.astype(np.float32)
    settings = {"covariance_type": shape, "reg_covar": 0.5, "tol": 0, "max_iter": 1}
    start = GaussianMixture(n_components, means_init=means, random_state=0, **settings).fit(X)
    for name in "weights", "means", "precisions":
        settings[f"{name}_init"] = getattr(start, f"{name}_")
    theirs = peer.GaussianMixture(n_components, **settings).fit(X.astype(float))
    for dtype, tolerance in (np.float64, 1e-10), (np.float32, 2e-4):
        ours = GaussianMixture(n_components, **settings).fit(X.astype(dtype))
        for name in ARRAYS:
            assert_allclose(getattr(ours, name), getattr(theirs, name), atol=tolerance)
        responsibilities = ours.predict_proba(X.astype(dtype))
        assert responsibilities.dtype == dtype
        assert_allclose(responsibilities, theirs.predict_proba(X.astype(float)), atol=tolerance)


@pytest.mark.parametrize("seed", range(10))
def test_iris_reaches_mclusts_likelihood(seed):
    model = GaussianMixture(3, random_state=seed).fit(IRIS)
    assert round(model.score(IRIS) * len(IRIS), 5) == -180.18548


def test_weights_count_as_rows_in_the_fit_and_the_criteria():
    weights = np.random.default_rng(0).integers(4, size=len(IRIS))
    repeated = IRIS.repeat(weights, axis=0)
    weighted = GaussianMixture(3, random_state=0).fit(IRIS, sample_weight=weights)
    plain = GaussianMixture(3, random_state=0).fit(repeated)
    assert_allclose(weighted.means_, plain.means_, atol=1e-5)
    assert_allclose(weighted.bic(IRIS, weights), plain.bic(repeated))
    assert_allclose(weighted.score(IRIS, sample_weight=weights), plain.score(repeated))


def test_imputing_beats_column_means():
    blank = np.random.default_rng(0).random(IRIS.shape) < 0.15
    X = np.where(blank, np.nan, IRIS)
    model = GaussianMixture(3, covariance_type="tied", random_state=0).fit(X)
    filled = model.impute(X)
    assert_array_equal(filled[~blank], IRIS[~blank])
    assert np.std((filled - IRIS)[blank]) < 0.4 * np.std((IRIS - IRIS.mean(axis=0))[blank])
    assert model.score(np.full((1, 4), np.nan)) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_mixture_survives_saving_and_samples_its_components(shape, tmp_path):
    model = GaussianMixture(3, **start_for(shape), fixed="weights").fit(IRIS)
    assert_allclose(model.weights_, [0.2, 0.5, 0.3])
    model.save(tmp_path / "iris.unnorm")
    for copy in unnorm.load(tmp_path / "iris.unnorm"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.score_samples(IRIS), model.score_samples(IRIS))
    rows, labels = model.sample(20_000, random_state=0)
    assert_allclose([rows[labels == k].mean(axis=0) for k in range(3)], model.means_, atol=0.04)


@pytest.mark.parametrize("shape", SHAPES)
def test_scikit_learns_arrays_can_be_assigned(shape):
    theirs = peer.GaussianMixture(3, covariance_type=shape, random_state=0).fit(IRIS)
    ours = GaussianMixture(3, covariance_type=shape).fit(2 * IRIS)
    for name in "weights_", "means_", "precisions_cholesky_":
        setattr(ours, name, getattr(theirs, name))
    assert_allclose(ours.covariances_, theirs.covariances_)
    assert_allclose(ours.score_samples(IRIS), theirs.score_samples(IRIS))


def test_a_component_on_repeated_rows_is_marked():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(200, 2)), rng.normal(8, size=(200, 2)), np.full((9, 2), 20.0)])
    with pytest.warns(unnorm.FitWarning, match="floor: 2"):
        assert list(GaussianMixture(3, random_state=0).fit(X).collapsed_) == [False, False, True]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"n_components": 151}, "only 150 samples"),
        ({"covariance_type": "round"}, "'spherical'"),
        ({"reg_covar": -1}, "reg_covar"),
        ({"n_init": 0}, "n_init"),
        ({"precisions_init": np.eye(4)}, r"shape \(1, 4, 4\)"),
        ({"precisions_init": -np.eye(4)[None]}, "not positive definite"),
        ({"fixed": "means"}, "give its value in means_init"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        GaussianMixture(**arguments).fit(IRIS)


@pytest.mark.parametrize("shape", SHAPES)
def test_ellipses_hold_the_mass_asked_for(shape):
    model = GaussianMixture(3, **start_for(shape)).fit(IRIS)
    rows, labels = model.sample(9000, random_state=0)
    ax = ellipses(model, IRIS, columns=(3, 1), mass=0.8)
    assert len(ax.lines) == 3
    for k, line in enumerate(ax.lines):
        inside = line.get_path().contains_points(rows[labels == k][:, [3, 1]])
        assert inside.mean() == pytest.approx(0.8, abs=0.03)


def test_masked_cells_are_missing():
    X = np.random.default_rng(0).normal(size=(200, 1))
    masked = np.ma.masked_greater(X, 0)
    assert_allclose(GaussianMixture().fit(masked).means_[0], masked.mean(), rtol=1e-6)


@pytest.mark.filterwarnings("ignore")
def test_threads_share_wide_covariances_without_changing_a_bit():
    X = np.random.default_rng(0).normal(size=(900, 180))
    X[:450] += 1
    fits = []
    for n_threads in 1, 2:
        with threadpool_limits(n_threads):
            fits.append(GaussianMixture(2, max_iter=3, random_state=0).fit(X))
    assert_array_equal(fits[0].precisions_, fits[1].precisions_)
    assert_allclose(fits[1].precisions_, np.linalg.inv(fits[1].covariances_), atol=1e-10)
