"""Sparse graphs on hard data: collinear columns, few rows, and weights that are shares."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

from panel import table
from test_exponential_family import chain
from unnorm import ExponentialFamily, FitWarning

pytestmark = pytest.mark.filterwarnings("error")


def assert_optimal(model, X, multiplier=1):
    """K minimises tr(KRK)/2 − tr K + α Σ |Kⱼₖ| over j ≠ k, for the correlations R."""
    R = np.corrcoef(X.T) + (multiplier - 1) * np.eye(X.shape[1])
    K = model.precision_ * np.outer(X.std(0), X.std(0))
    gradient = (R @ K + K @ R) / 2 - np.eye(len(K))
    subgradient = model.alpha_ * np.sign(K - np.diag(np.diag(K)))
    assert model.converged_
    assert_allclose(gradient[K != 0], -subgradient[K != 0], atol=2e-6)
    assert (np.abs(gradient[K == 0]) <= model.alpha_ + 2e-6).all()


@pytest.mark.parametrize("alpha", ["ebic", 0.1, 0.01, 1e-4])
def test_collinear_columns_converge_in_a_few_iterations(alpha):
    X = table("breast_cancer")
    model = ExponentialFamily(alpha=alpha, max_iter=20).fit(X)
    assert_optimal(model, X)


def test_a_large_dense_graph_converges():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 3)) @ rng.normal(size=(3, 60)) + 0.2 * rng.normal(size=(500, 60))
    assert_optimal(ExponentialFamily(alpha=0.01, max_iter=20).fit(X), X)


@pytest.mark.parametrize("family", ["truncated_gaussian", "gamma", "von_mises"])
def test_every_pairwise_family_converges_on_collinear_columns(family):
    X = np.abs(chain(500, 8, 0.999) + 4)
    warnings.filterwarnings("ignore", "the fitted model cannot be normalised")
    assert ExponentialFamily(family, alpha=1e-3, max_iter=20).fit(X).converged_


def test_ebic_refits_a_collinear_graph_exactly():
    X = table("breast_cancer")
    (n, d), precision = X.shape, np.linalg.inv(np.corrcoef(X.T))
    model = ExponentialFamily(alpha=1e-9).fit(X)
    expected = -n * np.log(np.diag(precision)).sum() / 2 + d * (d - 1) / 2 * np.log(n)
    assert_allclose(model.path_.ebic, [expected], rtol=1e-6)


@pytest.mark.parametrize("family", ["gaussian", "truncated_gaussian", "gamma"])
def test_the_automatic_path_does_not_stop_short_on_collinear_columns(family):
    warnings.filterwarnings("ignore", "the fitted model cannot be normalised")
    X = table("breast_cancer") + 1e-3
    path = ExponentialFamily(family, alpha="ebic").fit(X).path_
    whole = ExponentialFamily(family, alpha=path.alphas[0] * np.geomspace(1, 0.01, 50)).fit(X).path_
    assert_allclose(path.ebic.min(), whole.ebic.min(), rtol=1e-3)


@pytest.mark.parametrize("alpha", ["ebic", 0.1])
@pytest.mark.parametrize("extra", [lambda X: X.sum(1), lambda X: X[:, 3]], ids=["total", "copy"])
def test_dependent_columns_give_a_graph_and_a_warning(extra, alpha):
    X = table("breast_cancer")
    X = np.c_[X, extra(X)]
    with pytest.warns(FitWarning, match="multiplied by 1.67.* linearly dependent"):
        model = ExponentialFamily(alpha=alpha).fit(X)
    r = 6 * np.log(31) / len(X)
    assert_optimal(model, X, 2 - 1 / (1 + 4 * np.e * r**0.5))
    assert np.linalg.eigvalsh(model.precision_)[0] > 0


@pytest.mark.parametrize("alpha", ["ebic", [0.5, 0.3, 0.1]])
@pytest.mark.parametrize("shape", [(31, 100), (45, 100), (12, 30)])
def test_too_few_rows_for_ebic_are_flagged(shape, alpha):
    with pytest.warns(FitWarning, match="rows are too few") as caught:
        ExponentialFamily(alpha=alpha).fit(chain(*shape))
    assert caught[0].message.kind == "sample_size"


def test_enough_rows_are_not_flagged_whatever_the_graph():
    assert ExponentialFamily(alpha="ebic").fit(chain(90, 100)).precision_.diagonal(1).any()
    assert not ExponentialFamily(alpha="ebic").fit(chain(200, 20, 0)).precision_.diagonal(1).any()


def test_shares_as_weights_change_no_graph_and_ebic_says_what_they_count_as():
    X, shares = chain(500, 10), np.full(500, 1 / 500)
    weighted = ExponentialFamily(alpha=0.1).fit(X, sample_weight=shares)
    assert_allclose(weighted.precision_, ExponentialFamily(alpha=0.1).fit(X).precision_, atol=1e-6)
    with pytest.warns(FitWarning, match="for eBIC these 500 rows count as 1 row"):
        ExponentialFamily(alpha="ebic").fit(X, sample_weight=shares)
