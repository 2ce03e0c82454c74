"""mclust's covariance shapes."""

import warnings

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.metrics import adjusted_rand_score

import unnorm
from unnorm import FitWarning, GaussianMixture

pytestmark = pytest.mark.filterwarnings("error")

IRIS = load_iris().data  # In the order of its three species.

# The log-likelihoods that mclust 6.0.0 reaches from the species, and its counts of parameters.
MCLUST = {
    "EII": (-401.8022, 15),
    "VII": (-384.3141, 17),
    "EEI": (-361.4255, 18),
    "VEI": (-339.4687, 20),
    "EVI": (-340.0856, 24),
    "VVI": (-306.8605, 26),
    "EEE": (-256.3540, 24),
    "VEE": (-237.5602, 26),
    "EVE": (-234.1402, 30),
    "VVE": (-215.2409, 32),
    "EEV": (-214.8504, 36),
    "VEV": (-186.0733, 38),
    "EVV": (-205.5359, 42),
    "VVV": (-180.1855, 44),
}


def matrices_of(model):
    """Each component's covariance as a whole matrix."""
    (k, d), stored, letters = model.means_.shape, model.covariances_, model.covariance_type
    if letters[1] == "I":
        stored = stored[..., None] * np.ones(d)
    return np.broadcast_to(
        stored[..., None] * np.eye(d) if letters[2] == "I" else stored, (k, d, d)
    )


def assert_obeys_its_constraint(model, tolerance=1e-9):
    volume, shape, orientation = model.covariance_type
    matrices = matrices_of(model)
    volumes = np.exp(np.linalg.slogdet(matrices)[1] / matrices.shape[1])
    unit = matrices / volumes[:, None, None]
    assert volume == "V" or volumes == pytest.approx(volumes[0], rel=tolerance)
    for own in unit:
        if shape != "V":
            spectrum = np.linalg.eigvalsh(unit[0]) if shape == "E" else 1
            assert np.linalg.eigvalsh(own) == pytest.approx(spectrum, rel=tolerance)
        if orientation != "V":
            product = own @ unit[0]
            assert product == pytest.approx(product.T, abs=tolerance * abs(product).max())
        if orientation != "V" and shape != "V":
            assert own == pytest.approx(unit[0], rel=tolerance)


def from_species(letters):
    groups = np.split(IRIS, 3)
    own = np.array([np.cov(group.T, bias=True) for group in groups])
    if "V" not in letters:
        own = own.mean(0)
    if letters[2] == "I":
        own = own.diagonal(axis1=-2, axis2=-1)
    precisions = 1 / own.mean(-1) if letters[1] == "I" else 1 / own if letters[2] == "I" else None
    return GaussianMixture(
        3,
        covariance_type=letters,
        weights_init=np.full(3, 1 / 3),
        means_init=[group.mean(0) for group in groups],
        precisions_init=np.linalg.inv(own) if precisions is None else precisions,
    ).fit(IRIS)


@pytest.mark.parametrize("letters", MCLUST)
def test_iris_reaches_mclusts_likelihood_within_the_constraint(letters, tmp_path):
    model, (published, n_parameters) = from_species(letters), MCLUST[letters]
    assert_obeys_its_constraint(model)
    parts = zip(model.weights_, model.means_, matrices_of(model), strict=True)
    terms = np.array([np.log(w) + multivariate_normal(m, c).logpdf(IRIS) for w, m, c in parts])
    densities = logsumexp(terms, axis=0)
    assert densities.sum() > published - 6e-5
    bic = -2 * densities.sum() + n_parameters * np.log(150)
    assert model.bic(IRIS) == pytest.approx(bic, abs=1e-8)
    assert model.icl(IRIS) == pytest.approx(bic - 2 * (terms.max(0) - densities).sum(), abs=1e-8)

    model.save(tmp_path / "model.unnorm")
    loaded = unnorm.load(tmp_path / "model.unnorm")
    assert loaded.covariance_type == letters
    assert np.array_equal(loaded.covariances_, model.covariances_)


