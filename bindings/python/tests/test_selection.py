"""Choosing among mixtures."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.datasets import load_iris, load_wine

import unnorm
from support import fit_in_threads
from unnorm import FitWarning, GaussianMixture, select_mixture

pytestmark = pytest.mark.filterwarnings("error")


def three_clusters(equal=True):
    rng = np.random.default_rng(0)
    shapes = [np.eye(2)] * 3 if equal else [np.eye(2), [[2, 1], [0, 0.3]], [[0.4, 0], [1, -2]]]
    centres = [0, 0], [12, 0], [0, 12]
    return np.vstack(
        [rng.normal(size=(200, 2)) @ a + c for a, c in zip(shapes, centres, strict=True)]
    )


def chosen_and_warned(X, *sizes, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        best = select_mixture(X, *sizes, random_state=0, **options)
    return best, {w.message.kind: str(w.message) for w in caught}


FOUR = ("full", "tied", "diag", "spherical")


@pytest.mark.parametrize("shapes", [FOUR, "all"])
@pytest.mark.parametrize("equal", [True, False])
@pytest.mark.parametrize("column", ["constant", "copy", "total"])
def test_a_needless_column_adds_no_component(equal, column, shapes):
    X = three_clusters(equal)
    extra = {"constant": np.full(len(X), 7.0), "copy": X[:, 0], "total": X.sum(1)}[column]
    best, warned = chosen_and_warned(np.c_[X, extra], range(1, 7), shapes)
    assert best.n_components == 3
    assert "constant or follows from the others" in warned["collapsed"]


@pytest.mark.parametrize("shapes", [FOUR, "all"])
@pytest.mark.parametrize("equal", [True, False])
@pytest.mark.parametrize(("rows", "cell"), [([5], 9999999), ([5], 100), ([5, 250, 500], -999)])
def test_far_cells_add_one_component(equal, rows, cell, shapes):
    X = three_clusters(equal)
    X[rows, 0] = cell
    best, _ = chosen_and_warned(X, range(1, 7), shapes)
    assert best.n_components == 4
    assert (best.predict(X) == 3).nonzero()[0].tolist() == rows


def test_a_collapsed_fit_is_passed_over_marked_and_named(tmp_path):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(200, 2)), rng.normal(8, size=(200, 2)), np.full((9, 2), 20.0)])
    with pytest.warns(FitWarning, match="better score.*passed over"):
        best = select_mixture(X, range(1, 5), random_state=0)
    assert (best.n_components, best.covariance_type) == (3, "tied")
    assert min(best.criteria_.values()) < best.criteria_[3, "tied"] == best.bic(X)
    lower = {key for key, value in best.criteria_.items() if value < best.bic(X)}
    assert (3, "full") in lower and lower <= set(best.passed_over_)
    assert (3, "tied") not in best.passed_over_

    best.save(tmp_path / "best.unnorm")
    assert unnorm.load(tmp_path / "best.unnorm").passed_over_ == best.passed_over_
    for kept in best, pickle.loads(pickle.dumps(best)):
        assert "collapsed" in kept.criteria_[3, "full"].reason
        assert "passed over" in repr(kept.criteria_[3, "full"])


def test_sizes_beyond_the_rows_are_passed_over():
    best, _ = chosen_and_warned(three_clusters()[:6], [1, 7], "diag")
    assert list(best.criteria_) == [(1, "diag")]
    assert "only 6 samples" in best.passed_over_[7, "diag"]
    with pytest.raises(ValueError, match="only 6 samples"):
        select_mixture(three_clusters()[:6], [7, 8])


def test_a_histogram_keeps_its_small_cluster():
    edges = np.linspace(-5, 20, 51)
    counts = np.round(np.diff(1e7 * norm.cdf(edges) + 100 * norm.cdf(edges, 15)))
    centres = (edges[1:] + edges[:-1])[:, None] / 2
    best = select_mixture(centres, [1, 2], "full", sample_weight=counts, random_state=0)
    assert best.means_.ravel() == pytest.approx([0, 15], abs=0.05)
    assert best.weights_[1] == pytest.approx(1e-5, rel=0.05)
    assert not best.collapsed_.any()
    shares = GaussianMixture(2, random_state=0).fit(centres, sample_weight=counts / counts.sum())
    assert shares.means_ == pytest.approx(best.means_, abs=1e-4)


def test_weights_that_are_shares_draw_a_warning():
    X = three_clusters()
    shares = np.full(len(X), 1 / len(X))
    assert "count as 1 row" in chosen_and_warned(X, [2, 3], sample_weight=shares)[1]["sample_size"]
    model = GaussianMixture(3, random_state=0).fit(X, sample_weight=shares)
    for criterion in model.bic, model.aic:
        with pytest.warns(FitWarning, match="count as 1 row"):
            criterion(X, shares)


def test_batches_shards_and_frames_give_the_same_choice():
    X, sizes = three_clusters(), [2, 3, 4]
    expected = select_mixture(X, sizes, random_state=0)

    class Selection:
        def fit(self, shard):
            return select_mixture(shard, sizes, random_state=0)

    frame = pd.DataFrame(X, columns=["a", "b"])
    named = Selection().fit(frame)
    assert list(named.feature_names_in_) == ["a", "b"]
    batched = Selection().fit(lambda: np.split(X, 3))
    for best in named, batched, *fit_in_threads(Selection, np.split(X, 2)):
        assert best.get_params() == expected.get_params()
        assert best.criteria_[3, "full"] == pytest.approx(expected.criteria_[3, "full"])
        assert best.converged_


def test_shards_pass_over_a_fit_together_and_stop_together():
    class Selection:
        def fit(self, shard):
            return select_mixture(shard, [7, 1], "diag", random_state=0)

    good, bad = np.split(three_clusters()[:6], 2)
    for best in fit_in_threads(Selection, [good, bad]):
        assert list(best.passed_over_) == [(7, "diag")]
    bad[1, 0] = np.inf
    peer, own = fit_in_threads(Selection, [good, bad])
    assert isinstance(peer, unnorm.PeerError) and "row 1" in str(own)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"criterion": "dic"}, "criterion"),
        ({"component": "cauchy"}, "student"),
        ({"n_components": []}, "nothing to choose"),
        ({"n_components": [2.5]}, "n_components"),
        ({"covariance_types": ["round"]}, "'spherical'"),
        ({"covariance_type": "full"}, "covariance_types"),
        ({"sample_weight": [1, 2]}, "weights"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises((ValueError, TypeError), match=words):
        select_mixture(three_clusters(), **arguments)


@pytest.mark.parametrize(("criterion", "published"), [("bic", 561.7285), ("icl", 561.7289)])
def test_iris_gets_mclusts_choice(criterion, published):
    X = load_iris().data
    best, _ = chosen_and_warned(X, covariance_types="all", criterion=criterion)
    assert (best.n_components, best.covariance_type, best.criterion_) == (2, "VEV", criterion)
    assert best.criteria_[2, "VEV"] == getattr(best, criterion)(X) < published + 1e-4
    assert len(best.criteria_) == 14 * 9 and best.converged_
    assert best.weights_ == pytest.approx([2 / 3, 1 / 3], abs=1e-4)


def test_the_icl_keeps_overlapping_components_together():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2)) + np.repeat([[0, 0], [2.2, 0], [0, 12]], 1000, axis=0)
    options = {"n_components": range(1, 5), "covariance_types": "all", "random_state": 0}
    assert select_mixture(X, **options).n_components == 3
    assert select_mixture(X, criterion="icl", **options).n_components == 2


@pytest.mark.parametrize("shapes", [FOUR, "all"])
def test_fewer_rows_than_columns_get_no_covariance_matrix(shapes):
    X = np.random.default_rng(0).normal(size=(12, 12)) + np.repeat([[0], [6]], 6, axis=0)
    best, warned = chosen_and_warned(X, [1, 2], shapes)
    assert best.covariances_.ndim < 2 and best.n_components == 2
    assert "passed_over" in warned


@pytest.mark.parametrize("seed", range(3))
def test_a_few_rows_turned_into_a_plane_do_not_win(seed):
    X = np.random.default_rng(seed).normal(size=(30, 6))
    best, _ = chosen_and_warned(X, range(1, 8), ["EII", "EEV", "VEV"])
    assert best.covariance_type == "EII"
    assert "collapsed" in best.passed_over_[7, "VEV"]


def test_a_choice_that_rests_on_few_rows_draws_a_warning():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(100, 4)), rng.normal(20, size=(8, 4))])
    assert chosen_and_warned(X, 2, "full")[1] == {}
    assert "fewer than 8 rows" in chosen_and_warned(X[:-1], 2, "full")[1]["sample_size"]
    assert chosen_and_warned(X[:-1], 2, "tied")[1] == {}
    assert "19 parameters for 16 rows" in chosen_and_warned(X[-16:], 2, "tied")[1]["sample_size"]


def test_a_short_list_does_about_as_well_as_separate_fits():
    X = load_wine().data[:, :6]
    best, _ = chosen_and_warned(X, range(2, 6), ["tied", "diag", "spherical"])
    for (size, shape), value in best.criteria_.items():
        alone = GaussianMixture(size, covariance_type=shape, random_state=0).fit(X)
        assert value < alone.bic(X) + 5


def test_student_components_and_labels_reach_every_fit():
    rng = np.random.default_rng(0)
    X = rng.standard_t(2, size=(400, 2)) + np.repeat([[0], [12]], [100, 300], axis=0)
    best, _ = chosen_and_warned(X, [1, 2, 3], ["EII", "VEV"], component="student")
    assert (type(best), best.n_components) == (unnorm.StudentMixture, 2)
    assert best.weights_ == pytest.approx([0.75, 0.25], abs=0.02)
    labels = np.r_[0, 0, np.full(396, -1), 1, 1]
    best, _ = chosen_and_warned(X, [1, 2, 3], "EII", component="student", labels=labels)
    assert best.weights_ == pytest.approx([0.25, 0.75], abs=0.02)
    assert list(best.passed_over_) == [(1, "EII")]


def test_clusters_among_columns_of_noise_are_found():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=900)
    X = np.c_[10 * labels + rng.normal(size=900), rng.normal(size=(900, 8)) * [*[1] * 7, 1000]]
    best, _ = chosen_and_warned(X, range(1, 6), "all")
    assert (best.n_components, best.covariance_type) == (3, "EEI")


@pytest.mark.parametrize(("scale", "shift"), [(1e-8, 0), (1e8, 0), (1e30, 0), (1, 1e6)])
def test_the_choice_does_not_depend_on_the_unit(scale, shift):
    X = three_clusters(equal=False)
    expected, found = (chosen_and_warned(Y, [2, 3, 4], "all")[0] for Y in (X, scale * X + shift))
    assert found.get_params() == expected.get_params()
    assert found.score(scale * X + shift) + 2 * np.log(scale) == pytest.approx(expected.score(X))


def test_the_plot_draws_every_fit_and_marks_the_best():
    X = np.vstack([three_clusters(), np.full((9, 2), 20.0)])
    best, _ = chosen_and_warned(X, range(3, 6), "all", criterion="icl")
    ax = unnorm.plot.criteria(best)
    lines = {line.get_label(): dict(line.get_xydata()) for line in ax.lines}
    assert best.passed_over_ and ax.get_ylabel().startswith("ICL")
    for (size, shape), value in best.criteria_.items():
        drawn = lines[shape][size]
        assert np.isnan(drawn) if (size, shape) in best.passed_over_ else drawn == value
    assert lines["chosen"] == {best.n_components: best.icl(X)}
    ax.figure.clear()
    with pytest.raises(TypeError, match="select_mixture"):
        unnorm.plot.criteria(GaussianMixture(2).fit(X))
