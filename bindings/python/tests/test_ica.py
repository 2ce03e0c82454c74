import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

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


def test_ica_recovers_the_mixing():
    X, mixing = mixed_sources(20_000)
    ica = unnorm.ICA(random_state=0).fit(X)
    assert ica.converged_
    assert_allclose(
        np.sort(np.abs(ica.components_ @ mixing)), np.tile([0, 0, 0, 1], (4, 1)), atol=0.04
    )
    sources = ica.transform(X)
    assert_allclose(sources, (X - ica.mean_) @ ica.components_.T, atol=1e-12)
    assert_allclose(sources.std(axis=0), 1)
    assert_allclose(sources @ ica.mixing_.T + ica.mean_, X, atol=1e-12)
    assert_allclose(ica.inverse_transform(sources), X, atol=1e-12)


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
