"""Student components, the component for outliers, and known labels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import multivariate_t, t
from sklearn.base import clone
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


@pytest.mark.parametrize("wild", [1e4, -1e9, 1e30])
def test_a_wild_row_hides_no_outlier(wild):
    X, labels = noisy_iris()
    rows = np.vstack([X, np.full(4, wild)])
    model = GaussianMixture(3, outlier_component=True, random_state=0)
    assert_array_equal(model.fit_predict(rows) == -1, np.append(labels == -1, True))
    shards = fit_in_threads(lambda: clone(model), [rows[:-1], rows[-1:]])
    for fitted in model, clone(model).fit(lambda: np.array_split(rows, 5)), *shards:
        assert_array_equal(fitted.outlier_bounds_.T, [X.min(axis=0), X.max(axis=0)])


@pytest.mark.filterwarnings("ignore")
def test_the_box_keeps_far_clusters_long_tails_and_rare_values():
    rng, row = np.random.default_rng(0), np.arange(1000)
    X = np.column_stack(
        [rng.normal(size=1000) + 1e4 * (row < 50), rng.lognormal(size=1000), row < 2]
    )
    model = GaussianMixture(outlier_component=True, max_iter=1).fit(X)
    assert_array_equal(model.outlier_bounds_.T, [X.min(axis=0), X.max(axis=0)])


def test_column_names_are_drawn_as_text():
    frame = pd.DataFrame(IRIS[:, :2], columns=[r"$\cost$", "$x^^$"])
    ax = unnorm.plot.ellipses(StudentMixture().fit(frame), frame)
    ax.figure.canvas.draw()
    assert [ax.get_xlabel(), ax.get_ylabel()] == list(frame)


def test_settings_that_would_do_something_else_are_refused():
    with pytest.raises(ValueError, match=r"outlier_weight_init=0\.05"):
        GaussianMixture(outlier_component=0.05).fit(IRIS)
    with pytest.raises(ValueError, match="degrees_of_freedom_init"):
        StudentMixture(fixed="degrees_of_freedom").fit(IRIS)
    with pytest.raises(ValueError, match="takes no labels"):
        unnorm.FactorMixture(3, 1).partial_fit(IRIS, labels=FEW)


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
    assert_array_equal(means(IRIS, [None if label < 0 else label for label in FEW]), expected)
    assert_array_equal(means(lambda: np.array_split(IRIS, 7), FEW), expected)
    assert_array_equal(means(IRIS, np.full(150, -1)), means(IRIS, None))


def test_the_labels_of_rows_of_no_weight_change_nothing():
    model, weights = GaussianMixture(3, random_state=0), FEW < 0
    expected = model.fit(IRIS, sample_weight=weights).means_
    assert_array_equal(model.fit(IRIS, sample_weight=weights, labels=FEW).means_, expected)


def test_labels_that_the_fit_contradicts_get_a_warning():
    X, clusters = heavy_clusters(600)
    across = np.where(np.arange(600) < 30, X[:, 0] - 12 * (clusters == 0) > 0, -1)
    for weights in None, np.full(600, 0.3), np.full(600, 50):
        with pytest.warns(unnorm.FitWarning, match="clusters are not the classes"):
            StudentMixture(3, random_state=0).fit(X, sample_weight=weights, labels=across)
    with pytest.warns(unnorm.FitWarning, match="subtract 1"):
        GaussianMixture(3, outlier_component=True, random_state=0).fit(
            IRIS, labels=FEW + (FEW >= 0)
        )


@pytest.mark.filterwarnings("error")
def test_classes_that_overlap_get_no_warning():
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=2000)
    X = rng.normal(size=(2000, 2)) + 0.5 * classes[:, None]
    labels, weights = np.append(classes[:600], [-1] * 1400), rng.integers(4, size=2000)
    model = GaussianMixture(2, random_state=0).fit(X, sample_weight=weights, labels=labels)
    assert np.mean(model.predict(X) == classes) == pytest.approx(0.64, abs=0.04)


def test_two_labels_to_a_class_find_classes_that_a_common_size_hides():
    """As in measurements of animals, where all the columns grow together."""
    classes, found = np.arange(200) % 4, []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        shape = 0.03 * rng.normal(size=(200, 5)) + 0.13 * np.eye(5)[classes]
        X = (1 + shape) * rng.uniform(15, 50, (200, 1)) * [0.5, 0.4, 1, 1.1, 0.45]
        labels = np.where(np.arange(200) < 8, classes, -1)
        model = GaussianMixture(4, random_state=0).fit(X, labels=labels)
        found.append(np.mean(model.predict(X) == classes))
    assert np.mean(found) > 0.9, found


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


def test_a_refit_forgets_the_selection():
    best = unnorm.select_mixture(IRIS, [1, 2], component="student", random_state=0)
    assert best.criteria_
    assert not {"criterion_", "criteria_", "passed_over_"} & set(vars(best.fit(IRIS)))
