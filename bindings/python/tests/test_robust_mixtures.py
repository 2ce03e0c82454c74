"""Student components, the component for outliers, and known labels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import multivariate_t, t
from sklearn.datasets import load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score

import unnorm
from support import assert_conforms, fit_in_threads, load_without_text
from unnorm import GaussianMixture, StudentMixture
from unnorm._describe import describe

IRIS, SPECIES = load_iris(return_X_y=True)
FEW = np.where(np.arange(150) % 10 == 0, SPECIES, -1)
SHAPES = describe("student_mixture").options["covariance"].choices[4:]
both_classes = pytest.mark.parametrize("cls", [GaussianMixture, StudentMixture])


def heavy_clusters(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=n_rows)
    return multivariate_t(np.zeros(3), df=3).rvs(n_rows, rng) + 12 * np.eye(3)[labels], labels


def noisy_iris():
    noise = np.random.default_rng(0).uniform(-5, 15, (15, 4))
    return np.vstack([IRIS, noise]), np.append(SPECIES, np.full(15, -1))


def test_the_density_is_scipys_on_the_observed_cells():
    X = heavy_clusters(300)[0]
    m = StudentMixture(3, random_state=0).fit(X)
    for seen in [0, 1, 2], [0, 2], [1]:
        rows = np.full_like(X, np.nan)
        rows[:, seen] = X[:, seen]
        parts = m.means_[:, seen], m.covariances_[:, seen][:, :, seen], m.degrees_of_freedom_
        terms = [multivariate_t(*part).logpdf(X[:, seen]) for part in zip(*parts, strict=True)]
        assert_allclose(m.score_samples(rows), logsumexp(terms, 0, m.weights_[:, None]), 1e-11)


def test_one_column_gets_scipys_estimates():
    x = t(4, 3, 2).rvs(2000, 0)
    m = StudentMixture().fit(x[:, None])
    found = m.degrees_of_freedom_.item(), m.means_.item(), m.covariances_.item() ** 0.5
    assert_allclose(found, t.fit(x), 1e-3)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("shape", SHAPES)
def test_the_likelihood_never_falls(shape):
    for seed in range(8):
        rng = np.random.default_rng([seed, SHAPES.index(shape)])
        X, labels = heavy_clusters(rng.integers(30, 120), seed)
        X = X.round(rng.choice([0, 9])) * 10.0 ** rng.integers(-3, 4, 3)
        X[rng.random(X.shape) < rng.choice([0, 0.1])] = np.nan
        labels[rng.random(len(X)) > rng.choice([0, 0.2])] = -1
        model = (StudentMixture if seed % 4 else GaussianMixture)(
            rng.integers(3, 5),
            covariance_type=shape,
            outlier_component=seed % 2 == 0,
            max_iter=40,
            random_state=seed,
        ).fit(X, sample_weight=rng.integers(4, size=len(X)), labels=labels)
        assert np.diff(model.objective_trace_).max(initial=0) < 1e-7


def test_heavy_tails_keep_the_clusters_and_win_the_criterion():
    X, labels = heavy_clusters(1500)
    X[0, 0] = 1e7
    student = StudentMixture(3, tails="tied", random_state=0).fit(X)
    assert adjusted_rand_score(labels, student.predict(X)) > 0.98
    assert_allclose(student.degrees_of_freedom_, 3, atol=0.5)
    assert student.bic(X[1:]) < GaussianMixture(3, random_state=0).fit(X[1:]).bic(X[1:]) - 500


def test_criteria_count_the_tails_and_the_outliers():
    def count(model):
        model.set_params(n_components=2, random_state=0).fit(IRIS)
        return round(model.aic(IRIS) / 2 + 150 * model.score(IRIS))

    assert count(StudentMixture()) == 29 + 2
    assert count(StudentMixture(tails="tied")) == 29 + 1
    assert count(StudentMixture(degrees_of_freedom_init=5, fixed="degrees_of_freedom")) == 29
    assert count(GaussianMixture(outlier_component=True)) == 29 + 2
    assert count(GaussianMixture(outlier_component=True, outlier_bounds=[[0, 9]] * 4)) == 29 + 1


@both_classes
def test_outliers_are_labelled_minus_one(cls, tmp_path):
    X, labels = noisy_iris()
    model = cls(3, outlier_component=True, random_state=0).fit(X)
    assert_array_equal(model.predict(X) == -1, labels == -1)
    assert adjusted_rand_score(labels, model.predict(X)) > 0.9
    assert model.outlier_weight_ == pytest.approx(model.predict_proba(X)[:, 3].mean(), 1e-4)
    assert_array_equal(model.outlier_bounds_.T, [X.min(axis=0), X.max(axis=0)])
    assert np.mean(model.sample(5000)[1] == -1) == pytest.approx(15 / 165, abs=0.02)
    model.save(tmp_path / "model")
    for loaded in unnorm.load(tmp_path / "model"), load_without_text(tmp_path / "model"):
        assert (type(loaded), loaded.outlier_component) == (cls, True)
        assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_a_robust_mixture_can_be_assigned_and_drawn():
    model = StudentMixture(1, covariance_type="spherical", outlier_component=True)
    model.weights_, model.means_, model.covariances_ = [1], [[0, 0]], [1]
    model.degrees_of_freedom_, model.outlier_weight_ = 2, 0.1
    model.outlier_bounds_ = [[-99, 99], [-99, 99]]
    X, labels = model.sample(20000, random_state=0)
    ax = unnorm.plot.ellipses(model, X, mass=0.8)
    radius = np.hypot(*ax.lines[0].get_xydata()[0])
    assert np.mean(np.hypot(*X[labels == 0].T) < radius) == pytest.approx(0.8, abs=0.01)
    assert sum(len(points.get_offsets()) for points in ax.collections) == len(X) + 1


def test_outlier_settings_need_the_component():
    with pytest.raises(ValueError, match="outlier_component=True"):
        GaussianMixture(outlier_weight_init=0.2).fit(IRIS)
    with pytest.raises(ValueError, match=r"shape \(4, 2\)"):
        GaussianMixture(outlier_component=True, outlier_bounds=[[0] * 4, [9] * 4]).fit(IRIS)
    with pytest.raises(AttributeError, match="outlier_component=True"):
        _ = GaussianMixture().fit(IRIS).outlier_weight_


def test_all_labels_give_discriminant_analysis():
    X, y = load_wine(return_X_y=True)
    model = GaussianMixture(3, covariance_type="tied").fit(X, labels=y)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).predict_proba(X)
    assert_allclose(model.predict_proba(X), expected, atol=1e-9)


@both_classes
def test_a_few_labels_name_the_species(cls):
    model = cls(3, random_state=0)
    assert np.mean(model.fit_predict(IRIS, labels=FEW) == SPECIES) > 0.96
    joint = np.log(model.predict_proba(IRIS)[FEW >= 0, FEW[FEW >= 0]]).sum()
    assert model.bic(IRIS, labels=FEW) == pytest.approx(model.bic(IRIS) - 2 * joint)
    assert model.icl(IRIS, labels=SPECIES) == pytest.approx(model.bic(IRIS, labels=SPECIES))


def test_labels_may_come_in_many_forms():
    def means(rows, labels):
        return GaussianMixture(3, random_state=0).fit(rows, labels=labels).means_

    expected, gaps = means(IRIS, FEW), np.where(FEW < 0, np.nan, FEW)
    for labels in gaps, np.ma.array(SPECIES, mask=FEW < 0), pd.Series(gaps), FEW.tolist():
        assert_array_equal(means(IRIS, labels), expected)
    assert_array_equal(means(lambda: np.array_split(IRIS, 7), FEW), expected)
    assert_array_equal(means(IRIS, np.full(150, -1)), means(IRIS, None))


def test_the_labels_of_rows_of_no_weight_change_nothing():
    model, weights = GaussianMixture(3, random_state=0), FEW < 0
    expected = model.fit(IRIS, sample_weight=weights).means_
    assert_array_equal(model.fit(IRIS, sample_weight=weights, labels=FEW).means_, expected)


def test_selection_counts_the_clusters_among_far_rows():
    X, labels = heavy_clusters(600)
    options = {"n_components": range(2, 6), "covariance_types": ["EII", "VVV"], "random_state": 0}
    best = unnorm.select_mixture(X, component="student", **options)
    assert (best.n_components, best.covariance_type) == (3, "EII")
    rng = np.random.default_rng(0)
    X = np.vstack(
        [rng.normal(size=(600, 3)) + 9 * np.eye(3)[labels], rng.uniform(-30, 30, (60, 3))]
    )
    known = np.where(np.arange(660) < 9, np.append(labels, [-1] * 60), -1)
    best = unnorm.select_mixture(X, outlier_component=True, labels=known, **options)
    assert best.n_components == 3
    assert np.mean(best.predict(X[:600]) == labels) > 0.99


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (["a"] * 150, "factorize"),
        (SPECIES / 2, "row 50 has the label 0.5"),
        (SPECIES[:, None], "shape"),
        (SPECIES[1:], "150"),
        (SPECIES + 1, "row 100 has the label 3"),
    ],
)
def test_bad_labels_are_named(labels, words):
    with pytest.raises(ValueError, match=words):
        GaussianMixture(3).fit(IRIS, labels=labels)


class WithLabels:
    """Fits a shard with its own part of the labels."""

    def __init__(self, parts):
        self.parts = parts

    def fit(self, shard):
        return StudentMixture(3, random_state=0).fit(shard, labels=self.parts[shard.rank])


def test_shards_share_their_labels_and_their_errors():
    parts = IRIS[:141], IRIS[141:]
    whole = StudentMixture(3, random_state=0).fit(IRIS, labels=FEW)
    for model in fit_in_threads(lambda: WithLabels([FEW[:141], None]), parts):
        assert_allclose(model.means_, whole.means_, 1e-4)
    for wrong in ["a"] * 9, [5] * 9, [0]:
        errors = fit_in_threads(lambda wrong=wrong: WithLabels([FEW[:141], wrong]), parts)
        assert isinstance(errors[0], unnorm.PeerError)
        assert isinstance(errors[1], ValueError)


def test_scikit_learns_checks():
    assert_conforms(StudentMixture(outlier_component=True))