@pytest.mark.parametrize("letters", MCLUST)
def test_no_fit_loses_likelihood_or_leaves_its_constraint(letters):
    rng = np.random.default_rng(0)
    for seed in range(6):
        d, k = rng.integers(1, 6), rng.integers(1, 5)
        X = rng.normal(size=(300, d)) @ (np.eye(d) + 0.3 * rng.normal(size=(d, d)))
        X += 2 * rng.normal(size=(3, d))[rng.integers(3, size=300)]
        X[rng.random(X.shape) < 0.05 * (seed % 2)] = np.nan
        model = GaussianMixture(k, covariance_type=letters, random_state=seed)
        model.set_params(init_params="random_from_data")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FitWarning)
            model.fit(X, sample_weight=rng.integers(4, size=300))
        assert np.diff(model.objective_trace_).max(initial=0) < 1e-9
        assert_obeys_its_constraint(model, 1e-6)


@pytest.mark.parametrize("letters", ["VEE", "EVE", "VVE", "EEV", "VEV", "EVV"])
def test_columns_of_very_unequal_units_converge(letters):
    X = load_breast_cancer().data[:, :10]
    model = GaussianMixture(3, covariance_type=letters, random_state=0).fit(X)
    assert model.converged_ and not model.collapsed_.any()
    assert np.diff(model.objective_trace_).max() < 1e-9
    assert_obeys_its_constraint(model, 1e-4)


@pytest.mark.parametrize("letters", ["VEI", "EVI", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV"])
def test_a_constant_column_draws_a_warning(letters):
    with pytest.warns(FitWarning, match="constant or follows from the others"):
        GaussianMixture(2, covariance_type=letters, random_state=0).fit(np.c_[IRIS, np.ones(150)])


@pytest.mark.parametrize("letters", ["VEI", "VEE", "EEV", "VEV"])
def test_a_shared_shape_that_is_flat_marks_every_component(letters):
    group = np.arange(200) % 2
    X = np.c_[np.random.default_rng(0).normal(size=(200, 2)) * (1 + 3 * group[:, None]), group]
    with pytest.warns(FitWarning, match="lie in a plane"):
        model = GaussianMixture(2, covariance_type=letters, means_init=[[0, 0, 0], [0, 0, 1]]).fit(
            X
        )
    assert model.collapsed_.all()


def test_fixed_covariances_of_another_shape_draw_a_warning():
    given = {"precisions_init": [[1, 1, 1, 1], [1, 2, 3, 4]], "fixed": "precisions"}
    with pytest.warns(FitWarning, match="do not have the shape VEI"):
        model = GaussianMixture(2, covariance_type="VEI", random_state=0, **given).fit(IRIS)
    assert model.precisions_ == pytest.approx(np.array(given["precisions_init"]))


def test_the_icl_counts_weights_as_rows_and_sees_through_a_hard_assignment():
    model, weights = from_species("VEV"), np.arange(150) % 4
    expected = model.icl(IRIS.repeat(weights, axis=0))
    assert model.icl(IRIS, weights) == pytest.approx(expected, rel=1e-12)
    hard = GaussianMixture(3, assignment="hard", random_state=0).fit(IRIS)
    assert hard.icl(IRIS) > hard.bic(IRIS) + 1


def test_clusters_side_by_side_along_correlated_columns_are_often_found():
    rng = np.random.default_rng(0)
    group = np.arange(200) % 4
    X = rng.normal(size=(200, 1)) * 30 + rng.normal(size=(200, 5))
    X[:, :2] += 7 * np.c_[group % 2, group // 2]
    found = [GaussianMixture(4, random_state=seed).fit_predict(X) for seed in range(20)]
    assert sum(adjusted_rand_score(group, labels) > 0.95 for labels in found) >= 7
