"""Factor analysis, PCA, ICA and sparse coding against scikit-learn's, on the panel of tables."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import nnls
from scipy.stats import norm
from sklearn import config_context, decomposition

import unnorm
from panel import compare_with_peer

# Sparse coding sees evenly spaced rows, since scikit-learn's 1,000 iterations loop over them in
# Python.
MOST_CODED_ROWS = 50
GAUSSIAN_LOG_COSH = quad(lambda u: np.log(np.cosh(u)) * norm.pdf(u), -12, 12)[0]


def rank_of(X):
    """The dimensions that the rows clearly span, whatever the columns' units."""
    varying = X[:, np.ptp(X, axis=0) > 0]
    values = np.linalg.svd((varying - varying.mean(0)) / varying.std(0), compute_uv=False)
    return int((values > 1e-5 * values[0]).sum())


def at_most(most):
    """Chooses a number of components that leaves some variance over, where there is any."""
    return lambda X: max(1, min(most, rank_of(X) - 1))


def log_likelihood(X, mean, loadings, noise):
    """Under the covariance GᵀG + diag ψ, in a form that no small ψ spoils."""
    scaled = (X - mean) / np.sqrt(noise)
    _, lengths, axes = np.linalg.svd(loadings / np.sqrt(noise), full_matrices=False)
    along = scaled @ axes.T
    squares = ((scaled - along @ axes) ** 2).sum(1) + (along**2 / (1 + lengths**2)).sum(1)
    return -(squares.mean() + np.log(2 * np.pi * noise).sum() + np.log1p(lengths**2).sum()) / 2


def factor_comparison(choose):
    """A constant column's density is whatever the floor makes it, so only the others are scored."""

    def comparison(X, seed):
        kept = np.ptp(X, axis=0) > 0
        ours, peer = (
            kind(choose(X), random_state=seed).fit(X)
            for kind in (unnorm.FactorAnalysis, decomposition.FactorAnalysis)
        )
        scores = [
            log_likelihood(X[:, kept], m.mean_[kept], m.components_[:, kept], noise[kept])
            for m, noise in [(ours, ours.noise_variance_), (peer, peer.noise_variance_)]
        ]
        is_unbounded = rank_of(X) < kept.sum()
        has_no_noise = (peer.noise_variance_[kept] < 1e-9 * X[:, kept].var(0)).any()
        return scores[0], np.nan if is_unbounded and has_no_noise else scores[1]

    return comparison


def pca_comparison(choose):
    def score(X, model):
        noise = model.noise_variance_
        if noise <= 0:
            return np.nan
        lengths = np.sqrt(np.maximum(model.explained_variance_ - noise, 0))
        loadings = lengths[:, None] * model.components_
        return log_likelihood(X, model.mean_, loadings, np.full(X.shape[1], noise))

    def comparison(X, seed):
        kinds = unnorm.PCA, decomposition.PCA
        return [score(X, kind(choose(X), random_state=seed).fit(X)) for kind in kinds]

    return comparison


def ica_comparison(choose):
    """Both maximise Σ |E log cosh y − its Gaussian value| over white sources y."""

    def score(X, model):
        y = model.fit_transform(X)
        if not np.allclose(np.cov(y.T, bias=True), np.eye(y.shape[1]), atol=1e-3):
            return np.nan
        return np.abs((np.logaddexp(y, -y) - np.log(2)).mean(0) - GAUSSIAN_LOG_COSH).sum()

    def comparison(X, seed):
        kinds = unnorm.ICA, decomposition.FastICA
        return [score(X, kind(choose(X), random_state=seed)) for kind in kinds]

    return comparison


def lasso_cost(X, atoms):
    """The least mean of |x − Aᵀv|²/2 + Σ|v|.

    The residual r is the point nearest to x with |Ar| ≤ 1, and the multipliers of that problem are
    the codes. Lawson and Hanson (1974, chapter 23) solve it by non-negative least squares.
    """
    signed, costs = np.r_[atoms, -atoms], []
    for x in X:
        size = max(np.linalg.norm(x), 1)
        system = np.r_[signed.T, [(signed @ x - 1) / size]]
        u = nnls(system, np.eye(len(system))[-1], maxiter=10_000)[0]
        v = size * u / (1 - system[-1] @ u)
        costs.append(((x - v @ signed) ** 2).sum() / 2 + v.sum())
    return np.mean(costs)


def sparse_comparison(most):
    """Both fit the same rows, and `lasso_cost` scores their atoms. The peer's one change from its
    defaults is coordinate descent, which solves the same lasso as LARS in a fifth of the time.
    """
    unseeded = {}  # The peer's slow fits, where they drew no random number.

    def peer_atoms(X, k, seed):
        if X.tobytes() in unseeded:
            return unseeded[X.tobytes()]
        random = np.random.RandomState(seed)
        peer = decomposition.DictionaryLearning(k, fit_algorithm="cd", random_state=random)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            atoms = peer.fit(X).components_
        if random.rand() == np.random.RandomState(seed).rand():
            unseeded[X.tobytes()] = atoms
        return atoms

    def comparison(X, seed):
        step, k = -(-len(X) // MOST_CODED_ROWS), min(X.shape[1], most)
        X = X[len(X) // 2 % step :: step]  # With the row of the wild cell.
        ours = unnorm.SparseCoding(k, random_state=seed).fit(X).components_
        return -lasso_cost(X, ours), -lasso_cost(X, peer_atoms(X, k, seed))

    return comparison


@pytest.mark.parametrize(("most", "tables"), [(2, ["macrodata"]), (4, ["diabetes"])])
def test_factor_analysis(most, tables):
    compare_with_peer(f"{most} factors", factor_comparison(at_most(most)), tables)


@pytest.mark.parametrize("most", [2, 10])
def test_pca(most):
    tables = ["breast_cancer", "fertility", "longley", "wine"]
    compare_with_peer(f"PCA, {most} components", pca_comparison(at_most(most)), tables)


@pytest.mark.parametrize(("most", "tables"), [(3, ["china_smoking", "iris"]), (12, ["longley"])])
def test_ica(most, tables):
    comparison = ica_comparison(lambda X: min(most, rank_of(X)))
    compare_with_peer(f"ICA, {most} sources", comparison, tables)


@pytest.mark.parametrize(("most", "tables"), [(3, ["linnerud"]), (16, ["spector"])])
def test_sparse_coding(most, tables):
    """With 16, that is one atom for each column of most tables, as by default."""
    compare_with_peer(f"sparse coding, {most} atoms", sparse_comparison(most), tables)
