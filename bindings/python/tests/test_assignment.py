"""Models that are built from arrays, or that keep the settings of a file from C."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import logistic, multivariate_normal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import unnorm
from support import ROOT, load_without_text, mixed_sources
from unnorm._model import Model

X = mixed_sources(300, 3)[0]
WEIGHTS, MEANS = np.array([0.3, 0.7]), np.array([[0.0, 1, 2], [-3, 0, 3]])
COVARIANCES = {
    "full": np.array([np.eye(3) + 0.5, 2 * np.eye(3)]),
    "tied": np.eye(3) + 0.5,
    "diag": np.array([[1.0, 2, 3], [3, 1, 1]]),
    "spherical": np.array([1.0, 2]),
}


@pytest.mark.parametrize("shape", COVARIANCES)
@pytest.mark.parametrize("order", [1, -1])
def test_an_assigned_mixture_scores_and_samples(shape, order):
    mixture = unnorm.GaussianMixture(2, covariance_type=shape)
    given = {"weights_": WEIGHTS, "means_": MEANS, "covariances_": COVARIANCES[shape]}
    for name, values in list(given.items())[::order]:
        with pytest.raises(NotFittedError):
            mixture.score(X)
        setattr(mixture, name, values)
        assert_allclose(getattr(mixture, name), values)
    spreads = [COVARIANCES[shape]] * 2 if shape == "tied" else COVARIANCES[shape]
    densities = [multivariate_normal(*each).pdf(X) for each in zip(MEANS, spreads, strict=True)]
    assert_allclose(mixture.score_samples(X), np.log(WEIGHTS @ densities))
    assert_allclose(mixture.sample(20_000, 0)[0].mean(axis=0), WEIGHTS @ MEANS, atol=0.06)

    other = clone(mixture)
    other.precisions_cholesky_, other.means_ = mixture.precisions_cholesky_, MEANS
    other = pickle.loads(pickle.dumps(other))
    other.weights_ = WEIGHTS
    assert_allclose(other.score_samples(X), mixture.score_samples(X))


def test_what_is_missing_or_wrong_is_named_and_a_fit_starts_afresh():
    mixture = unnorm.GaussianMixture(2, random_state=0)
    mixture.means_ = MEANS
    with pytest.raises(ValueError, match="sum to 1"):
        mixture.weights_ = [1, 1]
    with pytest.raises(NotFittedError, match="lacks weights_"):
        mixture.predict(X)
    assert_array_equal(mixture.fit(X).means_, clone(mixture).fit(X).means_)


def test_other_models_are_built_from_the_arrays_that_define_them():
    coder = unnorm.SparseCoding(alpha=0.5)
    coder.components_ = np.eye(3)
    assert_allclose(coder.transform(X), np.sign(X) * np.maximum(abs(X) - 0.5, 0), atol=1e-9)

    ica = unnorm.ICA(whiten=False)
    ica.components_, ica.scales_ = np.eye(3), np.ones(3)
    assert_allclose(ica.score_samples(X), -np.log(np.pi * np.cosh(X)).sum(axis=1))

    own = unnorm.CustomEnergy(lambda params, rows: logistic.logpdf(rows - params).sum(axis=1), [0])
    own.params_ = [2.0]
    with pytest.raises(NotFittedError, match="lacks n_features_in_"):
        own.log_unnormalized(X)
    own.n_features_in_ = 3
    assert_allclose(own.log_unnormalized(X), logistic.logpdf(X - 2).sum(axis=1))


def changed_in_c(estimator, path, change):
    estimator.fit(X).save(path)
    model = Model.load(path)
    change(model)
    model.save(path)
    return load_without_text(path)


@pytest.mark.parametrize(("floor", "ridge"), [(0.01, 0), (0, 0), (0.01, 0.5), (1e-9, 0.5)])
def test_a_mixtures_floor_survives_any_refit(floor, ridge, tmp_path):
    def change(model):
        model.set_number("variance_floor", floor)
        model.set_number("ridge", ridge)

    loaded = changed_in_c(unnorm.GaussianMixture(2, random_state=0), tmp_path / "model", change)
    for refit in clone(loaded), loaded, clone(loaded).set_params(n_components=1):
        model = refit.set_params(random_state=0).fit(X)._model
        assert (model.number("variance_floor"), model.number("ridge")) == (floor, ridge)


@pytest.mark.parametrize("warm_start", [False, True])
def test_settings_that_have_no_parameter_survive_refits_and_files(warm_start, tmp_path):
    def change(model):
        model.set_number("variance_kept", 0.999)
        model.set_choice("transform", "posterior")
        model.set("mean", [1, 2, 3])
        model.fix("mean")

    pca = changed_in_c(unnorm.PCA(), tmp_path / "model", change)
    for _ in range(2):
        pca.set_params(warm_start=warm_start).fit(X).save(tmp_path / "model")
        pca = unnorm.load(tmp_path / "model")
        assert pca._model.number("variance_kept") == 0.999
        assert pca._model.choice("transform") == "posterior"
        assert_array_equal(pca.mean_, [1, 2, 3])
    assert pca.set_params(whiten=True).fit(X)._model.choice("transform") == "whiten"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["ica", "pooled-isa", "sparse_coding", "gaussian_mixture-diag"])
def test_a_refit_of_a_file_from_c_owes_nothing_to_its_arrays(name):
    loaded = unnorm.load(ROOT / f"tests/fixtures/format-1/{name}.unnorm", random_state=0)
    rows = mixed_sources(300, loaded.n_features_in_)[0]
    assert loaded.set_params(max_iter=3).fit(rows).score(rows) == clone(loaded).fit(rows).score(
        rows
    )
