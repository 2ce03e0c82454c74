"""The kernel Stein test, beside the same statistic and as many draws of signs in NumPy."""

import numpy as np

from harness import OURS, Contender, workload
from unnorm import ExponentialFamily

N_ROWS, N_COLUMNS, N_DRAWS, BLOCK = 10_000, 10, 1000, 400


def in_blocks(X: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    """T and its p-value, over the lower triangle. Every sum over columns is a matrix product."""
    (n, d), ones = X.shape, np.ones((len(X), 1))
    z, psi = (X - X.mean(axis=0)) / X.std(axis=0), scores * X.std(axis=0)
    squares, own = (z * z).sum(axis=1, keepdims=True), (z * psi).sum(axis=1, keepdims=True)
    # u = 1 + |r|², and h √u = ψ·ψ′ + (c + 3/u)/u with c = (ψ − ψ′)·r + d − 3.
    u_factors = np.hstack([-2 * z, squares + 1, ones]), np.hstack([z, ones, squares])
    c_factors = np.hstack([-psi, -z, own + d - 3, ones]), np.hstack([z, psi, ones, own])
    signs = np.hstack([ones, np.random.default_rng(0).choice([-1.0, 1.0], (n, N_DRAWS))])
    sums = np.zeros(1 + N_DRAWS)
    for first in range(0, n, BLOCK):
        rows, products = slice(first, first + BLOCK), 0
        for other in range(0, first + 1, BLOCK):
            columns = slice(other, other + BLOCK)
            inverse = 1 / (u_factors[0][rows] @ u_factors[1][columns].T)
            h = c_factors[0][rows] @ c_factors[1][columns].T
            h += 3 * inverse
            h *= inverse
            h += psi[rows] @ psi[columns].T
            h *= np.sqrt(inverse, out=inverse)
            if other == first:
                h /= 2
            products += h @ signs[columns]
        sums += 2 * np.einsum("ib,ib->b", signs[rows], products)
    return sums[0] / n, np.mean(sums >= sums[0])


@workload("stein", "the Stein test, 10,000 × 10, 1,000 bootstrap draws")
def stein_test() -> dict[str, Contender]:
    """The objective shown is the statistic."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(2 * N_ROWS, N_COLUMNS)) @ rng.normal(size=(N_COLUMNS, N_COLUMNS))
    model, X = ExponentialFamily("gaussian").fit(rows[N_ROWS:]), rows[:N_ROWS]

    def ours() -> float:
        return model.goodness_of_fit(
            X, refit=False, whiten=False, form="quadratic", n_draws=N_DRAWS
        ).statistic

    def numpy() -> float:
        return in_blocks(X, model.linear_ - X @ model.precision_)[0]

    return {OURS: ours, "NumPy in blocks": numpy}
