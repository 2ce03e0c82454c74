import warnings
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone
from sklearn.decomposition import FastICA
from sklearn.model_selection import GridSearchCV

import panel
import unnorm
from support import NEEDS_LOG_Z, assert_conforms, mixed_sources


@pytest.mark.parametrize(
    ("estimator", "exceptions"),
    [
        (unnorm.Whitening(), {}),
        (unnorm.Whitening(kind="zca"), {}),
        (unnorm.vision.ContrastNormalization(), {}),
        (unnorm.ICA(max_iter=5), {}),
        (unnorm.OvercompleteICA(max_iter=5), NEEDS_LOG_Z),
    ],
    ids=lambda value: type(value).__name__,
)
def test_scikit_learn_checks(estimator, exceptions):
    assert_conforms(estimator, exceptions)


def mixed_tails(n_rows):
    """Two Laplace sources and two uniform ones, mixed."""
    rng = np.random.default_rng(0)
    sources = np.c_[rng.laplace(size=(n_rows, 2)), rng.uniform(size=(n_rows, 2))]
    return sources @ rng.normal(size=(4, 4))


@pytest.mark.parametrize("options", [{}, {"ortho": False}, {"method": "score_matching"}])
def test_ica_recovers_the_mixing(options):
    X, mixing = mixed_sources(20_000)
    ica = unnorm.ICA(random_state=0, **options).fit(X)
    assert ica.converged_
    assert_allclose(
        np.sort(np.abs(ica.components_ @ mixing)), np.tile([0, 0, 0, 1], (4, 1)), atol=0.04
    )
    sources = ica.transform(X)
    assert_allclose(sources, (X - ica.mean_) @ ica.components_.T, atol=1e-12)
    assert_allclose(sources.std(axis=0), 1)
    assert_allclose(sources @ ica.mixing_.T + ica.mean_, X, atol=1e-12)
    assert_allclose(ica.inverse_transform(sources), X, atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_default_finds_fasticas_sources(dtype):
    X = mixed_tails(3000)
    theirs = FastICA(tol=1e-12, random_state=0).fit_transform(X)
    ica = unnorm.ICA(random_state=0).fit(X.astype(dtype))
    assert ica.converged_
    overlaps = np.sort(np.abs(theirs.T @ ica.transform(X)) / len(X))
    assert_allclose(
        overlaps, np.tile([0, 0, 0, 1], (4, 1)), atol=1e-5 if dtype is np.float64 else 1e-3
    )
    assert_allclose(ica.light_tails_, stats.kurtosis(ica.transform(X)) < 0)


def test_fasticas_arguments_are_accepted_or_refused_by_name():
    X = mixed_tails(3000)
    expected = unnorm.ICA(random_state=0).fit_transform(X)
    other = FastICA(algorithm="deflation", whiten="arbitrary-variance", fun_args={"alpha": 1.0})
    for theirs in FastICA(), other:
        ica = unnorm.ICA(**theirs.set_params(random_state=0).get_params()).fit(X)
        assert_allclose(ica.transform(X, copy=False), expected, atol=0.01)
        assert_allclose(ica.inverse_transform(expected, copy=False), X, atol=0.05)
    refused = {"fun": "cube", "fun_args": {"alpha": 2}, "algorithm": "fast", "w_init": np.ones(3)}
    for name, value in refused.items():
        with pytest.raises(ValueError, match=name):
            unnorm.ICA(4, **{name: value}).fit(X)


def test_held_scales_are_fasticas_alpha():
    X = mixed_sources(3000)[0]
    theirs = FastICA(fun_args={"alpha": 2}, tol=1e-12, random_state=0).fit_transform(X)
    ours = unnorm.ICA(init={"scales": [2] * 4}, fixed=["scales"], random_state=0).fit_transform(X)
    assert_allclose(np.sort(np.abs(theirs.T @ ours) / len(X))[:, :3], 0, atol=1e-5)


def test_a_given_mean_is_kept():
    X = mixed_sources(1000)[0]
    assert not unnorm.ICA(init={"mean": np.zeros(4)}, random_state=0).fit(X).mean_.any()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_an_average_reference_costs_one_component(dtype):
    rng = np.random.default_rng(0)
    X = (rng.laplace(size=(3000, 10)) @ rng.normal(size=(10, 10))).astype(dtype)
    X -= X.mean(axis=1, keepdims=True)
    with pytest.warns(unnorm.FitWarning, match="rank 9"):
        ica = unnorm.ICA(random_state=0).fit(X)
    assert ica.components_.shape == (9, 10)
    assert_allclose(ica.inverse_transform(ica.transform(X)), X, atol=1e-4)
    with pytest.raises(ValueError, match="rank 9"):
        unnorm.ICA(10).fit(X)


def test_the_mean_can_be_assigned():
    X = mixed_sources(1000)[0]
    ica = unnorm.ICA(random_state=0).fit(X)
    before = ica.transform(X), ica.score_samples(X)
    ica.mean_ = ica.mean_ + 5
    assert_allclose(ica.transform(X + 5), before[0], atol=1e-12)
    assert_allclose(ica.score_samples(X + 5), before[1])
    unwhitened = unnorm.ICA(whiten=False, random_state=0).fit(before[0])
    assert not unwhitened.mean_.any()
    with pytest.raises(ValueError, match="does not whiten"):
        unwhitened.mean_ = np.ones(4)


def test_light_tails_are_two_gaussians_in_the_density_its_gradient_and_its_samples():
    X = mixed_tails(3000)
    ica = unnorm.ICA(ortho=False, random_state=0).fit(X)
    unmixing, light = ica.scales_[:, None] * ica.components_, ica.light_tails_ == 1
    u = (X - ica.mean_) @ unmixing.T
    pair = (stats.norm.pdf(u - 1) + stats.norm.pdf(u + 1)) / 2
    expected = np.log(np.where(light, pair, stats.hypsecant.pdf(u))).sum(axis=1)
    expected += np.linalg.slogdet(unmixing)[1]
    assert_allclose(ica.score_samples(X), expected)
    assert_allclose(
        ica.grad_log_density(X), np.where(light, np.tanh(u) - u, -np.tanh(u)) @ unmixing
    )
    weights = np.arange(len(X)) % 3
    assert_allclose(ica.score(X, sample_weight=weights), np.average(expected, weights=weights))
    drawn = (ica.sample(20_000) - ica.mean_) @ unmixing.T
    assert_allclose(drawn.var(axis=0), np.where(light, 2, np.pi**2 / 4), rtol=0.06)


def test_score_matching_names_light_tails_and_separates_those_that_it_is_told_of():
    X = mixed_tails(5000)
    with pytest.warns(unnorm.FitWarning, match="light tails.*likelihood"):
        unnorm.ICA(method="score_matching", random_state=0).fit(X)
    expected = unnorm.ICA(random_state=0).fit(X).transform(X)
    told = unnorm.ICA(method="score_matching", init={"light_tails": [0, 1, 0, 1]}, random_state=0)
    assert np.abs(expected.T @ told.fit_transform(X) / len(X)).max(axis=1).min() > 0.99


def test_a_search_over_n_components_finds_the_number_of_sources():
    rng = np.random.default_rng(0)
    X = np.c_[5 * rng.laplace(size=(3000, 3)), rng.normal(size=(3000, 5))]
    X = X @ stats.ortho_group.rvs(8, random_state=0)
    search = GridSearchCV(unnorm.ICA(random_state=0), {"n_components": [1, 2, 3, 5, 8]}, cv=3)
    assert search.fit(X).best_params_ == {"n_components": 3}


def test_rows_that_are_not_white_and_options_of_another_method_are_named():
    X, _ = mixed_sources(2000)
    with pytest.warns(unnorm.FitWarning, match="takes the rows to be white"):
        unnorm.ICA(whiten=False, random_state=0).fit(X)
    with pytest.raises(ValueError, match="likelihood takes no batch_size"):
        unnorm.ICA(batch_size=100).fit(X)
    for name in "ortho", "extended":
        with pytest.raises(ValueError, match=f"{name}=True needs method='likelihood'"):
            unnorm.ICA(method="score_matching", **{name: True}).fit(X)
        with pytest.raises(ValueError, match=f"{name} must be"):
            unnorm.ICA(**{name: "yes"}).fit(X)


def test_density_is_scipys_logistic():
    X, _ = mixed_sources(2000)
    ica = unnorm.ICA(potential="logistic", random_state=0).fit(X)
    unmixing = ica.scales_[:, None] * ica.components_
    expected = stats.logistic(scale=3**0.5 / np.pi).logpdf((X - ica.mean_) @ unmixing.T).sum(axis=1)
    assert_allclose(ica.score_samples(X), expected + np.linalg.slogdet(unmixing)[1])
    assert_allclose(ica.score_samples(X), ica.log_unnormalized(X) - ica.log_partition_)


def test_overcomplete_objective_and_score_are_the_equations():
    X, _ = mixed_sources(2000)
    model = unnorm.OvercompleteICA(7, random_state=0).fit(X)
    w = model.components_ @ np.linalg.inv(model.whitening_)
    g = -np.tanh(model.transform(X))
    psi = (model.filter_weights_ * g) @ w
    expected = np.mean((g**2 - 1) @ model.filter_weights_ + (psi**2).sum(axis=1) / 2)
    assert_allclose(np.linalg.norm(w, axis=1), 1)
    assert_allclose([model.objective(X), -model.score(X), model.objective_trace_[-1]], expected)
    assert_allclose(model.grad_log_density(X), psi @ model.whitening_, atol=1e-12)
    assert not hasattr(model, "log_partition_")
    with pytest.raises(ValueError, match="log Z"):
        model.score_samples(X)


def test_starts_and_fixed_arrays():
    X, mixing = mixed_sources(5000)
    truth = np.linalg.inv(mixing)
    started = unnorm.ICA(init={"components": truth}).fit(X)
    assert_allclose(started.components_, truth, atol=0.05)
    held = unnorm.OvercompleteICA(init={"filter_weights": np.ones(6)}, fixed=["filter_weights_"])
    assert_allclose(held.fit(X).filter_weights_, np.ones(6), rtol=0)
    unmoved = unnorm.ICA(w_init=np.eye(4), tol=1e9).fit(X)
    assert_allclose(unmoved.components_, unmoved.whitening_)
    with pytest.raises(ValueError, match=r"shape \(6, 4\)"):
        unnorm.OvercompleteICA(init={"components": np.ones((4, 6))}).fit(X)


@pytest.mark.parametrize("kind", ["pca", "zca"])
def test_whitening(kind):
    X, _ = mixed_sources(1000)
    whitening = unnorm.Whitening(kind=kind).fit(X)
    covariance = np.cov(X.T, bias=True)
    assert_allclose(np.cov(whitening.transform(X).T, bias=True), np.eye(4), atol=1e-12)
    assert_allclose(whitening.variances_, np.linalg.eigvalsh(covariance)[::-1])
    assert np.allclose(whitening.components_, whitening.components_.T) == (kind == "zca")
    with pytest.warns(unnorm.FitWarning, match="rank 4"):
        assert whitening.fit(np.c_[X, X.sum(axis=1)]).rank_ == 4


def rereferenced(offsets):
    """16 single-precision channels, less each row's mean."""
    rng = np.random.default_rng(0)
    X = (rng.laplace(size=(3000, 16)) @ rng.normal(size=(16, 16)) + offsets).astype(np.float32)
    return X - X.mean(axis=1, keepdims=True)


@pytest.mark.parametrize("model", [unnorm.ICA(), unnorm.Whitening(), unnorm.PCA(whiten=True)])
@pytest.mark.parametrize("unit", [np.float32(1), np.float64(1), np.float64(1e-6)])
def test_a_component_of_rounding_noise_is_named(model, unit):
    X = rereferenced(1e4).astype(unit.dtype) * unit
    with pytest.warns(unnorm.FitWarning, match="component 16 of 16.*n_components to 15"):
        clone(model).fit(X)
    assert warnings_of(clone(model).set_params(n_components=15), X) == []


def test_a_total_summed_in_single_precision_is_named_in_double():
    X = (np.random.default_rng(0).normal(size=(1000, 4)) + 1e4).astype(np.float32)
    with pytest.warns(unnorm.FitWarning, match="component 5 of 5"):
        unnorm.Whitening().fit(np.c_[X, X.sum(axis=1)].astype(float))


def warnings_of(model, X, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(X, **options)
    return [str(warning.message) for warning in caught]


def test_no_real_table_is_taken_for_rounding_noise():
    for name, form in product(panel.TABLES, panel.FORMS):
        texts = warnings_of(unnorm.Whitening(), panel.rows(name, form))
        assert not any("noise" in text for text in texts), (name, form)


@pytest.mark.parametrize("largest_unit", [1, 1e7])
def test_wide_rows_are_whitened_along_their_singular_vectors(largest_unit):
    X = np.random.default_rng(0).laplace(size=(40, 30_000))
    X[:, 0] *= largest_unit
    _, values, axes = np.linalg.svd(X - X.mean(0), full_matrices=False)
    model = unnorm.Whitening(10).fit(X)
    assert_allclose(model.variances_, values[:39] ** 2 / 40, rtol=1e-8)
    assert_allclose(
        abs(model.components_ @ axes[:10].T) * values[:10], 40**0.5 * np.eye(10), 0, 1e-5
    )
    assert_allclose(unnorm.PCA(10).fit(X).singular_values_, values[:10], rtol=1e-8)
    sources = unnorm.ICA(10, random_state=0).fit_transform(X)
    assert_allclose(np.cov(sources.T, bias=True), np.eye(10), atol=1e-7)


def test_weights_that_sum_to_one_do_not_hide_light_tails():
    X = np.random.default_rng(0).uniform(size=(2000, 3))
    model = unnorm.ICA(extended=False, random_state=0)
    texts = warnings_of(model, X, sample_weight=np.full(2000, 1 / 2000))
    assert texts == warnings_of(model, X)
    assert "light tails" in texts[0]


@pytest.mark.parametrize("name", ["fun", "fun_args", "ortho", "extended"])
def test_an_array_for_an_option_is_refused_by_name(name):
    with pytest.raises(ValueError, match=name):
        unnorm.ICA(**{name: np.ones(2)}).fit(np.eye(4))
