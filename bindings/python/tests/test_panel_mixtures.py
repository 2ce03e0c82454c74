"""Default mixtures against scikit-learn's, on real tables."""

from functools import partial

import numpy as np
import pytest
from sklearn import mixture as peer

import unnorm
from panel import IS_WHOLE, compare_with_peer

SHAPES = ["full", "tied", "diag", "spherical"]
TABLES = ["ccard", "copper", "diabetes", "engel", "grunfeld", "iris", "statecrime", "wine"]


def has_collapsed(model, X):
    """Whether some component's rows have no width in some direction, but for the regularisation."""
    shares = model.predict_proba(X).T
    scatters = np.array([np.cov(X.T, aweights=r + 1e-300, bias=True) for r in shares])
    if model.covariance_type == "tied":
        scatters = np.average(scatters, axis=0, weights=shares.sum(1))[None]
    variances = np.einsum("kjj->kj", scatters)
    least = 1e-3 * model.reg_covar + 1e-12 * variances
    if model.covariance_type == "spherical":
        return (variances.mean(1) < least.mean(1)).any()
    if model.covariance_type == "diag":
        return (variances < least).any()
    return np.linalg.eigvalsh(scatters / np.sqrt(least[:, None] * least[..., None])).min() < 1


def peer_score(X, n_components, shape, seed):
    model = peer.GaussianMixture(n_components, covariance_type=shape, random_state=seed)
    try:
        model.fit(X)
    except ValueError:
        return np.nan
    return np.nan if has_collapsed(model, X) else model.score(X)


def comparison(n_components, shape, X, seed):
    """Our parameters are scored by scikit-learn's code."""
    ours = unnorm.GaussianMixture(n_components, covariance_type=shape, random_state=seed).fit(X)
    scorer = peer.GaussianMixture(n_components, covariance_type=shape)
    for name in "weights_", "means_", "precisions_cholesky_":
        setattr(scorer, name, getattr(ours, name))
    return scorer.score(X), peer_score(X, n_components, shape, seed)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_components", [2, 3, 5] if IS_WHOLE else [3])
def test_mixtures_are_as_likely_as_scikit_learns(n_components, shape):
    title = f"{n_components} {shape} components"
    compare_with_peer(title, partial(comparison, n_components, shape), TABLES)
