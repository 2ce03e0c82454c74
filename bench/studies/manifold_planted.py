"""The sphere and simplex families on planted data: bias, coverage, samples' moments, and graphs.

python bench/studies/manifold_planted.py
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unnorm import ExponentialFamily

Array = NDArray[np.float64]

N_ROWS, N_REPEATS, N_DRAWS, N_GRAPHS = 1000, 400, 10_000, 3
rng = np.random.default_rng(0)

ETA, SHAPES = np.array([1.0, -0.5, 0]), np.array([0.7, 2, 3])
TRACELESS = np.array([[-2, 1, 0.5], [1, 0.5, -1], [0.5, -1, 1.5]])
CORNER = np.array([[4, -2, 0], [-2, 3, 0], [0, 0, 0.0]])
#: A family with its η, K and a, and the options of its fit.
CASES: list[tuple[str, Array, Array, Array | None, dict[str, Any]]] = [
    ("von_mises_fisher", 2 * ETA, 0 * CORNER, None, {}),
    ("bingham", 0 * ETA, TRACELESS, None, {}),
    ("fisher_bingham", ETA, TRACELESS, None, {}),
    ("dirichlet", 0 * ETA, 0 * CORNER, SHAPES, {}),
    ("dirichlet", 0 * ETA, 0 * CORNER, SHAPES, {"boundary": "log_ratio"}),
    ("pairwise_simplex", ETA, CORNER, SHAPES, {}),
    ("pairwise_simplex", ETA, CORNER, SHAPES, {"boundary_cap": 0.2}),
    ("pairwise_simplex", ETA, CORNER, SHAPES, {"boundary": "log_ratio"}),
]


def exact_draws(eta: Array, precision: Array, shapes: Array | None, n: int) -> Array:
    """By rejection from the uniform density on the sphere, or from the Dirichlet."""
    lowest = min(np.linalg.eigvalsh(precision)[0], 0)
    bound = (np.linalg.norm(eta) if shapes is None else eta.max()) - lowest / 2
    kept: list[Array] = []
    while sum(map(len, kept)) < n:
        x = rng.normal(size=(n, 3)) if shapes is None else rng.dirichlet(shapes, n)
        x /= np.linalg.norm(x, 2 if shapes is None else 1, axis=1, keepdims=True)
        f = x @ eta - np.einsum("ij,ij->i", x @ precision, x) / 2
        kept.append(x[np.log(rng.random(n)) < f - bound])
    return np.concatenate(kept)[:n]


def coefficients(family: str, eta: Array, precision: Array, shapes: Array | None) -> Array:
    width = len(eta) - (shapes is not None)
    triangle = precision[np.triu_indices(width)]
    if shapes is None:
        terms = [eta] * (family != "bingham") + [triangle[:-1]] * ("bingham" in family)
    else:
        terms = [eta[:width], triangle] * (family != "dirichlet") + [shapes - 1]
    return np.concatenate(terms)


def planted(family: str, theta: Array, X: Array) -> ExponentialFamily:
    return ExponentialFamily(family, init={"coefficients": theta}, fixed=["coefficients"]).fit(X)


def products(X: Array) -> Array:
    return np.column_stack([X, (X[:, :, None] * X[:, None]).reshape(len(X), -1)])


def study_errors() -> bool:
    print(f"{N_REPEATS} fits to {N_ROWS} rows. Bias is in deviations of an estimate; moments are")
    print("the largest gap, in standard errors, between the model's draws and exact ones.")
    is_sound = True
    for family, eta, precision, shapes, options in CASES:
        theta = coefficients(family, eta, precision, shapes)
        X = exact_draws(eta, precision, shapes, N_REPEATS * N_ROWS)
        fits = [ExponentialFamily(family, **options).fit(rows) for rows in np.split(X, N_REPEATS)]
        misses = np.array([fit.coef_ for fit in fits]) - theta
        covered = np.abs(misses) < 1.96 * np.array([fit.standard_errors_ for fit in fits])
        bias = np.abs(misses.mean(axis=0) / misses.std(axis=0)).max()
        drawn, exact = products(planted(family, theta, X[:9]).sample(N_DRAWS, 0)), products(X)
        gap = np.abs((drawn.mean(axis=0) - exact.mean(axis=0)) / exact.std(axis=0)).max()
        each = covered.mean(axis=0)
        print(
            f"{family:17}{options!s:27} bias {bias:.2f}  coverage {each.mean():.1%} "
            f"({each.min():.1%} to {each.max():.1%})  moments {gap * N_DRAWS**0.5:.1f}"
        )
        is_sound &= 0.92 <= each.mean() <= 0.98 and gap * N_DRAWS**0.5 < 4
    return is_sound


def study_graphs(d: int = 20, n: int = 2000) -> None:
    print(f"Chains in {d} columns by eBIC, from {n} rows; the sums of {N_GRAPHS} fits.")
    for family, strength, options in [
        ("bingham", 4, {}),
        ("fisher_bingham", 4, {}),
        ("pairwise_simplex", 200, {}),
        ("pairwise_simplex", 200, {"boundary": "log_ratio"}),
    ]:
        on_simplex = family == "pairwise_simplex"
        width = d - on_simplex
        precision = np.diag(np.resize([strength, -strength], d - 1), 1).astype(float)
        precision[:, width:] = 0
        is_edge = precision != 0
        precision += precision.T + 2 * strength * on_simplex * np.eye(d)
        shapes = np.linspace(1.5, 4, d) if on_simplex else None
        theta = coefficients(family, np.full(d, 0.5), precision, shapes)
        start = np.full((2, d), 1 / d if on_simplex else d**-0.5)
        X = planted(family, theta, start).sample(N_GRAPHS * n, 0)
        fits = [ExponentialFamily(family, alpha="ebic", **options) for _ in range(N_GRAPHS)]
        found = np.array(
            [
                np.triu(fit.fit(rows).precision_, 1) != 0
                for fit, rows in zip(fits, np.split(X, N_GRAPHS), strict=True)
            ]
        )
        print(
            f"{family:17}{options!s:27} found {np.sum(found & is_edge)} of "
            f"{N_GRAPHS * is_edge.sum()}, and {np.sum(found & ~is_edge)} false"
        )


if __name__ == "__main__":
    is_sound = study_errors()
    study_graphs()
    sys.exit(not is_sound)
