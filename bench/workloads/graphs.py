"""A sparse Gaussian graph on 1,000 variables, from 2,000 rows, along a path of penalties.

The two sides minimise different losses, so they are compared by what they find: the figure shown
as the objective is the edges that are false or missed at the end of the path, per true edge. Ours
runs to convergence. The peer is stopped after two sweeps for each penalty, which only favours it.
"""

import numpy as np
from sklearn.covariance import empirical_covariance
from sklearn.covariance._graph_lasso import _graphical_lasso

from harness import OURS, Contender, Result, workload
from unnorm import ExponentialFamily

N_ROWS, N_COLUMNS, BLOCK = 2000, 1000, 10
PENALTIES = np.geomspace(0.4, 0.1, 5)


def problem() -> tuple[np.ndarray, np.ndarray]:
    """Standardised rows, and the graph: random within each block of ten columns."""
    rng = np.random.default_rng(0)
    block = np.arange(N_COLUMNS) // BLOCK
    graph = np.triu((block[:, None] == block) & (rng.random((N_COLUMNS, N_COLUMNS)) < 0.25), 1)
    precision = graph * rng.choice([-0.25, 0.25], graph.shape)
    precision += precision.T
    precision += (0.2 - np.linalg.eigvalsh(precision)[0]) * np.eye(N_COLUMNS)
    X = rng.normal(size=(N_ROWS, N_COLUMNS)) @ np.linalg.inv(np.linalg.cholesky(precision))
    return (X - X.mean(axis=0)) / X.std(axis=0), graph


@workload("graph", "Gaussian graph on 1,000 variables, a path of 5 penalties")
def gaussian_path() -> dict[str, Contender]:
    X, graph = problem()

    def errors(precision: np.ndarray) -> float:
        return ((np.triu(precision, 1) != 0) != graph).sum() / graph.sum()

    def ours() -> Result:
        model = ExponentialFamily(alpha=PENALTIES).fit(X)
        return Result(lambda: errors(model.path_.entry_alphas))

    def peer() -> Result:
        """Warm starts, as in GraphicalLassoCV; the public function has no `cov_init`."""
        covariance = sample = empirical_covariance(X)
        for alpha in PENALTIES:
            fit = _graphical_lasso(sample, alpha, cov_init=covariance, max_iter=2)
            covariance, precision = fit[:2]
        return Result(lambda: errors(precision))

    return {OURS: ours, "scikit-learn": peer}
