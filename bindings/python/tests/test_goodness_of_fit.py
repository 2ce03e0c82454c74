"""The kernel Stein test from Python; tests/stein checks its kernels on every space."""

import pickle
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning

import unnorm
from support import alignment, mixed_sources
from unnorm import ExponentialFamily, FitWarning, GaussianMixture

pytestmark = pytest.mark.filterwarnings("error::unnorm.FitWarning")
SIGNS = {"refit": False, "fitted": False, "random_state": 0}
X = mixed_sources(200)[0]

MODELS = {
    "mixture": GaussianMixture(2),
    "diagonal mixture": GaussianMixture(2, covariance_type="diag"),
    "Student mixture": unnorm.StudentMixture(2),
    "factor mixture": unnorm.FactorMixture(2, 1),
    "factors": unnorm.FactorAnalysis(1),
    "PCA": unnorm.PCA(2),
    "ICA": unnorm.ICA(),
    "ICA of fewer sources": unnorm.ICA(2),
    "overcomplete ICA": unnorm.OvercompleteICA(5),
    "ISA": unnorm.ISA(subspace_size=2),
    "network": unnorm.EnergyNetwork(3, max_iter=5),
    "Gaussian": ExponentialFamily("gaussian"),
    "own energy": unnorm.CustomEnergy(lambda t, X: -t[0] * np.hypot(1, X).sum(axis=1), [1.0]),
}


def stein_matrix(model, X, free=slice(None)):
    """h for each pair of rows, given the other columns. The score is by differences."""
    f, deviation = getattr(model, "log_unnormalized", model.score_samples), X.std(axis=0)
    psi = np.transpose([f(X + step) - f(X - step) for step in 1e-5 * np.diag(deviation)]) / 2e-5
    r = (X[:, None] - X) / deviation
    u, psi, r = 1 + (r**2).sum(axis=2), psi[:, free], r[:, :, free]
    crossed = ((psi[:, None] - psi) * r).sum(axis=2) + psi.shape[1]
    return psi @ psi.T / u**0.5 + crossed / u**1.5 - 3 * (r**2).sum(axis=2) / u**2.5


