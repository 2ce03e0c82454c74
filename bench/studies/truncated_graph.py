"""Edge recovery for a truncated Gaussian, in the design of Yu, Drton and Shojaie (2019).

Usage: truncated_graph.py [N_DRAWS [FIRST_SEED]]
Prints the area under the ROC curve for h = min(x, 3), for h = x², and for the graphical lasso.
"""

import sys
import warnings

import numpy as np
from scipy.special import ndtr, ndtri
from sklearn.covariance import graphical_lasso

from unnorm import ExponentialFamily

N_ROWS, N_BLOCKS, BLOCK, MULTIPLIER = 1000, 10, 10, 1.6438
D = N_BLOCKS * BLOCK
PAIRS = np.triu_indices(D, 1)


def draw(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows, each the end of its own Gibbs chain, and whether each pair is an edge."""
    block = np.arange(D) // BLOCK
    K = np.triu((block[:, None] == block) * (rng.random((D, D)) < 0.8), 1)
    K = K * rng.uniform(0.5, 1, (D, D))
    K += K.T
    K += (0.1 - np.linalg.eigvalsh(K)[0]) * np.eye(D)
    X = rng.random((D, N_ROWS))
    for j in np.tile(np.arange(D), 50):
        mean, deviation = X[j] - K[j] @ X / K[j, j], K[j, j] ** -0.5
        X[j] = mean - deviation * ndtri((1 - rng.random(N_ROWS)) * ndtr(mean / deviation))
    return np.maximum(X.T, 0), K[PAIRS] != 0


def area(found: list[np.ndarray], truth: np.ndarray) -> float:
    """Under the curve through each graph's false and true positive rates."""
    points = sorted([(0, 0), (1, 1), *((f[~truth].mean(), f[truth].mean()) for f in found)])
    false, true = np.transpose(points)
    return float(np.diff(false) @ (true[1:] + true[:-1]) / 2)


def by_score_matching(X: np.ndarray, boundary: str) -> list[np.ndarray]:
    model = ExponentialFamily(
        "truncated_gaussian",
        alpha=np.geomspace(3, 1e-3, 100),
        assume_centered=True,
        boundary=boundary,
        diagonal_multiplier=MULTIPLIER,
    )
    path = model.fit(X).path_
    return [path.entry_alphas[PAIRS] >= alpha for alpha in path.alphas]


def by_graphical_lasso(X: np.ndarray) -> list[np.ndarray]:
    correlations = np.corrcoef(X.T)
    fits = [graphical_lasso(correlations, alpha) for alpha in np.geomspace(0.15, 0.005, 20)]
    return [precision[PAIRS] != 0 for _, precision in fits]


def main(n_draws: int = 10, first_seed: int = 0) -> None:
    areas = []
    print("        min(x, 3)     x²  graphical lasso")
    for seed in range(first_seed, first_seed + n_draws):
        X, truth = draw(np.random.default_rng(seed))
        paths = by_score_matching(X, "capped"), by_score_matching(X, "square")
        areas.append([area(found, truth) for found in (*paths, by_graphical_lasso(X))])
        print(f"{seed:4}" + "".join(f"{value:10.3f}" for value in areas[-1]))
    print("mean" + "".join(f"{value:10.3f}" for value in np.mean(areas, axis=0)))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    main(*map(int, sys.argv[1:]))