@pytest.mark.parametrize("name", MODELS)
def test_every_model_follows_the_formula(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = clone(MODELS[name]).set_params(random_state=0).fit(X)
        result = model.goodness_of_fit(X, refit=True, whiten=False, n_draws=1)
        H = stein_matrix(model, X)
    assert result.refitted
    assert_allclose(result.statistic, H.sum() / len(X), rtol=1e-4)
    assert_allclose(result.witness(X), H.mean(axis=0), atol=1e-4 * H.mean(axis=0).std())


def test_rows_that_span_fewer_dimensions_are_tested_in_their_span():
    wide, white = np.c_[X, X[:, 0] - X[:, 1]], unnorm.Whitening().fit_transform(X)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = unnorm.ICA(tol=1e-10, random_state=0).fit(wide)
    expected = stein_matrix(unnorm.ICA(tol=1e-10, random_state=0).fit(white), white).sum() / len(X)
    assert_allclose(model.goodness_of_fit(wide, **SIGNS).statistic, expected, rtol=1e-4)


def test_a_random_field_is_tested_given_the_border():
    patches = np.random.default_rng(0).normal(size=(100, 3, 4)).cumsum(axis=2)
    with pytest.warns(ConvergenceWarning):
        field = unnorm.MarkovRandomField(2, 2, max_iter=0, random_state=0).fit(patches)
    with pytest.warns(FitWarning, match="cannot be sampled"):
        result = field.goodness_of_fit(patches, whiten=False)
    H = stein_matrix(field, patches.reshape(100, 12), free=[5, 6])
    assert_allclose(result.statistic, H.sum() / 100, rtol=1e-4)


def test_whitening_undoes_any_mixing_of_the_columns():
    rng = np.random.default_rng(0)
    white = unnorm.Whitening().fit_transform(rng.gamma(8, size=(200, 3)))
    mixed, model = white @ (10 + np.eye(3)), ExponentialFamily("gaussian", random_state=0)
    plain = model.fit(white).goodness_of_fit(white, n_draws=39)
    result = model.fit(mixed).goodness_of_fit(mixed, n_draws=39)
    assert (plain.whitened, result.whitened) == (False, True)
    assert_allclose(result.witness(mixed), plain.witness(white), atol=1e-7)
    assert result.p_value < 0.05 < model.goodness_of_fit(mixed, n_draws=39, whiten=False).p_value
    repeated = np.c_[white, white[:, 0]]
    model = GaussianMixture(random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert not model.fit(repeated).goodness_of_fit(repeated, **SIGNS).whitened
    with pytest.raises(ValueError, match="cannot be whitened"):
        model.goodness_of_fit(repeated, whiten=True)


def test_few_rows_for_the_columns_keep_the_level():
    """Refits of standardised columns reject three quarters of these samples at 10%."""
    rng, p_values = np.random.default_rng(0), []
    known = GaussianMixture().fit(rng.normal(size=(20_000, 13)))
    for rows in rng.normal(size=(100, 20, 13)):
        refits = GaussianMixture(random_state=rng).fit(rows).goodness_of_fit(rows, n_draws=19)
        signs = known.goodness_of_fit(rows, whiten=True, n_draws=19, random_state=rng)
        p_values.append([refits.p_value, signs.p_value])
    assert_allclose(np.mean(p_values, axis=0), 0.525, atol=0.1)
    assert np.all(np.mean(np.less_equal(p_values, 0.1), axis=0) < 0.2)


def test_signs_match_fresh_signs_for_each_draw():
    model = ExponentialFamily("gaussian").fit(X)
    signs = np.random.default_rng(0).choice([-1, 1], (len(X), 20_000))
    expected = np.einsum("ib,ib->b", signs, stein_matrix(model, X) @ signs) / len(X)
    draws = model.goodness_of_fit(X, n_draws=20_000, whiten=False, **SIGNS).draws
    shares = [0.05, 0.5, 0.95]
    assert_allclose(np.quantile(draws, shares), np.quantile(expected, shares), rtol=0.02)


def test_one_species_of_iris_is_gaussian_and_three_are_not():
    flowers = load_iris().data
    model = ExponentialFamily("gaussian", random_state=0)
    assert model.fit(flowers[:50]).goodness_of_fit(flowers[:50]).p_value > 0.1
    result = model.fit(flowers).goodness_of_fit(flowers)
    assert (result.p_value, result.refitted, result.conservative) == (1 / 200, True, False)


@pytest.mark.parametrize("held_out", [False, True])
def test_refits_give_uniform_p_values(held_out):
    rng, p_values = np.random.default_rng(0), []
    for first, second in rng.normal(size=(150, 2, 40, 2)):
        model = ExponentialFamily("gaussian", random_state=rng).fit(first)
        p_values.append(model.goodness_of_fit(second if held_out else first, n_draws=9).p_value)
    assert np.mean(p_values) == pytest.approx(0.55, abs=0.07)


def test_refits_allow_for_the_noise_of_nce():
    """With the fit's own noise in every refit, they are too small."""
    rng, p_values = np.random.default_rng(0), []
    for rows in rng.random((120, 100, 3)) < 0.4:
        model = ExponentialFamily("ising", method="nce", random_state=rng).fit(rows)
        p_values.append(model.goodness_of_fit(rows, n_draws=4).p_value)
    assert np.mean(p_values) == pytest.approx(0.6, abs=0.07)


def test_unwhitened_refits_keep_their_power_with_few_rows_for_the_columns():
    """Mardia's skewness rejects the second cultivar (p < 0.001), and not the first (p = 0.13)."""
    wines, cultivars = load_wine(return_X_y=True)
    model = ExponentialFamily("gaussian", random_state=0)
    first, second = wines[cultivars == 0], wines[cultivars == 1]
    assert 0.05 < model.fit(first).goodness_of_fit(first, whiten=False).p_value < 0.9
    assert model.fit(second).goodness_of_fit(second, whiten=False).p_value < 0.05


def test_a_wild_row_is_not_explained_away():
    rows = np.random.default_rng(0).normal(size=(2, 100, 2))
    rows[1, 0] = 1000
    model = ExponentialFamily("gaussian", random_state=0).fit(rows[0])
    assert model.goodness_of_fit(rows[1]).p_value == 1 / 200


def test_it_says_when_signs_mislead():
    rows = np.random.default_rng(0).normal(size=(60_000, 6))
    model = ExponentialFamily("gaussian").fit(rows[:200])
    with pytest.warns(FitWarning, match="conservative.*turned off"):
        assert model.goodness_of_fit(rows[:200], refit=False).conservative
    loaded = pickle.loads(pickle.dumps(model))
    with pytest.warns(FitWarning, match="no record"):
        assert loaded.goodness_of_fit(rows[:200]).conservative
    assert loaded.goodness_of_fit(rows[:200], fitted=True, n_draws=3).refitted
    with pytest.warns(FitWarning, match="too small.*no record"):
        loaded.goodness_of_fit(rows[200:400], fitted=False)
    with pytest.warns(FitWarning, match="in groups"):
        clone(model).fit(X, groups=np.arange(200) // 2).goodness_of_fit(X, n_draws=1)
    with pytest.warns(FitWarning, match="too small.*slow"):
        assert model.goodness_of_fit(rows).form == "linear"
    with pytest.warns(FitWarning, match="conservative.*slow"):
        model.fit(rows).goodness_of_fit(rows)
    for mixture in GaussianMixture, unnorm.StudentMixture:
        model = mixture(outlier_component=True, random_state=0).fit(X)
        for copy in model, pickle.loads(pickle.dumps(model)):
            with pytest.warns(FitWarning, match="outliers"):
                copy.goodness_of_fit(X, **SIGNS)


def test_it_notices_fitted_rows_among_those_taken_for_held_out():
    rng = np.random.default_rng(0)
    rows, model = rng.normal(size=(600, 2)), GaussianMixture(random_state=0)
    model.fit(rows, sample_weight=np.arange(600) < 300)
    for part in rows[:300:2], rows[150:450], rows:
        with pytest.warns(FitWarning, match="fitted to some of them"):
            assert model.goodness_of_fit(part, n_draws=1).conservative
    assert not model.goodness_of_fit(rows[300:], n_draws=1).conservative
    for first, second in np.round(rng.normal(size=(20, 2, 200, 2)), 1):
        assert not model.fit(first).goodness_of_fit(second, n_draws=1).conservative
    rounded = (rows + 1000).astype(np.float32)
    assert not model.fit(rows + 1000).goodness_of_fit(rounded, n_draws=1).conservative


@pytest.mark.parametrize("n_tested", [30, 120])
def test_refits_follow_a_part_of_the_fitted_rows_or_more(n_tested):
    rng, p_values = np.random.default_rng(0), []
    for rows in rng.normal(size=(150, 120, 1)):
        model = ExponentialFamily("gaussian", random_state=rng).fit(rows[:60])
        p_values.append(model.goodness_of_fit(rows[:n_tested], fitted=True, n_draws=9).p_value)
    assert np.mean(p_values) == pytest.approx(0.55, abs=0.07)


def test_refits_of_discrete_rows_see_each_pattern_once():
    def energy(theta, x):
        n_evaluated.append(len(x))
        return x @ theta

    n_evaluated, rows = [], np.random.default_rng(0).random((5000, 2)) < [0.3, 0.6]
    model = unnorm.CustomEnergy(energy, [0.0, 0.0], domain="binary", random_state=0).fit(rows)
    in_fit = sum(n_evaluated)
    result = model.goodness_of_fit(rows, refit=True, n_draws=19)
    assert sum(n_evaluated) - in_fit < 5 * in_fit
    assert result.draws.min() < result.statistic < result.draws.max()


def test_a_density_that_was_fixed_needs_no_refit():
    rows = np.random.default_rng(0).vonmises(0, 1, (300, 1))
    fixed = {"init": {"coefficients": [0, 0]}, "fixed": ["coefficients"]}
    result = ExponentialFamily("von_mises", **fixed).fit(rows).goodness_of_fit(rows)
    assert (result.p_value, result.refitted, result.conservative) == (1 / 1000, False, False)


def test_labels_are_read_as_in_the_fit():
    letters = alignment(300)
    model = ExponentialFamily("potts", ridge=0.01).fit(letters)
    assert model.goodness_of_fit(letters, **SIGNS).p_value > 0.5
    scrambled = [word[:4] + other[4] for word, other in zip(letters, letters[::-1], strict=True)]
    result = model.goodness_of_fit(scrambled, **SIGNS)
    assert result.p_value < 0.01
    assert_allclose(result.witness(scrambled).sum(), result.statistic)


@pytest.mark.parametrize("form", ["quadratic", "linear"])
def test_streams_and_shards_give_the_same_result(form):
    model, parts = GaussianMixture(2, random_state=0).fit(X), np.split(X, [0, 70])
    options = {"form": form, "n_draws": 3, "random_state": 0}
    barrier, offers = threading.Barrier(len(parts), timeout=60), [None] * len(parts)

    def run(rank):
        def allreduce(values):
            offers[rank] = values
            barrier.wait()
            total = sum(offers)
            barrier.wait()
            return total

        shard = unnorm.Shard(parts[rank], rank, len(parts), allreduce)
        return model.goodness_of_fit(shard, **options)

    whole = model.goodness_of_fit(X, **options)
    with ThreadPoolExecutor(len(parts)) as threads:
        results = list(threads.map(run, range(len(parts))))
    for result in *results, model.goodness_of_fit(lambda: parts[1:], **options):
        assert_allclose([result.statistic, *result.draws], [whole.statistic, *whole.draws], 1e-6)


def test_a_result_outlasts_a_new_fit_and_can_be_pickled():
    model = GaussianMixture(2, random_state=0).fit(X)
    result = model.goodness_of_fit(X, **SIGNS)
    before = result.witness(X)
    model.fit(X[:, :2])
    assert_array_equal(result.witness(X), before)
    copy = pickle.loads(pickle.dumps(result))
    assert_array_equal(copy.draws, result.draws)
    with pytest.raises(ValueError, match="no witness"):
        copy.witness(X)


def test_bad_input_is_named():
    model = GaussianMixture(2, random_state=0).fit(X)
    for option, value in ("form", "cubic"), ("refit", "yes"), ("fitted", 2.5), ("n_draws", 0):
        with pytest.raises((TypeError, ValueError), match=option):
            model.goodness_of_fit(X, **{option: value})
    with pytest.raises(ValueError, match="row 0"):
        model.goodness_of_fit(np.vstack([[np.nan, 0, 0, 0], X]))
    with pytest.raises(ValueError, match="features"):
        model.goodness_of_fit(X[:, :2])


def test_the_picture_finds_the_columns_at_fault():
    rows = np.random.default_rng(0).normal(size=(600, 4))
    rows[:, 3] = 0.5 * rows[:, 3] + rows[:, 1] ** 2
    frame = pd.DataFrame(rows, columns=["a", "$b_$", "c", "d"])
    result = ExponentialFamily("gaussian").fit(frame).goodness_of_fit(frame, **SIGNS)
    ax = unnorm.plot.misfit(result, frame)
    ax.figure.canvas.draw()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$b_$", "d")
    assert_allclose(ax.collections[0].get_array().sum(), result.statistic)
    ax = unnorm.plot.misfit(result, frame, columns="d")
    assert_allclose(ax.collections[0].get_offsets().sum(0), [rows[:, 3].sum(), result.statistic])
    with pytest.raises(ValueError, match="columns must be"):
        unnorm.plot.misfit(result, frame, columns=["e"])
    plt.close("all")


def test_the_picture_of_a_table_of_counts_is_that_of_its_rows():
    rows = np.random.default_rng(0).random((300, 4)) < [0.2, 0.5, 0.6, 0.3]
    result = ExponentialFamily("ising").fit(rows).goodness_of_fit(rows, **SIGNS)
    table = unnorm.plot.misfit(result, *np.unique(rows, axis=0, return_counts=True))
    whole = unnorm.plot.misfit(result, rows, ax=plt.subplots()[1])
    assert (table.get_xlabel(), table.get_ylabel()) == (whole.get_xlabel(), whole.get_ylabel())
    assert_allclose(table.collections[0].get_array(), whole.collections[0].get_array())
    with pytest.raises(ValueError, match="sample_weight"):
        unnorm.plot.misfit(result, rows, [1, 2])
    plt.close("all")
